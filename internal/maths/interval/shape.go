package interval

import "math"

// A pointFunc encloses a function at one float, or its limit at an infinity.
// The helpers here extend one to intervals from the shape of its graph.
type pointFunc func(x float64) Interval

var (
	unitRange  = Interval{0, 1}
	signedUnit = Interval{-1, 1}
)

// increasing encloses the range over a of a function that never falls.
func increasing(a Interval, at pointFunc) Interval {
	if a.IsPoint() {
		return at(a.Lo)
	}
	return Interval{at(a.Lo).Lo, at(a.Hi).Hi}
}

// decreasing encloses the range over a of a function that never rises.
func decreasing(a Interval, at pointFunc) Interval {
	if a.IsPoint() {
		return at(a.Lo)
	}
	return Interval{at(a.Hi).Lo, at(a.Lo).Hi}
}

// increasingOdd is increasing for an odd function given for x >= 0.
func increasingOdd(a Interval, at pointFunc) Interval {
	return increasing(a, func(x float64) Interval {
		if x < 0 {
			return at(-x).Neg()
		}
		return at(math.Abs(x))
	})
}

// A valley describes a function that falls to its least value and then rises.
type valley struct {
	bottom Interval // where it turns
	least  float64  // a lower bound of its value there
}

func (v valley) over(a Interval, at pointFunc) Interval {
	switch {
	case a.Hi <= v.bottom.Lo:
		return decreasing(a, at)
	case a.Lo >= v.bottom.Hi:
		return increasing(a, at)
	}
	return Interval{v.least, max(at(a.Lo).Hi, at(a.Hi).Hi)}
}

// tiny is the magnitude below which the functions that pass through the origin
// count as linear. Above it, the absolute term in a ball's radius is negligible.
const tiny = 0x1p-60

// nearZero encloses f(x) for |x| < tiny, given |f(x) - slope*x| <= 2x² there.
func nearZero(slope ball, x float64) Interval {
	if x == 0 {
		return Interval{}
	}
	f, e := math.Frexp(x)
	return slope.widen(2 * tiny).mul(exact(f)).interval().Ldexp(e)
}
