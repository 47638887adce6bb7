package benchmark

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/verify"
)

type function struct{ formula, domain string }

var (
	// The compiler was developed on these.
	standard = []function{
		{"exp(x)", "x=-1:1"}, {"sin(x)", "x=-pi:pi"}, {"tanh(x)", "x=-4:4"},
		{"log(x)", "x=1:10"}, {"x*(1+erf(x/sqrt(2)))/2", "x=-4:4"}, {"1/(1+25*x^2)", "x=-1:1"},
	}
	// These have no symmetry. Keep them out of any tuning.
	unseen = []function{
		{"atan(2*x+0.3)*exp(-x/3)", "x=-1:2"}, {"sqrt(1+x+x^3)", "x=0:3"}, {"cos(2.3*x)/(2+x)", "x=-0.5:2.5"},
		{"x*log(1+exp(x))", "x=-3:1"}, {"erf(x-0.4)+x^2/5", "x=-2:1.5"}, {"exp(sin(1.7*x))", "x=0.2:2.9"},
	}
)

// BenchmarkSizes sets the compiler's nonzeros in float64 beside those of one hidden
// layer with optimal knots, and of the book's construction.
func BenchmarkSizes(b *testing.B) {
	for b.Loop() {
		sizeTable(b, standard)
		sizeTable(b, unseen)
	}
	b.ReportMetric(0, "ns/op")
}

func sizeTable(b *testing.B, functions []function) {
	fmt.Println("\n| Formula | Box | eps | Nonzeros | Depth | One layer | Book | Build, s | Proof, s |")
	fmt.Println("| --- | --- | --- |" + strings.Repeat(" ---: |", 6))
	for _, eps := range []float64{1e-4, 1e-6, 1e-9} {
		var overShallow, overBook []float64
		for _, f := range functions {
			target, domain := formula.MustParse(f.formula), must(formula.ParseDomain(f.domain))(b)
			deep := build.Formula{Targets: []*formula.Expr{target}, Domain: domain}
			start := time.Now()
			model := must(relu2onnx.Build(b.Context(), deep, relu2onnx.Options{Eps: eps, Type: relu2onnx.Float64}))(b)
			built := time.Now()
			if report := must(verify.Bytes(b.Context(), model.Bytes, verify.Options{}))(b); report.Verdict != verify.Proved {
				b.Errorf("%s at %g is %s: %s", f.formula, eps, report.Verdict, report.Reason)
			}
			proof := time.Since(built)

			shallow := deep
			shallow.MaxDepth = 2
			ours, oneLayer := model.Network.Measures(), leastNonzeros(b, eps, shallow)
			printed := leastNonzeros(b, eps, book.Smooth{Target: target, Domain: domain}, book.Continuous{Target: target, Domain: domain})
			fmt.Printf("| `%s` | `%s` | %.0e | %d | %d | %d | %d | %.2f | %.2f |\n",
				f.formula, f.domain, eps, ours.Nonzeros, ours.Depth, oneLayer, printed, built.Sub(start).Seconds(), proof.Seconds())
			overShallow = append(overShallow, float64(oneLayer)/float64(ours.Nonzeros))
			overBook = append(overBook, float64(printed)/float64(ours.Nonzeros))
		}
		fmt.Printf("| **mean ratio** | | %.0e | | | **%.3g** | **%.3g** | | |\n", eps, stat.GeometricMean(overShallow, nil), stat.GeometricMean(overBook, nil))
	}
	fmt.Println()
}

// leastNonzeros returns the size of the smallest network that any of the builders gives.
func leastNonzeros(b *testing.B, eps float64, builders ...relu2onnx.Builder) int {
	var sizes []int
	for _, builder := range builders {
		if result, err := builder.Build(b.Context(), relu2onnx.Float64, eps); err == nil {
			sizes = append(sizes, result.Network.Measures().Nonzeros)
		}
	}
	if len(sizes) == 0 {
		b.Fatalf("none of %+v builds at %g", builders, eps)
	}
	return slices.Min(sizes)
}
