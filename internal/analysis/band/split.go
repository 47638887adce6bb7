package band

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Outer is a function that is continuous on a domain, which holds its argument's target.
type Outer struct {
	Series interval.Func
	Domain interval.Interval
	Knots  []float64 // where a table is not smooth; they only steer a search
}

// Parts make up one output of a target: it is Outer of Inner, which is a formula of the inputs.
type Parts struct {
	Outer
	Inner *formula.Expr
	// Function is the outer one, as a program has it.
	Function *program.Function
}

// IsConstant reports whether a head needs no argument.
func (p Parts) IsConstant() bool { return p.Domain.IsPoint() }

// Split returns the parts of one output, by a route. It proves the inner one defined on the box, and the
// outer one continuous on its range.
func Split(ctx context.Context, target claim.Target, variables []string, box formula.Box, output int, route certificate.Route) (Parts, error) {
	switch target := target.(type) {
	case *formula.Program:
		_, formulas := target.Formulas()
		return splitFormula(scope{ctx, variables, box}, formulas[output], route)
	case *grid.Lookup:
		if route == certificate.Source && target.Inputs() == 1 {
			column, err := columnOf(target, output)
			if err != nil {
				return Parts{}, err
			}
			f := program.FromSpline(grid.Curve(column), string(target.Rule)+" interpolant")
			return Parts{Outer{f.Series, box[0], target.Axes[0]}, formula.Var(variables[0]), f}, nil
		}
	}
	return Parts{}, errors.New("a target of this kind cannot be split so")
}

// scope is where formulas are to hold.
type scope struct {
	ctx       context.Context
	variables []string
	box       formula.Box
}

// enclose returns a formula's range, if it is shown to be defined.
func (s scope) enclose(e *formula.Expr) (interval.Interval, error) {
	compiled, err := formula.Compile(s.variables, e)
	if err != nil {
		return interval.Entire(), err
	}
	return compiled.Range(s.ctx, s.box, 0)
}

// maxOperations limits a formula that is taken apart, which can take time in their square. It is empirical.
const maxOperations = 2048

func splitFormula(s scope, e *formula.Expr, route certificate.Route) (p Parts, err error) {
	if route != certificate.Whole && formula.Operations(e) > maxOperations {
		return p, fmt.Errorf("it has more than %d operations", maxOperations)
	}
	outer := formula.Var(certificate.Variable)
	switch route {
	case certificate.Whole:
		p.Inner = e
	case certificate.Source:
		outer, p.Inner = bySource(e)
	case certificate.Logarithm, certificate.LogSumExp:
		l := s.logarithm(e, route == certificate.LogSumExp)
		if p.Inner, outer = l.Expr, l.signed(formula.Apply(formula.OpExp, outer)); p.Inner == nil {
			return p, errors.New("it is not shown to keep one sign")
		}
	default:
		return p, fmt.Errorf("there is no route %d", route)
	}
	if p.Domain, err = s.enclose(p.Inner); err != nil {
		return p, err
	}
	if p.Function, err = program.FromFormula(outer, certificate.Variable); err != nil {
		return p, err
	}
	p.Series = p.Function.Series
	return p, p.Function.CheckContinuous(s.ctx, p.Domain)
}

// Moved returns the parts with scale*(Inner - shift) for the inner one, which is then never negative, so
// that a neuron can hold it.
func (p Parts) Moved(ctx context.Context, scale, shift float64) (Parts, error) {
	if !(0 < scale && scale <= math.MaxFloat64 && -math.MaxFloat64 <= shift && shift <= p.Domain.Lo) {
		return p, errors.New("its argument is not shown to stay above 0")
	}
	f, back := p.Series, interval.Point(1).Div(interval.Point(scale))
	if shift != 0 {
		p.Inner = formula.Apply(formula.OpSub, p.Inner, formula.Float(shift))
	}
	if scale != 1 {
		p.Inner = formula.Apply(formula.OpMul, formula.Float(scale), p.Inner)
	}
	p.Outer = Outer{
		Series: func(t interval.Series) interval.Series { return f(t.Scale(back).Shift(interval.Point(shift))) },
		Domain: p.Domain.Shift(-shift).Scale(scale).Relu(),
	}
	if !p.Domain.IsFinite() {
		return p, ErrOverflow
	}
	return p, p.Function.CheckContinuous(ctx, p.Domain.Mul(back).Shift(shift))
}

// bySource writes a formula as a function of its source: the smallest sub-formula outside of which no
// variable occurs. If all of an operation's varying arguments have one source, that is its source too.
// Otherwise it is its own.
func bySource(e *formula.Expr) (outer, source *formula.Expr) {
	type split struct{ outer, source *formula.Expr }
	done := map[*formula.Expr]split{}
	var walk func(e *formula.Expr) split
	walk = func(e *formula.Expr) split {
		if s, ok := done[e]; ok {
			return s
		}
		var common *formula.Expr
		args, isOwn := e.Args(), false
		for i, arg := range args {
			if !arg.IsConstant() {
				s := walk(arg)
				args[i], isOwn, common = s.outer, isOwn || common != nil && !common.Equal(s.source), s.source
			}
		}
		if done[e] = (split{formula.Var(certificate.Variable), e}); common != nil && !isOwn {
			done[e] = split{formula.Apply(e.Op(), args...), common}
		}
		return done[e]
	}
	s := walk(e)
	return s.outer, s.source
}
