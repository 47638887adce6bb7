package convert

import (
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/base/memo"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

func method(result *spec.Result) string { return strings.Join(result.Notes, "") }

func TestSurrogatesOfRandomModelsKeepTheirClaims(t *testing.T) {
	rng, won := rand.New(rand.NewPCG(27, 28)), 0
	trials := short.Unless(16, 2)
	for trial := range trials {
		inputs := 1 + trial%3
		g, targets := randomModel(t, rng, inputs, smoothActivations)
		r := spec.Request{Type: networktest.Types[trial%2], Eps: short.Unless([]float64{0.1, 1e-2}[trial/2%2], 0.1)}
		result := must.Have(Model{Graph: g, Domain: randomDomain(t, rng, inputs)}.Solve(t.Context(), r))(t)
		if checkClaim(t, result, targets, rng); result.Rewritten {
			won++
		}
	}
	if won < trials/2 {
		t.Errorf("surrogates won only %d of %d", won, trials)
	}
}

func TestEachSurrogateIsFarSmallerWhereItSuits(t *testing.T) {
	for _, c := range short.Cases([]struct {
		widths []int
		box    string
		eps    float64
		want   string
	}{
		{[]int{1, 6, 6, 1}, "-1:1", 1e-2, "method"},
		{[]int{2, 12, 12, 1}, "-0.5:0.5", 2e-4, "table"},
		{[]int{3, 8, 8, 1}, "0.3:0.3,-1:1,0.7:0.7", 1e-3, "knots"},
		{[]int{5, 10, 10, 2}, "0:0.25", 2e-3, "layer"},
	}) {
		m := Model{Graph: dense(t, "tanh(x)", c.widths...), Domain: domain(t, c.box)}
		got := must.Have(m.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: c.eps}))(t)
		checkOnSamples(t, m.Graph, got)
		direct := must.Have(m.Solve(t.Context(), asItStands(network.Float64, c.eps)))(t)
		if a, b := got.Network.Measures().Relus, direct.Network.Measures().Relus; 2*a > b || !strings.Contains(method(got), c.want) {
			t.Errorf("%v: %q takes %d ReLUs, and the model's own neurons %d", c.widths, method(got), a, b)
		}
	}
}

func TestASurrogateSpendsEachOutputsOwnTolerance(t *testing.T) {
	m, abs := Model{Graph: dense(t, "tanh(x)", 1, 5, 5, 2), Domain: domain(t, "-2:2")}, []float64{0.1, 0.002}
	result := must.Have(m.Solve(t.Context(), spec.Request{Type: network.Float32, Tolerance: claim.Tolerance{Abs: abs, Side: claim.Below}}))(t)
	for i := range 257 {
		x := []float64{float64(i-128) / 64}
		want, got := must.Have(m.Graph.Evaluate(x))(t), must.Have(result.Network.Evaluate(x))(t)
		for k := range want {
			if miss := want[k] - got[k]; miss < 0 || miss > abs[k] || !result.Rewritten {
				t.Fatalf("output %d of %q is %g below the model at %v", k, method(result), miss, x)
			}
		}
	}
}

func TestNeitherAMemoNorTheCoresChangeASurrogate(t *testing.T) {
	m := Model{Graph: dense(t, "silu(x)", 2, 6, 2), Domain: domain(t, "-0.9:0.7")}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r := spec.Request{Type: network.Float32, Eps: short.Unless(5e-3, 0.05)}
	alone := must.Have(m.Solve(t.Context(), r))(t)
	runtime.GOMAXPROCS(5)
	ctx, other := memo.With(t.Context()), r
	other.Type, other.Minimize = network.Float64, spec.Nonzeros
	must.Have(m.Solve(ctx, other))(t)
	if shared := must.Have(m.Solve(ctx, r))(t); !alone.Rewritten || !alone.Network.Equal(shared.Network) {
		t.Errorf("%q and %q differ", method(alone), method(shared))
	}
}
