package interval

import "math"

// The series of sin(r)/r and cos(r) in z = -r². Their terms fall by z/2 or faster.
var (
	sinSeries = newPowerSeries(0.62, 1, func(k int) ball { return inverseFactorial(2*k + 1) })
	cosSeries = newPowerSeries(0.62, 1, func(k int) ball { return inverseFactorial(2 * k) })
)

// sin returns the sine of p advanced by a number of quarter turns.
func (p phase) sin(advance int64) ball {
	var y ball
	n, z := p.quarter+advance, p.rest.mul(p.rest).neg()
	if n&1 == 0 {
		y = p.rest.mul(sinSeries.at(z))
	} else {
		y = cosSeries.at(z)
	}
	if n&2 != 0 {
		return y.neg()
	}
	return y
}

// A wave is one of the four sines and cosines.
type wave struct {
	phase   func(x float64) phase
	period  float64 // at least the true period, and less than 9/8 of it
	advance int64   // quarter turns ahead of the sine
	slope   ball    // at 0, for a sine
}

var (
	sinWave   = wave{radians, 6.2832, 0, one}
	cosWave   = wave{radians, 6.2832, 1, ball{}}
	sinPiWave = wave{halfTurns, 2, 0, pi}
	cosPiWave = wave{halfTurns, 2, 1, ball{}}
)

func (w *wave) at(x float64, p phase) Interval {
	switch {
	case p.rest == ball{}:
		return Point([4]float64{0, 1, 0, -1}[(p.quarter+w.advance)&3])
	case w.advance == 0 && math.Abs(x) < tiny:
		return nearZero(w.slope, x)
	}
	return p.sin(w.advance).interval().Meet(signedUnit)
}

func (w *wave) over(a Interval) Interval {
	if a.Width() >= w.period {
		return signedUnit
	}
	p := w.phase(a.Lo)
	y := w.at(a.Lo, p)
	if a.IsPoint() {
		return y
	}
	q := w.phase(a.Hi)
	y = y.Hull(w.at(a.Hi, q))
	crossed := crossings(p, q)
	if crossed&(1<<(1-w.advance)) != 0 {
		y.Hi = 1
	}
	if crossed&(1<<(3-w.advance)) != 0 {
		y.Lo = -1
	}
	return y
}

// Sin encloses the sine over a.
func Sin(a Interval) Interval { return sinWave.over(a) }

// Cos encloses the cosine over a.
func Cos(a Interval) Interval { return cosWave.over(a) }

// SinPi encloses sin(πx) over a. It is exact at multiples of 1/2.
func SinPi(a Interval) Interval { return sinPiWave.over(a) }

// CosPi encloses cos(πx) over a. It is exact at multiples of 1/2.
func CosPi(a Interval) Interval { return cosPiWave.over(a) }

// Tan encloses the tangent over a. It returns [Entire] if a holds a pole, so a
// finite result proves that it holds none.
func Tan(a Interval) Interval {
	const oddQuarters = 0b1010
	if a.Width() > 4 {
		return Entire()
	}
	p := radians(a.Lo)
	if a.IsPoint() {
		return tanAt(a.Lo, p)
	}
	q := radians(a.Hi)
	if crossings(p, q)&oddQuarters != 0 {
		return Entire()
	}
	return Interval{tanAt(a.Lo, p).Lo, tanAt(a.Hi, q).Hi}
}

func tanAt(x float64, p phase) Interval {
	if math.Abs(x) < tiny {
		return nearZero(one, x)
	}
	return p.sin(0).div(p.sin(1)).interval()
}

// atanSeries is atan(t)/t in z = -t². Its terms fall by z or faster.
var atanSeries = newPowerSeries(0.172, 1, inverseOdd)

// angle returns the angle of the point (x, y) in the first quadrant, measured
// from the nearest of 0, π/4 and π/2.
func angle(y, x ball) ball {
	const tanEighth = 0.4143 // just above tan(π/8)
	atan := func(t ball) ball { return t.mul(atanSeries.at(t.mul(t).neg())) }
	switch {
	case y.hi <= tanEighth*x.hi:
		return atan(y.div(x))
	case x.hi <= tanEighth*y.hi:
		return halfPi.sub(atan(x.div(y)))
	}
	return pi.ldexp(-2).add(atan(y.sub(x).div(y.add(x))))
}

// otherLeg returns √(1 - x²) for 0 <= x <= 1.
func otherLeg(x float64) ball {
	if x == 1 {
		return ball{}
	}
	return one.sub(exact(x)).mul(one.add(exact(x))).sqrt()
}

// Atan encloses the arctangent over a.
func Atan(a Interval) Interval {
	return increasingOdd(a, func(x float64) Interval {
		switch {
		case x < tiny:
			return nearZero(one, x)
		case x > 1/tiny:
			return halfPi.widen(tiny).interval() // 0 < π/2 - atan x < 1/x
		}
		return angle(exact(x), one).interval()
	})
}

// Asin encloses the arcsine over the part of a in [-1, 1].
func Asin(a Interval) Interval {
	a, ok := a.Intersect(signedUnit)
	if !ok {
		return Entire()
	}
	return increasingOdd(a, func(x float64) Interval {
		if x < tiny {
			return nearZero(one, x)
		}
		return angle(exact(x), otherLeg(x)).interval()
	})
}

// Acos encloses the arccosine over the part of a in [-1, 1].
func Acos(a Interval) Interval {
	a, ok := a.Intersect(signedUnit)
	if !ok {
		return Entire()
	}
	return decreasing(a, func(x float64) Interval {
		switch {
		case x == 1:
			return Interval{}
		case x < 0:
			return pi.sub(angle(otherLeg(-x), exact(-x))).interval()
		}
		return angle(otherLeg(x), exact(x)).interval()
	})
}
