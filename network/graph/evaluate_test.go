package graph_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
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
			size, first = len(reads), must.Get(b.Elementwise(reads, slices.Repeat([]*formula.Expr{formula.MustParse(text)}, len(reads))))
			for _, v := range reads {
				definitions = append(definitions, func(values []float64) float64 { return f(values[v]) })
			}
		}
		last = graph.Span(first, size)
	}
	outputs := slices.Concat(last[:1+rng.IntN(len(last))], pick(rng.IntN(2)))
	return must.Get(b.Graph(outputs)), func(x []float64) (y []float64) {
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
	for range cases(300) {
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
		if n := g.Network(network.Float64); n != nil && !slices.Equal(must.Get(n.Evaluate(x)), want) {
			t.Fatalf("the network of %+v differs from the definition", g.Measures())
		}
	}
}

func TestBrokenLinesKeepTheirDigits(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	texts := []string{"(clip(x,-5,2e9)-1e9)/0.3", "1e9-x/3"}
	for range cases(200) {
		texts = append(texts, randomFormula(rng, 3, kinked))
	}
	for _, text := range texts {
		b := graph.NewBuilder(1)
		x := append(normals(rng, 8), 0, 1, -2, 1.0/3, 1e9+0.5, 3e9-1e-6, 1e300)
		for i, got := range must.Get(must.Get(b.Graph([]int{apply(b, 0, text)})).Evaluate(x)) {
			want, _ := exactly(formula.MustParse(text), new(big.Rat).SetFloat64(x[i])).Float64()
			if !(math.Abs(got-want) <= 0x1p-50*math.Abs(want)) {
				t.Fatalf("%s at %v is %v, want %v", text, x[i], got, want)
			}
		}
	}
}

func TestActivationsAgreeWithPackageMath(t *testing.T) {
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	rng := rand.New(rand.NewPCG(9, 10))
	for _, c := range []struct {
		text  string
		f     func(float64) float64
		floor float64 // the size below which the error is absolute
	}{
		{"tanh(x)", math.Tanh, 0},
		{"sigmoid(x)", sigmoid, 0},
		{"x/(1+abs(x))", func(x float64) float64 { return x / (1 + math.Abs(x)) }, 0},
		{"x*min(relu(x/6+1/2),1)", func(x float64) float64 { return x * min(max(x+3, 0), 6) / 6 }, 0.1},
		{"x*(1-step(1/64-x))", func(x float64) float64 { return map[bool]float64{true: x}[x > 1.0/64] }, 0}, // it jumps where two cells meet
		{"x*sigmoid(x)", func(x float64) float64 { return x * sigmoid(x) }, 0},
		{"gelu(x)", func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }, 1e-3},
		{"relu(x)+expm1(min(x,0))", func(x float64) float64 { return max(x, math.Expm1(min(x, 0))) }, 0},
		{"step(x-1)*x+(1-step(x-1))*sin(x)", func(x float64) float64 { return map[bool]float64{true: x, false: math.Sin(x)}[x >= 1] }, 0.1},
		{"sqrt(abs(x))", func(x float64) float64 { return math.Sqrt(math.Abs(x)) }, 0},
		{"3-2*tanh((x-1)/sqrt(2))", func(x float64) float64 { return 3 - 2*math.Tanh((x-1)/math.Sqrt2) }, 0},
		{"relu((x-1)/sqrt(2))", func(x float64) float64 { return max(x-1, 0) / math.Sqrt2 }, 0.1},
		{"tanh((x-1e9)/3)", func(x float64) float64 { return math.Tanh((x - 1e9) / 3) }, 0},
		{"(x-1)/sqrt(3)", func(x float64) float64 { return (x - 1) / math.Sqrt(3) }, 0.1},
	} {
		x := []float64{0, 1e-100, -1e-9, 1, math.Nextafter(1, 0), 1.0 / 64, -3.0 / 64, 255.99, -256, 500, 1e9 + 0.5}
		for _, v := range normals(rng, 500) {
			x = append(x, v, 10*v)
		}
		b := graph.NewBuilder(1)
		g := must.Get(b.Graph([]int{apply(b, 0, c.text)}))
		y, alone := must.Get(g.Evaluate(x)), make([]float64, 1)
		for i, got := range y {
			if want := c.f(x[i]); !(math.Abs(got-want) <= 2e-14*max(math.Abs(want), c.floor)) {
				t.Errorf("%s at %v is %v, want %v", c.text, x[i], got, want)
			}
			if err := g.Eval(x[i:i+1], alone); err != nil || math.Float64bits(alone[0]) != math.Float64bits(got) {
				t.Errorf("%s at %v is %v in a batch, but %v alone (%v)", c.text, x[i], got, alone[0], err)
			}
		}
		if y = must.Get(g.Evaluate([]float64{math.NaN(), math.Inf(1), math.Inf(-1), 1})); slices.IndexFunc(y, isNumber) != 3 {
			t.Errorf("%s at what is no real number is %v", c.text, y[:3])
		}
	}
}

func isNumber(x float64) bool { return !math.IsNaN(x) }

func TestThreadsShareCurvesAndGiveTheFirstError(t *testing.T) {
	// There are more activations than can have a curve.
	const width, rows = 40, 5000
	b, rng := graph.NewBuilder(1), rand.New(rand.NewPCG(11, 12))
	var outputs []int
	for i := range width {
		outputs = append(outputs, apply(b, 0, fmt.Sprintf("x*log(x+%d)", 1+i)))
	}
	x := make([]float64, rows)
	for i := range x {
		x[i] = rng.Float64()
	}
	shared, want := must.Get(b.Graph(outputs)), make([]float64, width*rows)
	err := graph.Evaluator{Graph: must.Get(b.Graph(outputs)), Threads: 1}.Evaluate(want, x)
	if err != nil || !slices.Equal(must.Get(shared.Evaluate(x)), want) {
		t.Errorf("the number of threads changes the outputs: %v", err)
	}
	x[rows/2-100], x[rows/2+100] = -1.25, -1.5
	if _, err := shared.Evaluate(x); err == nil || !strings.Contains(err.Error(), "-1.25") {
		t.Errorf("got %v", err)
	}
}

func TestNetworkUndoesFromNetwork(t *testing.T) {
	n := must.Get(network.New(network.Float64,
		network.Dense(1, []float64{1, 0.1}, []float64{0, 4}), network.Dense(2, []float64{1, 0.5}, []float64{0})))
	g := graph.FromNetwork(n)
	if back := g.Network(network.Float64); back == nil || !back.Equal(n) || g.Network(network.Float32) != nil {
		t.Error("want the network back in float64, and none in float32, which cannot hold 0.1")
	}
}
