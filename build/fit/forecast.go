package fit

import (
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
)

// forecast says, from a table's values alone, which passes cannot make its network smaller. It proves nothing.
type forecast struct {
	// knots is about how many a mesh of package distil needs along all the axes. It errs low.
	knots float64
	// keepsKinks says that the rule is linear, and that the tolerance can hide few of the table's kinks.
	keepsKinks bool
	// isFaceted says that it cannot hide the twists of its many cells either, which a layer's hinges follow poorly.
	isFaceted bool
}

func (f fitter) forecast(tolerance float64) (c forecast) {
	const mostKinks, knotsPerKink, manyKnots = 0.5, 1.75, 40 // empirical
	kinks, kept := 0, 0.0
	for a, axis := range f.Axes {
		// A finely sampled curve bends too little from point to point to be told from noise, so longer steps count too.
		most := 0.0
		for step := 1; 2*step < len(axis); step *= 2 {
			sum := 0.0
			for i := step; i+step < len(axis); i += step {
				knots := f.knotsAround(a, i, step, tolerance)
				if sum += knots; step == 1 {
					kinks, kept = kinks+1, kept+min(knots, 1)
				}
			}
			most = max(most, sum)
		}
		c.knots += most
	}
	c.keepsKinks = f.Rule == grid.Linear && kept > mostKinks*float64(kinks)
	c.isFaceted = c.keepsKinks && c.knots > max(knotsPerKink*float64(kinks), manyKnots)
	return c
}

// useless returns the passes that a problem can do without.
func (c forecast) useless(p *block.Problem) (passes spec.Passes) {
	if c.keepsKinks { // exact lines hand all their tolerance on to the products, which the caps of a survey would forbid
		passes |= spec.CellGains
	}
	if c.isFaceted && p.Shape() == (spec.Shape{}) && !p.For.IsExact() { // shallow products can be dearer than any layer
		passes |= spec.Distillation
	}
	return passes
}

// knotsAround estimates those for a step about point i of an axis. They go with the root of the largest bend there.
func (f fitter) knotsAround(a, i, step int, tolerance float64) float64 {
	const perKnot, hidden = 2.3, 0.5 // bends, in tolerances, of which the second may be noise; empirical
	axis, stride := f.Axes[a], int(grid.Stride(f.Axes, a))
	share, bend := (axis[i]-axis[i-step])/(axis[i+step]-axis[i-step]), 0.0
	for k, values := range f.Values {
		largest := 0.0
		for first := i * stride; first < len(values); first += len(axis) * stride {
			for j := first; j < first+stride; j++ {
				before, after := values[j-step*stride], values[j+step*stride]
				largest = max(largest, math.Abs(values[j]-math.FMA(share, after-before, before)))
			}
		}
		bend = max(bend, largest/f.looseness(k)/tolerance)
	}
	return math.Sqrt(max(bend-hidden, 0) / perKnot)
}

// least estimates from below the sizes of a table's own network and of a mesh, if the first has so many products.
// A product takes its squares, and some weights for two factors. Each knot of a mesh takes a hinge, and a weight for
// each function of its input.
func (c forecast) least(size spec.Size, outputs, products int) (direct, mesh int) {
	const margin = 0.9 // empirical, as are these nonzeros:
	const perSquares, perKnot, mostForFactors, perHinge, perRelu = 20, 1.5, 40, 2, 5
	direct, knots := products*int(perSquares+min(float64(perKnot*c.knots), mostForFactors)), margin*c.knots
	switch {
	case size == spec.Time:
		direct, knots = 0, 0
	case size.CountsRelus():
		direct /= perRelu
	default:
		knots *= float64(perHinge + outputs + products)
	}
	if c.keepsKinks { // the factors have just those, and a mesh needs several knots for each
		return direct, math.MaxInt
	}
	return direct, int(min(knots, math.MaxInt32))
}
