package proof

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/base/queue"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// roundingSearch is a branch and bound on the rounding. It holds a bound for each cell of a
// partition of the box.
type roundingSearch struct {
	workers *workers[*rowBounder]
	whole   formula.Box
	cells   *queue.Queue[roundingCell] // the worst first, and of equals the oldest
	made    int
	spent   int64
	starved bool // the budget ended the latest refinement
}

type roundingCell struct {
	box    formula.Box
	bound  float64
	cost   int64
	serial int
}

func newRoundingSearch(ctx context.Context, c *circuit, b *basis, box, clip formula.Box, limit int64) *roundingSearch {
	r := &roundingSearch{whole: box}
	r.workers = newWorkers(func() *rowBounder {
		s := newRowBounder(c, newReducer(ctx, c, b, limit))
		s.whole, s.clip = box, clip
		return s
	})
	r.cells = queue.New(func(a, b roundingCell) bool { return a.bound > b.bound || a.bound == b.bound && a.serial < b.serial })
	r.add(r.workers.first().tightened(roundingCell{box: box, bound: math.Inf(1)}))
	return r
}

// tightened returns a cell, whose bound is its parent's, with a bound of its own.
func (s *rowBounder) tightened(c roundingCell) roundingCell {
	c.bound = min(s.rounding(c.box), c.bound)
	c.cost = cells(s.work)
	return c
}

func (r *roundingSearch) add(c roundingCell) {
	c.serial = r.made
	r.made++
	r.spent += c.cost
	r.cells.Push(c)
}

func (r *roundingSearch) bound() float64 { return r.cells.First().bound }

// refine splits the worst cells until the bound is at most aim, or the budget is spent, or the bound
// has stopped falling, or no cells could bring it down to needed.
func (r *roundingSearch) refine(ctx context.Context, aim, needed float64, budget int64) error {
	budget += r.spent
	r.starved = false
	last := checkpoint{r.bound(), r.cells.Len()}
	for r.bound() > aim && !r.hasStalled(&last) && !r.isHopeless(needed) {
		var halves []roundingCell
		planned := r.spent
		for range r.batch() {
			worst := r.cells.First()
			plane := halve(worst.box, r.whole)
			planned += 2 * worst.cost
			if worst.bound <= aim || plane.axis < 0 || planned > budget {
				break
			}
			for _, box := range plane.split(r.cells.Pop().box) {
				halves = append(halves, roundingCell{box: box, bound: worst.bound})
			}
		}
		if len(halves) == 0 {
			r.starved = planned > budget
			break
		}
		// A half that an error leaves out still has its parent's bound.
		err := r.workers.each(ctx, len(halves), func(s *rowBounder, i int) { halves[i] = s.tightened(halves[i]) })
		for _, half := range halves {
			r.add(half)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
