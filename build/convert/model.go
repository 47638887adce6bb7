package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/internal/distil"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/surrogate"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// Model converts a graph on a box, with a claim about its distance from the graph's exact
// function. It is a [spec.Builder].
type Model struct {
	Graph *graph.Graph
	// Domain has one side for each input, or one unnamed side for all if it is not from a file.
	Domain formula.Domain
	// Cut is the tensor at which the graph was cut when it was read, if any. The claim records it.
	Cut string
	// Type is the type in which the model reads its inputs. The zero value is taken for float64.
	Type network.Type
}

var errNoModel = errors.New("the model is missing: load one with package importer")

// MaxWeights limits a [Model], after its affine maps are multiplied out.
const MaxWeights = 1 << 25

// Goal implements [spec.Builder].
func (m Model) Goal() (spec.Goal, error) {
	if m.Graph == nil || m.Graph.Inputs() == 0 {
		return spec.Goal{}, errNoModel
	}
	d, err := m.Domain.For(m.Graph.Inputs())
	if err != nil {
		return spec.Goal{}, fmt.Errorf("the model has %d inputs but %w", m.Graph.Inputs(), err)
	}
	return spec.Goal{Domain: d, Original: m.Graph, Preferences: spec.Preferences{Minimize: spec.Relus}, Float32Inputs: m.Type == network.Float32}, nil
}

// Solve implements [spec.Builder]. It minimises ReLUs unless the request says otherwise.
func (m Model) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	ctx = cmp.Or(ctx, context.Background())
	goal, err := m.Goal()
	if err = cmp.Or(err, r.Validate()); err != nil {
		return nil, err
	}
	if r.Tolerance.IsRelative() {
		return nil, errors.New("a model cannot be converted to a relative tolerance: give an absolute one, for all outputs or for each")
	}
	if err := r.Tolerance.Fits(m.Graph.Outputs()); err != nil {
		return nil, err
	}
	box, err := goal.Domain.Box(nil, r.Type.Bits())
	if err != nil {
		return nil, err
	}
	if err := checkOutline(m.Graph); err != nil {
		return nil, withRemedy(err)
	}
	progress.Start(ctx, "analysing the model", 0)
	p, err := m.Graph.Program(ctx, box, r.Asked().LeastAbs())
	if err != nil {
		return nil, err
	}
	r.Preferences = r.Or(goal.Preferences)
	problem := block.ProblemOn(r, goal.Domain.Names(), box)
	problem.Source = &claim.Source{Kind: claim.Model, SHA256: m.Graph.Digest(), Cut: m.Cut}
	if r.MaxNonzeros == 0 {
		problem.MaxWeights += 2 * p.Weights()
	}
	plan := compile.NewPlan(p, compile.Style{Unranged: true}, nil)
	if plan.IsExact() {
		problem.Skip |= spec.Distillation
	}
	contest := distil.Contest{
		Problem: problem, Original: m.Graph,
		Open: func(box formula.Box) (*surrogate.Source, error) {
			own, err := m.Graph.Program(ctx, box, r.Asked().LeastAbs())
			if err != nil {
				return nil, err
			}
			return surrogate.OfModel(own)
		},
		Direct: func(c *compile.Compiler) (*compile.Outcome, error) { return c.Compile(ctx, plan, problem.Shape()) },
		Least: func(c *compile.Compiler) (direct, mesh int) {
			if problem.Minimize.CountsRelus() {
				direct = c.LeastRelus(ctx, plan)
			}
			return direct, 0
		},
	}
	if contest.Box, err = goal.Domain.Box(nil, network.Float64.Bits()); err != nil {
		return nil, err
	}
	result, err := contest.Run(ctx)
	return result, withRemedy(err)
}

// checkOutline refuses a model that is too large, before its program takes memory.
func checkOutline(g *graph.Graph) error {
	o, err := g.Outline()
	if err == nil && o.Weights > MaxWeights {
		return &limits.TooLargeError{What: "weights of a source model", Limit: MaxWeights, Remedy: limits.ErrConvertPart}
	}
	return cmp.Or(err, compile.CheckWork(o.Smooth, o.Weights*int64(g.Outputs())))
}

var errConvertLess = fmt.Errorf("raise eps, narrow the box, or %w", limits.ErrConvertPart)

// withRemedy gives a refusal for size the remedies that a model has.
func withRemedy(err error) error {
	if tooLarge, ok := errors.AsType[*limits.TooLargeError](err); ok && tooLarge.Remedy == nil {
		return &limits.TooLargeError{What: tooLarge.What, Limit: tooLarge.Limit, Remedy: errConvertLess}
	}
	return err
}
