package fit_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestSurrogatesAreSmallerAndKeepTheirClaims(t *testing.T) {
	rng := rand.New(rand.NewPCG(31, 32))
	wave := func(x []float64) float64 { return math.Sin(float64(2*x[0]*x[1]) + x[len(x)-1]) }
	for _, c := range short.Cases([]struct {
		rule         grid.Interpolation
		dims, points int
		eps          float64
		minimize     spec.Size
	}{
		{grid.Linear, 2, 8, 0.03, spec.Nonzeros},
		{grid.Cubic, 2, 12, 4e-4, spec.Relus},
		{grid.Cubic, 3, 6, 0.03, spec.Nonzeros},
	}) {
		b := builder(t, c.rule, even(c.dims, c.points), wave)
		r := spec.Request{Type: network.Float32, Eps: c.eps, Preferences: spec.Preferences{Minimize: c.minimize}}
		got, err := b.Solve(t.Context(), r)
		if err != nil {
			t.Fatal(err)
		}
		check(t, b, got, 20, rng)
		r.Skip = spec.Distillation
		direct, err := b.Solve(t.Context(), r)
		if err != nil || !c.minimize.Less(got.Network.Measures(), direct.Network.Measures()) {
			t.Errorf("%+v: %v is no smaller than the table's own factors: %v", c, got.Notes, err)
		}
	}
}

func TestASolverGetsAFittedLayerOnlyIfThatIsFarSmaller(t *testing.T) {
	b := builder(t, grid.Cubic, even(2, 6), func(x []float64) float64 { return x[0] * math.Exp(x[1]) })
	relus := func(purpose claim.Purpose, eps float64, skip spec.Passes) int {
		r := spec.Request{Type: network.Float64, For: purpose, Eps: eps, Preferences: spec.Preferences{Minimize: spec.Relus, Skip: skip}}
		got, err := b.Solve(t.Context(), r)
		if err != nil {
			t.Fatal(err)
		}
		return got.Network.Measures().Relus
	}
	for _, eps := range []float64{0.1, 0.005} {
		want := relus(claim.ForMILP, eps, spec.Distillation)
		if layer := relus(claim.ForVerifier, eps, 0); 2*layer < want {
			want = layer
		}
		if got := relus(claim.ForMILP, eps, 0); got != want {
			t.Errorf("at %g there are %d ReLUs, want %d", eps, got, want)
		}
	}
}

// The forecast expects no mesh to be smaller than this table's own network, but that one is too wide.
func TestAMeshIsTriedWhereNothingElseFits(t *testing.T) {
	b := builder(t, grid.Linear, even(2, 6), func(x []float64) float64 { return 1000 + math.Sin(float64(5*x[0])+float64(4*x[1])) })
	r := spec.Request{Type: network.Float32, Eps: 0.005, Preferences: spec.Preferences{MaxWidth: 8}}
	got, err := b.Solve(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	check(t, b, got, 4, rand.New(rand.NewPCG(33, 34)))
	r.Skip = spec.Distillation
	if _, err := b.Solve(t.Context(), r); err == nil {
		t.Error("the table's own network fits, so no mesh is needed")
	}
}
