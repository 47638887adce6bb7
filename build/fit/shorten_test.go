package fit

import (
	"math"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestTheStatedProgramDoesNotGrowWithASmoothTable(t *testing.T) {
	const eps = 1e-3
	for _, dims := range []int{1, 2} {
		axes := make([][]float64, dims)
		for a := range axes {
			for i := range 300 {
				axes[a] = append(axes[a], float64(i)/299)
			}
		}
		lookup, err := grid.NewLookup(gridtest.Tabulate(axes, func(x []float64) float64 { return math.Sin(3*x[0]*x[dims-1] + x[0]) }), grid.Linear)
		if err != nil {
			t.Fatal(err)
		}
		d, err := fitter{lookup, network.Float32, lookup.Box(), func(int) float64 { return 1 }}.divide(t.Context(), eps)
		if err != nil {
			t.Fatal(err)
		}
		text := (&certificate.Certificate{Program: d.stated}).Encode()
		if residual := d.proved.Nodes[d.proved.Outputs[0]].Distance; len(text) > 3000 || residual > eps/2 {
			t.Errorf("%d inputs take %d bytes, with a residual of %g", dims, len(text), residual)
		}
	}
}
