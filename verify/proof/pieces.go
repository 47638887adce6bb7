package proof

import (
	"cmp"
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/internal/walk"
)

// countingBudget is about a second of a [walk.Walker]'s steps.
const countingBudget = 1 << 30

// Count is a number of maximal linear pieces.
type Count struct {
	Pieces int
	Exact  bool // if false, there are at least so many
}

// CountPieces counts the maximal linear pieces of a network with one input, in exact
// arithmetic, on a finite interval. Neighbours on which every output has the same slope
// are one piece. If that would take more than about a second, it returns those that it has passed.
func CountPieces(ctx context.Context, n *network.Network, on interval.Interval) (Count, error) {
	return countPieces(ctx, n, on, countingBudget)
}

func countPieces(ctx context.Context, n *network.Network, on interval.Interval, budget int64) (Count, error) {
	ctx = cmp.Or(ctx, context.Background())
	if n.Inputs() != 1 || !on.IsFinite() {
		return Count{}, fmt.Errorf("proof: counting pieces needs one input and a finite interval, not %d and %v", n.Inputs(), on)
	}
	progress.Start(ctx, "counting linear pieces", 0)
	pieces, exact := walk.New(n).Count(ctx, walk.Segment{From: []float64{on.Lo}, To: []float64{on.Hi}}, budget)
	return Count{max(pieces, 1), exact}, ctx.Err()
}
