package formula

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

const maxFolds = 1_000_000

// A sawtooth is the hat applied this many times. On [0,1] it is the distance
// from 2^s*x to the nearest even integer, and elsewhere it is 0.
type sawtooth int

func bindSawtooth(parameters []parameter) (rule, error) {
	folds, err := parameters[0].integer("number of folds", maxFolds)
	s := sawtooth(folds)
	return unary(s.enclose, s.series), err
}

// teeth returns 2^s times the part of x in [0,1]. Scaling up is exact, or
// overflows to +Inf.
func (s sawtooth) teeth(x interval.Interval) (lo, hi float64) {
	x = clamp(x, 0, 1)
	return math.Ldexp(x.Lo, int(s)), math.Ldexp(x.Hi, int(s))
}

// enclose returns the exact range.
func (s sawtooth) enclose(x interval.Interval) interval.Interval {
	lo, hi := s.teeth(x)
	y := interval.Point(zigzag(lo)).Hull(interval.Point(zigzag(hi)))
	if clamp(x, 0, 1).IsPoint() {
		return y
	}
	// The integers between the ends are alternately peaks and troughs. From 2^53 on
	// both ends are even and differ by at least 2.
	if lo >= 0x1p53 || math.Floor(hi) > math.Ceil(lo) {
		return interval.Interval{Hi: 1}
	}
	if corner := math.Ceil(lo); corner <= hi {
		y = y.Hull(interval.Point(zigzag(corner)))
	}
	return y
}

// zigzag returns the distance from z >= 0 to the nearest even integer. No step
// rounds: the remainder is exact, and so is 2-r for r in [1,2].
func zigzag(z float64) float64 {
	if z >= 0x1p53 {
		return 0
	}
	r := z - float64(2*math.Floor(z/2))
	return min(r, 2-r)
}

func (s sawtooth) series(x interval.Series) interval.Series {
	outer := interval.Constant(s.enclose(x[0]), x.Order())
	lo, hi := s.teeth(x[0])
	if len(x) == 1 || x[0].Hi < 0 || x[0].Lo > 1 {
		return x.Compose(outer)
	}
	slope := interval.Point(1).Ldexp(int(s))
	// A corner at an end of x counts, and so do those at 0 and 1.
	if piece := math.Floor(lo); piece < lo && hi < piece+1 {
		outer[1] = slope.Scale(1 - float64(2*zigzag(piece)))
	} else {
		outer[1] = slope.Hull(slope.Neg())
		forget(outer[2:])
	}
	return x.Compose(outer)
}
