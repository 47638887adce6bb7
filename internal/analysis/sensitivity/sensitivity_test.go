package sensitivity

import (
	"testing"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// Rounding to float32 changes an input by up to 2^-24 of itself, and so a product of powers by that times the sum
// of its exponents' sizes.
func TestARelativeBandOverManyDecades(t *testing.T) {
	const rel, negligible = 1e-3, 1.0 / 256
	for text, exponents := range map[string]float64{"x^3": 3, "x^1.5*y^0.8/z^2": 4.3} {
		target, err := formula.Compile([]string{"x", "y", "z"}, formula.MustParse(text))
		if err != nil {
			t.Fatal(err)
		}
		box := formula.Box{{Lo: 1, Hi: 1e4}, {Lo: 1, Hi: 1e4}, {Lo: 1, Hi: 1e4}}
		p := Problem{Target: target, Type: network.Float32, Inputs: box, Box: box, Tolerance: claim.Tolerance{Rel: []float64{rel}}}
		bound, err := p.Bound(t.Context(), negligible, 1<<13)
		if reached := exponents * 0x1p-24 / rel; err != nil || bound < 0.99*reached || bound > 4*negligible {
			t.Errorf("%s: the bound is %v (%v), and %v is reached", text, bound, err, reached)
		}
	}
}
