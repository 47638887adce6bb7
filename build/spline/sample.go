package spline

import (
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/dyadic"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// sampler takes a function's values on cells. Neighbouring cells share the nodes on their
// common face, so it remembers recent values, each in the slot that its point hashes to.
type sampler struct {
	*source
	recent   [1 << slotBits]sample
	argument [MaxDims]float64 // of a Go function
}

// Fewer slots stay in the processor's cache. These numbers are empirical.
const bitsPerAxis, slotBits = 6, 12

type sample struct {
	x     [MaxDims]float64
	y     float64
	taken bool
}

// samples returns the function's values at floats next to the points of [dyadic.Frame.OnGrid].
func (s *sampler) samples(c dyadic.Cell, nodes []interval.Interval) (values dyadic.Tensor, err error) {
	values = s.OnGrid(c, nodes, func(point formula.Box) interval.Interval {
		var x [MaxDims]float64
		var hash uint64
		for axis, side := range s.inside {
			x[axis] = min(max(point[axis].Mid(), side.Lo), side.Hi)
			point[axis] = interval.Point(x[axis])
			hash = (hash>>32 ^ hash ^ math.Float64bits(x[axis])) * 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
		}
		slot := &s.recent[hash>>(64-min(bitsPerAxis*s.Dims, slotBits))]
		if !slot.taken || slot.x != x {
			y := s.value(point)
			if y.Mag() > maxSize && err == nil {
				err = fmt.Errorf("the function is not finite at %v, or exceeds 1e270: rescale it or shrink the domain", slices.Clone(x[:s.Dims]))
			}
			*slot = sample{x, y.Mid(), err == nil}
		}
		return interval.Point(slot.y)
	})
	return values, err
}

// value encloses the function at a point.
func (s *sampler) value(point formula.Box) interval.Interval {
	if s.Func == nil {
		return s.Enclose(point)
	}
	x := s.argument[:s.Dims]
	for axis := range x {
		x[axis] = point[axis].Lo
	}
	return interval.Point(s.Func(x))
}
