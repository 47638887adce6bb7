package interval

import "math"

// saturated is an argument beyond which e^-x < tiny, and erfc(x/√2) is too.
const saturated = 42

// nearly encloses the numbers within a factor 1 ± tiny of x >= saturated.
func nearly(x float64) Interval {
	return Interval{math.Nextafter(x, 0), math.Nextafter(x, math.Inf(1))}
}

// scaledSigmoid returns m and k with 1/(1+e^-x) = m 2^k.
func scaledSigmoid(x float64) (m ball, k int) {
	m, k = scaledExp(exact(-math.Abs(x)))
	denominator := one.add(m.ldexp(k))
	if x > 0 {
		return one.div(denominator), 0
	}
	return m.div(denominator), k
}

// Sigmoid encloses 1/(1+e^-x) over a.
func Sigmoid(a Interval) Interval {
	return increasing(a, func(x float64) Interval {
		if x == 0 {
			return Point(0.5)
		}
		m, k := scaledSigmoid(clampExp(x))
		return m.interval().Ldexp(k).Meet(unitRange)
	})
}

// Softplus encloses log(1+e^x) over a.
func Softplus(a Interval) Interval {
	return increasing(a, func(x float64) Interval {
		if x > saturated {
			return nearly(x).Max(Point(x))
		}
		// The function is max(x, 0) + log(1+t) with t = e^-|x|, and t - t² < log(1+t) < t.
		m, k := scaledExp(exact(clampExp(-math.Abs(x))))
		if x < -saturated {
			return m.widen(m.hi * tiny).interval().Ldexp(k)
		}
		return log1pOf(m.ldexp(k)).add(exact(max(x, 0))).interval()
	})
}

// LogAddExp encloses log(e^x + e^y) over a and b. It rises with each.
func LogAddExp(a, b Interval) Interval {
	at := func(x, y float64) Interval {
		high, low := Point(max(x, y)), Point(min(x, y))
		if !high.IsFinite() || !low.IsFinite() {
			return high
		}
		return high.Add(Softplus(low.Sub(high)))
	}
	return Interval{at(a.Lo, b.Lo).Lo, at(a.Hi, b.Hi).Hi}
}

var (
	// The slope of silu has the sign of 1 + x + e^x, which increases.
	siluValley = valley{Interval{-0x1.474973c84120cp+0, -0x1.474973c84120bp+0}, -0x1.1d25cf210482ep-2}

	// The second derivative of gelu has the sign of 2 - x². So its slope falls from
	// 0, rises, and falls to 1: it changes sign once.
	geluValley = valley{Interval{-0x1.80ead197f00b4p-1, -0x1.80ead197f00b3p-1}, -0x1.5c19dd4b1a3fcp-3}
)

// gated encloses x*g(x) for a gate g that rises from 0 to 1 and is 1/2 at 0. The
// gate returns m and k with g(x) = m 2^k. Below floor, the product has underflowed.
func gated(x, floor float64, gate func(x float64) (ball, int)) Interval {
	switch {
	case x > saturated:
		return nearly(x).Min(Point(x))
	case math.Abs(x) < tiny:
		return nearZero(exact(0.5), x)
	}
	x = max(x, floor)
	m, k := gate(x)
	return m.mul(exact(x)).interval().Ldexp(k)
}

// Silu encloses x/(1+e^-x) over a.
func Silu(a Interval) Interval {
	return siluValley.over(a, func(x float64) Interval { return gated(x, -expLimit, scaledSigmoid) })
}

// Gelu encloses x (1 + erf(x/√2))/2 over a.
func Gelu(a Interval) Interval {
	return geluValley.over(a, func(x float64) Interval { return gated(x, -erfLimit*math.Sqrt2, scaledNormal) })
}

// Step returns the range over a of the function that is 0 below 0 and 1 from 0 on.
func Step(a Interval) Interval {
	switch {
	case a.Lo >= 0:
		return Point(1)
	case a.Hi < 0:
		return Interval{}
	}
	return unitRange
}
