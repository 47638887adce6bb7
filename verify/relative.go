package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/band"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/verify/internal/checker"
	"github.com/relu2onnx/relu2onnx/verify/internal/meaning"
)

// checkHints runs the checker on a problem that lacks only its program.
func checkHints(ctx context.Context, about subject, target claim.Target, eps float64, p checker.Problem) (result checker.Result, err error) {
	if p.Hints.Heads != nil {
		return checkHeads(ctx, about, target, p)
	}
	var narrowest band.Narrowest
	if p.Tolerance.IsRelative() {
		if narrowest, err = band.NarrowestOn(ctx, target, about.box, p.Tolerance); err != nil {
			return result, err
		}
		p.Tolerance, eps = narrowest.Tolerance, cmp.Or(narrowest.LeastAbs(), eps)
	}
	if p.Program, err = programOf(ctx, target, about.box, eps, p.Hints); err != nil {
		return result, err
	}
	if result, err = checker.Check(ctx, p); narrowest.Ranges != nil {
		result.Used = narrowest.Widened(result.Used)
	}
	return result, err
}

// checkHeads splits the target as the hints say, and has the program shown equal to the inner functions.
func checkHeads(ctx context.Context, about subject, target claim.Target, p checker.Problem) (result checker.Result, err error) {
	if len(p.Hints.Heads.Outputs) != target.Outputs() {
		return result, errors.New("it has other heads than the target has outputs")
	}
	if formulas, ok := target.(*formula.Program); ok {
		if err := formulas.Check(ctx, about.box, formula.Continuous); err != nil {
			return result, err
		}
	}
	var outers []band.Outer
	var inners []*formula.Expr
	for k, head := range p.Hints.Heads.Outputs {
		parts, err := band.Split(ctx, target, about.variables, about.box, k, head.Route)
		if err == nil && head.Scale != 0 {
			parts, err = parts.Moved(ctx, head.Scale, head.Shift)
		}
		if err != nil {
			return result, fmt.Errorf("the head of output %d: %w", k+1, err)
		}
		if outers = append(outers, parts.Outer); !parts.IsConstant() {
			inners = append(inners, parts.Inner)
		}
	}
	if p.Program, err = meaning.Formulas(ctx, about.variables, inners, about.box, p.Hints.Program); err != nil {
		return result, err
	}
	return checker.CheckHeads(ctx, p, outers)
}
