package benchmark

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/reproducible"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
)

// compilerText joins n copies of a pattern, in which K counts from 1, and J is the next K or else 1.
func compilerText(n int, pattern, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("K", fmt.Sprint(i+1), "J", fmt.Sprint((i+1)%n+1)).Replace(pattern)
	}
	return strings.Join(parts, separator)
}

// compilerRequest reads a domain, and formulas separated by semicolons.
func compilerRequest(b *testing.B, domain, formulas string) build.Formula {
	f := build.Formula{Domain: must.Have(formula.ParseDomain(domain))(b)}
	for text := range strings.SplitSeq(formulas, ";") {
		f.Targets = append(f.Targets, formula.MustParse(text))
	}
	return f
}

func BenchmarkLibraryCompiler(b *testing.B) {
	const plane = "x=-1:2,y=0:1"
	compile := func(name string, n int, eps float64, request func(n int) (domain, formulas string)) call {
		return call{"`build.Formula`, " + name, n, func(b *testing.B, n int) func() {
			domain, formulas := request(n)
			f := compilerRequest(b, domain, formulas)
			return func() { must.Have(f.Solve(b.Context(), spec.Request{Type: network.Float64, Eps: eps}))(b) }
		}}
	}
	// shallow returns a request for one hidden layer, and the eps at which that has about n knots.
	shallow := func(b *testing.B, n int) (build.Formula, float64) {
		f := compilerRequest(b, "x=0:3", "log(2+x)*cos(x/2)")
		f.MaxDepth = 2
		return f, 0.2 / math.Pow(float64(n), 2)
	}
	growth(b,
		compile("n waves in one table", 4, 1e-5, func(n int) (string, string) { return fmt.Sprint("x=0:6*", n), "sin(x+sqrt(1+x))" }),
		compile("n variables with a table each", 4, 1e-3, func(n int) (string, string) {
			return compilerText(n, "xK=-1:1+1/K", ","), compilerText(n, "softplus(xK)", "+")
		}),
		compile("n variables in products", 25, 1e-6, func(n int) (string, string) {
			return compilerText(n, "xK=-1:2", ","), compilerText(n, "xK*xJ", "+")
		}),
		compile("n outputs", 4, 1e-3, func(n int) (string, string) { return plane, compilerText(n, "erf(x+y/K)", ";") }),
		compile("n nested functions of one variable", 20, 1e-4, func(n int) (string, string) {
			return "x=0:2", compilerText(n, "log1p(", "") + "x" + strings.Repeat(")", n)
		}),
		compile("n absolute values in a sum", 200, 1e-6, func(n int) (string, string) { return plane, compilerText(n, "abs(x-y/K)", "+") }),
		compile("the largest of n planes", 100, 1e-6, func(n int) (string, string) {
			return plane, "max(" + compilerText(n, "K*x-K^2*y/99", ",") + ")"
		}),
		call{"`build.Formula`, one hidden layer of n knots", 1000, func(b *testing.B, n int) func() {
			f, eps := shallow(b, n)
			return func() { must.Have(f.Solve(b.Context(), spec.Request{Type: network.Float64, Eps: eps}))(b) }
		}},
		call{"`reproducible.Rewrite` of that", 1000, func(b *testing.B, n int) func() {
			f, eps := shallow(b, n)
			original := must.Have(f.Solve(b.Context(), spec.Request{Type: network.Float64, Eps: eps}))(b).Network
			return func() { must.Have(reproducible.Rewrite(b.Context(), original, spec.Shape{}))(b) }
		}},
	)
}
