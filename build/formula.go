package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/algebra"
	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Limits on a [Formula].
const (
	MaxVariables  = 256
	MaxOperations = 10_000 // in all targets together, with a shared one counted once
)

// Size is a measure of a network that [Formula] can make small.
type Size = spec.Size

// The sizes.
const (
	Nonzeros = spec.Nonzeros // the default
	Relus    = spec.Relus
	Binaries = spec.Binaries
	Time     = spec.Time
)

// Formula builds a network with one input for each side of the domain and one output
// for each target. It is a [spec.Builder].
type Formula struct {
	Targets  []*formula.Expr
	Domain   formula.Domain
	Minimize Size

	// MaxDepth limits the number of affine maps, so 2 allows one hidden layer.
	// MaxWidth limits every layer, input and output included. Zero means no limit.
	MaxDepth, MaxWidth int

	// MaxWeight limits the size of weights and biases. It is 0, for no limit, or at
	// least 1. A network that would exceed it is built with weights of at most 1.
	MaxWeight float64

	// Clamp clips the inputs to the box inside the network, which takes two layers.
	Clamp bool
}

// Goal implements [spec.Builder].
func (f Formula) Goal() (spec.Goal, error) {
	return spec.Goal{Domain: f.Domain, Formulas: f.Targets, Preferences: f.preferences()}, f.validate()
}

func (f Formula) preferences() spec.Preferences {
	return spec.Preferences{Minimize: f.Minimize, MaxDepth: f.MaxDepth, MaxWidth: f.MaxWidth, MaxWeight: f.MaxWeight, Clamp: f.Clamp}
}

// Build is [Formula.Solve] for a type and a tolerance.
func (f Formula) Build(ctx context.Context, t network.Type, eps float64) (*spec.Result, error) {
	return f.Solve(ctx, spec.Request{Type: t, Eps: eps})
}

// Solve implements [spec.Builder].
func (f Formula) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	ctx = cmp.Or(ctx, context.Background())
	if err := f.validate(); err != nil {
		return nil, err
	}
	r.Preferences = r.Or(f.preferences())
	progress.Start(ctx, "analysing the formulas", 0)
	if r.Asked().IsRelative() {
		return f.solveRelative(ctx, r)
	}
	front, err := f.newFrontEnd(ctx, r)
	if err != nil {
		return nil, err
	}
	return compile.Run(ctx, front.problem, front.smallest)
}

func (f Formula) validate() error {
	switch {
	case len(f.Targets) == 0 || slices.Contains(f.Targets, nil):
		return errors.New("a formula is missing: give one for each output")
	case f.Domain.Len() == 0:
		return errors.New("the domain is missing: give a range for each variable, such as x=-1:1")
	case f.Domain.Len() > MaxVariables:
		return fmt.Errorf("the domain has %d variables, and the limit is %d: build the function in parts", f.Domain.Len(), MaxVariables)
	case formula.Operations(f.Targets...) > MaxOperations:
		return fmt.Errorf("the formulas have more than %d operations: build them in parts", MaxOperations)
	}
	return f.preferences().Validate()
}

// frontEnd holds what the programs for one request share.
type frontEnd struct {
	ctx       context.Context
	problem   *block.Problem
	graph     *algebra.Graph
	estimates *estimator
	isLarge   bool    // it has over manyOperations
	caller    *caller // nil unless the formulas are those of a program with calls

	tables    map[tableKey]*program.Function // nil where there can be none
	functions map[string]*program.Function   // by formula, so that equal ones share their designs
}

// tableKey names a node as a function of a quantity.
type tableKey struct{ node, quantity *algebra.Node }

func (f Formula) newFrontEnd(ctx context.Context, r spec.Request) (*frontEnd, error) {
	problem, err := block.NewProblem(ctx, r, f.Domain, formula.Continuous, f.Targets...)
	if err != nil {
		return nil, err
	}
	return frontEndOf(ctx, problem)
}

// frontEndOf takes a problem whose targets have been shown to be continuous.
func frontEndOf(ctx context.Context, problem *block.Problem) (*frontEnd, error) {
	_, formulas := problem.Program.Formulas()
	g, err := algebra.New(ctx, problem.Variables, problem.Box, formulas...)
	if err != nil {
		return nil, err
	}
	return &frontEnd{
		ctx: ctx, problem: problem, graph: g, estimates: newEstimator(g, problem.Type, problem.Eps),
		isLarge: formula.Operations(formulas...) > manyOperations,
		tables:  map[tableKey]*program.Function{}, functions: map[string]*program.Function{},
	}, nil
}

// table returns a node as a function of a quantity, or nil unless that is shown to be continuous.
func (f *frontEnd) table(key tableKey) *program.Function {
	table, known := f.tables[key]
	if !known {
		table = f.continuous(algebra.Expr(key.node, key.quantity), f.graph.Range(key.quantity.Form()))
		f.tables[key] = table
	}
	return table
}

// continuous returns the function of a formula, or nil unless it is shown to be continuous on x.
func (f *frontEnd) continuous(e *formula.Expr, x interval.Interval) *program.Function {
	function := f.function(e)
	if function == nil || !x.IsFinite() || function.CheckContinuous(f.ctx, x) != nil {
		return nil
	}
	return function
}

// function returns that of a formula, or nil if a constant in it cannot be enclosed.
func (f *frontEnd) function(e *formula.Expr) *program.Function {
	text := e.String()
	if _, known := f.functions[text]; !known {
		f.functions[text], _ = program.FromFormula(e, algebra.Variable)
	}
	return f.functions[text]
}
