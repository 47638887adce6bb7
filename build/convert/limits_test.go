package convert

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// repeated returns a model that uses one square matrix of halves in all its layers.
func repeated(t *testing.T, activation string, width, layers int) *graph.Graph {
	halves := slices.Repeat([]float64{0.5}, width*width)
	l, formulas := network.Dense(width, halves, halves[:width]), slices.Repeat([]*formula.Expr{formula.MustParse(activation)}, width)
	b, first := graph.NewBuilder(width), 0
	for range layers {
		first = must.Have(b.Elementwise(graph.Span(b.Affine(graph.Span(first, width), l), width), formulas))(t)
	}
	return must.Have(b.Graph(graph.Span(first, width)))(t)
}

// elementwise returns a model that applies an activation to each of its inputs.
func elementwise(t *testing.T, activation string, width int) *graph.Graph {
	b := graph.NewBuilder(width)
	first := must.Have(b.Elementwise(graph.Span(0, width), slices.Repeat([]*formula.Expr{formula.MustParse(activation)}, width)))(t)
	return must.Have(b.Graph(graph.Span(first, width)))(t)
}

func TestOversizedModelsAreRefusedInLittleMemory(t *testing.T) {
	onBox := func(g *graph.Graph) spec.Builder { return Model{Graph: g, Domain: domain(t, "0:1")} }
	exact := func(g *graph.Graph) spec.Builder { return Exact{&importer.Model{Graph: g}} }
	builders := map[string]spec.Builder{
		"functions that are not piecewise linear": onBox(repeated(t, "tanh(x)", 1000, 9)),
		"products of a weight and an output":      onBox(repeated(t, "tanh(x)", 1000, 2)),
		"2 GB":                                    exact(elementwise(t, "relu(x)", 200_000)),
	}
	if !testing.Short() {
		builders["33,554,432 weights"] = onBox(repeated(t, "relu(x)", 500, 135))
		builders["149,000 layers"] = exact(repeated(t, "relu(x)", 1, limits.Layers))
	}
	for want, builder := range builders {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := builder.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-3})
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || used > 20<<20 {
			t.Errorf("got %v after allocating %d bytes, want %q", err, used, want)
		}
	}
}

// Each activation takes two relus, which an outline cannot tell.
func TestAChainIsRefusedOnceItPassesTwoGigabytes(t *testing.T) {
	if _, err := layOut(t.Context(), elementwise(t, "abs(x)", 11_000), network.Float64); err == nil || !strings.Contains(err.Error(), "2 GB") {
		t.Errorf("got %v", err)
	}
}
