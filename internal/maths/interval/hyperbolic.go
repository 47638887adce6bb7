package interval

import "math"

// logOfDouble encloses log 2x, give or take tiny, for x > 1/tiny. There asinh x and acosh x are
// within 1/x² of it.
func logOfDouble(x float64) Interval {
	if x > math.MaxFloat64 {
		return Point(x)
	}
	return logOf(x).add(ln2).widen(tiny).interval()
}

// Asinh encloses the inverse hyperbolic sine over a.
func Asinh(a Interval) Interval {
	return increasingOdd(a, func(x float64) Interval {
		switch {
		case x < tiny:
			return nearZero(one, x)
		case x > 1/tiny:
			return logOfDouble(x)
		}
		// x + √(1+x²) - 1, without the cancellation.
		square := exact(x).mul(exact(x))
		return log1pOf(exact(x).add(square.div(one.add(one.add(square).sqrt())))).interval()
	})
}

// Acosh encloses the inverse hyperbolic cosine over the part of a from 1 on.
func Acosh(a Interval) Interval {
	if a.Hi < 1 {
		return Entire()
	}
	return increasing(a, func(x float64) Interval {
		switch {
		case x <= 1:
			return Interval{}
		case x > 1/tiny:
			return logOfDouble(x)
		}
		excess := exact(x).sub(one)
		return log1pOf(excess.add(excess.mul(excess.add(two)).sqrt())).interval()
	})
}

// Atanh encloses the inverse hyperbolic tangent over the part of a between -1 and 1.
func Atanh(a Interval) Interval {
	if a.Mig() >= 1 {
		return Entire()
	}
	return increasingOdd(a, func(x float64) Interval {
		switch {
		case x < tiny:
			return nearZero(one, x)
		case x >= 1:
			return Point(math.Inf(1))
		}
		return log1pOf(exact(2 * x).div(one.sub(exact(x)))).ldexp(-1).interval()
	})
}

// Asinh returns the series of asinh g.
func (s Series) Asinh() Series {
	return s.integrate(Asinh(s.value()), func(x Series) Series { return inverseRoot(x.Sqr().Shift(Point(1))) })
}

// Acosh returns the series of acosh g.
func (s Series) Acosh() Series {
	return s.integrate(Acosh(s.value()), func(x Series) Series {
		if x[0].Lo <= 1 {
			return Constant(Entire(), x.Order())
		}
		return inverseRoot(x.Shift(Point(-1)).Mul(x.Shift(Point(1))))
	})
}

// Atanh returns the series of atanh g.
func (s Series) Atanh() Series {
	return s.integrate(Atanh(s.value()), func(x Series) Series {
		return x.Shift(Point(1)).PowInt(-1).Sub(x.Shift(Point(-1)).PowInt(-1)).Scale(Point(0.5))
	})
}

// inverseRoot returns the series of 1/√g, for g > 0.
func inverseRoot(s Series) Series {
	return s.power(Point(-0.5), s.value(), func(y Interval) Interval { return Point(1).Div(Sqrt(y)) })
}
