package formula

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/base/queue"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Range returns a finite interval that holds every value of one output on the
// box, after proving that output [Defined] there.
//
// It subdivides until each end is within about 1e-5 of the range's width from
// the truth, or a fixed amount of work is spent.
func (p *Program) Range(ctx context.Context, box Box, output int) (interval.Interval, error) {
	if err := p.checkOutput(output); err != nil {
		return interval.Interval{}, err
	}
	f := p.part(p.outputs[output])
	var checked [1]interval.Interval
	if err := f.check(ctx, box, Defined, thorough, checked[:]); err != nil {
		return interval.Interval{}, err
	}
	span, err := f.span(ctx, box, maxSeparations, usualAim())
	if err != nil {
		return interval.Interval{}, err
	}
	return span.Meet(checked[0]), nil
}

// maxSeparations limits how far below the root span looks for parts. It is empirical: more take
// longer, and seldom give a tighter range.
const maxSeparations = 8

// span encloses the only output of p, which is defined on the box. Parts that
// share no variable are enclosed apart, which loses nothing.
func (p *Program) span(ctx context.Context, box Box, depth int, a aim) (interval.Interval, error) {
	if len(p.tape) == 0 {
		return p.Value(box), nil
	}
	if len(p.used) == 1 || depth == 0 {
		return p.search(ctx, box, a)
	}
	if groups := independentSums(p.exprs[p.outputs[0]]); len(groups) > 1 {
		var sum interval.Interval
		for _, group := range groups {
			q, sides := p.restrict(group, box)
			span, err := q.span(ctx, sides, depth-1, a.ofPart())
			if err != nil {
				return sum, err
			}
			sum = sum.Add(span)
		}
		return sum, nil
	}
	root := p.tape[len(p.tape)-1]
	f, g := p.part(root.a), p.part(root.b)
	if f != g && len(f.used)+len(g.used) > len(p.used) {
		return p.search(ctx, box, a)
	}
	spanA, err := f.span(ctx, box, depth-1, a.ofPart())
	spanB := spanA
	if f != g && err == nil {
		spanB, err = g.span(ctx, box, depth-1, a.ofPart())
	}
	return root.rule.enclose(spanA, spanB), err
}

// restrict returns the program for a formula made of p's sub-formulas, and its box. It has only
// the variables that occur, so that its cost does not grow with the others.
func (p *Program) restrict(e *Expr, box Box) (*Program, Box) {
	names := e.Variables()
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(p.inputs[a], p.inputs[b]) })
	sides := make(Box, len(names))
	for i, name := range names {
		sides[i] = box[p.inputs[name]]
	}
	return recompile(names, e), sides
}

// Spread estimates the width of one output's range, on a box where it is defined. The estimate errs
// low, and is 0 if the output seems constant. One of enough or more may be far too low.
func (p *Program) Spread(ctx context.Context, box Box, output int, enough float64) (float64, error) {
	if err := cmp.Or(p.checkOutput(output), p.validate(box, p.Outputs())); err != nil {
		return 0, err
	}
	f := p.part(p.outputs[output])
	seen := f.Value(pointOf(box, lowEnd)).Hull(f.Value(pointOf(box, highEnd))).Hull(f.Value(pointOf(box, roundest)))
	if seen.Width() >= enough {
		return seen.Width(), nil
	}
	least, most, err := f.extremes(ctx, box, usualAim())
	return max(0, interval.SubDown(most.Lo, least.Hi)), err
}

func (p *Program) checkOutput(output int) error {
	if output < 0 || output >= p.Outputs() {
		return fmt.Errorf("formula: there is no output %d; they are 0 to %d", output, p.Outputs()-1)
	}
	return nil
}

// search encloses the only output of p by branch and bound.
func (p *Program) search(ctx context.Context, box Box, a aim) (interval.Interval, error) {
	least, most, err := p.extremes(ctx, box, a)
	return interval.Interval{Lo: least.Lo, Hi: most.Hi}, err
}

// extremes encloses the least and the largest value of the only output of p.
func (p *Program) extremes(ctx context.Context, box Box, a aim) (least, most interval.Interval, err error) {
	forms := newMeanValues(p)
	if least, err = (objective{f: forms}).minimum(ctx, box, a); err != nil {
		return least, interval.Entire(), err
	}
	negated, err := objective{f: forms, negate: true}.minimum(ctx, box, a)
	return least, interval.Interval{Lo: 0 - negated.Hi, Hi: 0 - negated.Lo}, err
}

// minimum encloses the least value of the objective on the box, by branch and bound (Moore and
// Skelboe). The faces in the queue always hold a point where it is least, so the least of their
// lower bounds is one on it. Any value is an upper bound.
func (o objective) minimum(ctx context.Context, box Box, a aim) (interval.Interval, error) {
	const someSplits = 16 // empirical: they are made even past the work, unless the formula is huge
	atLow, atHigh := o.signed(o.f.Value(pointOf(box, lowEnd))), o.signed(o.f.Value(pointOf(box, highEnd)))
	attained := min(atLow.Hi, atHigh.Hi)
	seen := interval.Point(atLow.Mid()).Hull(interval.Point(atHigh.Mid())) // decides only when to stop
	open := queue.New(candidate.before)
	add := func(cell Box, parent candidate) {
		// Only the sign is worth getting exactly, as at a multiple zero.
		o.sharp = parent.depth > 0 && parent.lowerBound < 0 && attained >= 0
		bound, face, sample := o.lowerBound(cell)
		open.Push(candidate{face, max(bound, parent.lowerBound), parent.depth + 1})
		attained, seen = min(attained, sample.Hi), seen.Hull(interval.Point(sample.Mid()))
	}
	add(box, candidate{lowerBound: interval.Entire().Lo})
	splits := max(a.work/o.f.cost(), min(someSplits, someSplits*a.work/o.f.cost()))
	if splits == 0 { // otherwise the first round pays for the first cell
		*a.left -= o.f.cost()
	}
	for range splits {
		least := open.First()
		low, high, ok := split(least.face, box, o.f.used)
		done := seen.Lo-least.lowerBound <= float64(a.tolerance*seen.Width())
		if a.goal != nil {
			goal := o.signed(*a.goal).Lo
			done = least.lowerBound >= goal || attained < goal
		}
		if *a.left -= o.f.cost(); ctx.Err() != nil || !ok || done || *a.left < 0 {
			break
		}
		open.Pop()
		add(low, least)
		add(high, least)
	}
	return interval.Interval{Lo: open.First().lowerBound, Hi: attained}, ctx.Err()
}

// A candidate is a part of the box that may hold the minimum.
type candidate struct {
	face       Box
	lowerBound float64
	depth      int
}

// before puts the least bound first. Among equal bounds the smallest cell is first, so that one of
// many equal minima gets pinned down.
func (c candidate) before(d candidate) bool {
	return c.lowerBound < d.lowerBound || c.lowerBound == d.lowerBound && c.depth > d.depth
}
