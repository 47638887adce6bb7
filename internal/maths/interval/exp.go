package interval

import "math"

// expLimit is an argument beyond which e^x, e^-x and x e^-x are all outside the
// range of float64. Their enclosures there reach to infinity or to zero, and so
// hold for every larger argument too.
const expLimit = 800

func clampExp(x float64) float64 { return min(max(x, -expLimit), expLimit) }

// expm1Series is (e^r - 1)/r. Its terms fall by r/2 or faster.
var expm1Series = newPowerSeries(0.35, 1, func(k int) ball { return inverseFactorial(k + 1) })

// reduceExp returns t and k with e^x = (1+t) 2^k and 0.7 < 1+t < 1.42, for |x|
// up to a few times expLimit.
func reduceExp(x ball) (t ball, k int) {
	n := math.RoundToEven(x.hi * log2E.hi)
	if n != 0 {
		x = x.sub(ln2.mul(exact(n)))
	}
	return x.mul(expm1Series.at(x)), int(n)
}

// scaledExp returns m and k with e^x = m 2^k.
func scaledExp(x ball) (m ball, k int) {
	t, k := reduceExp(x)
	return t.add(one), k
}

// scaledExpm1 returns m and k >= 0 with e^x - 1 = m 2^k.
func scaledExpm1(x float64) (m ball, k int) {
	t, k := reduceExp(exact(x))
	switch {
	case k == 0:
		return t, 0
	case k < 0:
		return t.add(one).ldexp(k).sub(one), 0
	}
	return t.add(one).sub(one.ldexp(-k)), k
}

// expOf encloses e^x, on the correct side of 1 when the sign of x is known.
func expOf(x ball) Interval {
	m, k := scaledExp(x)
	y := m.interval().Ldexp(k)
	switch {
	case x.positive():
		y.Lo = max(y.Lo, 1)
	case x.neg().positive():
		y.Hi = min(y.Hi, 1)
	}
	return y
}

// Exp encloses e^x over a.
func Exp(a Interval) Interval { return increasing(a, expAt) }

func expAt(x float64) Interval {
	if x == 0 {
		return Point(1)
	}
	return expOf(exact(clampExp(x)))
}

// Expm1 encloses e^x - 1 over a, accurately near 0.
func Expm1(a Interval) Interval {
	return increasing(a, func(x float64) Interval {
		if math.Abs(x) < tiny {
			return nearZero(one, x)
		}
		m, k := scaledExpm1(clampExp(x))
		return m.interval().Ldexp(k).Max(Point(-1))
	})
}

// Sinh encloses the hyperbolic sine over a.
func Sinh(a Interval) Interval {
	return increasingOdd(a, func(x float64) Interval {
		if x < tiny {
			return nearZero(one, x)
		}
		t, k := reduceExp(exact(clampExp(x)))
		m := t.add(one)
		if k == 0 {
			return t.add(t.div(m)).interval().Ldexp(-1) // m - 1/m without the cancellation
		}
		return m.sub(one.div(m).ldexp(-2 * k)).interval().Ldexp(k - 1)
	})
}

// Cosh encloses the hyperbolic cosine over a.
func Cosh(a Interval) Interval {
	return increasing(a.Abs(), func(x float64) Interval {
		if x == 0 {
			return Point(1)
		}
		m, k := scaledExp(exact(clampExp(x)))
		return m.add(one.div(m).ldexp(-2 * k)).interval().Ldexp(k - 1).Max(Point(1))
	})
}

// Tanh encloses the hyperbolic tangent over a.
func Tanh(a Interval) Interval {
	return increasingOdd(a, func(x float64) Interval {
		if x < tiny {
			return nearZero(one, x)
		}
		// Past the limit the enclosure reaches 1, which bounds the rest.
		t, _ := scaledExpm1(clampExp(-2 * x))
		return t.neg().div(t.add(two)).interval().Meet(unitRange)
	})
}
