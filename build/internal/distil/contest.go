package distil

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/analysis/surrogate"
	"github.com/relu2onnx/relu2onnx/internal/base/memo"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// maxOutputs limits those of a source that is distilled. It is empirical.
const maxOutputs = 16

// Contest is that between a source as it stands and its surrogates.
type Contest struct {
	Problem  *block.Problem
	Original claim.Original
	// Box is the problem's in float64. Surrogates are fitted there, so that both types can share them.
	Box formula.Box
	// Open returns the original on a box.
	Open func(formula.Box) (*surrogate.Source, error)

	// Direct compiles the source as it stands.
	Direct func(*compile.Compiler) (*compile.Outcome, error)
	// Least estimates from below the sizes of that and of a mesh, so that an entrant which is smaller still can
	// spare them. They are in ReLUs if the problem counts those, and else in nonzeros. Zero says nothing.
	Least func(*compile.Compiler) (direct, mesh int)
}

// Run returns the smallest network.
func (c Contest) Run(ctx context.Context) (*spec.Result, error) {
	j := judge{Contest: c, ctx: ctx, search: c.search(ctx)}
	return compile.Run(ctx, c.Problem, j.choose)
}

// search holds the surrogates for one source and one goal for each output.
type search struct {
	sync.Mutex
	mesh    func() *candidate
	trainer *trainer
}

// search returns the one that both types share, or nil if there are to be no surrogates.
func (c Contest) search(ctx context.Context) *search {
	type key struct {
		original claim.Original
		box      [surrogate.MaxInputs]interval.Interval
		goals    [maxOutputs]float64
		isExact  bool
	}
	p := c.Problem
	if p.Skip.Has(spec.Distillation) || len(c.Box) > surrogate.MaxInputs || c.Original.Outputs() > maxOutputs ||
		!slices.ContainsFunc(c.Box, hasWidth) {
		return nil
	}
	own := key{original: c.Original, isExact: p.For.IsExact()}
	copy(own.box[:], c.Box)
	goals := own.goals[:c.Original.Outputs()]
	for k := range goals {
		if goals[k] = p.Limit() * p.Looseness(k); !(0x1p-200 < goals[k] && goals[k] < 0x1p200) {
			return nil
		}
	}
	return memo.Once(ctx, own, func() *search {
		source, err := c.Open(c.Box)
		if err != nil {
			return nil
		}
		return &search{
			mesh:    sync.OnceValue(newTeacher(ctx, source, goals).meshCandidate),
			trainer: newTrainer(newTeacher(ctx, source, goals), !own.isExact),
		}
	})
}

func (s *search) layer(maxHinges int, t network.Type) *candidate {
	s.Lock()
	defer s.Unlock()
	return s.trainer.within(maxHinges, t)
}

// candidate is a surrogate, with its program as it was proved on the search's box.
type candidate struct {
	stated      certificate.Program
	proved      *program.Program
	description string
}

// propose has a surrogate proved.
func (t *teacher) propose(stated certificate.Program, description string) (*candidate, error) {
	proved, err := t.source.Program(t.ctx, stated)
	if err != nil {
		return nil, err
	}
	return &candidate{stated, proved, description}, nil
}

// judge keeps the smallest network for one type.
type judge struct {
	Contest
	ctx    context.Context
	search *search

	compiler *compile.Compiler
	best     *compile.Outcome
}

func (j *judge) choose(c *compile.Compiler) (*compile.Outcome, error) {
	j.compiler, j.best = c, nil
	if j.search == nil {
		return j.Direct(c)
	}
	progress.Start(j.ctx, "fitting surrogates", 0)
	leastDirect, leastMesh := j.Least(c)
	if leastMesh <= leastDirect {
		j.enter(j.search.mesh())
	}
	takesAny := j.Problem.Skip.Has(spec.Alternatives)
	if leastDirect > 0 && !takesAny {
		j.enterLayer(leastDirect)
	}
	if j.best != nil && (takesAny || j.sizeToBeat() <= leastDirect) {
		return j.best, nil
	}
	direct, err := j.Direct(c)
	switch {
	case err == nil && takesAny:
		return direct, nil
	case err == nil && (j.best == nil || !j.Problem.Prefers(j.best.Proved, direct.Proved)):
		j.best = direct
	case err != nil && !compile.IsRefusal(err):
		return nil, err
	}
	progress.Start(j.ctx, "fitting surrogates", 0)
	if leastDirect < leastMesh && (j.best == nil || leastMesh < j.sizeToBeat()) {
		j.enter(j.search.mesh())
	}
	if j.enterLayer(math.MaxInt); j.best == nil {
		return nil, err
	}
	return j.best, nil
}

func (j *judge) sizeToBeat() int {
	switch {
	case j.best == nil:
		return math.MaxInt
	case j.Problem.Minimize.CountsRelus():
		return j.best.Measures.Relus
	}
	return j.best.Measures.Nonzeros
}

// enterLayer trains one of at most a size, as long as it promises to be the best.
func (j *judge) enterLayer(size int) {
	most := min(size, j.sizeToBeat()-1) // hinges
	if !j.Problem.Minimize.CountsRelus() {
		most = min(size, j.sizeToBeat()) / (1 + j.search.trainer.directionsEach())
	}
	// To a solver each of its hinges is a block of its own, and the blocks of a source are tables, which relax more tightly.
	const knotsPerHinge = 2 // empirical: where HiGHS takes as long on either
	if j.Problem.For == claim.ForMILP && len(j.Box) > 1 {
		most /= knotsPerHinge
	}
	j.enter(j.search.layer(most, j.Problem.Type))
}

// enter compiles a surrogate, if there is one. If it fails it is only no rival.
func (j *judge) enter(found *candidate) {
	if found == nil {
		return
	}
	p := found.proved
	if !slices.Equal(p.Box, j.Problem.Box) {
		source, err := j.Open(j.Problem.Box)
		if err == nil {
			p, err = source.Program(j.ctx, found.stated)
		}
		if err != nil {
			return
		}
	}
	// Summing a line's hinges a few at a time costs ReLUs, and rounds less.
	const longGroup, shortGroup = 32, 12 // empirical
	for _, group := range []int{math.MaxInt32, longGroup, shortGroup} {
		plan, longest := planOf(p, found.stated, group)
		outcome, err := j.compiler.Compile(j.ctx, plan, j.Problem.Shape())
		if err == nil && (j.best == nil || j.Problem.Prefers(outcome.Proved, j.best.Proved)) {
			j.best, outcome.Note, outcome.Rewritten = outcome, "method: "+found.description, true
		}
		if !errors.As(err, new(*spec.UnreachableError)) || longest <= shortGroup {
			return
		}
	}
}

// planOf returns that of a surrogate, and the most knots that one of its lines has. As designs, which are
// exact, the lines of one input share their hinges.
func planOf(proved *program.Program, stated certificate.Program, group int) (plan *compile.Plan, longest int) {
	p, methods := *proved, map[int]compile.Method{}
	p.Nodes = slices.Clone(p.Nodes)
	for v := range p.Nodes {
		n := &p.Nodes[v]
		if n.Op != program.Apply || n.Args[0] >= len(p.Box) {
			continue
		}
		line := n.Function.Line
		n.Function, longest = program.FromSpline(line.Series, n.Function.String()), max(longest, len(line.Knots))
		design := &compile.Design{Line: line, Group: group, Description: "a broken line with " + compile.CountOf(len(line.Knots), "kink")}
		methods[v] = compile.Method{Exact: true, Design: func(context.Context, compile.Order) (*compile.Design, error) { return design, nil }}
	}
	plan = compile.NewPlan(&p, compile.Style{}, methods)
	plan.Exact = func() certificate.Program { return stated }
	return plan, longest
}
