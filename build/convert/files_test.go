package convert

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/pytest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

const corpus = "../../../shared/corpus/"

func TestOnnxruntimeAgreesOnSourceAndResult(t *testing.T) {
	pytest.Python(t)
	const sourceRounding = 1e-5
	rng := rand.New(rand.NewPCG(15, 16))
	var cases []pytest.Case
	var bounds []float64
	for i, c := range []struct {
		path, box string
		eps       float64
	}{
		{"testdata/legacy_tanh_float64.onnx", short.Unless("-2:2", "0:0.1"), 2e-3},
		{"../../importer/testdata/legacy_gelu_erf.onnx", "-1:1,0:3", 1e-2},
		{"../../importer/testdata/legacy_relu_batchnorm.onnx", "-3:3", 1e-2},
	} {
		if testing.Short() && i > 0 {
			break
		}
		source := load(t, c.path)
		results := []*spec.Result{must.Have(Model{Graph: source.Graph, Domain: domain(t, c.box)}.Solve(t.Context(), spec.Request{Type: source.Type, Eps: c.eps}))(t)}
		if chain, err := (Exact{source}).Solve(t.Context(), spec.Request{Type: source.Type, Eps: 0}); err == nil {
			results = append(results, chain)
		}
		x := slices.Concat(claimtest.Inputs(results[0].Claim, 500, rng)...)
		for _, result := range results {
			cases = append(cases, pytest.Case{Name: c.path, Model: must.Have(os.ReadFile(c.path))(t), Inputs: x},
				pytest.Case{Name: c.path, Model: must.Have(export.Marshal(result.Network, result.Claim))(t), Inputs: x})
			if bounds = append(bounds, sourceRounding); result.Claim != nil {
				bounds[len(bounds)-1] += result.Claim.Bound
			}
		}
	}
	y := pytest.Run(t, cases...)
	for i, bound := range bounds {
		if miss := farthest(y[2*i], y[2*i+1]); miss > bound {
			t.Errorf("%s: onnxruntime finds a distance of %g, over %g", cases[2*i].Name, miss, bound)
		}
	}
}

func farthest(a, b []float64) (distance float64) {
	for i := range a {
		distance = max(distance, math.Abs(a[i]-b[i]))
	}
	return distance
}

// checkOnSamples compares a result with its source, whose own rounding is far below any bound here.
func checkOnSamples(t testing.TB, g *graph.Graph, result *spec.Result) {
	x := slices.Concat(claimtest.Inputs(result.Claim, 200, rand.New(rand.NewPCG(17, 18)))...)
	if miss := farthest(must.Have(g.Evaluate(x))(t), must.Have(result.Network.Evaluate(x))(t)); miss > result.Claim.Bound {
		t.Errorf("the error %g exceeds the bound %g", miss, result.Claim.Bound)
	}
}

func TestPiecewiseLinearCorpus(t *testing.T) {
	must.Find(t, corpus)
	rng, converted := rand.New(rand.NewPCG(19, 20)), 0
	for _, path := range must.Have(filepath.Glob(corpus + "*/*.*nn[xe]*"))(t) {
		if filepath.Ext(path) == ".data" || filepath.Base(path) == "mnist_softmax.onnx" {
			continue
		}
		source := load(t, path)
		chain, err := Exact{source}.Solve(t.Context(), spec.Request{Type: network.Float64})
		if errors.Is(err, ErrNoBox) { // it has a smooth activation
			continue
		}
		x := make([]float64, 32*source.Graph.Inputs())
		for i := range x {
			x[i] = rng.NormFloat64()
		}
		n, want := must.Have(chain, err)(t).Network, must.Have(source.Graph.Evaluate(x))(t)
		if miss := farthest(want, must.Have(n.Evaluate(x))(t)); miss > 1e-12*max(1, slices.Max(want), -slices.Min(want)) {
			t.Errorf("%s: the chain is off by %g", path, miss)
		}
		converted++
	}
	if converted != 19 {
		t.Errorf("converted %d models", converted)
	}
}

func TestThreeTanhLayersAreSmall(t *testing.T) {
	must.Find(t, corpus)
	g := load(t, corpus+"exported/legacy_tanh.onnx").Graph
	m := Model{Graph: g, Domain: domain(t, short.Unless("-3:3", "1:1.01"))}
	result := must.Have(m.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 5e-3}))(t)
	checkOnSamples(t, g, result)
	if relus, size := result.Network.Measures().Relus, export.Size(result.Network); relus > 700 || size > 1e6 {
		t.Errorf("got %d relus in %d bytes", relus, size)
	}
}
