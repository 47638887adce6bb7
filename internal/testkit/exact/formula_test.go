package exact_test

import (
	"math/big"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
)

func TestFormulaMeetsIdentities(t *testing.T) {
	vars := map[string]*big.Float{"x": big.NewFloat(0.375)}
	for _, zero := range []string{
		"0.1*10-1",
		"log(e^x)-x+log2(8)-log10(1000)",
		"asin(x)+acos(x)-pi/2",
		"sqrt(x)^2+(-x)^3/x^2",
		"clip(x,0.5,1)-min(2,0.5,1)+max(x,-1)-relu(x)+step(0)-1+step(-x)",
		"sawtooth(2,x)-0.5+sawtooth(3,x+1)",
		"bspline(3,x+1)-((x+1)^3-4*x^3)/6+bspline(2,3)",
		"weierstrass(1/2,7,-x)-cos(pi*x)-weierstrass(1/2,7,7*x)/2",
		"weierstrass(1/2,7,1)+2",
		"sqrt(-1e-100)",
	} {
		got, err := exact.Formula(formula.MustParse(zero), vars)
		if err != nil || !bigmath.Within(got, -0x1p-256, 0x1p-256) {
			t.Errorf("%s is %v, %v", zero, got, err)
		}
	}
	for _, undefined := range []string{"y", "1/(x-x)", "sqrt(-x)", "log(0)", "log1p(-1)", "asin(2)", "0^-1", "(-x)^x", "weierstrass(1,2,x)"} {
		if got, err := exact.Formula(formula.MustParse(undefined), vars); err == nil {
			t.Errorf("%s is %v", undefined, got)
		}
	}
}
