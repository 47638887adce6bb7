package proof

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/internal/progress"
)

// The shape of a round. Neither depends on the number of cores, so no result does.
const (
	mostTasks = 32
	mostQuota = 1 << 12 // cells for one task
)

// leastTrial is the number of cells before which the pace of a search says little.
const leastTrial = 1 << 15

// search is a branch and bound on the error in exact arithmetic.
//
// Each round hands the worst open cells to the workers. A worker goes depth first, worse
// half first, and hands back what is open when its quota is spent. So memory grows with
// the number of rounds, not with that of the cells.
type search struct {
	crew  crew[*examiner]
	root  cell
	best  witness
	spent int64
	given float64 // the slack of the first graph, which no cut removes
	stage *progress.Stage
}

// outcome is how a search, or one task of it, ended.
type outcome struct {
	closed float64 // the greatest bound of a cell that needs no more work, or can have none
	slow   bool    // it was given up before its budget was spent
	open   []cell
	best   witness
	spent  int64
}

func (o outcome) bound() float64 {
	bound := o.closed
	for _, c := range o.open {
		bound = max(bound, c.bound)
	}
	return bound
}

func newSearch(ctx context.Context, p *Problem, c *circuit, b *basis, limit int64, rounding float64) *search {
	// The prover's own rounding is like that of a runtime in float64.
	grain := min(0x1p-49*rounding/p.Network.Type().Roundoff(), p.Bound/512)
	expander := newExpander(p.Target, b)
	s := &search{given: slices.Max(c.graph.slack), stage: progress.Start(ctx, "proving the bound", 0)}
	s.crew = newCrew(func() *examiner {
		return &examiner{
			reducer: newReducer(ctx, c, b, limit), problem: p, expander: expander,
			grain: grain, given: s.given, pull: make([]float64, len(c.reads)),
		}
	})
	first := s.crew[0]
	s.root = first.examine(cell{graph: &c.graph, bound: math.Inf(1)}, p.Box)
	s.spent = s.root.cost
	for _, x := range p.Suspects {
		if s.spent < p.Budget/8 {
			s.spent += first.examine(s.root, pointBox(x)).cost
		}
	}
	s.best = first.best
	return s
}

// run refines the box until no bound exceeds the threshold, a function of the largest error
// witnessed. It stops early when that error exceeds enough, or the budget is spent, or
// it is too slow: after a share t >= 1/8 of the budget, less than t^2 of the box is decided. The
// worst cells come first, so a search that will finish may well lag behind t.
func (s *search) run(ctx context.Context, threshold func(witnessed float64) float64, enough float64, budget int64) (outcome, error) {
	all := outcome{open: []cell{s.root}}
	for len(all.open) > 0 && s.best.error <= enough {
		quota := min(max(all.spent/8, 32*s.root.cost), mostQuota, 1+(budget-all.spent)/8)
		slices.SortStableFunc(all.open, func(a, b cell) int { return cmp.Compare(a.bound, b.bound) })
		count := 0
		for left := budget - all.spent; count < min(len(all.open), mostTasks); count++ {
			c := all.open[len(all.open)-1-count]
			if c.bound > threshold(s.best.error) {
				if left -= 2*c.cost + quota; left < 0 {
					break
				}
			}
		}
		if count == 0 {
			break
		}
		t := float64(all.spent) / float64(budget)
		if all.slow = all.spent >= leastTrial && t >= 0.125 && 1-all.share(s.root.box, threshold(s.best.error)) < t*t; all.slow {
			break
		}
		tasks, results := all.open[len(all.open)-count:], make([]outcome, count)
		err := s.crew.each(ctx, count, func(e *examiner, i int) { results[i] = e.explore(tasks[i], s.best, threshold, quota) })
		if err != nil {
			return outcome{}, err
		}
		clear(tasks)
		all.open = all.open[:len(all.open)-count]
		for _, r := range results {
			all.closed, all.open, all.spent = max(all.closed, r.closed), append(all.open, r.open...), all.spent+r.spent
			s.best.include(r.best)
			s.stage.Add(int(r.spent))
		}
	}
	s.spent += all.spent
	return all, ctx.Err()
}

func (e *examiner) explore(c cell, best witness, threshold func(float64) float64, quota int64) outcome {
	o := outcome{open: []cell{c}}
	for e.best = best; len(o.open) > 0; {
		last := len(o.open) - 1
		c := o.open[last]
		if c.bound <= threshold(e.best.error) || c.cut.axis < 0 {
			o.closed, o.open = max(o.closed, c.bound), o.open[:last]
			continue
		}
		if o.spent >= quota {
			break
		}
		halves := c.cut.split(c.box)
		better, worse := e.examine(c, halves[0]), e.examine(c, halves[1])
		if better.bound > worse.bound {
			better, worse = worse, better
		}
		o.open, o.spent = append(o.open[:last], better, worse), o.spent+better.cost+worse.cost
	}
	o.best = e.best
	return o
}

// share returns about what part of the whole box the open cells above a bound make up.
func (o outcome) share(whole formula.Box, above float64) float64 {
	total := 0.0
	for _, c := range o.open {
		volume := 1.0
		for i, side := range c.box {
			if !whole[i].IsPoint() {
				volume *= side.Rad() / whole[i].Rad()
			}
		}
		if c.bound > above {
			total += float64(volume)
		}
	}
	return min(total, 1)
}
