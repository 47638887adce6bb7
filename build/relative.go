package build

import (
	"context"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/relative"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// solveRelative answers a request whose tolerance has a relative part.
func (f Formula) solveRelative(ctx context.Context, r spec.Request) (*spec.Result, error) {
	problem, err := block.NewProblem(ctx, r, f.Domain, formula.Continuous, f.Targets...)
	if err != nil {
		return nil, err
	}
	inner := func(formulas []*formula.Expr, domain formula.Domain) spec.Builder {
		return Formula{Targets: formulas, Domain: domain}
	}
	return relative.Job{Request: r, Problem: problem, Target: problem.Program, Absolute: f, Inner: inner}.Solve(ctx)
}
