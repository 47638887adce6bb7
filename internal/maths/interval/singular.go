package interval

import "math"

// This file holds functions that are continued to a point where their formula is undefined.

// Sinc encloses sin(x)/x, which is 1 at 0, over a.
func Sinc(a Interval) Interval {
	const (
		falls = 4.49    // it falls from 0 to the first positive root of tan x = x, at 4.4934
		least = -0.2173 // its value there, -0.21723, is its least
	)
	at := func(x float64) Interval {
		switch {
		case x == 0:
			return Point(1)
		case x < tiny:
			return Interval{1 - unit, 1} // 1 - x²/6 <= sin(x)/x
		}
		return Sin(Point(x)).Div(Point(x)).Min(Point(1))
	}
	a = a.Abs()
	if a.Hi <= falls {
		return decreasing(a, at)
	}
	far := Interval{max(a.Lo, falls), a.Hi}
	y := Sin(far).Div(far).Max(Point(least))
	if a.Lo < falls {
		y = y.Hull(at(a.Lo))
	}
	return y
}

// Sinc returns the series of sin(g)/g.
func (s Series) Sinc() Series { return SinTail.Series(1, s).withValue(Sinc(s.value())) }

// x log x falls to -1/e at 1/e, and then rises.
var xLogXValley = valley{Interval{0x1.78b56362cef37p-2, 0x1.78b56362cef38p-2}, -0x1.78b56362cef38p-2}

// XLogX encloses x log x, which is 0 at 0, over the part of a that is not negative.
func XLogX(a Interval) Interval {
	return xLogXValley.over(a.Relu(), func(x float64) Interval {
		if x == 0 || x > math.MaxFloat64 {
			return Point(x)
		}
		return Log(Point(x)).Scale(x)
	})
}

// XLogX returns the series of g log g.
func (s Series) XLogX() Series {
	if s.flat() { // if g is o(hᵐ), then g log g is o(hᵐ⁻¹)
		return make(Series, len(s)).seal(s.known() - 1)
	}
	return s.integrate(XLogX(s.value()), func(x Series) Series { return x.Log().Shift(Point(1)) })
}

// ExpInv encloses the function that is e^(-1/x) above 0, and 0 elsewhere, over a.
func ExpInv(a Interval) Interval {
	return increasing(a, func(x float64) Interval {
		switch {
		case x <= 0:
			return Interval{}
		case x > math.MaxFloat64:
			return Point(1)
		}
		return Exp(Point(-1).Div(Point(x)))
	})
}

// ExpInv returns the series of [ExpInv] of g, which is smooth at 0 too.
//
// On the circle of radius x/2 about x > 0, the real part of 1/z is at least 2/3x. So by Cauchy's estimate
// the coefficient of order k is at most (2/x)^k e^(-2/3x), which rises to its top at x = 2/3k.
func (s Series) ExpInv() Series {
	x := s.value()
	outer := Constant(ExpInv(x), s.Order())
	if x.Hi <= 0 {
		return s.substitute(outer)
	}
	direct := Variable(x, s.Order()).PowInt(-1).Neg().Exp()
	for k := 1; k < len(outer); k++ {
		const underflows = 1.0 / 4096 // a smaller argument only overflows the first factor
		worst := Point(2).over(3 * k).Min(Point(max(x.Hi, underflows)))
		size := PowInt(Point(2).Div(worst), k).Mul(ExpInv(worst.Scale(1.5)))
		outer[k] = Symmetric(size.Hi).Meet(direct[k])
	}
	return s.substitute(outer)
}

// ErfcRecip encloses erfc(1/x) for x > 0, and 0 elsewhere.
func ErfcRecip(a Interval) Interval {
	return increasing(a, func(x float64) Interval {
		switch {
		case x <= 0:
			return Interval{}
		case x > math.MaxFloat64:
			return Point(1)
		}
		return Erfc(Point(1).Div(Point(x)))
	})
}

// ErfcRecip returns the series of [ErfcRecip] of g, which is smooth at 0 too.
//
// On the circle of radius x/4 about x > 0, the angle of z has a sine of at most 1/4, so the real part of 1/z^2 is
// at least (7/8)/(5x/4)^2 > 1/2x^2. And |erfc(u)| <= |e^(-u^2)| in the right half plane, as e^(u^2) erfc(u) is 2/√π times the
// integral of e^(-t^2-2ut) over t > 0. So by Cauchy's estimate the coefficient of order k is at most
// (4/x)^k e^(-1/2x^2), which rises to its top at x = 1/√k.
func (s Series) ErfcRecip() Series {
	x := s.value()
	outer := Constant(ErfcRecip(x), s.Order())
	if x.Hi <= 0 {
		return s.substitute(outer)
	}
	direct := Variable(x, s.Order()).PowInt(-1).Erfc()
	for k := 1; k < len(outer); k++ {
		const underflows = 1.0 / 64 // a smaller argument only overflows the first factor
		worst := Sqrt(Point(1).over(k)).Min(Point(max(x.Hi, underflows)))
		size := PowInt(Point(4).Div(worst), k).Mul(ExpInv(worst.Sqr().Scale(2)))
		outer[k] = Symmetric(size.Hi).Meet(direct[k])
	}
	return s.substitute(outer)
}

// ProdSum encloses xy/(x+y) where both are positive, and 0 elsewhere. It rises with each.
func ProdSum(a, b Interval) Interval {
	at := func(x, y float64) Interval {
		least, most := min(x, y), max(x, y)
		switch {
		case least <= 0:
			return Interval{}
		case most > math.MaxFloat64:
			return Interval{Hi: least}
		}
		return Point(least).Div(Point(least).Div(Point(most)).Shift(1))
	}
	return Interval{Lo: max(at(a.Lo, b.Lo).Lo, 0), Hi: at(a.Hi, b.Hi).Hi}
}

// ProdSum returns the series of [ProdSum] of two functions. Its partial derivatives are y^2/(x+y)^2 and
// x^2/(x+y)^2, or 0. So they lie in [0,1], which bounds its slopes across the axes too.
func (s Series) ProdSum(t Series) Series {
	unit := Interval{Hi: 1}
	r := lipschitz(min(len(s), len(t)), ProdSum(s.value(), t.value()), s.slopes().Mul(unit).Add(t.slopes().Mul(unit)))
	switch {
	case min(s.value().Hi, t.value().Hi) < 0 && r.slopes().IsFinite(): // neither jumps, so it stays 0
		return make(Series, len(r))
	case s.value().Lo > 0 && t.value().Lo > 0:
		smooth := s.PowInt(-1).Add(t.PowInt(-1)).PowInt(-1)
		for k := 1; k < len(r); k++ {
			r[k] = r[k].Meet(smooth[k])
		}
	}
	return r.seal(len(r))
}
