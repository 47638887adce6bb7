package convert

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// Each joint function of a, b and c, as the textbook has it.
var jointFormulas = []struct {
	joint   graph.Joint
	results []string
}{
	{graph.Product, []string{"a*b*c"}},
	{graph.Length, []string{"sqrt(a^2+b^2+c^2)"}},
	{graph.LogSumExp, []string{"log(exp(a)+exp(b)+exp(c))"}},
	{graph.LogSoftmax, []string{"a-log(exp(a)+exp(b)+exp(c))", "b-log(exp(a)+exp(b)+exp(c))", "c-log(exp(a)+exp(b)+exp(c))"}},
	{graph.Softmax, []string{"exp(a)/(exp(a)+exp(b)+exp(c))", "exp(b)/(exp(a)+exp(b)+exp(c))", "exp(c)/(exp(a)+exp(b)+exp(c))"}},
}

func (w *twin) join(j graph.Joint, results []string, reads ...int) (values []int) {
	names := map[string]*formula.Expr{}
	for i, v := range reads {
		names[string(rune('a'+i))] = w.formulas[v]
	}
	for _, text := range results {
		w.formulas = append(w.formulas, formula.MustParse(text).Substitute(names))
	}
	return graph.Span(w.builder.Join(j, len(reads), reads), len(results))
}

func TestJointFunctionsKeepTheirClaims(t *testing.T) {
	rng := rand.New(rand.NewPCG(21, 22))
	for trial := range short.Unless(10, 2) {
		w, c := newTwin(2), jointFormulas[trial%len(jointFormulas)]
		mix := func(reads ...int) int {
			weights := make([]float64, len(reads))
			for i := range weights {
				weights[i] = float64(float32(rng.NormFloat64()))
			}
			return w.sum(reads, weights, float64(float32(rng.NormFloat64())))
		}
		a, b := mix(0, 1), w.apply(t, "tanh(x)", mix(0, 1))
		// One row alone reads a product and a square, which then share a node.
		pooled := mix(w.join(graph.Product, []string{"a*b"}, a, b)[0], w.apply(t, "2*(x-1)^2+3", b), a)
		g, targets := w.finish(t, w.join(c.joint, c.results, a, b, pooled)...)
		result, err := Model{Graph: g, Domain: domain(t, "-1:1")}.Solve(t.Context(), spec.Request{Type: networktest.Types[trial%2], Eps: 0.05})
		if err != nil {
			t.Fatalf("%v: %v", targets, err)
		}
		checkClaim(t, result, targets, rng)
	}
}

func TestARootOfSquaresIsALength(t *testing.T) {
	rng := rand.New(rand.NewPCG(23, 24))
	for _, c := range []struct {
		square, root string
		weight, bias float64
		isLength     bool
	}{
		{"3*(2*x-1)^2", "1-2*sqrt(x/3)", 0.5, 0, true},
		{"-(x*x)", "sqrt(x)", -2, 0, true},
		{"x^2+1", "sqrt(x)", 1, 0, false},
		{"x^2", "sqrt(x+1)", 1, 0, false},
		{"x^2", "sqrt(x)", 1, 1, false},
		{"(x+4)^2", "sqrt(x)", 1, 0, true},
	} {
		w := newTwin(2)
		total := w.sum([]int{w.apply(t, c.square, 0), w.apply(t, "x^2", 1)}, []float64{c.weight, 2}, c.bias)
		g, targets := w.finish(t, w.apply(t, c.root, total))
		model := Model{Graph: g, Domain: domain(t, "-1:1")}
		checkClaim(t, must.Have(model.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 0.01}))(t), targets, rng)
		p := must.Have(g.Program(t.Context(), formula.Box{interval.Symmetric(1), interval.Symmetric(1)}, 0))(t)
		if slices.ContainsFunc(p.Nodes, func(n program.Node) bool { return n.Op == program.Hypot }) != c.isLength {
			t.Errorf("%+v: the wrong kind of program", c)
		}
	}
}

func TestForecast(t *testing.T) {
	// A chain for the relus of so many inputs has two square matrices.
	relus := func(width int) *graph.Graph {
		b := graph.NewBuilder(width)
		first := must.Have(b.Elementwise(graph.Span(0, width), slices.Repeat([]*formula.Expr{formula.MustParse("relu(x)")}, width)))(t)
		return must.Have(b.Graph(graph.Span(first, width)))(t)
	}
	for _, c := range []struct {
		width int
		dtype network.Type
		size  int64
		want  string
	}{
		{5000, 0, 1000, "about 200 MB in float32, 200000 times the model: its layers are up to 5000 wide"},
		{3000, 0, 1000, ""},
		{3000, network.Float64, 1000, "about 144 MB in float64"},
		{5000, 0, 30e6, ""},
	} {
		got := Forecast(t.Context(), &importer.Model{Graph: relus(c.width), Type: network.Float32, Size: c.size}, c.dtype)
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
