package interval

// Each method here expands its function over s[0] and composes that with s.

// exponential returns n Taylor coefficients of e^x where it has the given value.
func exponential(n int, value Interval) Series {
	c := make(Series, n)
	copy(c, Series{value, value})
	for k := 2; k < n; k++ {
		c[k] = c[k-2].over(k * (k - 1))
	}
	return c
}

// oscillate returns the series of φ(g), where φ is f, its slope is sign*df, and
// its second derivative is curvature*φ.
func (s Series) oscillate(f, df func(Interval) Interval, sign, curvature Interval) Series {
	outer := Constant(f(s.value()), s.Order())
	if len(s) > 1 {
		outer[1] = df(s.value()).Mul(sign)
	}
	for k := 2; k < len(s); k++ {
		outer[k] = outer[k-2].Mul(curvature).over(k * (k - 1))
	}
	return s.substitute(outer)
}

// Exp returns the series of e^g.
func (s Series) Exp() Series { return s.substitute(exponential(len(s), Exp(s.value()))) }

// Expm1 returns the series of e^g - 1.
func (s Series) Expm1() Series { return s.Exp().withValue(Expm1(s.value())) }

// withValue replaces the value of a series that the caller has just made.
func (s Series) withValue(value Interval) Series {
	copy(s, Series{value})
	return s.seal(len(s))
}

// Sin returns the series of sin g.
func (s Series) Sin() Series { return s.oscillate(Sin, Cos, Point(1), Point(-1)) }

// Cos returns the series of cos g.
func (s Series) Cos() Series { return s.oscillate(Cos, Sin, Point(-1), Point(-1)) }

// SinPi returns the series of sin πg.
func (s Series) SinPi() Series { return s.oscillate(SinPi, CosPi, Pi(), Pi().Sqr().Neg()) }

// CosPi returns the series of cos πg.
func (s Series) CosPi() Series { return s.oscillate(CosPi, SinPi, Pi().Neg(), Pi().Sqr().Neg()) }

// Sinh returns the series of sinh g.
func (s Series) Sinh() Series { return s.oscillate(Sinh, Cosh, Point(1), Point(1)) }

// Cosh returns the series of cosh g.
func (s Series) Cosh() Series { return s.oscillate(Cosh, Sinh, Point(1), Point(1)) }

// logarithm returns the series of φ(g), where φ has the given value and its slope
// is scale/x, for an x that is g plus a constant.
func (s Series) logarithm(value, x, scale Interval) Series {
	outer := Constant(value, s.Order())
	if x.Lo <= 0 {
		return outer.seal(1)
	}
	ratio, power := Point(-1).Div(x), scale.Neg()
	for k := 1; k < len(s); k++ {
		power = power.Mul(ratio)
		outer[k] = power.over(k)
	}
	return s.substitute(outer)
}

// Log returns the series of log g.
func (s Series) Log() Series { return s.logarithm(Log(s.value()), s.value(), Point(1)) }

// Log1p returns the series of log(1+g).
func (s Series) Log1p() Series { return s.logarithm(Log1p(s.value()), s.value().Shift(1), Point(1)) }

// Log2 returns the series of log₂ g.
func (s Series) Log2() Series { return s.logarithm(Log2(s.value()), s.value(), log2E.interval()) }

// Log10 returns the series of log₁₀ g.
func (s Series) Log10() Series { return s.logarithm(Log10(s.value()), s.value(), log10E.interval()) }

// riccati returns n Taylor coefficients of a function with the given value and
// slope that satisfies y' = a + by + cy².
func riccati(n int, value, slope Interval, b, c float64) Series {
	y := make(Series, n)
	copy(y, Series{value, slope})
	linear := value.Scale(2 * c).Shift(b)
	for k := 1; k+1 < n; k++ {
		y[k+1] = linear.Mul(y[k]).Add(selfConvolve(y, k, 1).Scale(c)).over(k + 1)
	}
	return y
}

// Tan returns the series of tan g.
func (s Series) Tan() Series {
	y := Tan(s.value())
	return s.substitute(riccati(len(s), y, y.Sqr().Shift(1), 0, 1))
}

// Tanh returns the series of tanh g.
func (s Series) Tanh() Series {
	y := Tanh(s.value())
	return s.substitute(riccati(len(s), y, y.Sqr().Neg().Shift(1), 0, -1))
}

// Sigmoid returns the series of 1/(1+e^-g).
func (s Series) Sigmoid() Series {
	y := Sigmoid(s.value())
	// The product is accurate in the lower tail, and the square on wide intervals.
	slope := y.Mul(y.Neg().Shift(1)).Meet(y.Shift(-0.5).Sqr().Neg().Shift(0.25))
	return s.substitute(riccati(len(s), y, slope, 1, -1))
}

// integrate returns the series of φ(g), where φ has the given value and the
// given derivative.
func (s Series) integrate(value Interval, derivative Func) Series {
	outer := Constant(value, s.Order())
	if len(s) > 1 {
		for k, c := range derivative(Variable(s.value(), s.Order()-1)) {
			outer[k+1] = c.over(k + 1)
		}
	}
	return s.substitute(outer)
}

// Atan returns the series of atan g.
func (s Series) Atan() Series {
	return s.integrate(Atan(s.value()), func(x Series) Series { return x.Sqr().Shift(Point(1)).PowInt(-1) })
}

func asinSlope(x Series) Series {
	square := x.Sqr().Neg().Shift(Point(1))
	if x[0].Mag() >= 1 {
		return Constant(Entire(), x.Order())
	}
	// The factored form keeps its accuracy near ±1.
	square[0] = square[0].Meet(x[0].Shift(1).Mul(x[0].Neg().Shift(1)))
	return inverseRoot(square)
}

// Asin returns the series of asin g.
func (s Series) Asin() Series { return s.integrate(Asin(s.value()), asinSlope) }

// Acos returns the series of acos g.
func (s Series) Acos() Series {
	return s.integrate(Acos(s.value()), func(x Series) Series { return asinSlope(x).Neg() })
}

func erfSlope(x Series) Series { return x.Sqr().Neg().Exp().Scale(twoOverSqrtPi.interval()) }

// Erf returns the series of erf g.
func (s Series) Erf() Series { return s.integrate(Erf(s.value()), erfSlope) }

// Erfc returns the series of 1 - erf g.
func (s Series) Erfc() Series {
	return s.integrate(Erfc(s.value()), func(x Series) Series { return erfSlope(x).Neg() })
}

// NormCDF returns the series of erfc(-g/√2)/2.
func (s Series) NormCDF() Series {
	return s.Scale(sqrtHalf.interval().Neg()).Erfc().Scale(Point(0.5)).withValue(NormCDF(s.value()))
}

// LogAddExp returns the series of the logarithm of the sum of two functions' exponentials.
func (s Series) LogAddExp(t Series) Series {
	if s.value().Hi < t.value().Hi {
		s, t = t, s // so that less cancels
	}
	return s.Add(t.Sub(s).Softplus()).withValue(LogAddExp(s.value(), t.value()))
}

// Softplus returns the series of log(1+e^g).
func (s Series) Softplus() Series { return s.integrate(Softplus(s.value()), Series.Sigmoid) }

// Silu returns the series of g/(1+e^-g).
func (s Series) Silu() Series {
	return s.integrate(Silu(s.value()), func(x Series) Series {
		gate := x.Sigmoid()
		return gate.Mul(x.Mul(gate.Neg().Shift(Point(1))).Shift(Point(1)))
	})
}

// Gelu returns the series of g (1 + erf(g/√2))/2.
func (s Series) Gelu() Series {
	return s.integrate(Gelu(s.value()), func(x Series) Series {
		z := x.Scale(sqrtHalf.interval())
		return z.Neg().Erfc().Add(z.Mul(erfSlope(z))).Scale(Point(0.5))
	})
}
