package band

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/base/queue"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Narrowest is a tolerance with no relative part that implies another: for each output, the band's least
// width on the target's range. That is 0 if it has no absolute part and the range holds 0.
type Narrowest struct {
	claim.Tolerance
	Ranges []interval.Interval // of the target
	Widest []float64           // by output
}

// NarrowestOn returns that of a tolerance, for a target that is defined on the box.
func NarrowestOn(ctx context.Context, target claim.Target, box formula.Box, t claim.Tolerance) (Narrowest, error) {
	ranges, err := rangesOf(ctx, target, box)
	n := Narrowest{Tolerance: claim.Tolerance{Side: t.Side}, Ranges: ranges}
	for k, values := range ranges {
		width := t.Band(k).Width(values)
		n.Abs, n.Widest = append(n.Abs, min(width.Lo, math.MaxFloat64)), append(n.Widest, width.Hi)
	}
	return n, err
}

// Widened takes each output's errors from units of the narrowest width to those of the band's own.
func (n Narrowest) Widened(used []interval.Interval) (widened []interval.Interval) {
	for k, u := range used {
		if n.Abs[k] > 0 {
			u = u.Mul(interval.Interval{Lo: min(interval.DivDown(n.Abs[k], n.Widest[k]), 1), Hi: 1})
		}
		widened = append(widened, u)
	}
	return widened
}

// ranger is a target that encloses its outputs more tightly than its Enclose does.
type ranger interface {
	OutputRanges(context.Context, formula.Box) ([]interval.Interval, error)
}

// rangesOf encloses each output of a target, with its end that is nearer to 0 to a few digits where it can.
func rangesOf(ctx context.Context, target claim.Target, box formula.Box) ([]interval.Interval, error) {
	switch target := target.(type) {
	case ranger:
		return target.OutputRanges(ctx, box)
	case *formula.Program:
		return formulaRanges(ctx, target, box)
	}
	ranges := make([]interval.Interval, target.Outputs())
	if err := target.Enclose(box, ranges); err != nil {
		return nil, err
	}
	if table, ok := target.(*grid.Lookup); ok && table.Rule != grid.Linear { // a linear rule's are sharp
		for k := range ranges {
			column, err := columnOf(table, k)
			if err != nil {
				return nil, err
			}
			ranges[k] = ranges[k].Meet(sharpened(ctx, column, box))
		}
	}
	return ranges, ctx.Err()
}

// columnOf encloses one output of a table, through any of the values at a point that has several.
func columnOf(table *grid.Lookup, output int) (*grid.Interpolant, error) {
	return grid.Interpolate(table.Rule, table.Axes, grid.Enclosures(table.Grid, output))
}

// formulaRanges takes the logarithm of an output whose small end is lost in the slack of its range.
func formulaRanges(ctx context.Context, target *formula.Program, box formula.Box) (ranges []interval.Interval, _ error) {
	const sharpShare = 0x1p-8 // of its width; empirical
	variables, formulas := target.Formulas()
	s := scope{ctx, variables, box}
	for k, e := range formulas {
		values, err := target.Range(ctx, box, k)
		if err != nil {
			return nil, err
		}
		if values.Mig() < sharpShare*values.Width() {
			values = values.Meet(s.byLogarithm(e))
		}
		ranges = append(ranges, values)
	}
	return ranges, ctx.Err()
}

// byLogarithm encloses a formula by way of its logarithm, or gives the whole line.
func (s scope) byLogarithm(e *formula.Expr) interval.Interval {
	l := s.logarithm(e, false)
	if l.Expr == nil {
		return interval.Entire()
	}
	exponents, err := s.enclose(l.Expr)
	switch {
	case err != nil:
		return interval.Entire()
	case l.negative:
		return interval.Exp(exponents).Neg()
	}
	return interval.Exp(exponents)
}

// sharpened encloses an interpolant of one output. It halves the cell that comes nearest to 0, until that is
// about as near as a value comes.
func sharpened(ctx context.Context, f *grid.Interpolant, box formula.Box) interval.Interval {
	const maxHalvings, nearEnough = 256, 0.95 // empirical
	type cell struct {
		box    formula.Box
		values interval.Interval
		depth  int
	}
	on := func(box formula.Box) interval.Interval {
		var out [1]interval.Interval
		if f.Enclose(box, out[:]) != nil {
			return interval.Entire()
		}
		return out[0]
	}
	open := queue.New(func(a, b cell) bool { return a.values.Mig() < b.values.Mig() })
	open.Push(cell{box, on(box), 0})
	seen := on(interval.Centre(box))
	for i := 0; i < maxHalvings && ctx.Err() == nil && open.First().values.Mig() < nearEnough*seen.Mig(); i++ {
		c := open.Pop()
		lo, hi := interval.Halves(c.box, c.depth%len(box))
		for _, half := range []formula.Box{lo, hi} {
			open.Push(cell{half, on(half), c.depth + 1})
			seen = seen.Hull(on(interval.Centre(half)))
		}
	}
	values := open.Pop().values
	for open.Len() > 0 {
		values = values.Hull(open.Pop().values)
	}
	return values
}
