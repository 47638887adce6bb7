package proof

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// maxTracked limits the nodes of a graph whose deviations are traced to their origins, which
// takes quadratic time and memory.
const maxTracked = 1 << 11

// disturb sets the deviation of a node from its old edges and its own disturbance. Between the
// old and the new value of a source, an edge has a chord with a slope within rad of mid:
//
//	change = sum of mid * (the source's change) + fresh,   |fresh| <= own + sum of rad * deviation
//
// Sizes alone would forget that the two squares of a product nearly cancel, and double at
// each product. So the changes are kept as a zonotope, as in affine arithmetic: a sum of generators,
// each times an unknown in [-1,1] that belongs to one node.
func (r *reducer) disturb(z *state, edges []edge, own float64) {
	r.tracking = r.tracking && !r.overBudget()
	if r.tracking {
		first := len(r.arena)
		r.arena = r.arena[:first+len(r.done)+1]
		z.generators = r.arena[first:]
		clear(z.generators)
	}
	fresh, carried := runningError{own}, runningError{}
	for _, e := range edges {
		source := &r.states[e.from]
		if source.deviation == 0 {
			continue
		}
		slope := e.slopes(source.old())
		mid := slope.Mid()
		fresh.charge(slope.Rad(), source.deviation)
		carried.charge(mid, source.deviation)
		if r.tracking {
			for k, generator := range source.generators {
				z.generators[k] += float64(mid * generator)
			}
			r.work += int64(len(source.generators) / generatorsPerWork)
		}
	}
	z.deviation = interval.AddUp(fresh.loss, carried.loss)
	if !r.tracking || z.deviation == 0 {
		return
	}
	// A float sum of n products errs by at most 2nu times the sum of their sizes, and by a
	// subnormal for each product. Here u = 2^-53.
	if carried.loss > 0 {
		fresh.charge(carried.loss, float64(len(edges))*0x1p-52)
		fresh.charge(float64(len(edges)*len(z.generators)), 0x1p-1022)
	}
	z.generators[len(r.done)] = fresh.loss
	total := 0.0
	for _, generator := range z.generators {
		total += math.Abs(generator)
	}
	z.deviation = interval.MulUp(total, 1+maxTracked*0x1p-52) // infinite if total is NaN
}
