package interval

import "math"

// PowInt returns the series of gⁿ.
func (s Series) PowInt(n int) Series {
	switch n {
	case 0:
		return Constant(Point(1), s.Order())
	case 1:
		return s
	case 2:
		return s.Sqr()
	}
	x := s.value()
	outer := Constant(PowInt(x, n), s.Order())
	if n < 0 && x.Contains(0) || math.Abs(float64(n)) > math.MaxInt32/2 {
		return outer.seal(1)
	}
	binomial := Point(1)
	for k := 1; k < len(outer) && (n < 0 || k <= n); k++ {
		binomial = binomial.Scale(float64(n - k + 1)).over(k)
		outer[k] = binomial.Mul(powInt(x, n-k, repeatedProduct))
	}
	return s.substitute(outer)
}

// Sqrt returns the series of √g.
func (s Series) Sqrt() Series { return s.power(Point(0.5), s.value().Relu(), Sqrt) }

// Cbrt returns the series of the real cube root of g.
func (s Series) Cbrt() Series { return s.power(Point(1).over(3), s.value(), Cbrt) }

// Pow returns the series of g raised to the power t, on the domain of [Pow].
func (s Series) Pow(t Series) Series {
	if len(s) == 0 || len(t) == 0 {
		return nil
	}
	s = s[:min(len(s), len(t))]
	if t[1:].zeros() == t.Order() && t.value().IsFinite() {
		if n, ok := t.value().integer(); ok && s.value().Lo >= 0 && (n > 0 || s.value().Lo > 0) {
			return s.PowInt(n)
		}
		return s.power(t.value(), s.value().Relu(), func(x Interval) Interval { return Pow(x, t.value()) })
	}
	return s.Log().Mul(t).substitute(exponential(len(s), Pow(s.value(), t.value())))
}

// power returns the series of g^p for a constant p. The function pow encloses
// that power, and x is the part of s[0] on which it is defined.
func (s Series) power(p, x Interval, pow func(Interval) Interval) Series {
	if !x.Contains(0) {
		// Each coefficient of x^p is monotone in x, so the ends decide.
		outer := powerAt(len(s), x.Lo, p, pow)
		if !x.IsPoint() {
			for k, c := range powerAt(len(s), x.Hi, p, pow) {
				outer[k] = outer[k].Hull(c)
			}
		}
		return s.substitute(outer)
	}

	// At zero, only the derivatives of order below p exist, and they vanish.
	outer, exist := Constant(pow(s.value()), s.Order()), 1
	for exist < len(s) && float64(exist) < p.Lo {
		exist++
	}
	if s.flat() && p.Lo > 0 {
		// If g is o(hᵐ), then g^p is o(h^(mp)).
		vanishing := min(MulDown(float64(s.known()-1), p.Lo), float64(len(s)))
		return outer.seal(int(vanishing) + 1)
	}
	if x.Hi > 0 && exist > 1 {
		for k, c := range powerAt(exist, x.Hi, p, pow)[1:] {
			outer[k+1] = c.Hull(Interval{})
		}
	}
	return s.substitute(outer.seal(exist))
}

// powerAt returns n Taylor coefficients of x^p at a nonzero x.
func powerAt(n int, x float64, p Interval, pow func(Interval) Interval) Series {
	c := make(Series, n)
	c[0] = pow(Point(x))
	for k := 1; k < n; k++ {
		c[k] = c[k-1].Div(Point(x)).Mul(p.Shift(float64(1 - k))).over(k)
	}
	return c
}

// over returns a/k for k > 0.
func (a Interval) over(k int) Interval {
	if k&(k-1) == 0 {
		return a.Scale(1 / float64(k)) // the same, and quicker
	}
	return Interval{DivDown(a.Lo, float64(k)), DivUp(a.Hi, float64(k))}
}
