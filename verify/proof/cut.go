package proof

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// cut is a plane across one side of a box. Its axis is negative if there is none.
type cut struct {
	axis int
	at   float64
}

// halve cuts the side that has shrunk least since the whole box.
func halve(box, whole formula.Box) cut {
	best, widest := cut{axis: -1}, -1.0
	for i, side := range box {
		if mid, share := side.Mid(), side.Rad()/whole[i].Rad(); side.Lo < mid && mid < side.Hi && share > widest {
			best, widest = cut{i, mid}, share
		}
	}
	return best
}

func (c cut) split(box formula.Box) [2]formula.Box {
	low, high := slices.Clone(box), slices.Clone(box)
	low[c.axis].Hi, high[c.axis].Lo = c.at, c.at
	return [2]formula.Box{low, high}
}

// divide halves part of the whole box into so many cells, a power of two, or into fewer if it
// cannot be cut so often.
func divide(box, whole formula.Box, count int) []formula.Box {
	plane := halve(box, whole)
	if count == 1 || plane.axis < 0 {
		return []formula.Box{box}
	}
	halves := plane.split(box)
	return append(divide(halves[0], whole, count/2), divide(halves[1], whole, count/2)...)
}
