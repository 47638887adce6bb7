package interval

import (
	"math"
	"sync"
)

const (
	// erfSplit divides the power series of erf from the tables for erfc.
	erfSplit = 0.5

	// erfLimit is an argument beyond which erfc is below the least float, so that
	// enclosures there hold for every larger argument too.
	erfLimit = 28
)

// erfSeries is erf(x)/x in z = -x². Its terms fall by z or faster.
var erfSeries = newPowerSeries(0.26, 1, func(k int) ball {
	return twoOverSqrtPi.mul(inverseFactorial(k)).mul(inverseOdd(k))
})

// smallErf returns erf(x) for |x| <= erfSplit.
func smallErf(x ball) ball { return x.mul(erfSeries.at(x.mul(x).neg())) }

// An erfcxCell expands y(x) = e^(x²) erfc(x) about its centre, in z = centre - x.
type erfcxCell struct {
	centre float64
	series func() *powerSeries
}

// erfcxCells cuts each octave from 1/2 to 32 into eight, so that the exponent
// and first three bits of x name its cell. A cell's series is made on first use.
var erfcxCells = func() (cells [6 * 8]erfcxCell) {
	for i := range cells {
		c := float64(17+2*(i%8)) * pow2(i/8-5)
		cells[i] = erfcxCell{c, sync.OnceValue(func() *powerSeries { return expandErfcx(c) })}
	}
	return cells
}()

// expandErfcx returns the series of y about c, for |z| <= c/16.
//
// Since y(x) = 2/√π ∫ e^(-t²-2xt) dt over t > 0, the coefficients a[n] of z^n are
// positive. With a[-1] = 1/√π, the equation y' = 2xy - 2/√π gives
//
//	(n+1) a[n+1] = 2 a[n-1] - 2c a[n],
//
// so the ratios ρ[n] = a[n]/a[n-1] satisfy ρ[n] = 2 / (2c + (n+1) ρ[n+1]). Each is
// therefore between 0 and 1/c, and the terms fall by 1/16 or faster. The
// recurrence is monotone, so running it down from both of those bounds brackets
// every ratio. The depth decides only how tight the brackets are.
func expandErfcx(c float64) *powerSeries {
	const terms = 20 // 16^-18 is far below what newPowerSeries keeps
	var ratios [terms]ball
	from0, fromMax := ball{}, one.div(exact(c))
	const minDepth, depthAtOne = 100, 1000 // empirical: enough for brackets below the last bit
	for n := minDepth + int(depthAtOne/(c*c)); n >= 0; n-- {
		step := func(next ball) ball { return two.div(next.mul(exact(float64(n + 1))).add(exact(2 * c))) }
		from0, fromMax = step(from0), step(fromMax)
		if n < terms {
			ratios[n] = from0.widen(from0.sub(fromMax).interval().Mag())
		}
	}
	return newPowerSeries(c/16, 1, func(k int) ball {
		a := twoOverSqrtPi.ldexp(-1)
		for _, ratio := range ratios[:k+1] {
			a = a.mul(ratio)
		}
		return a
	})
}

// scaledErfc returns m and k with erfc(x) = m 2^k, for |x| < 32.
func scaledErfc(x ball) (m ball, k int) {
	switch {
	case x.hi <= -erfSplit:
		m, k = scaledErfc(x.neg())
		return two.sub(m.ldexp(k)), 0
	case x.hi < erfSplit:
		return one.sub(smallErf(x)), 0
	}
	cell := &erfcxCells[(math.Float64bits(x.hi)-math.Float64bits(erfSplit))>>(52-3)]
	m, k = scaledExp(x.mul(x).neg())
	return m.mul(cell.series().at(exact(cell.centre).sub(x))), k
}

// Erf encloses the error function over a.
func Erf(a Interval) Interval {
	return increasingOdd(a, func(x float64) Interval {
		switch {
		case x < tiny:
			return nearZero(twoOverSqrtPi, x)
		case x < erfSplit:
			return smallErf(exact(x)).interval()
		}
		m, k := scaledErfc(exact(min(x, erfLimit)))
		return one.sub(m.ldexp(k)).interval().Meet(unitRange)
	})
}

// Erfc encloses 1 - erf(x) over a, accurately for large x.
func Erfc(a Interval) Interval {
	return decreasing(a, func(x float64) Interval {
		if x == 0 {
			return Point(1)
		}
		m, k := scaledErfc(exact(min(max(x, -erfLimit), erfLimit)))
		return m.interval().Ldexp(k).Meet(Interval{0, 2})
	})
}

// NormCDF encloses the standard normal distribution function over a, accurately for x far below 0.
func NormCDF(a Interval) Interval {
	return increasing(a, func(x float64) Interval {
		if x == 0 {
			return Point(0.5)
		}
		const limit = erfLimit * math.Sqrt2
		m, k := scaledNormal(min(max(x, -limit), limit))
		return m.interval().Ldexp(k).Meet(unitRange)
	})
}

// scaledNormal returns m and k with erfc(-x/√2)/2 = m 2^k, for |x| < 45.
func scaledNormal(x float64) (m ball, k int) {
	m, k = scaledErfc(sqrtHalf.mul(exact(-x)))
	return m, k - 1
}
