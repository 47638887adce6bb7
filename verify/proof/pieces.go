package proof

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/internal/progress"
	"github.com/relu2onnx/relu2onnx/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// countingBudget is about a second of a [Walker]'s steps.
const countingBudget = 1 << 30

// Count is a number of maximal linear pieces.
type Count struct {
	Pieces int
	Exact  bool // if false, there are at least so many
}

// CountPieces counts the maximal linear pieces of a network with one input, in exact
// arithmetic, on a finite interval. Neighbours on which every output has the same slope
// are one piece. If that would take more than about a second, it returns a lower bound.
func CountPieces(ctx context.Context, n *network.Network, on interval.Interval) (Count, error) {
	return countPieces(ctx, n, on, countingBudget)
}

func countPieces(ctx context.Context, n *network.Network, on interval.Interval, budget int64) (Count, error) {
	if n.Inputs() != 1 || !on.IsFinite() {
		return Count{}, fmt.Errorf("proof: counting pieces needs one input and a finite interval, not %d and %v", n.Inputs(), on)
	}
	progress.Start(ctx, "counting linear pieces", 0)
	const trials = 64 // in the budget
	w := NewWalker(n)
	trial := w.tally(ctx, on, interval.Interval{Lo: 0, Hi: 1}, budget/trials)
	if trial.Exact {
		return trial.Count, nil
	}
	var count Count
	walked := w.mayFinish(ctx, on, budget/2*3)
	if walked {
		if count = countHalves(ctx, n, on, budget); count.Exact {
			return count, nil
		}
	}
	bends, err := countBends(ctx, n, on, 2*budget)
	if !walked && bends < trials/2*trial.Pieces { // rounding hides the bends, so a walk finds more
		count = countHalves(ctx, n, on, budget/2)
	}
	if !count.Exact {
		count.Pieces = max(count.Pieces, trial.Pieces, 1+bends)
	}
	return count, cmp.Or(err, ctx.Err())
}

// stretch is the pieces on part of an interval, and the outputs' slopes on the first and the last.
type stretch struct {
	Count
	first, last []dyadic
}

// tally counts the pieces on a part of the interval, which is given as shares of it.
func (w *Walker) tally(ctx context.Context, on, part interval.Interval, budget int64) stretch {
	s := stretch{first: make([]dyadic, w.network.Outputs()), last: make([]dyadic, w.network.Outputs())}
	s.Exact = w.walkPart(ctx, along(on), part, w.network.Depth(), budget, func(p Piece) bool {
		if s.Pieces == 0 {
			w.update(s.first, p.outputs)
		}
		if w.update(s.last, p.outputs) || s.Pieces == 0 {
			s.Pieces++
		}
		return true
	})
	return s
}

func along(on interval.Interval) Segment { return Segment{[]float64{on.Lo}, []float64{on.Hi}} }

// countHalves walks both halves of the interval side by side, each with the budget.
func countHalves(ctx context.Context, n *network.Network, on interval.Interval, budget int64) Count {
	var low stretch
	var group sync.WaitGroup
	group.Go(func() { low = NewWalker(n).tally(ctx, on, interval.Interval{Lo: 0, Hi: 0.5}, budget) })
	high := NewWalker(n).tally(ctx, on, interval.Interval{Lo: 0.5, Hi: 1}, budget)
	group.Wait()
	count := Count{low.Pieces + high.Pieces, low.Exact && high.Exact}
	// One piece may have been counted in both.
	if !count.Exact || slices.EqualFunc(low.last, high.first, equal) {
		count.Pieces--
	}
	return count
}

// mayFinish guesses whether a walk over the interval takes at most so many steps, from its pace
// at a few places. It leaves out the slowest, as the pieces may be that dense only there.
func (w *Walker) mayFinish(ctx context.Context, on interval.Interval, steps int64) bool {
	const places = 6
	var paces [places]float64 // in steps for the whole interval, or 0 if it is not known
	for i := range paces {
		var since int64 // the first piece also pays for starting the walk
		var from float64
		w.walkPart(ctx, along(on), interval.Interval{Lo: (float64(i) + 0.382) / places, Hi: 1}, w.network.Depth(), steps/32, func(p Piece) bool {
			at := p.End()[0]
			if since == 0 {
				since, from = w.steps, at
				return true
			}
			paces[i] = float64(w.steps-since) * (on.Rad() / (float64(at/2) - float64(from/2)))
			return w.steps-since < steps/512
		})
	}
	slices.Sort(paces[:])
	total := 0.0
	for _, pace := range paces[:places-1] {
		total += pace
	}
	return total/places <= float64(steps)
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
