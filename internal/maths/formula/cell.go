package formula

import (
	"math"
	"math/bits"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// This file holds the heuristics that cut boxes into cells. They affect how soon a
// proof ends, never whether it is right. They favour round numbers, because formulas
// tend to have their zeros and poles there, and are often exact there.

// finest is the least width of a side worth cutting, relative to the whole box.
// Floats near 0 would otherwise allow a thousand halvings.
const finest = 0x1p-100

// split cuts cell across the side, among those listed, that is widest relative
// to the whole box. It reports false if none can be cut.
func split(cell, whole Box, sides []int) (low, high Box, ok bool) {
	best, at, widest := -1, 0.0, finest
	for _, i := range sides {
		side := cell[i]
		x := cutPoint(side)
		if side.Lo < x && x < side.Hi {
			if share := side.Rad() / whole[i].Rad(); share > widest {
				best, at, widest = i, x, share
			}
		}
	}
	if best < 0 {
		return nil, nil, false
	}
	low, high = slices.Clone(cell), slices.Clone(cell)
	low[best].Hi, high[best].Lo = at, at
	return low, high, true
}

// cutPoint returns 0 if it is inside a, and otherwise a round number near the
// middle.
func cutPoint(a interval.Interval) float64 {
	if a.Lo < 0 && 0 < a.Hi {
		return 0
	}
	low, high := a.Bisect()
	if x := roundest(interval.Interval{Lo: low.Mid(), Hi: high.Mid()}); a.Lo < x && x < a.Hi {
		return x
	}
	return a.Mid()
}

// roundest returns the float in a whose bits end in the most zeros.
func roundest(a interval.Interval) float64 {
	if a.Contains(0) {
		return 0
	}
	// lo-1 and hi agree above their highest differing bit, which is set in hi.
	lo, hi := math.Float64bits(a.Mig()), math.Float64bits(a.Mag())
	shift := bits.Len64((lo-1)^hi) - 1
	return math.Copysign(math.Float64frombits(hi>>shift<<shift), a.Lo)
}

// pointOf returns the box that holds one chosen point of cell.
func pointOf(cell Box, choose func(interval.Interval) float64) Box {
	point := make(Box, len(cell))
	for i, side := range cell {
		point[i] = interval.Point(choose(side))
	}
	return point
}

func lowEnd(a interval.Interval) float64  { return a.Lo }
func highEnd(a interval.Interval) float64 { return a.Hi }
