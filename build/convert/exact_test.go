package convert

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

func chainOf(t testing.TB, g *graph.Graph) *network.Network {
	t.Helper()
	return must.Have(Exact{&importer.Model{Graph: g}}.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 0}))(t).Network
}

// checkSameFunction compares a chain with formulas, on inputs of every size.
func checkSameFunction(t *testing.T, n *network.Network, targets []string, rng *rand.Rand) {
	t.Helper()
	for trial := range 12 {
		scale, x, bound := math.Ldexp(1, 3*max(trial-5, 0)), make([]float64, n.Inputs()), map[string]*big.Float{}
		for i, name := range formula.DefaultNames(len(x)) {
			x[i] = scale * rng.NormFloat64()
			bound[name] = big.NewFloat(x[i])
		}
		for i, got := range claimtest.Exact(n, x) {
			want := must.Have(exact.Formula(formula.MustParse(targets[i]), bound))(t)
			if miss, _ := new(big.Float).Sub(got, want).Float64(); math.Abs(miss) > 1e-13*scale {
				t.Fatalf("%s at %v is %v, and the chain gives %v", targets[i], x, want, got)
			}
		}
	}
}

func TestExactIsTheSameFunction(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range short.Unless(150, 20) {
		g, targets := randomModel(t, rng, 1+rng.IntN(3), linearActivations)
		checkSameFunction(t, chainOf(t, g), targets, rng)
	}
}

func TestExactSizes(t *testing.T) {
	for activation, relus := range map[string]int{"relu(x)": 12, "relu(2*x+1)/3-1": 12, "min(x,6)": 12, "clip(x,0,6)": 24, "clip(x,100,200)": 24, "abs(x)": 24, "max(x,x/100)": 24} {
		if m := chainOf(t, dense(t, activation, 3, 5, 7, 2)).Measures(); m.Relus != relus || m.Depth != 3 {
			t.Errorf("%s: got %+v, want %d relus at depth 3", activation, m, relus)
		}
	}
	chain := chainOf(t, dense(t, "relu(x)", 3, 5, 7, 2))
	if !chainOf(t, graph.FromNetwork(chain)).Equal(chain) {
		t.Error("a plain chain changed")
	}
}

func TestExactCarriesAWideSkipAsItsSum(t *testing.T) {
	const inputs = 9
	w, weights := newTwin(inputs), []float64{1, -2, 3, -4, 5, -6, 7, -8, 9, 1}
	deep := w.sum(graph.Span(0, inputs), slices.Repeat([]float64{0.5}, inputs), 1)
	for range 3 {
		deep = w.sum([]int{w.apply(t, "relu(x)", deep)}, []float64{-1}, 2)
	}
	g, targets := w.finish(t, w.sum(append(graph.Span(0, inputs), deep), weights, 0))
	n := chainOf(t, g)
	checkSameFunction(t, n, targets, rand.New(rand.NewPCG(3, 4)))
	if relus := n.Measures().Relus; relus != 9 {
		t.Errorf("got %d relus, want one for each stage and two beside it", relus)
	}
}

func TestExactRefuses(t *testing.T) {
	for activation, want := range map[string]string{"tanh(x)": "give a box", "step(x)": "not piecewise linear", "1e60*relu(x)": "cannot be stored in float32"} {
		_, err := Exact{&importer.Model{Graph: dense(t, activation, 1, 2, 1)}}.Solve(t.Context(), spec.Request{Type: network.Float32, Eps: 0})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", activation, err, want)
		}
	}
}

func TestExactRefusesMissingValues(t *testing.T) {
	for _, source := range []*importer.Model{nil, {}, {Graph: new(graph.Graph)}} {
		_, goalErr := Exact{source}.Goal()
		if _, err := (Exact{source}).Solve(t.Context(), spec.Request{Type: network.Float32, Eps: 0}); err == nil || goalErr == nil {
			t.Errorf("%+v: got %v and %v", source, err, goalErr)
		}
	}
	if _, err := (Exact{&importer.Model{Graph: dense(t, "relu(x)", 1, 2, 1)}}).Solve(t.Context(), spec.Request{Type: 0, Eps: 0}); err == nil {
		t.Error("a chain was built in no type")
	}
}

func BenchmarkExact(b *testing.B) {
	g := dense(b, "relu(x)", 1000, 1000, 1000, 10)
	for b.Loop() {
		chainOf(b, g)
	}
}

func TestOverflowingWeightsAreRefused(t *testing.T) {
	w := newTwin(1)
	g, _ := w.finish(t, w.sum([]int{w.sum([]int{0}, []float64{1e200}, 0)}, []float64{1e200}, 0))
	if n, err := layOut(t.Context(), g, network.Float64); err == nil {
		t.Errorf("the weight 1e400 was stored as %g", n.Measures().MaxWeight)
	}
}
