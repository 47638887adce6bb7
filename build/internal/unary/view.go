package unary

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/build/internal/square"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// view is a smaller problem that the given one folds onto: f on x.
type view struct {
	f        interval.Func
	sketch   *curve.Sketch
	estimate *cellEstimate // made when it is first needed
	x        interval.Interval
	origin   float64 // where the folded argument's neurons add up to 0

	// unfold turns a wiring for f on x into one for the given problem, whose error is
	// larger by at most defect.
	unfold func(wiring) wiring
	defect float64

	folds    []string // in words
	layers   int      // that unfold adds
	gated    bool     // one of them comes last, and a lane waits for it
	overhead int      // about how many nonzeros it adds
}

// then returns the view that follows from one more fold, given as a view of v.
func (v *view) then(fold view) *view {
	outer, inner := v.unfold, fold.unfold
	fold.unfold = func(w wiring) wiring { return outer(inner(w)) }
	fold.defect = interval.AddUp(v.defect, fold.defect)
	fold.folds = slices.Concat(v.folds, fold.folds)
	fold.layers += v.layers
	fold.overhead += v.overhead
	fold.gated = fold.gated || v.gated
	return &fold
}

// goal returns what the folds leave of a goal, and whether that is anything.
func (v *view) goal(whole square.Goal) (square.Goal, bool) {
	rest := whole
	if v.gated {
		rest = beside(rest, 1)
	}
	if whole.MaxDepth > 0 {
		rest.MaxDepth -= v.layers
	}
	return rest, whole.MaxDepth == 0 || rest.MaxDepth > 0
}

// probePoints returns points of x that miss no detail of f.
func (v *view) probePoints(x interval.Interval) []float64 {
	const steps = 64 // empirical: they serve where the sketch has few joints
	points := slices.Clone(v.sketch.Joints(x.Lo, x.Hi))
	for i := range steps + 1 {
		points = append(points, min(math.FMA(float64(i)/steps, x.Hi-x.Lo, x.Lo), x.Hi))
	}
	return points
}

// bulge estimates how far f strays from its chord.
func (v *view) bulge() float64 {
	first, last, bulge := v.sketch.At(v.x.Lo), v.sketch.At(v.x.Hi), 0.0
	for _, x := range v.probePoints(v.x) {
		bulge = max(bulge, math.Abs(v.sketch.At(x)-math.FMA((x-v.x.Lo)/v.x.Width(), last-first, first)))
	}
	return bulge
}

// endStep returns how far the function moves from an end at which it is infinitely steep to the next float.
// Enclosures know nothing of its shape between the two.
func (v *view) endStep() (step float64) {
	for _, ends := range [][2]float64{{v.x.Lo, v.x.Hi}, {v.x.Hi, v.x.Lo}} {
		end, next := ends[0], math.Nextafter(ends[0], ends[1])
		if last := interval.Point(end).Hull(interval.Point(next)); !v.f(interval.Variable(last, 1))[1].IsFinite() {
			step = max(step, curve.Enclosure(v.f, end).Sub(curve.Enclosure(v.f, next)).Mig())
		}
	}
	return step
}
