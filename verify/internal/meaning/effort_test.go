package meaning_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/verify/internal/meaning"
)

func apply(function string, arg int) certificate.Node {
	return certificate.Node{Op: program.Apply, Function: function, Args: []int{arg}}
}

func products(count, a, b int) certificate.Node {
	return certificate.Node{Op: program.Sum, Products: slices.Repeat([]certificate.Product{{A: a, B: b, Weight: certificate.Number{Float: 1}}}, count)}
}

func sumOf(format string, count int) string {
	terms := make([]string, count)
	for i := range terms {
		terms[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(terms, "+")
}

// Each program is short, and asks for one long piece of work again and again.
func TestRepeatedWorkIsCounted(t *testing.T) {
	constant := apply("1", 1)
	constant.Domain = &interval.Interval{}
	for name, nodes := range map[string][]certificate.Node{
		"a domain":      append([]certificate.Node{apply("sin(t/("+sumOf("%d", 4000)+"))", 0)}, slices.Repeat([]certificate.Node{constant}, 1000)...),
		"a factor of 0": {apply(sumOf("exp(1/%d)", 4000), 0), apply("0", 0), products(30_000, 1, 2)},
		"a window":      {apply("clip(t,"+sumOf("%d", 4000)+",-9)", 0), apply("t", 1), apply("0", 0), products(1000, 2, 3)},
		// The first coefficient is 0 modulo the prime, so that all these sums are filed in one place.
		"a shape": {apply(sumOf("t*(2^61-1+%d*pi)", 1000), 0)},
	} {
		_, err := meaning.Formulas(t.Context(), []string{"x"}, []*formula.Expr{formula.MustParse("x")}, formula.Box{{Hi: 1}}, certificate.Program{Nodes: nodes, Outputs: []int{0}})
		if err == nil || !strings.Contains(err.Error(), "too much work") {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}

func TestSplineMustStateEachCoefficient(t *testing.T) {
	const side = 32
	target, err := formula.Compile([]string{"x", "y"}, formula.MustParse("0"))
	if err != nil {
		t.Fatal(err)
	}
	for _, rows := range []int{1, side} {
		nodes := []certificate.Node{{Op: program.Apply, Args: []int{1}, Values: append([]float64{1, 5, 0}, make([]float64, side)...)}}
		sum := certificate.Node{Op: program.Sum}
		for j := range rows {
			nodes = append(nodes, certificate.Node{Op: program.Apply, Args: []int{0}, Values: []float64{1, 5, float64(j), 1}})
			sum.Products = append(sum.Products, products(1, 3+j, 2).Products...)
		}
		stated := certificate.Program{Nodes: append(nodes, sum), Outputs: []int{3 + rows}}
		if _, err := meaning.Spline(t.Context(), target, formula.Box{{Hi: 1}, {Hi: 1}}, stated); (err == nil) != (rows == 1) {
			t.Errorf("%d rows of the same coefficients: got the error %v", rows, err)
		}
	}
}
