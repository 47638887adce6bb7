package graph_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

func normals(rng *rand.Rand, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

// randomGraph has chains, skips, permutations, constants and unused values. The second
// result computes one row by the definition.
func randomGraph(rng *rand.Rand, inputs int) (*graph.Graph, func(x []float64) []float64) {
	b, last := graph.NewBuilder(inputs), graph.Span(0, inputs)
	var definitions []func(values []float64) float64
	pick := func(count int) []int {
		picked := make([]int, count)
		for i := range picked {
			picked[i] = rng.IntN(inputs + len(definitions))
		}
		return picked
	}
	for k := range 1 + rng.IntN(9) {
		var first int
		reads, size := last, 1+rng.IntN(20)
		if rng.IntN(5) == 0 {
			reads = pick(rng.IntN(20) + k%2)
		}
		if k%2 == 0 {
			weights, bias := normals(rng, size*len(reads)), normals(rng, size)
			first = b.Affine(reads, network.Dense(len(reads), weights, bias))
			for i := range size {
				definitions = append(definitions, func(values []float64) float64 {
					sum := bias[i]
					for j, v := range reads {
						sum = math.FMA(weights[i*len(reads)+j], values[v], sum)
					}
					return sum
				})
			}
		} else {
			text, f := "relu(x)", func(x float64) float64 { return max(x, 0) }
			if rng.IntN(4) == 0 {
				text, f = "abs(x)", math.Abs
			}
			size, first = len(reads), must(b.Elementwise(reads, slices.Repeat([]*formula.Expr{formula.MustParse(text)}, len(reads))))
			for _, v := range reads {
				definitions = append(definitions, func(values []float64) float64 { return f(values[v]) })
			}
		}
		last = graph.Span(first, size)
	}
	outputs := slices.Concat(last[:1+rng.IntN(len(last))], pick(rng.IntN(2)))
	return must(b.Graph(outputs)), func(x []float64) (y []float64) {
		values := slices.Clone(x)
		for _, f := range definitions {
			values = append(values, f(values))
		}
		for _, v := range outputs {
			y = append(y, values[v])
		}
		return y
	}
}

func TestEvaluationFollowsTheDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		inputs := 1 + rng.IntN(4)
		g, definition := randomGraph(rng, inputs)
		x := normals(rng, inputs*rng.IntN(600))
		var want []float64
		for row := range slices.Chunk(x, inputs) {
			want = append(want, definition(row)...)
		}
		for threads := range 2 {
			got := make([]float64, len(want))
			if err := (graph.Evaluator{Graph: g, Threads: threads}).Evaluate(got, x); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%+v on %d threads differs from the definition: %v", g.Measures(), threads, err)
			}
		}
		if n := g.Network(network.Float64); n != nil && !slices.Equal(must(n.Evaluate(x)), want) {
			t.Fatalf("the network of %+v differs from the definition", g.Measures())
		}
	}
}

func TestBrokenLinesKeepTheirDigits(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	texts := []string{"(clip(x,-5,2e9)-1e9)/0.3", "1e9-x/3"}
	for range 200 {
		texts = append(texts, randomFormula(rng, 3, kinked))
	}
	for _, text := range texts {
		b := graph.NewBuilder(1)
		x := append(normals(rng, 8), 0, 1, -2, 1.0/3, 1e9+0.5, 3e9-1e-6, 1e300)
		for i, got := range must(must(b.Graph([]int{apply(b, 0, text)})).Evaluate(x)) {
			want, _ := exactly(formula.MustParse(text), new(big.Rat).SetFloat64(x[i])).Float64()
			if !(math.Abs(got-want) <= 0x1p-50*math.Abs(want)) {
				t.Fatalf("%s at %v is %v, want %v", text, x[i], got, want)
			}
		}
	}
}

func TestNetworkUndoesFromNetwork(t *testing.T) {
	n := must(network.New(network.Float64,
		network.Dense(1, []float64{1, 0.1}, []float64{0, 4}), network.Dense(2, []float64{1, 0.5}, []float64{0})))
	g := graph.FromNetwork(n)
	if back := g.Network(network.Float64); back == nil || !back.Equal(n) || g.Network(network.Float32) != nil {
		t.Error("want the network back in float64, and none in float32, which cannot hold 0.1")
	}
}
