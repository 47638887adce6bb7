package formula

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/interval"
)

// Range returns a finite interval that holds every value of one output on the
// box, after proving that output [Defined] there.
//
// It subdivides until each end is within about 1e-5 of the range's width from
// the truth, or a fixed amount of work is spent.
func (p *Program) Range(ctx context.Context, box Box, output int) (interval.Interval, error) {
	if output < 0 || output >= p.Outputs() {
		return interval.Interval{}, fmt.Errorf("formula: there is no output %d; they are 0 to %d", output, p.Outputs()-1)
	}
	f := p.part(p.outputs[output])
	var checked [1]interval.Interval
	if err := f.check(ctx, box, Defined, thorough, checked[:]); err != nil {
		return interval.Interval{}, err
	}
	span, err := f.span(ctx, box, maxSeparations)
	if err != nil {
		return interval.Interval{}, err
	}
	return span.Meet(checked[0]), nil
}

// maxSeparations limits how far below the root span looks for parts.
const maxSeparations = 8

// span encloses the only output of p, which is defined on the box. Parts that
// share no variable are enclosed apart, which loses nothing.
func (p *Program) span(ctx context.Context, box Box, depth int) (interval.Interval, error) {
	if len(p.tape) == 0 {
		return p.value(box), nil
	}
	if len(p.used) == 1 || depth == 0 {
		return p.search(ctx, box)
	}
	if groups := independentSums(p.exprs[p.outputs[0]]); len(groups) > 1 {
		var sum interval.Interval
		for _, group := range groups {
			q, sides := p.restrict(group, box)
			span, err := q.span(ctx, sides, depth-1)
			if err != nil {
				return sum, err
			}
			sum = sum.Add(span)
		}
		return sum, nil
	}
	root := p.tape[len(p.tape)-1]
	a, b := p.part(root.a), p.part(root.b)
	if a != b && len(a.used)+len(b.used) > len(p.used) {
		return p.search(ctx, box)
	}
	spanA, err := a.span(ctx, box, depth-1)
	spanB := spanA
	if a != b && err == nil {
		spanB, err = b.span(ctx, box, depth-1)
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

// search encloses the only output of p by branch and bound.
func (p *Program) search(ctx context.Context, box Box) (interval.Interval, error) {
	lo, err := objective{f: p}.minimum(ctx, box)
	if err != nil {
		return interval.Entire(), err
	}
	hi, err := objective{f: p, negate: true}.minimum(ctx, box)
	return interval.Interval{Lo: lo, Hi: 0 - hi}, err
}

// minimum returns a lower bound of the objective on the box. The faces in the
// queue always hold a point where it is least, so their least floor is one.
func (o objective) minimum(ctx context.Context, box Box) (float64, error) {
	const (
		tolerance  = 0x1p-17
		work       = 1 << 14
		someSplits = 16 // are made even past that work, unless the formula is huge
	)
	sample := func(cell Box, at func(interval.Interval) float64) interval.Interval {
		return interval.Point(o.signed(o.f.value(pointOf(cell, at))).Mid())
	}
	seen := sample(box, lowEnd).Hull(sample(box, highEnd)) // decides only when to stop
	var queue candidates
	add := func(cell Box, parent candidate) {
		floor, face := o.floor(cell)
		heap.Push(&queue, candidate{face, max(floor, parent.floor), parent.depth + 1})
		seen = seen.Hull(sample(face, interval.Interval.Mid))
	}
	add(box, candidate{floor: interval.Entire().Lo})
	splits := max(work/o.f.cost(), min(someSplits, someSplits*work/o.f.cost()))
	for range splits {
		if err := ctx.Err(); err != nil {
			return queue[0].floor, err
		}
		least := queue[0]
		low, high, ok := split(least.face, box, o.f.used)
		if !ok || seen.Lo-least.floor <= float64(tolerance*seen.Width()) {
			break
		}
		heap.Pop(&queue)
		add(low, least)
		add(high, least)
	}
	return queue[0].floor, nil
}

// A candidate is a part of the box that may hold the minimum.
type candidate struct {
	face  Box
	floor float64
	depth int
}

// candidates is a heap with the least floor first. Among equal floors the
// smallest cell is first, so that one of many equal minima gets pinned down.
type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c candidates) Less(i, j int) bool {
	return c[i].floor < c[j].floor || c[i].floor == c[j].floor && c[i].depth > c[j].depth
}

func (c *candidates) Push(x any) {
	*c = append(*c, x.(candidate)) //nolint:forcetypeassert // only candidates are pushed.
}

func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}
