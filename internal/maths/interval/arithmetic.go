package interval

import "math"

// Neg returns -a.
func (a Interval) Neg() Interval { return Interval{0 - a.Hi, 0 - a.Lo} }

// Add returns the tightest enclosure of a+b.
func (a Interval) Add(b Interval) Interval { return Interval{AddDown(a.Lo, b.Lo), AddUp(a.Hi, b.Hi)} }

// Sub returns the tightest enclosure of a-b.
func (a Interval) Sub(b Interval) Interval { return Interval{SubDown(a.Lo, b.Hi), SubUp(a.Hi, b.Lo)} }

// Mul returns the tightest enclosure of a*b.
func (a Interval) Mul(b Interval) Interval {
	if b.Lo < 0 && b.Hi > 0 {
		if a.Lo < 0 && a.Hi > 0 {
			return Interval{
				min(MulDown(a.Lo, b.Hi), MulDown(a.Hi, b.Lo)),
				max(MulUp(a.Lo, b.Lo), MulUp(a.Hi, b.Hi)),
			}
		}
		a, b = b, a
	}
	if b.Lo < 0 {
		a, b = a.Neg(), b.Neg()
	}
	// Now b >= 0, and its larger end carries each end of a away from zero.
	forLo, forHi := b.Lo, b.Hi
	if a.Lo < 0 {
		forLo = b.Hi
	}
	if a.Hi < 0 {
		forHi = b.Lo
	}
	return products(a.Lo, forLo, a.Hi, forHi)
}

// Div returns the tightest enclosure of a/y for the nonzero y in b, if zero is
// at most one end of b; that may be a half-line. If b holds zero inside it, or
// nothing else, Div returns [Entire].
func (a Interval) Div(b Interval) Interval {
	if b.Hi <= 0 {
		a, b = a.Neg(), b.Neg()
	}
	if b.Lo < 0 || b.Hi == 0 {
		return Entire()
	}
	// Now b >= 0, and its smaller end carries each end of a away from zero.
	least := math.Abs(b.Lo) // -0 would flip the sign of an infinity
	forLo, forHi := b.Hi, b.Hi
	if a.Lo < 0 {
		forLo = least
	}
	if a.Hi > 0 {
		forHi = least
	}
	return Interval{DivDown(a.Lo, forLo), DivUp(a.Hi, forHi)}
}

// Scale returns the tightest enclosure of c*a.
func (a Interval) Scale(c float64) Interval {
	switch {
	case c >= 0 && c <= math.MaxFloat64:
		return products(a.Lo, c, a.Hi, c)
	case c < 0 && c >= -math.MaxFloat64:
		return products(a.Hi, c, a.Lo, c)
	}
	return a.Mul(Point(c))
}

// Shift returns the tightest enclosure of a+c.
func (a Interval) Shift(c float64) Interval { return a.Add(Point(c)) }

// Widen returns the tightest enclosure of the numbers within |r| of a.
func (a Interval) Widen(r float64) Interval { return a.Add(Symmetric(r)) }

// Ldexp returns the tightest enclosure of a * 2^e.
func (a Interval) Ldexp(e int) Interval {
	if -1022 <= e && e <= 1023 {
		return a.Scale(pow2(e))
	}
	return Interval{0 - ldexpUp(-a.Lo, e), ldexpUp(a.Hi, e)}
}

// Abs returns the range of |x| over a.
func (a Interval) Abs() Interval { return Interval{a.Mig(), a.Mag()} }

// Sqr returns the tightest enclosure of x*x over a. Unlike a.Mul(a), it is
// never negative.
func (a Interval) Sqr() Interval {
	lo, hi := a.Mig(), a.Mag()
	return products(lo, lo, hi, hi)
}

// Relu returns the range of max(x, 0) over a.
func (a Interval) Relu() Interval { return a.Max(Interval{}) }

// Min returns the range of min(x, y) for x in a and y in b.
func (a Interval) Min(b Interval) Interval { return Interval{min(a.Lo, b.Lo), min(a.Hi, b.Hi)} }

// Max returns the range of max(x, y) for x in a and y in b.
func (a Interval) Max(b Interval) Interval { return Interval{max(a.Lo, b.Lo), max(a.Hi, b.Hi)} }
