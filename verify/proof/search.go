package proof

import (
	"context"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// search is a branch and bound on the error in exact arithmetic.
//
// Each round hands the worst open cells to the workers. A worker goes depth first, worse
// half first, and hands back what is open when its quota is spent. So memory grows with
// the number of rounds, not with that of the cells.
type search struct {
	workers     *workers[*examiner]
	root        cell
	best        witness
	spent       int64
	targetSlack float64 // the slack of the first graph, which no cut removes
	stage       *progress.Stage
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
	expander := newExpander(p.Target, b)
	s := &search{targetSlack: slices.Max(c.graph.slack), stage: new(progress.Stage)}
	held := c.dtype
	if c.form { // the inputs of a block are sums, which may be any real number
		held = network.Float64
	}
	s.workers = newWorkers(func() *examiner {
		r := newReducer(ctx, c, b, limit)
		r.hasty = c.form // which does not pay in a whole network
		return &examiner{
			reducer: r, problem: p, mostWork: limit, expander: expander, held: held,
			slackFloor: p.slackFloor(c.dtype, rounding), targetSlack: s.targetSlack, margin: math.Inf(1), influence: make([]float64, len(c.reads)),
		}
	})
	first := s.workers.first()
	s.root = first.examine(cell{graph: &c.graph, bound: math.Inf(1)}, p.Box)
	s.spent = s.root.cost
	for _, x := range p.Suspects {
		if s.spent < p.Budget/suspectsOneIn {
			s.spent += first.examine(s.root, interval.Points(x)).cost
		}
	}
	s.best = first.best
	return s
}

// run refines the box until no bound exceeds the threshold, a function of the largest error
// witnessed. It stops early when that error exceeds enough, or the budget is spent, or it [outcome.lags].
func (s *search) run(ctx context.Context, threshold func(witnessed float64) float64, enough float64, budget int64) (outcome, error) {
	all := outcome{open: []cell{s.root}}
	for len(all.open) > 0 && s.best.error <= enough {
		left, above := budget-all.spent, threshold(s.best.error)
		quota := all.quota(s.root.cost, left)
		count := all.rank(above, quota, left)
		if count == 0 {
			break
		}
		if all.lags(s.root.box, above, budget) {
			all.slow = true
			break
		}
		tasks, results := all.open[len(all.open)-count:], make([]outcome, count)
		err := s.workers.each(ctx, count, func(e *examiner, i int) { results[i] = e.explore(tasks[i], s.best, threshold, quota) })
		if err != nil {
			return outcome{}, err
		}
		clear(tasks)
		all.open = all.open[:len(all.open)-count]
		for _, r := range results {
			all.closed = max(all.closed, r.closed)
			all.open = append(all.open, r.open...)
			all.spent += r.spent
			s.best.include(r.best)
			s.stage.Add(int(r.spent))
		}
	}
	s.spent += all.spent
	return all, ctx.Err()
}

// explore is one task: it refines a cell depth first, until it is closed or the quota is spent.
func (e *examiner) explore(c cell, best witness, threshold func(float64) float64, quota int64) outcome {
	o := outcome{open: []cell{c}}
	e.best = best
	for len(o.open) > 0 {
		last := len(o.open) - 1
		c := o.open[last]
		closes := threshold(e.best.error)
		e.margin = closes - e.best.error
		if c.bound <= closes || c.cut.axis < 0 {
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
		o.open = append(o.open[:last], better, worse)
		o.spent += better.cost + worse.cost
	}
	o.best = e.best
	return o
}
