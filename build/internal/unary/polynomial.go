package unary

import (
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// tryPolynomial considers one polynomial on the whole of a view. Each degree costs a product, so it
// wins only for polynomials of low degree and near the end of the type's precision.
func (s *search) tryPolynomial(v *view) error {
	// Empirical.
	const (
		maxDegree     = 40      // monomials of a higher degree cancel too much
		fitShare      = 1.0 / 8 // of the tolerance: a degree gains far more than a fold of a square
		foldsPerLayer = 4       // products with fewer layers than their digits over this are very wide
	)
	goal, ok := v.goal(s.Goal)
	// A product is two squares, but those of the highest terms are cheap, so count one.
	digits := max(logarithm(v.bulge()/s.Tolerance), 1)
	degree := int(min(s.bestCost()/(s.squareCost()*digits), maxDegree))
	if goal.MaxDepth > 0 {
		degree = min(degree, int(foldsPerLayer*float64(goal.MaxDepth)/digits), goal.MaxDepth)
	}
	if !ok || degree < 2 || !v.isPolynomial(degree, s.Tolerance) {
		return nil
	}
	p, err := curve.FitPolynomial(s.ctx, v.f, v.x, degree, s.Tolerance*fitShare)
	if err != nil || len(p.Coefficients) <= 2 {
		return err
	}
	for noise := s.Tolerance * firstNoise; ; {
		room := s.Tolerance - noise - v.defect - p.Error
		if !(room > 0) {
			return nil
		}
		plan, accepted := s.provePolynomial(v, p, room)
		if accepted || plan == nil || plan.Noise <= noise {
			return nil
		}
		noise = float64(plan.Noise * noiseMargin)
	}
}

// isPolynomial reports whether a difference that vanishes for polynomials of the given degree is small.
func (v *view) isPolynomial(degree int, tolerance float64) bool {
	// The alternating mean over the extrema of T_n is a lower bound on the error of degree n-1
	// (de la Vallée Poussin).
	n, sum := degree+1, 0.0
	for j := range n + 1 {
		node := interval.CosPi(interval.Point(float64(j) / float64(n))).Mid()
		y := v.sketch.At(math.FMA(node, v.x.Rad(), v.x.Mid()))
		if j == 0 || j == n {
			y /= 2
		}
		sum = float64(y) - sum
	}
	return math.Abs(sum) <= float64(n)*tolerance
}
