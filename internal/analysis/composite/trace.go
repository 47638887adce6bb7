package composite

import (
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A trace follows the calls on a cell. It assumes that their arguments are defined there.
//
// Interval arithmetic on a model widens a range by the product of its weights' sizes, and a loop
// raises that to a power. So each range is also enclosed by the mean value theorem,
//
//	f(x) in f(c) + sum_i f_i(X) (X_i - c_i),
//
// for a call as a function of its arguments, and for arguments and results as functions of the inputs.
type trace struct {
	*Program
	variables formula.Box // so far
	values    formula.Box // of the formulas, as in [Ranges]
	// partials has, for each call, the series of its results along each argument, or nil.
	partials [][][]interval.Series

	centre *trace              // nil if the cell is a point
	axes   []int               // the inputs that vary
	along  [][]interval.Series // for each of those, the variables
}

// These are empirical.
const (
	// A call of more arguments has no partials, which take a pass each.
	maxPartials = 16
	// Nor has one at a point, until rounding has widened an argument by this share.
	noticeable = 0x1p-42
)

// trace returns what it has so far if it fails.
func (p *Program) trace(cell formula.Box) (*trace, error) {
	t := &trace{Program: p, variables: slices.Clone(cell), values: make(formula.Box, p.Formulas.Outputs())}
	for i, side := range cell {
		if !side.IsFinite() {
			return t, fmt.Errorf("input %d is not bounded", i+1)
		}
		if !side.IsPoint() {
			t.axes, t.along = append(t.axes, i), append(t.along, seriesAlong(cell, i))
		}
	}
	if t.axes != nil {
		var err error
		if t.centre, err = p.trace(interval.Centre(cell)); err != nil {
			return t.centre, err
		}
	}
	for k := range p.calls {
		if err := t.follow(k); err != nil {
			return t, err
		}
	}
	return t, nil
}

func seriesAlong(box formula.Box, axis int) []interval.Series {
	series := make([]interval.Series, len(box))
	for i, side := range box {
		series[i] = interval.Constant(side, 1)
	}
	series[axis] = interval.Variable(box[axis], 1)
	return series
}

// follow encloses the arguments and the results of the next call.
func (t *trace) follow(k int) error {
	c := &t.calls[k]
	s, args := t.Sources[c.source], c.argsIn(t.values)
	moving := t.enclose(c.program, c.firstArg)
	if i := slices.IndexFunc(args, isUnbounded); i >= 0 {
		return fmt.Errorf("argument %d of %s is not shown to be bounded: shrink the box, or take fewer steps", i+1, s.File)
	}
	results, err := t.apply(s, args)
	if err != nil {
		return fmt.Errorf("%s, with its arguments in %v: %w", s.File, args, err)
	}
	t.variables = append(t.variables, results...)
	if t.centre != nil {
		for a := range t.axes {
			moving[a] = t.results(k, moving[a])
		}
		narrow(t.variables[c.firstResult:], t.centre.variables[c.firstResult:], moving, t.offsets())
		for a := range t.axes {
			t.along[a] = append(t.along[a], within(moving[a], t.variables[c.firstResult:])...)
		}
	}
	if slices.ContainsFunc(t.variables[c.firstResult:], isUnbounded) {
		return fmt.Errorf("the results of %s are not shown to be bounded: shrink the box, or take fewer steps", s.File)
	}
	return nil
}

// enclose sets the values of some of the formulas, and returns their series along each axis.
func (t *trace) enclose(formulas *formula.Program, first int) [][]interval.Series {
	values := t.values[first:][:formulas.Outputs()]
	formulas.EncloseChecked(t.variables, values)
	moving := make([][]interval.Series, len(t.axes))
	for a := range t.axes {
		moving[a] = formulas.Series(t.along[a])
	}
	if t.centre != nil {
		narrow(values, t.centre.values[first:], moving, t.offsets())
	}
	return moving
}

// encloseOutputs completes a trace. It assumes that they are defined.
func (t *trace) encloseOutputs() {
	if t.centre != nil {
		t.centre.encloseOutputs()
	}
	t.enclose(t.ofOutputs, 0)
}

func isUnbounded(x interval.Interval) bool { return !x.IsFinite() }

// apply encloses a source on a box, and notes its partials.
func (t *trace) apply(s *Source, args formula.Box) (formula.Box, error) {
	results, middle := make(formula.Box, s.Outputs()), make(formula.Box, s.Outputs())
	if err := s.Enclose(args, results); err != nil {
		return nil, err
	}
	var partials [][]interval.Series
	isWide := func(x interval.Interval) bool { return x.Width() > noticeable*x.Mag() }
	if len(args) <= maxPartials && (t.centre != nil || slices.ContainsFunc(args, isWide)) && s.Enclose(interval.Centre(args), middle) == nil {
		offsets := make(formula.Box, len(args))
		for i, x := range args {
			partials, offsets[i] = append(partials, s.Series(seriesAlong(args, i))), x.Shift(-x.Mid())
		}
		narrow(results, middle, partials, offsets)
	}
	t.partials = append(t.partials, partials)
	return results, nil
}

// offsets returns X - c for the inputs that vary.
func (t *trace) offsets() (offsets formula.Box) {
	for _, i := range t.axes {
		offsets = append(offsets, t.variables[i].Sub(t.centre.variables[i]))
	}
	return offsets
}

// narrow meets each range with its mean value form. A slope that is not finite promises nothing.
func narrow(ranges, centres formula.Box, along [][]interval.Series, offsets formula.Box) {
	for j := range ranges {
		form := centres[j]
		for a, offset := range offsets {
			form = form.Add(times(along[a][j][1], offset))
		}
		ranges[j] = ranges[j].Meet(form)
	}
}

// times is a product that is the whole line unless both factors are finite.
func times(a, b interval.Interval) interval.Interval {
	if !a.IsFinite() || !b.IsFinite() {
		return interval.Entire()
	}
	return a.Mul(b)
}

// within returns the series with their values met with ranges.
func within(series []interval.Series, ranges formula.Box) []interval.Series {
	narrowed := make([]interval.Series, len(series))
	for i, s := range series {
		narrowed[i] = slices.Clone(s)
		narrowed[i][0] = s[0].Meet(ranges[i])
	}
	return narrowed
}

// results returns the series of a call that has been followed, given those of its arguments on the cell.
// The chain rule takes the partials for slopes, which have cancelled within the source.
func (t *trace) results(k int, args []interval.Series) []interval.Series {
	c := &t.calls[k]
	ranges := t.variables[c.firstResult:]
	if t.partials[k] == nil || args[0].Order() != 1 {
		return within(t.Sources[c.source].Series(within(args, c.argsIn(t.values))), ranges)
	}
	results := make([]interval.Series, len(c.results))
	for j := range results {
		var slope interval.Interval
		for i, arg := range args {
			slope = slope.Add(times(t.partials[k][i][j][1], arg[1]))
		}
		if !slope.IsFinite() || !ranges[j].IsFinite() {
			slope = interval.Entire()
		}
		results[j] = interval.Series{ranges[j], slope}
	}
	return results
}
