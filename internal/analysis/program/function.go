package program

import (
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// Function is a function of one variable: a formula, a broken line or a spline. It is immutable,
// and nodes may share it.
type Function struct {
	Series interval.Func

	Formula *formula.Expr  // nil unless one is known
	Line    *polyline.Line // nil unless it is one
	// Support, unless nil, is about where it is not 0. No bound relies on that.
	Support *interval.Interval

	// Knots are where a spline is not smooth, ascending. They only steer a search.
	Knots []float64

	compiled *formula.Program
	name     string // if there is no formula
}

// FromFormula returns the function that a formula of one variable is.
func FromFormula(f *formula.Expr, variable string) (*Function, error) {
	compiled, err := formula.Compile([]string{variable}, f)
	if err != nil {
		return nil, err
	}
	return FromCompiled(f, compiled), nil
}

// FromCompiled is [FromFormula] for a formula that has been compiled.
func FromCompiled(f *formula.Expr, compiled *formula.Program) *Function {
	return &Function{Series: compiled.Func(), Formula: f, compiled: compiled}
}

// FromLine returns the function that a broken line is. The formula, unless nil, must equal it everywhere.
func FromLine(l polyline.Line, f *formula.Expr) *Function {
	return &Function{Series: l.Series, Line: &l, Formula: f, name: "a broken line"}
}

// FromSpline returns a function that is continuous on the whole line.
func FromSpline(series interval.Func, name string) *Function {
	return &Function{Series: series, name: name}
}

// String returns the start of the function's formula, or its name.
func (f *Function) String() string {
	if f.Formula == nil {
		return f.name
	}
	return fmt.Sprintf("%.80v", f.Formula)
}

// IsReciprocal reports whether the function is written as 1/t.
func (f *Function) IsReciprocal() bool {
	return f.Line == nil && f.Formula != nil && f.Formula.Op() == formula.OpDiv && f.Formula.String() == "1/t"
}

// IsDefined reports whether a quick enclosure shows that Series may be used on x.
func (f *Function) IsDefined(x interval.Interval) bool {
	var value [1]interval.Interval
	return x.IsFinite() && (f.compiled == nil || f.compiled.Enclose(formula.Box{x}, value[:]) == nil)
}

// CheckContinuous proves that the function is defined and continuous on x, or says why it cannot.
func (f *Function) CheckContinuous(ctx context.Context, x interval.Interval) error {
	if f.compiled == nil {
		return nil
	}
	return f.compiled.Check(ctx, formula.Box{x}, formula.Continuous)
}
