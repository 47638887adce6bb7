package benchmark

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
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
		{"log1p(x)*exp(-x/3)", "x=0:4"}, {"sigmoid(3*x)+x^3/9", "x=-1:2"}, {"sqrt(x)*cos(x/2)", "x=0.5:6"},
		{"exp(x-x^2/3)/(3+x)", "x=-2:1"}, {"log(x)/x", "x=1:8"}, {"asin(x)*(2+x)", "x=-0.6:0.9"},
		{"erf(x)*cosh(x/2)", "x=0:3"}, {"softplus(2*x)+sin(x)/2", "x=-3:2"},
	}
)

// BenchmarkSizes sets the compiler's nonzeros in float64 beside those of one hidden
// layer with optimal knots, and of the book's construction.
func BenchmarkSizes(b *testing.B) {
	program := buildCommand(b)
	for b.Loop() {
		sizeTable(b, program, standard)
		sizeTable(b, program, unseen)
	}
	b.ReportMetric(0, "ns/op")
}

func sizeTable(b *testing.B, program string, functions []function) {
	tolerances := []float64{1e-4, 1e-6, 1e-9}
	overShallow, overBook := make([][]float64, len(tolerances)), make([][]float64, len(tolerances))
	slowest := make([]float64, len(tolerances))
	fmt.Println("\n| Formula | Box | 1e-4 | 1e-6 | 1e-9 |\n| --- | --- | ---: | ---: | ---: |")
	for _, f := range functions {
		fmt.Printf("| `%s` | `%s` |", f.formula, f.domain)
		for i, eps := range tolerances {
			ours := runRequest(b, program, b.TempDir(), fmt.Sprintf("build %s --domain %s --eps %g --dtype float64", f.formula, f.domain, eps))
			if ours.Verdict != string(verify.Proved) {
				b.Fatalf("%s at %g is not proved: %+v", f.formula, eps, ours)
			}
			shallow, textbook := rivals(b, f, eps)
			fmt.Printf(" **%d** / %d / %d |", ours.Nonzeros, shallow, textbook)
			overShallow[i] = append(overShallow[i], float64(shallow)/float64(ours.Nonzeros))
			overBook[i] = append(overBook[i], float64(textbook)/float64(ours.Nonzeros))
			slowest[i] = max(slowest[i], ours.seconds)
		}
		fmt.Println()
	}
	printMeans("times smaller than one hidden layer", overShallow)
	printMeans("times smaller than the book", overBook)
	fmt.Printf("| slowest `build`, in seconds | | %.2f | %.2f | %.2f |\n\n", slowest[0], slowest[1], slowest[2])
}

func printMeans(label string, ratios [][]float64) {
	fmt.Printf("| %s | |", label)
	for _, column := range ratios {
		fmt.Printf(" **%.3g** |", stat.GeometricMean(column, nil))
	}
	fmt.Println()
}

// rivals returns the nonzeros of one hidden layer, and of the book's construction.
func rivals(b *testing.B, f function, eps float64) (shallow, textbook int) {
	target, domain := formula.MustParse(f.formula), must.Have(formula.ParseDomain(f.domain))(b)
	compiler := build.Formula{Targets: []*formula.Expr{target}, Domain: domain}
	compiler.MaxDepth = 2
	return leastNonzeros(b, eps, compiler),
		leastNonzeros(b, eps, book.Smooth{Target: target, Domain: domain}, book.Continuous{Target: target, Domain: domain})
}

// leastNonzeros returns the size of the smallest network that any of the builders gives.
func leastNonzeros(b *testing.B, eps float64, builders ...relu2onnx.Builder) int {
	var sizes []int
	for _, builder := range builders {
		if result, err := builder.Solve(b.Context(), spec.Request{Type: relu2onnx.Float64, Eps: eps}); err == nil {
			sizes = append(sizes, result.Network.Measures().Nonzeros)
		}
	}
	if len(sizes) == 0 {
		b.Fatalf("none of %+v builds at %g", builders, eps)
	}
	return slices.Min(sizes)
}
