package build

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/fit"
	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/internal/relative"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/network"
)

// caller is the front end of a program that calls models and tables. Its formulas are lowered like any
// others, and each program for them then has the sources' spliced in.
type caller struct {
	*composite.Ranges
	front   *frontEnd
	problem *block.Problem

	models []*program.Program // by source
	tables []*compile.Plan    // by source

	unranged bool // a survey is to find the ranges within the models
	thorough bool // with all the work that it may take
}

// solveCalls is [Formula.Solve] for a program with sources. The claim has yet to be given its text.
func (p *Program) solveCalls(ctx context.Context, r spec.Request) (*spec.Result, error) {
	target, err := p.link()
	if err != nil {
		return nil, err
	}
	progress.Start(ctx, "bounding the calls", 0)
	written, err := target.Box(p.Domain, network.Float64.Bits())
	if err = cmp.Or(r.Validate(), r.Tolerance.Fits(target.Outputs()), err); err != nil {
		return nil, err
	}
	box, err := target.Box(p.Domain, r.Type.Bits())
	if err == nil {
		err = target.CheckGrids(ctx, written)
	}
	if err == nil {
		target, err = target.Continued(ctx, box)
	}
	if err != nil {
		return nil, err
	}
	problem := block.ProblemOn(r, p.Domain.Names(), box)
	if problem.Asked.IsRelative() {
		return relative.Job{Request: r, Problem: problem, Target: target, Absolute: p}.Solve(ctx)
	}
	c, err := newCaller(ctx, target, problem)
	if err != nil {
		return nil, err
	}
	result, err := compile.Run(ctx, problem, c.smallest)
	if err == nil {
		result.Claim.Sources = target.Files()
	}
	return result, err
}

func newCaller(ctx context.Context, target *composite.Program, problem *block.Problem) (c *caller, err error) {
	c = &caller{problem: problem, models: make([]*program.Program, len(target.Sources))}
	if c.Ranges, err = target.Bound(ctx, problem.Box); err != nil {
		return nil, err
	}
	for _, s := range target.Calls() {
		if model := target.Sources[s].Model; model != nil && c.models[s] == nil {
			if c.models[s], err = model.Program(ctx, c.Arguments(s), c.problem.Eps); err != nil {
				return nil, err
			}
		}
	}
	plain := *c.problem // its arguments are outputs too, so it has one tolerance for all
	plain.Asked, plain.Box, plain.Program = claim.Tolerance{Abs: []float64{problem.Eps}}, c.Variables, target.Formulas
	plain.Variables, plain.Targets = target.Formulas.Formulas()
	if c.front, err = frontEndOf(ctx, &plain); err != nil {
		return nil, err
	}
	c.front.caller = c
	return c, nil
}

// smallest returns the program's network. If the residuals of its tables leave too little, it tries
// smaller ones.
func (c *caller) smallest(compiler *compile.Compiler) (*compile.Outcome, error) {
	const finer, nearMiss = 8, 8 // empirical
	gains := c.tableGains()
	for share := 1.0; ; share /= finer {
		if err := c.divide(share, gains); err != nil {
			return nil, err
		}
		found, err := c.compile(compiler)
		if err == nil || len(gains) == 0 || share < 1 || bestBound(err) > nearMiss*c.problem.Eps {
			return found, err
		}
	}
}

// compile surveys a program with a model, as a conversion does. A survey cannot follow an infinite slope, as
// of a root at 0, so ranges by interval arithmetic are the second resort.
func (c *caller) compile(compiler *compile.Compiler) (*compile.Outcome, error) {
	const nearMiss = 4 // times eps; empirical
	if !slices.ContainsFunc(c.models, func(p *program.Program) bool { return p != nil }) {
		return c.front.smallest(compiler)
	}
	found, refusal := c.surveyed(compiler, false)
	if refusal != nil && bestBound(refusal) < nearMiss*c.problem.Eps {
		found, refusal = c.surveyed(compiler, true)
	}
	if refusal == nil {
		return found, nil
	}
	c.unranged = false
	found, err := c.front.smallest(compiler)
	if err != nil && !errors.As(err, new(*spec.LimitError)) && bestBound(refusal) <= bestBound(err) {
		return nil, refusal
	}
	return found, err
}

// surveyed tries few programs for the formulas, since each takes a survey.
func (c *caller) surveyed(compiler *compile.Compiler, thorough bool) (*compile.Outcome, error) {
	c.unranged, c.thorough = true, thorough
	few := contest{frontEnd: c.front, compiler: compiler, limits: c.problem.Shape()}
	if few.try(strategy{tableBias: 1}); few.best == nil && few.limits.Depth > 0 {
		few.try(flattest)
	}
	if few.best == nil {
		return nil, cmp.Or(few.err, c.front.ctx.Err())
	}
	return few.best, nil
}

// divide writes each table in factors, for its part of a share of the tolerance.
func (c *caller) divide(share float64, gains map[int]float64) (err error) {
	const minGain = 0x1p-20 // the samples may have missed where a table matters
	c.tables = make([]*compile.Plan, len(c.Sources))
	for s, source := range c.Sources {
		if gain, isCalled := gains[s]; isCalled && err == nil {
			tolerance := share * c.problem.Limit() / (float64(len(gains)) * max(gain, minGain))
			c.tables[s], err = fit.Part(c.front.ctx, source.Table, c.Arguments(s), c.problem.Type, tolerance)
		}
	}
	return err
}

// tableGains estimates, for each table that is called, how far an error of 1 in all its results moves an output.
func (c *caller) tableGains() map[int]float64 {
	const work, fewest, most, step = 1 << 10, 4, 64, 0x1p-20 // empirical
	gains, results := map[int]float64{}, map[int][]int{}
	next := c.Inputs()
	for _, s := range c.Calls() {
		for range c.Sources[s].Outputs() {
			if c.Sources[s].Table != nil {
				gains[s], results[s] = 0, append(results[s], next)
			}
			next++
		}
	}
	random := rand.New(rand.NewPCG(0, 0))
	x, y, moved := make([]float64, c.Inputs()), make([]float64, c.Outputs()), make([]float64, c.Outputs())
	for sample := 0; len(gains) > 0 && sample < min(max(work/next, fewest), most) && c.front.ctx.Err() == nil; sample++ {
		for i, side := range c.problem.Box {
			x[i] = min(math.FMA(random.Float64(), side.Width(), side.Lo), side.Hi)
		}
		if c.Eval(x, y) != nil {
			continue
		}
		for s, variables := range results {
			sums := make([]float64, len(y))
			for _, v := range variables {
				h := step * max(c.Variables[v].Mag(), 0x1p-500)
				if c.EvalNudged(x, moved, v, h) == nil {
					for k := range sums {
						sums[k] += math.Abs(moved[k]-y[k]) / h
					}
				}
			}
			gains[s] = max(gains[s], slices.Max(sums))
		}
	}
	return gains
}

// lower is [frontEnd.lower], and then splices in the sources that the formulas call, if any.
func (c *contest) lower(compiler *compile.Compiler, s strategy) (*candidate, error) {
	if c.caller == nil {
		return c.frontEnd.lower(compiler, s)
	}
	plain, err := c.frontEnd.lower(compile.NewCompiler(c.problem), s)
	if err != nil {
		return nil, err
	}
	return c.caller.join(plain)
}

// checkerRounding is the share by which the checker's range for a formula may pass ours. A survey that kept
// to ours could then not be confirmed. It is empirical.
const checkerRounding = 0x1p-40

// join splices the sources into a candidate for the formulas.
func (c *caller) join(plain *candidate) (*candidate, error) {
	parts := composite.Parts{Formulas: plain.Program, Stated: len(plain.Nodes), Sources: slices.Clone(c.models), Unranged: c.unranged}
	tables := c.tables
	for s, table := range tables {
		if table != nil {
			parts.Sources[s] = table.Program
		}
	}
	whole, origins, err := c.Splice(c.front.ctx, parts)
	if err != nil {
		return nil, err
	}
	joined, methods := *plain, map[int]compile.Method{}
	joined.uses, joined.standIns = map[int]tableUse{}, nil
	for v, from := range origins {
		switch {
		case from.Source < 0:
			if n := &whole.Nodes[v]; c.unranged && n.Op != program.Input {
				n.Range = n.Range.Widen(checkerRounding * n.Range.Mag())
			}
			methods[v] = plain.Method(from.Value)
			if use, ok := plain.uses[from.Value]; ok {
				joined.uses[v] = use
			}
		case tables[from.Source] != nil:
			methods[v] = tables[from.Source].Method(from.Value)
		}
	}
	style := plain.Style
	style.Unranged = c.unranged
	if c.unranged && !c.thorough {
		style.SurveyWork = briefSurvey(whole)
	}
	joined.Plan = compile.NewPlan(whole, style, methods)
	joined.Exact = func() certificate.Program {
		stated := plain.Exact()
		for _, table := range tables {
			if table != nil {
				own := table.Exact()
				stated.Tables = append(stated.Tables, certificate.Table{Nodes: own.Nodes, Outputs: own.Outputs})
			}
		}
		return stated
	}
	return &joined, nil
}

// briefSurvey returns the work of some tens of cells, which follow each junction.
func briefSurvey(p *program.Program) int {
	const least, most, fewestCells, perWeight, perNode = 1 << 25, 1 << 30, 16, 32, 8 // empirical
	junctions := 0
	for _, n := range p.Nodes {
		if n.Junction {
			junctions++
		}
	}
	cells := int64(max(fewestCells, junctions/3)) // what a cell loses grows with each call
	perPass := int64(p.Weights()+perNode*len(p.Nodes)) * int64(perWeight+len(p.Box)+junctions)
	return int(min(max(cells*int64(1+len(p.Outputs))*perPass, least), most))
}
