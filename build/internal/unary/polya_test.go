package unary

import (
	"math"
	"testing"
)

// The line nearest to x^2 on [0, 1] is x - 1/8. Least squares would give x - 1/6.
func TestSolverFindsTheMinimaxLine(t *testing.T) {
	const cells = 4
	l := minimaxSolver{
		cells:  cells,
		scales: []float64{0.1, 0.1},
		reads:  func(int) (first, end int) { return 0, 2 },
		residuals: func(v []float64, cell int) (r residuals) {
			for j := range r {
				x := (float64(cell) + float64(j)/float64(len(r)-1)) / cells
				r[j] = 8 * (v[0] + v[1]*x - x*x)
			}
			return r
		},
	}
	if v := l.minimise([]float64{0, 0.9}, false); math.Abs(v[0]+0.125) > 0.003 || math.Abs(v[1]-1) > 0.003 {
		t.Errorf("got the line %g + %g x", v[0], v[1])
	}
}
