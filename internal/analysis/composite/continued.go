package composite

import (
	"context"

	"github.com/relu2onnx/relu2onnx/internal/maths/continuation"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Continued returns the program with its formulas in continuous parts, as [continuation.On] gives them
// on the ranges of its variables. It stands for p on the box, or on a part of it.
func (p *Program) Continued(ctx context.Context, box formula.Box) (*Program, error) {
	r, err := p.Bound(ctx, box)
	if err != nil {
		return nil, err
	}
	continued, err := continuation.On(ctx, p.Formulas, r.Variables)
	if err != nil {
		return nil, r.explain(err)
	} else if continued == p.Formulas {
		return p, nil
	}
	variables, formulas := continued.Formulas()
	q := &Program{Sources: p.Sources, Formulas: continued, inputs: p.inputs, outputs: p.outputs}
	for _, c := range p.calls {
		c.args = formulas[c.firstArg:][:len(c.args)]
		if c.program, err = formula.Compile(variables[:c.firstResult], c.args...); err != nil {
			return nil, err
		}
		q.calls = append(q.calls, c)
	}
	if q.ofOutputs, err = formula.Compile(variables, formulas[:p.outputs]...); err == nil {
		err = q.Check(ctx, box, formula.Continuous)
	}
	if err != nil {
		return nil, err
	}
	return q, nil
}

// OrDefined is [Program.Continued] for a use in which the formulas may jump. If they do, it proves p defined and
// returns it.
func (p *Program) OrDefined(ctx context.Context, box formula.Box) (*Program, error) {
	continued, err := p.Continued(ctx, box)
	if err != nil && p.Check(ctx, box, formula.Defined) == nil {
		return p, nil
	}
	return continued, err
}
