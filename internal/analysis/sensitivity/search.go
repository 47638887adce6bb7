package sensitivity

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/base/queue"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// These are empirical, and affect only how tight the bound is.
const (
	fewInputs = 8    // up to so many, each is tried on its own
	sharp     = 1.05 // a bound within this factor of a tiny cell's is not worth refining
	gain      = 0.9  // a cut that leaves more than this share of a bound has not helped
)

// search is a branch and bound. Its open cells always cover the inputs, so the largest of their
// bounds holds, wherever it cuts and whenever it stops.
type search struct {
	Problem
	negligible float64
}

type cell struct {
	box   formula.Box
	bound float64
	depth int
}

// before puts the worst cell first, and of equal ones the smallest, so that one gets pinned down.
func (c cell) before(d cell) bool {
	return c.bound > d.bound || c.bound == d.bound && c.depth > d.depth
}

func (s search) run(ctx context.Context, budget int) (float64, error) {
	open := queue.New(cell.before)
	open.Push(cell{box: s.Inputs, bound: s.onCell(s.Inputs)})
	enough := s.negligible
	for budget > 0 && open.First().bound > enough && ctx.Err() == nil {
		worst := open.First()
		halves, spent := s.halve(worst)
		if halves == nil {
			break
		}
		open.Pop()
		open.Push(halves[0])
		open.Push(halves[1])
		if least := s.onCell(s.finestCell(worst.box)); !math.IsInf(least, 0) {
			enough = max(enough, float64(sharp*least))
		}
		budget -= spent + 1
	}
	return open.First().bound, ctx.Err()
}

// finestCell returns a step of the type in the middle of a box. No cuts bring the bound below its own.
func (s search) finestCell(box formula.Box) formula.Box {
	finestCell := make(formula.Box, len(box))
	for i, side := range box {
		lo := s.Type.RoundDown(side.Mid())
		finestCell[i] = side.Meet(interval.Interval{Lo: lo, Hi: s.Type.Next(lo, math.Inf(1))})
	}
	return finestCell
}

// halve cuts a cell across its widest side, or across one that lowers a formula's bound more. It
// returns nil if no side is worth cutting, and the number of cells that it has bounded.
func (s search) halve(c cell) (best []cell, spent int) {
	_, isFormula := s.Target.(*formula.Program)
	least := math.Inf(1)
	for _, axis := range s.axesByWidth(c.box) {
		lo, hi := interval.Halves(c.box, axis)
		halves := []cell{{lo, min(s.onCell(lo), c.bound), c.depth + 1}, {hi, min(s.onCell(hi), c.bound), c.depth + 1}}
		spent += len(halves)
		if bound := max(halves[0].bound, halves[1].bound); best == nil || bound < float64(gain*least) {
			best, least = halves, bound
		}
		if !isFormula || len(c.box) > fewInputs {
			break
		}
	}
	return best, spent
}

// axesByWidth lists the sides that are wider than a fraction of a step of the type, by their share
// of the whole, the largest first.
func (s search) axesByWidth(box formula.Box) []int {
	const partsOfStep = 16
	var axes []int
	for i, side := range box {
		lo, hi := side.Bisect()
		if !lo.IsPoint() && !hi.IsPoint() && partsOfStep*side.Width() > float64(s.Type.Roundoff()*side.Mag()) {
			axes = append(axes, i)
		}
	}
	share := func(i int) float64 { return box[i].Rad() / s.Inputs[i].Rad() }
	slices.SortStableFunc(axes, func(i, j int) int { return cmp.Compare(share(j), share(i)) })
	return axes
}
