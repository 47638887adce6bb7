package proof

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Beyond bounds the distance from any runtime's outputs at an input that lies in wider but not in
// box, to the exact outputs at the nearest point of box. It is meant for a few floats past an end.
//
// Such an input lies in a slab between an end of box and that of wider, and so does the way from it
// to the nearest point. That way is one more disturbance, of the inputs, and [rowBounder.rounding]
// says what disturbances do to an output.
func Beyond(ctx context.Context, n *network.Network, box, wider formula.Box) (float64, error) {
	ctx = cmp.Or(ctx, context.Background())
	if err := cmp.Or(checkBox(n, box), checkBox(n, wider)); err != nil {
		return math.Inf(1), err
	}
	c, err := newCircuit(n)
	if err != nil {
		return math.Inf(1), nil
	}
	hull, distances := make(formula.Box, len(box)), make([]float64, len(box))
	for i, side := range box {
		hull[i] = side.Hull(wider[i])
		distances[i] = max(interval.SubUp(side.Lo, hull[i].Lo), interval.SubUp(hull[i].Hi, side.Hi))
	}
	s := newRowBounder(c, newReducer(ctx, c, newBasis(len(box)), DefaultBudget*workPerCell))
	worst := 0.0
	for i, side := range box {
		for _, gap := range []interval.Interval{{Lo: hull[i].Lo, Hi: side.Lo}, {Lo: side.Hi, Hi: hull[i].Hi}} {
			if gap.IsPoint() {
				continue
			}
			slab := slices.Clone(hull)
			slab[i] = gap
			worst = max(worst, s.displaced(slab, distances))
		}
	}
	return worst, ctx.Err()
}

// displaced is [rowBounder.rounding] for inputs that are themselves disturbed, within the box.
func (s *rowBounder) displaced(box formula.Box, distances []float64) float64 {
	errs := s.rowErrors(box)
	if errs == nil {
		return math.Inf(1)
	}
	copy(errs, distances) // the first units are the inputs
	worst := 0.0
	for _, output := range s.outputUnits() {
		worst = max(worst, weigh(errs, s.backward(output.unit)))
	}
	return worst
}
