package meaning_test

import (
	"math"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/verify/internal/meaning"
)

// Each program is far from its formula, unless the constant e is taken for the input of that name.
func TestAnInputNamedEIsNotTheConstant(t *testing.T) {
	one, euler := certificate.Number{Float: 1}, certificate.Number{Formula: "e"}
	x := []certificate.ExactTerm{{Value: 1, Weight: one}}
	for name, c := range map[string]struct {
		formula string
		node    certificate.Node
		miss    float64
	}{
		"a bias":     {"e+x", certificate.Node{Op: program.Sum, Bias: euler, Terms: x}, math.E},
		"a weight":   {"e*x", certificate.Node{Op: program.Sum, Terms: []certificate.ExactTerm{{Value: 1, Weight: euler}}}, math.E},
		"a function": {"e*x", certificate.Node{Op: program.Apply, Args: []int{1}, Function: "e*t"}, math.E},
		"a target":   {"x+exp(1)", certificate.Node{Op: program.Sum, Terms: append(x, certificate.ExactTerm{Weight: one}), Target: "x+e"}, math.E},
	} {
		variables, box := []string{"e", "x"}, formula.Box{{Hi: 0.001}, {Hi: 1}}
		stated := certificate.Program{Nodes: []certificate.Node{c.node}, Outputs: []int{2}}
		p, err := meaning.Formulas(t.Context(), variables, formula.Bind(variables, []*formula.Expr{formula.MustParse(c.formula)}), box, stated)
		if err != nil {
			continue
		}
		distance := 0.0
		for _, n := range p.Nodes {
			distance += n.Distance
		}
		if distance < c.miss-1e-9 {
			t.Errorf("with e in %s the program is taken to be within %g of %s, and misses by %g", name, distance, c.formula, c.miss)
		}
	}
}

// The builder shifts the base of this power, so a node states it as its target.
func TestATargetMayReadAnInputNamedE(t *testing.T) {
	mustAccept(t, "x=0:1,e=1:2", "x^e")
}
