package block

import (
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Polynomial returns the sum of coefficients[i] t^i within tolerance, besides the
// error that t brings (Proposition 3.3). It is meant for t in [-1, 1].
//
// It follows Horner's rule, s <- a_i + t s. Each product is then only as accurate
// as the coefficients above it require, and no power of t needs a lane of its own.
//
// exact holds the coefficients for a stated program, unless they are floats.
func (c *Circuit) Polynomial(t Signal, coefficients []interval.Interval, tolerance float64, exact ...certificate.Number) Signal {
	number := func(i int) certificate.Number {
		if exact != nil {
			return exact[i]
		}
		return certificate.Number{Float: coefficients[i].Lo}
	}
	plus := func(s Signal, i int, terms ...certificate.ExactTerm) Signal {
		return c.StateSum(certificate.Node{Bias: number(i), Terms: terms}, s.Plus(coefficients[i]))
	}
	degree := len(coefficients) - 1
	for degree > 0 && coefficients[degree].Mag() == 0 {
		degree--
	}
	if degree == 0 {
		return plus(Signal{}, 0)
	}
	if degree > 1 {
		t = c.Store(t)
	}
	sum := plus(t.Times(coefficients[degree]), degree-1, t.Term(number(degree)))
	for i := degree - 2; i >= 0; i-- {
		// Steps come in factors of 4, so what one product leaves passes to the rest.
		share := max(tolerance-sum.err, tolerance/float64(degree)) / float64(i+1)
		product := c.Multiply(t, sum, share)
		sum = plus(product, i, product.Term(Once))
	}
	return sum
}
