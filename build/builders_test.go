package build_test

import (
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/convert"
	"github.com/relu2onnx/relu2onnx/build/fit"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// subject is a builder with one output, beside its target in high precision.
type subject struct {
	spec.Builder
	name string
	at   func(x []float64) *big.Float
}

func formulaSubject(t *testing.T, domain, text string) subject {
	f := request(t, domain, text)
	return subject{f, text, func(x []float64) *big.Float {
		values := map[string]*big.Float{}
		for i, name := range f.Domain.Names() {
			values[name] = big.NewFloat(x[i])
		}
		y, err := exact.Formula(f.Targets[0], values)
		if err != nil {
			t.Fatal(err)
		}
		return y
	}}
}

func tableSubject(t *testing.T, rule grid.Interpolation, dims int) subject {
	axes := slices.Repeat([][]float64{{-1, -0.5, 0.125, 0.5, 1}}, dims)
	lookup, err := grid.NewLookup(gridtest.Tabulate(axes, func(x []float64) float64 { return math.Sin(x[0] + 2*x[0]*x[dims-1]) }), rule)
	if err != nil {
		t.Fatal(err)
	}
	return subject{fit.Table{Lookup: lookup}, "a " + string(rule) + " table", func(x []float64) *big.Float {
		return new(big.Float).SetPrec(256).SetRat(gridtest.Exact(lookup.Grid, rule, x)[0])
	}}
}

// modelSubject has two stages of two neurons.
func modelSubject(t *testing.T, activation string) subject {
	b, first, f := graph.NewBuilder(2), 0, formula.MustParse(activation+"(x)")
	for range 2 {
		var err error
		first = b.Affine(graph.Span(first, 2), network.Dense(2, []float64{1.5, -0.75, 0.625, 1.25}, []float64{0.25, -0.5}))
		if first, err = b.Elementwise(graph.Span(first, 2), []*formula.Expr{f, f}); err != nil {
			t.Fatal(err)
		}
	}
	g, err := b.Graph([]int{b.Affine(graph.Span(first, 2), network.Dense(2, []float64{3, -2}, []float64{0}))})
	if err != nil {
		t.Fatal(err)
	}
	stage := strings.NewReplacer("x", activation+"(1.5*x-0.75*y+0.25)", "y", activation+"(0.625*x+1.25*y-0.5)")
	twin := formulaSubject(t, plane, stage.Replace(stage.Replace("3*x-2*y")))
	return subject{convert.Model{Graph: g, Domain: request(t, plane, "0").Domain}, "a " + activation + " model", twin.at}
}

// smoothSubjects has one for each front end of the compiler.
func smoothSubjects(t *testing.T) []subject {
	return []subject{modelSubject(t, "tanh"), tableSubject(t, grid.Cubic, 2), formulaSubject(t, plane, "exp(sin(3*x*y))+cos(9*x)+hypot(x^3-x,y)")}
}

func subjects(t *testing.T) []subject {
	return append(smoothSubjects(t), modelSubject(t, "relu"), tableSubject(t, grid.Linear, 1), tableSubject(t, grid.Cubic, 1), tableSubject(t, grid.Linear, 2))
}

// checked builds the subject, and holds the network to the request's limits and to both of its bounds.
// One that clamps is also held to its bound far outside the box.
func (s subject) checked(t *testing.T, r spec.Request) network.Measures {
	t.Helper()
	result, err := s.Solve(t.Context(), r)
	if err != nil {
		t.Fatalf("%s for %+v: %v", s.name, r, err)
	}
	c, n, rng := result.Claim, result.Network, seeded()
	if m := n.Measures(); c.Validate() != nil || c.Clamped != r.Clamp || !r.Shape().Holds(m) || r.MaxWeight > 0 && m.MaxWeight > r.MaxWeight {
		t.Fatalf("%s for %+v: got %+v with the claim %+v", s.name, r, m, c)
	}
	for _, x := range claimtest.Inputs(c, short.Unless(40, 6), rng) {
		fed := slices.Clone(x)
		for i, side := range c.Box {
			if r.Clamp && rng.IntN(2) == 0 {
				fed[i] = c.Type.Round(pick(rng, -1.0, 1) * pick(rng, 1.5, 1e3, 1e9, 1e30))
				x[i] = min(max(fed[i], side.Lo), side.Hi)
			}
		}
		want := s.at(x)
		miss := func(y *big.Float) float64 {
			difference, _ := new(big.Float).Sub(y, want).Float64()
			return math.Abs(difference)
		}
		stored, run := miss(claimtest.Exact(n, fed)[0]), miss(big.NewFloat(pick(rng, claimtest.Runtimes()...).Run(n, fed, rng)[0]))
		if stored > c.ApproximationBound+1e-50 || run > c.Bound {
			t.Fatalf("%s for %+v errs at %v by %g, and by %g in a run; the claim is %+v", s.name, r, fed, stored, run, c)
		}
	}
	return n.Measures()
}

func TestEveryFrontEndHonoursLimitsAndClamps(t *testing.T) {
	for _, s := range short.Cases(subjects(t)) {
		for i, p := range []spec.Preferences{
			{MaxDepth: 5}, {MaxWidth: 16}, {MaxDepth: 40, MaxWidth: 32}, {MaxWeight: 1},
			{Clamp: true}, {Clamp: true, MaxDepth: 7}, {Clamp: true, MaxWeight: 1}, {Clamp: true, MaxWidth: 20},
		} {
			t.Run(s.name, func(t *testing.T) {
				s.checked(t, spec.Request{Type: networktest.Types[i%2], Eps: 1e-2, Preferences: p})
			})
		}
	}
}

func TestEveryFrontEndMinimizesWhatIsAsked(t *testing.T) {
	for _, s := range short.Cases(smoothSubjects(t)) {
		smallest := func(size spec.Size) network.Measures {
			return s.checked(t, spec.Request{Type: network.Float64, Eps: 1e-5, Preferences: spec.Preferences{Minimize: size}})
		}
		sparse, lean := smallest(spec.Nonzeros), smallest(spec.Relus)
		if lean.Relus >= sparse.Relus || sparse.Nonzeros >= lean.Nonzeros {
			t.Errorf("%s: the fewest nonzeros are %+v, and the fewest relus %+v", s.name, sparse, lean)
		}
	}
}

func TestNoPassIsNeededForATrueBound(t *testing.T) {
	for _, names := range short.Cases(append([]string{strings.Join(spec.PassNames(), ",")}, spec.PassNames()...)) {
		skip, err := spec.ParsePasses(names)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(names, func(t *testing.T) {
			for _, s := range smoothSubjects(t) {
				s.checked(t, spec.Request{Type: network.Float64, Eps: 1e-5, Preferences: spec.Preferences{Skip: skip}})
			}
		})
	}
}
