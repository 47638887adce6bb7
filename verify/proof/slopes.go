package proof

import (
	"cmp"
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Deviation returns a Lipschitz constant of G - f on the block's box, for a block of one input, from so many
// cells, a power of two. slope encloses the derivative of f.
func (a *Analysis) Deviation(ctx context.Context, box formula.Box, slope func(interval.Interval) interval.Interval, count int) (worst float64) {
	if a == nil || a.circuit == nil || a.circuit.inputs != 1 || checkSides(box, 1) != nil || slope == nil || count < 1 {
		return math.Inf(1)
	}
	ctx = cmp.Or(ctx, context.Background())
	s := newRowBounder(a.circuit, newReducer(ctx, a.circuit, newBasis(1), maxPatchWork))
	for _, part := range divide(box, box, count) {
		own := interval.Entire()
		if s.rowErrors(part) != nil { // see [rowBounder.patch]
			own = s.backward(s.outputUnits()[0].unit)[0]
		}
		worst = max(worst, own.Sub(slope(part[0])).Mag())
	}
	return worst
}
