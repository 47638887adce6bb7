package unary

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// cellEstimate predicts how many cells a table needs, far more quickly than they can be fitted.
//
// Let c be the coefficient of T_(d+1) in the function on one of the sketch's panels. Cut into n
// equal cells, the panel is fitted by polynomials of degree d within about |c|/n^(d+1). So it takes
// (|c|/band)^(1/(d+1)) cells, or one fewer, since a cell may run on into the next panel.
type cellEstimate struct {
	panels float64
	roots  [5]float64 // by d, the sums of |c|^(1/(d+1))
}

func newCellEstimate(v *view) *cellEstimate {
	ends := slices.Concat([]float64{v.x.Lo}, v.sketch.Joints(v.x.Lo, v.x.Hi), []float64{v.x.Hi})
	c := &cellEstimate{panels: float64(len(ends) - 1)}
	for i, hi := range ends[1:] {
		y := v.sketch.Sample(ends[i], hi)
		for _, degree := range []int{1, 2, 4} {
			c.roots[degree] += nthRoot(math.Abs(y.Chebyshev(degree+1)), degree+1)
		}
	}
	return c
}

// fewestCells returns a count that a table of the view is not expected to beat.
func (v *view) fewestCells(degree int, band float64) float64 {
	const margin = 0.85 // empirical: a higher value saves time, but may pass over a table that fits
	if v.estimate == nil {
		v.estimate = newCellEstimate(v)
	}
	if degree == 3 { // its square brings a fourth power, which may happen to fit
		degree = 4
	}
	return float64(margin*v.estimate.roots[degree]/nthRoot(band, degree+1)) - v.estimate.panels
}

// nthRoot is alike on every machine. It returns 0 unless x is positive and finite.
func nthRoot(x float64, n int) float64 {
	if !(x > 0 && x <= math.MaxFloat64) {
		return 0
	}
	return interval.Pow(interval.Point(x), interval.Point(1/float64(n))).Mid()
}
