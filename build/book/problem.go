package book

import (
	"cmp"
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// wiring is a [block.Wiring] with one output.
type wiring func(c *block.Circuit, x []block.Signal, tolerance float64) (block.Signal, error)

// goalOf returns the goal with one formula.
func goalOf(domain formula.Domain, target *formula.Expr) spec.Goal {
	return spec.Goal{Domain: domain, Formulas: []*formula.Expr{target}}
}

// problemOf returns the problem of a builder's goal.
func problemOf(ctx context.Context, b spec.Builder, r spec.Request) (*block.Problem, error) {
	goal, err := b.Goal()
	if err != nil {
		return nil, err
	}
	if err := block.CheckDirect(r); err != nil {
		return nil, err
	}
	return block.NewProblem(ctx, r, goal.Domain, formula.Continuous, goal.Formulas...)
}

// solve returns the wiring's network, with weights of at most 1, and its claim about the builder's goal.
// It then asks for the sizes that the theorem allows.
func solve(ctx context.Context, b spec.Builder, r spec.Request, wire wiring, sizes func() *spec.Reference) (*spec.Result, error) {
	ctx = cmp.Or(ctx, context.Background())
	problem, err := problemOf(ctx, b, r)
	if err != nil {
		return nil, err
	}
	problem.UnitWeights = true
	result, err := problem.Solve(ctx, func(c *block.Circuit, x []block.Signal, tolerance float64) ([]block.Signal, error) {
		y, err := wire(c, x, tolerance)
		return []block.Signal{y}, err
	})
	if err != nil {
		return nil, err
	}
	result.Reference = sizes()
	return result, nil
}

var (
	zero = formula.Float(0)
	one  = formula.Float(1)
	varX = formula.Var("x")
)

// parameter is a real parameter: its exact value, and an enclosure.
type parameter struct {
	expr  *formula.Expr
	value interval.Interval
}

// parameters reads a construction's parameters and remembers the first fault.
type parameters struct{ err error }

// number reads a parameter. A nil fallback makes it required.
func (p *parameters) number(name string, given, fallback *formula.Expr) parameter {
	if given == nil {
		given = fallback
	}
	if given == nil {
		p.fail(fmt.Errorf("%s is missing: give a number", name))
		return parameter{one, interval.Point(1)}
	}
	value, err := formula.Constant(given)
	if err != nil {
		p.fail(fmt.Errorf("%s: %w", name, err))
	}
	return parameter{given, value}
}

// positive reads a parameter that must be above 0.
func (p *parameters) positive(name string, given, fallback *formula.Expr) parameter {
	v := p.number(name, given, fallback)
	if v.value.Lo <= 0 {
		p.fail(fmt.Errorf("%s is %v: give a number above 0", name, v.expr))
	}
	return v
}

func (p *parameters) fail(err error) { p.err = cmp.Or(p.err, err) }

// centred reads a radius S and returns the goal of a target on [-S, S]^dimensions, unless any
// parameter was at fault.
func (p *parameters) centred(target, radius *formula.Expr, dimensions int) (spec.Goal, error) {
	s := p.positive("the radius", radius, one)
	if p.err != nil {
		return spec.Goal{}, p.err
	}
	domain, err := cube(formula.Apply(formula.OpNeg, s.expr), s.expr, dimensions)
	return goalOf(domain, target), err
}

// valueOf encloses a parameter that a goal has accepted, or that is about to be refused by one.
func valueOf(given, fallback *formula.Expr) interval.Interval {
	return new(parameters).number("", given, fallback).value
}

// cube returns the domain [lo, hi]^dimensions with the usual names.
func cube(lo, hi *formula.Expr, dimensions int) (formula.Domain, error) {
	sides := make([]formula.Side, dimensions)
	for i, name := range formula.DefaultNames(dimensions) {
		sides[i] = formula.Side{Name: name, Lo: lo, Hi: hi}
	}
	return formula.NewDomain(sides...)
}

// times returns a*b, leaving out a factor of 1 so that targets read as people write them.
func times(a, b *formula.Expr) *formula.Expr {
	if a.Equal(one) {
		return b
	}
	return formula.Apply(formula.OpMul, a, b)
}

// checkUnary refuses a target that is no formula of the domain's only variable.
func checkUnary(construction string, domain formula.Domain, target *formula.Expr) error {
	if target == nil || domain.Len() != 1 {
		return fmt.Errorf("%s needs a formula of one variable and a domain with one side, such as x=0:1", construction)
	}
	_, err := formula.Compile(domain.Names(), target)
	return err
}

// inContinuousParts returns a target of one variable as a builder may enclose it on its box, and its series.
func inContinuousParts(ctx context.Context, r spec.Request, construction string, domain formula.Domain, target *formula.Expr) (*formula.Expr, interval.Func, error) {
	if err := checkUnary(construction, domain, target); err != nil {
		return nil, nil, err
	}
	problem, err := block.NewProblem(ctx, r, domain, formula.Continuous, target)
	if err != nil {
		return nil, nil, err
	}
	_, formulas := problem.Program.Formulas()
	return formulas[0], problem.Program.Func(), nil
}

// ofVariable returns a formula of at most one variable as a node's function.
func ofVariable(f *formula.Expr) *formula.Expr {
	renamed := map[string]*formula.Expr{}
	for _, name := range f.Variables() {
		renamed[name] = block.Variable
	}
	return f.Substitute(renamed)
}
