package convert

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

var (
	linearActivations = []string{"relu(x)", "relu(x)-relu(-x)/10", "abs(x)", "clip(x,-1/3,1)", "min(x,0.3)", "abs(abs(x)-1)+x/7", "relu(x)-relu(-x)", "clip(x,-3e38,2)", "clip(x,-1e9,1e9)"}
	smoothActivations = []string{
		"tanh(x)", "sigmoid(3*x)", "gelu(x)", "x*sigmoid(x)", "softplus(x)", "sin(x)", "x/(1+abs(x))", "relu(x)+expm1(min(x,0))",
		"step(x-1)*(x+log1p(exp(-1))+2^-30)+(1-step(x-1))*softplus(x)",
	}
)

func load(t testing.TB, path string) *importer.Model {
	t.Helper()
	return must.Have(importer.Load(path, importer.Options{}))(t)
}

func domain(t testing.TB, text string) formula.Domain {
	t.Helper()
	return must.Have(formula.ParseDomain(text))(t)
}

// twin builds a graph, and beside it the formula of each value, as an independent reference.
type twin struct {
	builder  *graph.Builder
	formulas []*formula.Expr
}

func newTwin(inputs int) *twin {
	w := &twin{builder: graph.NewBuilder(inputs)}
	for _, name := range formula.DefaultNames(inputs) {
		w.formulas = append(w.formulas, formula.Var(name))
	}
	return w
}

// sum adds an affine function of some values.
func (w *twin) sum(reads []int, weights []float64, bias float64) int {
	f := formula.Float(bias)
	for i, v := range reads {
		f = formula.Apply(formula.OpAdd, f, formula.Apply(formula.OpMul, formula.Float(weights[i]), w.formulas[v]))
	}
	w.formulas = append(w.formulas, f)
	return w.builder.Affine(reads, network.Dense(len(reads), weights, []float64{bias}))
}

func (w *twin) apply(t testing.TB, activation string, v int) int {
	f := formula.MustParse(activation)
	w.formulas = append(w.formulas, f.Substitute(map[string]*formula.Expr{graph.Variable: w.formulas[v]}))
	return must.Have(w.builder.Elementwise([]int{v}, []*formula.Expr{f}))(t)
}

func (w *twin) finish(t testing.TB, outputs ...int) (g *graph.Graph, targets []string) {
	for _, v := range outputs {
		targets = append(targets, w.formulas[v].String())
	}
	return must.Have(w.builder.Graph(outputs))(t), targets
}

// randomModel returns up to three narrow stages with skips, and the outputs as formulas.
func randomModel(t testing.TB, rng *rand.Rand, inputs int, activations []string) (*graph.Graph, []string) {
	w := newTwin(inputs)
	newest, older := graph.Span(0, inputs), []int(nil)
	mix := func() int {
		reads := append([]int(nil), newest...)
		if len(older) > 0 && rng.IntN(2) == 0 {
			reads = append(reads, older[rng.IntN(len(older))])
		}
		weights := make([]float64, len(reads))
		for i := range weights {
			weights[i] = float64(float32(rng.NormFloat64()))
		}
		return w.sum(reads, weights, float64(float32(rng.NormFloat64()/2)))
	}
	for range 1 + rng.IntN(3) {
		stage := make([]int, 1+rng.IntN(3))
		for i := range stage {
			stage[i] = w.apply(t, activations[rng.IntN(len(activations))], mix())
		}
		newest, older = stage, append(older, newest...)
	}
	return w.finish(t, []int{mix(), mix()}[:1+rng.IntN(2)]...)
}

// randomDomain has some sides that are narrow, and some that are points.
func randomDomain(t testing.TB, rng *rand.Rand, inputs int) formula.Domain {
	text := ""
	for range inputs {
		lo := rng.NormFloat64() - 1
		text += fmt.Sprintf(",%.3f:%.3f", lo, lo+[]float64{0, 0.02, 1, 3, 3, 3}[rng.IntN(6)])
	}
	return domain(t, text[1:])
}

// dense returns a chain with random weights and one activation.
func dense(t testing.TB, activation string, widths ...int) *graph.Graph {
	rng, b, first := rand.New(rand.NewPCG(1, 1)), graph.NewBuilder(widths[0]), 0
	for k, width := range widths[1:] {
		weights, formulas := make([]float64, (widths[k]+1)*width), make([]*formula.Expr, width)
		for i := range weights {
			weights[i] = float64(float32(rng.NormFloat64() * 4 / float64(2+widths[k])))
		}
		first = b.Affine(graph.Span(first, widths[k]), network.Dense(widths[k], weights[width:], weights[:width]))
		if f := formula.MustParse(activation); k < len(widths)-2 {
			for i := range formulas {
				formulas[i] = f
			}
			first = must.Have(b.Elementwise(graph.Span(first, width), formulas))(t)
		}
	}
	return must.Have(b.Graph(graph.Span(first, widths[len(widths)-1])))(t)
}
