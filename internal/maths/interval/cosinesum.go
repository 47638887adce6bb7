package interval

import "math"

// sinPiSeries is sin(πt)/t in z = -t². Its terms fall by π²z/6 or faster.
var sinPiSeries = newPowerSeries(0.26, 0, func(k int) ball {
	c := inverseFactorial(2*k + 1)
	for range 2*k + 1 {
		c = c.mul(pi)
	}
	return c
})

// A CosineSum adds up terms w cos(πx), many times as fast as [CosPi] does. A term errs by some ten roundoffs
// of w, so it suits the small terms of a series. The zero value is the empty sum.
type CosineSum struct{ sum, err float64 }

// Add adds a term whose weight is not negative. Both intervals must be finite, and should be narrow.
//
// Let r be x.Lo less the nearest even integer, which is exact. Then cos(π x.Lo) = sin(πt) for t = 1/2 - |r|.
// Beside the radius of the series, which |t| <= 1/2 scales, the cosine errs by
//
//	π width(x)   for taking x.Lo
//	π u/2        for rounding t
//	u            for rounding t times the series, which is about 1 at most.
//
// Taking w.Hi adds width(w), and the fused sum rounds once.
func (s *CosineSum) Add(w, x Interval) {
	const abovePi = 3.1416
	t := 0.5 - math.Abs(x.Lo-float64(2*math.RoundToEven(x.Lo/2)))
	square := float64(t * t)
	ratio := sinPiSeries.at(ball{hi: -square, rad: unit * square})
	miss := math.FMA(abovePi, x.Hi-x.Lo, math.FMA(0.5, ratio.rad, 3*unit))
	s.sum = math.FMA(w.Hi, float64(t*ratio.hi), s.sum)
	s.err += math.FMA(w.Hi, miss, math.FMA(unit, math.Abs(s.sum), w.Hi-w.Lo))
}

// Enclosure returns that of a sum of under 2^28 terms.
func (s *CosineSum) Enclosure() Interval {
	if *s == (CosineSum{}) {
		return Interval{}
	}
	return Point(s.sum).Widen(bound(s.err))
}
