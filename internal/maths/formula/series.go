package formula

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Series returns Taylor enclosures of the outputs, given one for each variable,
// all of one order; one that has only zeros after its value is a constant. Like
// [Program.EncloseChecked], it assumes that the formulas are defined wherever
// the variables range.
func (p *Program) Series(vars []interval.Series) []interval.Series {
	out := make([]interval.Series, p.Outputs())
	p.expand(vars, out)
	return out
}

// expand is [Program.Series], given room for the outputs.
func (p *Program) expand(vars, out []interval.Series) {
	empty := func(v interval.Series) bool { return len(v) == 0 }
	if p.Outputs() == 0 || len(vars) < p.Inputs() || slices.ContainsFunc(vars, empty) {
		return // the outputs stay empty, and promise nothing
	}
	order := 0
	if len(vars) > 0 {
		order = vars[0].Order()
	}
	// A slot that no moving variable reaches has only a value. Besides saving
	// time, that gives sqrt(y) the derivative 0 along x even where y is 0.
	const usual = 32 // so many slots stay on the stack
	values := append(make([]interval.Interval, 0, usual), p.initial...)
	moving := slices.Grow(make([]interval.Series, 0, usual), len(values))[:len(values)]
	for i, v := range vars[:p.Inputs()] {
		values[i] = v[0]
		if slices.ContainsFunc(v[1:], func(c interval.Interval) bool { return c != interval.Interval{} }) {
			moving[i] = v
		}
	}
	series := func(s slot) interval.Series {
		if moving[s] != nil {
			return moving[s]
		}
		return interval.Constant(values[s], order)
	}
	for _, s := range p.tape {
		if moving[s.a] == nil && moving[s.b] == nil {
			values[s.out] = s.rule.enclose(values[s.a], values[s.b])
		} else {
			moving[s.out] = s.rule.series(series(s.a), series(s.b))
		}
	}
	for i, s := range p.outputs {
		out[i] = series(s)
		isIt := func(v interval.Series) bool { return &v[0] == &out[i][0] }
		if slices.ContainsFunc(vars, isIt) || len(out) > 1 { // a step may return its operand
			out[i] = slices.Clone(out[i])
		}
	}
}

// Func returns [Program.Series] as a function of one variable. Unless p has one
// input and one output, that function promises nothing.
func (p *Program) Func() interval.Func {
	if p.Inputs() != 1 || p.Outputs() != 1 {
		return func(x interval.Series) interval.Series { return interval.Constant(interval.Entire(), x.Order()) }
	}
	return func(x interval.Series) interval.Series {
		var out [1]interval.Series
		p.expand([]interval.Series{x}, out[:])
		return out[0]
	}
}

// along returns the series of p's only output in variable i, on the box.
func (p *Program) along(box Box, i, order int) interval.Series {
	vars := make([]interval.Series, len(box))
	for j, side := range box {
		vars[j] = interval.Constant(side, order)
	}
	vars[i] = interval.Variable(box[i], order)
	return p.Series(vars)[0]
}

// forget marks coefficients as ones that may not exist.
func forget(coefficients []interval.Interval) {
	for k := range coefficients {
		coefficients[k] = interval.Entire()
	}
}
