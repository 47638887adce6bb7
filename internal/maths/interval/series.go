package interval

import "slices"

// A Series encloses the Taylor coefficients of a function g over an expansion
// interval X: s[k] holds g⁽ᵏ⁾(t)/k! for every t in X. Its order is len(s)-1, and
// an empty one promises nothing. Start from [Variable] and [Constant] and apply the methods.
// They leave their operands unchanged, though they may return one of them, and
// the result has the lower of the operands' orders.
//
// # Where g is not smooth
//
// s[0] always encloses the values of g on X. Let m be the last index for which
// s[0], ..., s[m] are all finite; the coefficients after it are [Entire] and
// promise nothing. If m >= 1, then:
//
//  1. If X is more than a point, g has m-1 derivatives on X, the last of them is
//     Lipschitz, and s[m] encloses all its slopes divided by m!. So across a kink
//     m is 1 and s[1] holds the slopes of both sides, and across a jump m is 0.
//  2. At every t in X, an end or a lone point included, the expansion holds on
//     both sides: as h → 0 wherever g(t+h) is defined,
//     g(t+h) = c₀ + c₁h + ... + (cₘ + o(1))hᵐ with cₖ in s[k], and only cₘ may
//     depend on h. So a kink at the very end of X counts as a kink.
//
// Together they make Taylor's theorem hold for any p expanded at a point c of X:
//
//	g(t) ∈ p[0] + p[1](t-c) + ... + p[k-1](t-c)ᵏ⁻¹ + s[k](t-c)ᵏ
//
// for every t in X and every k. Multiplying by zero never brings back a
// coefficient that an operand lacked.
//
// The derivatives are those of a g that is defined on all of X. As with the
// functions of an [Interval], checking that is up to the caller.
type Series []Interval

// Constant returns the series of a constant that lies in c. A negative order
// counts as 0.
func Constant(c Interval, order int) Series {
	s := make(Series, max(order, 0)+1)
	s[0] = c
	if !c.IsFinite() {
		s.seal(1)
	}
	return s
}

// Variable returns the series of g(t) = t over x.
func Variable(x Interval, order int) Series {
	s := Constant(x, order)
	if order > 0 && x.IsFinite() {
		s[1] = Point(1)
	}
	return s
}

// Order returns the index of the last coefficient.
func (s Series) Order() int { return len(s) - 1 }

// value encloses the values of g.
func (s Series) value() Interval {
	if len(s) == 0 {
		return entire
	}
	return s[0]
}

// known returns the number of leading coefficients that are finite.
func (s Series) known() int {
	for k, c := range s {
		if !c.IsFinite() {
			return k
		}
	}
	return len(s)
}

// seal sets the coefficients from index n on, and from the first that is not
// finite, to Entire, in place. It never touches the value.
func (s Series) seal(n int) Series {
	for k := max(1, min(n, s.known())); k < len(s); k++ {
		s[k] = Entire()
	}
	return s
}

// zeros returns the number of leading coefficients that are exactly zero.
func (s Series) zeros() int {
	for k, c := range s {
		if c != (Interval{}) {
			return k
		}
	}
	return len(s)
}

// pair returns a zeroed result for an operation on s and t, and the number of
// its coefficients to compute: the value, and those that both operands have.
func pair(s, t Series) (Series, int) {
	r := make(Series, min(len(s), len(t)))
	return r, min(len(r), max(1, min(s.known(), t.known())))
}

// Add returns the series of the sum.
func (s Series) Add(t Series) Series {
	r, n := pair(s, t)
	for k := range n {
		r[k] = s[k].Add(t[k])
	}
	return r.seal(n)
}

// Sub returns the series of the difference.
func (s Series) Sub(t Series) Series {
	r, n := pair(s, t)
	for k := range n {
		r[k] = s[k].Sub(t[k])
	}
	return r.seal(n)
}

// Neg returns the series of -g.
func (s Series) Neg() Series {
	r := make(Series, len(s))
	for k, c := range s {
		r[k] = c.Neg()
	}
	return r
}

// Scale returns the series of g times a constant that lies in c.
func (s Series) Scale(c Interval) Series {
	r, n := pair(s, s)
	for k := range n {
		r[k] = s[k].Mul(c)
	}
	return r.seal(n)
}

// Shift returns the series of g plus a constant that lies in c.
func (s Series) Shift(c Interval) Series {
	r := make(Series, len(s))
	copy(r, s)
	return r.withValue(s.value().Add(c))
}

// convolve returns the sum of s[j]*t[k-j] for j from first to last. Most series
// in use are polynomials of low degree, so it pays to skip the zeros.
func convolve(s, t Series, k, first, last int) (sum Interval) {
	for j := first; j <= last; j++ {
		a, b := s[j], t[k-j]
		switch zero := (Interval{}); {
		case a == zero || b == zero:
		case sum == zero:
			sum = a.Mul(b)
		default:
			sum = sum.Add(a.Mul(b))
		}
	}
	return sum
}

// selfConvolve returns the sum of s[j]*s[k-j] for j from first to k-first.
func selfConvolve(s Series, k, first int) Interval {
	sum := convolve(s, s, k, first, (k+1)/2-1).Scale(2)
	if k%2 == 0 && k/2 >= first {
		sum = sum.Add(s[k/2].Sqr())
	}
	return sum
}

// Mul returns the series of the product.
func (s Series) Mul(t Series) Series {
	r, n := pair(s, t)
	for k := range n {
		r[k] = convolve(s, t, k, 0, k)
	}
	return r.seal(n)
}

// Sqr returns the series of g², which is tighter than s.Mul(s).
func (s Series) Sqr() Series {
	r, n := pair(s, s)
	for k := range n {
		r[k] = selfConvolve(s, k, 0)
	}
	return r.seal(n)
}

// Div returns the series of the quotient. It has only a value if t may be zero.
func (s Series) Div(t Series) Series {
	r, n := pair(s, t)
	if t.value().Contains(0) {
		n = min(n, 1)
	}
	for k := range n {
		r[k] = s[k].Sub(convolve(t, r, k, 1, k)).Div(t.value())
	}
	return r.seal(n)
}

// Compose returns the series of φ(g), where outer is the series of φ over an
// interval that encloses s[0]. The caller vouches that outer keeps the promises
// of a [Series]; it may end in [Entire] where φ has no more derivatives.
func (s Series) Compose(outer Series) Series {
	return s.substitute(slices.Clone(outer[:min(len(s), len(outer))]))
}

// substitute is Compose for an outer series that is no longer than s, and that the
// caller has just made. The result takes its place.
func (s Series) substitute(outer Series) Series {
	r, n := outer, min(s.known(), outer.known())
	if n <= 1 {
		return r.seal(1)
	}
	// r is the sum of outer[j] * d^j, where d is s without its value. The coefficients
	// of d are zero after its degree, and so those of d^j are after j times that.
	degree := n - 1
	for degree > 1 && s[degree] == (Interval{}) {
		degree--
	}
	var room [2][8]Interval
	outer, power := append(room[0][:0], outer[:n]...), append(room[1][:0], s[:n]...)
	clear(r[1:n])
	for j := 1; j < n; j++ {
		for k := min(n-1, j*degree); k >= j; k-- {
			if j > 1 {
				power[k] = convolve(power, s, k, max(j-1, k-degree), k-1)
			}
			if k == j && j%2 == 0 {
				power[k] = power[k].Relu() // an even power of s[1]
			}
			if power[k] != (Interval{}) {
				r[k] = r[k].Add(outer[j].Mul(power[k]))
			}
		}
	}
	return r.seal(n)
}
