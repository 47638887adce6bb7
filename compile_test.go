package relu2onnx_test

import (
	"testing"

	"github.com/relu2onnx/relu2onnx"
)

func TestCompileRefusesBadText(t *testing.T) {
	for domain, text := range map[string]string{"x=0": "x", "x=0:1": "x+"} {
		if _, err := relu2onnx.Compile(t.Context(), relu2onnx.Options{Eps: 1e-4}, domain, text); err == nil {
			t.Errorf("%q on %q was accepted", text, domain)
		}
	}
}

// BenchmarkCompile times all that the build command does but write the file.
func BenchmarkCompile(b *testing.B) {
	for _, c := range []struct {
		name, domain, formula string
		eps                   float64
	}{
		{"one variable at 1e-6", "x=-4:4", "x*(1+erf(x/sqrt(2)))/2", 1e-6},
		{"one variable at 1e-9", "x=-4:4", "x*(1+erf(x/sqrt(2)))/2", 1e-9},
		{
			"four variables and 30 operations at 1e-6", "x=-1:1,y=-1:1,z=0.5:2,w=0:1",
			"sin(x*y+z)*exp(-w^2)+log(z+x^2)/(2+cos(y*w))-sqrt(z+w)*tanh(x-y)+atan(x*z-w)+abs(x+w)*y", 1e-6,
		},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := relu2onnx.Compile(b.Context(), relu2onnx.Options{Eps: c.eps}, c.domain, c.formula); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
