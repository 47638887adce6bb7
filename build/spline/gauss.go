package spline

import (
	"math"
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/maths/dyadic"
	"gonum.org/v1/gonum/integrate/quad"
)

// gaussGrid is the denominator of a Gauss rule. Rounding to it erases the last bits,
// which gonum takes from package math and which therefore vary by machine.
const gaussGrid = 1 << 20

func gauss(points int) (r dyadic.Rule) {
	nodes, weights := make([]float64, points), make([]float64, points)
	quad.Legendre{}.FixedLocations(nodes, weights, 0, 1)
	rounded := func(x float64) *big.Rat { return big.NewRat(int64(math.Round(x*gaussGrid)), gaussGrid) }
	for i := range points {
		r.Nodes, r.Weights = append(r.Nodes, rounded(nodes[i])), append(r.Weights, rounded(weights[i]))
	}
	return r
}
