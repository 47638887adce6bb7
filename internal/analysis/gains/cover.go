package gains

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// cover is a set of cells that cover the box. It has none until it is first refined.
type cover struct {
	*Analysis
	cells []cell
	spent int // in cells
	stage *progress.Stage
	// inherits keeps each cell at least as tight as the one that it is half of. A builder goes without,
	// since a checker would then have to halve the cells as it did.
	inherits bool
}

func (a *Analysis) newCover(ctx context.Context) *cover {
	return &cover{Analysis: a, stage: progress.Start(ctx, "bounding ranges and gains", a.budget)}
}

// refine is a branch and bound. It halves the cells whose excess is greatest, until none is above 1 or
// so many have been analysed in all.
func (c *cover) refine(ctx context.Context, most int, excessOf func(cell) float64) (Survey, error) {
	type ranked struct {
		cell
		excess float64
	}
	var open []ranked
	var closed, halved []cell
	file := func(found cell) {
		if excess := excessOf(found); excess > 1 && found.axis >= 0 {
			open = append(open, ranked{found, excess})
		} else {
			closed = append(closed, found)
		}
	}
	var boxes []formula.Box
	if c.cells == nil {
		boxes = append(boxes, c.program.Box)
	}
	for _, known := range c.cells {
		file(known)
	}
	for {
		found, err := c.analyse(ctx, boxes, c.axes)
		if err != nil {
			return Survey{}, err
		}
		c.stage.Add(len(boxes))
		c.spent += len(boxes)
		for i, half := range found {
			if c.inherits && halved != nil {
				half.meet(halved[i/2])
			}
			file(half)
		}
		slices.SortStableFunc(open, func(a, b ranked) int { return cmp.Compare(b.excess, a.excess) })
		split := min(len(open), maxWorkers+len(open)/4, (most-c.spent)/2)
		if split <= 0 {
			break
		}
		boxes, halved = nil, halved[:0]
		for _, whole := range open[:split] {
			lo, hi := interval.Halves(whole.box, whole.axis)
			boxes, halved = append(boxes, lo, hi), append(halved, whole.cell)
		}
		open = slices.Delete(open, 0, split)
	}
	c.cells = closed
	for _, left := range open {
		c.cells = append(c.cells, left.cell)
	}
	return c.summarise(c.cells), nil
}

// Cover surveys the whole box, until the ranges and the effect of the given local errors are close to
// what the samples show.
func (a *Analysis) Cover(ctx context.Context, samples Survey, errors []float64) (Survey, error) {
	// With a cost, the cells grow by so many times at a step, while that leaves less than this share of its cost.
	const firstCells, growth, stalled = 32, 4, 0.95 // empirical
	seen, c := samples.Worst(errors), a.newCover(ctx)
	excessOf := func(c cell) float64 { return a.excess(c, samples, errors, seen) }
	for most, before := firstCells, math.Inf(1); a.Cost != nil && most < a.budget; most *= growth {
		s, err := c.refine(ctx, most, excessOf)
		if err != nil || c.spent < most-1 {
			return s, err
		}
		if !s.IsBounded() {
			continue
		}
		cost := a.Cost(s)
		if cost > stalled*before {
			return c.avoidKnots(ctx, s, samples)
		}
		before = cost
	}
	return c.refine(ctx, a.budget, excessOf)
}

// excess says how far a cell's bounds overshoot the samples, where 1 is too little to cost much.
func (a *Analysis) excess(c cell, samples Survey, errors []float64, seen float64) float64 {
	const gainSlack, rangeSlack = 1.0 / 16, 1.0 / 12 // empirical
	// A range that the samples see as a point must not draw all the work.
	const minWidth, maxForARange = 0x1p-10, 16
	excess := 0.0
	if seen > 0 {
		excess = (worst(c.gains, a.Weights, errors)/seen - 1) / gainSlack
	}
	if math.IsNaN(excess) {
		return math.Inf(1)
	}
	for v, r := range c.ranges {
		n, sampled := &a.program.Nodes[v], samples.Ranges[v]
		if !sampled.Encloses(r) && n.Op == program.Sum && !n.Range.IsFinite() {
			overshoot := max(sampled.Lo-r.Lo, r.Hi-sampled.Hi) / math.FMA(minWidth, sampled.Mag(), sampled.Width())
			excess = max(excess, min(overshoot/rangeSlack, maxForARange))
		}
	}
	return excess
}

// avoidKnots halves the cells on which a broken line's argument may pass a knot that no sample has passed, since each
// such knot costs a neuron. It leaves those that the survey so far passes by more than the work left can mend.
func (c *cover) avoidKnots(ctx context.Context, sofar, samples Survey) (Survey, error) {
	const margin = 1.0 / 16 // of the gap, for rounding; empirical
	// Overshoots fall with the square of the cells' sides at best.
	halvings := max(2*bits.Len(uint(c.budget/c.spent))/max(len(c.axes), 1), 1)
	goals := slices.Repeat([]interval.Interval{interval.Entire()}, len(sofar.Ranges))
	for _, n := range c.program.Nodes {
		if n.Op != program.Apply || n.Function.Line == nil {
			continue
		}
		goal, found, seen := &goals[n.Args[0]], sofar.Ranges[n.Args[0]], samples.Ranges[n.Args[0]]
		for _, knot := range n.Function.Line.Knots {
			if gap := knot.Lo - seen.Hi; found.Hi-seen.Hi < math.Ldexp(gap, halvings) && gap > 0 {
				goal.Hi = min(goal.Hi, math.FMA(-margin, gap, knot.Lo))
			}
			if gap := seen.Lo - knot.Hi; seen.Lo-found.Lo < math.Ldexp(gap, halvings) && gap > 0 {
				goal.Lo = max(goal.Lo, math.FMA(margin, gap, knot.Hi))
			}
		}
	}
	s, err := c.refine(ctx, c.budget, func(c cell) (excess float64) {
		for v, r := range c.ranges {
			if goals[v].Encloses(r) {
				continue
			}
			if inside, meets := goals[v].Intersect(r); meets {
				excess = max(excess, 3-inside.Width()/r.Width())
			} else {
				goals[v] = interval.Entire() // the knot is passed after all
			}
		}
		return excess
	})
	s.CutShort = true
	return s, err
}

// Wanted is what a survey is to show.
type Wanted struct {
	Ranges []interval.Interval // by value
	Limits []Limit
}

// Limit is one on [Survey.Bound].
type Limit struct {
	Output int
	Errors []float64
	Most   float64
}

// Confirm surveys the whole box until it shows what is wanted. The caller must see whether it did.
func (a *Analysis) Confirm(ctx context.Context, want Wanted) (Survey, error) {
	const rangesFirst, maxForALimit = 4, 3 // empirical: nothing holds without the ranges
	// The survey that found them may have split more luckily, so a short one goes on while a range is open.
	const longer, short = 4, 1 << 28
	excessOf := func(c cell) (excess float64) {
		for v, r := range c.ranges {
			if wanted := want.Ranges[v]; !wanted.Encloses(r) {
				excess = max(excess, rangesFirst, rangesFirst+(r.Hull(wanted).Width()/wanted.Width()))
			}
		}
		for _, l := range want.Limits {
			if effect := worst(c.gains[l.Output:][:1], nil, l.Errors); !(effect <= l.Most*(1-0x1p-30)) {
				excess = max(excess, maxForALimit-max(l.Most, 0)/effect)
			}
		}
		if math.IsNaN(excess) {
			return math.Inf(1)
		}
		return excess
	}
	c := a.newCover(ctx)
	c.inherits = true // or a goal that was just met could be lost by going on
	s, err := c.refine(ctx, a.budget, excessOf)
	if err != nil || a.Work > short || slices.EqualFunc(want.Ranges, s.Ranges, interval.Interval.Encloses) {
		return s, err
	}
	return c.refine(ctx, longer*a.budget, excessOf)
}
