package proof

import (
	"context"
	"fmt"
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/progress"
	"github.com/relu2onnx/relu2onnx/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// countingBudget is about a second of work.
const countingBudget = 1 << 30

// stepsPerWork compares the units of a [Walker] and of a reducer.
const stepsPerWork = 32

// Count is a number of maximal linear pieces.
type Count struct {
	Pieces int
	Exact  bool // if false, there are at least so many
}

// CountPieces counts the maximal linear pieces of a network with one input, in exact
// arithmetic, on a finite interval. Neighbours on which every output has the same slope
// are one piece. If a fixed amount of work is not enough, it counts those that
// floating point can prove in as much again, and returns the larger number.
func CountPieces(ctx context.Context, n *network.Network, on interval.Interval) (Count, error) {
	return countPieces(ctx, n, on, countingBudget)
}

func countPieces(ctx context.Context, n *network.Network, on interval.Interval, budget int64) (Count, error) {
	if n.Inputs() != 1 || !on.IsFinite() {
		return Count{}, fmt.Errorf("proof: counting pieces needs one input and a finite interval, not %d and %v", n.Inputs(), on)
	}
	stage := progress.Start(ctx, "counting linear pieces", 0)
	w := NewWalker(n)
	slopes := make([]dyadic, n.Outputs())
	pieces := 0
	exact := w.Walk(ctx, Segment{[]float64{on.Lo}, []float64{on.Hi}}, n.Depth(), budget, func(p Piece) bool {
		if w.update(slopes, p.outputs) || pieces == 0 {
			pieces++
			stage.Add(1)
		}
		return true
	})
	if !exact {
		pieces = max(pieces, 1+countBends(ctx, n, on, budget/stepsPerWork))
	}
	return Count{max(pieces, 1), exact}, ctx.Err()
}

// update copies the slopes of the lines, and reports whether any has changed.
func (c *calculator) update(slopes []dyadic, lines []line) (changed bool) {
	for i := range slopes {
		old, slope := &slopes[i], &lines[i].slope
		c.addProduct(old, factorOf(-1), slope)
		changed = changed || old.sign() != 0
		old.mantissa.Set(&slope.mantissa)
		old.exponent = slope.exponent
	}
	return changed
}

// MostPieces returns the most linear pieces that a network of this shape can have along
// a line (Lemma 3.6). Inside one piece each neuron of the next layer switches at most
// once, so a hidden layer of N neurons multiplies the count by at most N+1.
func MostPieces(n *network.Network) *big.Int {
	// Halving keeps the factors alike in size, and so the work below quadratic in depth.
	var product func(first, end int) *big.Int
	product = func(first, end int) *big.Int {
		switch end - first {
		case 0:
			return big.NewInt(1)
		case 1:
			return big.NewInt(int64(n.Layer(first).Outputs()) + 1)
		}
		middle := (first + end) / 2
		return new(big.Int).Mul(product(first, middle), product(middle, end))
	}
	return product(0, n.Depth()-1)
}
