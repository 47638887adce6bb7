package proof

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// taylorModel encloses a function on a cell as a polynomial plus an interval remainder. The variables
// are (x - mid)/rad for each side, so that no monomial exceeds 1 in size.
type taylorModel struct {
	terms []float64         // by monomial of the basis
	rest  interval.Interval // the remainder
	noise float64           // about the part of rest that is rounding, and would stay on a smaller cell
}

func (b *basis) newModel() *taylorModel {
	return &taylorModel{terms: make([]float64, len(b.monomials))}
}

// at encloses a model of a box at one of its points.
func (b *basis) at(m *taylorModel, box formula.Box, x []float64) interval.Interval {
	variables := make([]interval.Interval, len(box))
	for i, side := range box {
		if !side.IsPoint() {
			variables[i] = offset(x[i], side.Mid()).Div(interval.Point(side.Rad()))
		}
	}
	total := m.rest
	for i, c := range m.terms {
		term := interval.Point(c)
		for _, v := range b.monomials[i] {
			term = term.Mul(variables[v])
		}
		total = total.Add(term)
	}
	return total
}

// square returns a model of (m - origin)^2. With m - origin = p + e and |e| <= r,
//
//	(p + e)^2 = p^2 + 2 p e + e^2,
//
// and the terms of p^2 above the degree are bounded by the sizes of p's terms.
func (b *basis) square(m *taylorModel, origin float64) taylorModel {
	var shifted, l runningError
	p := slices.Clone(m.terms)
	p[0] = shifted.add(shifted.add(p[0], m.rest.Mid(), 1), -origin, 1)
	r := interval.AddUp(m.rest.Rad(), shifted.loss)

	out := b.newModel()
	for _, t := range b.products {
		if c := p[t.b]; p[t.a] != 0 && c != 0 {
			if t.a != t.b {
				c = l.add(c, c, 1)
			}
			out.terms[t.c] = l.addProduct(out.terms[t.c], p[t.a], c, 1)
		}
	}
	sizes, size := make([]float64, b.degree+1), 0.0
	for i, c := range p {
		degree := len(b.monomials[i])
		sizes[degree], size = interval.AddUp(sizes[degree], math.Abs(c)), interval.AddUp(size, math.Abs(c))
	}
	for i, first := range sizes {
		for _, second := range sizes[b.degree+1-i:] {
			l.charge(first, second)
		}
	}
	l.charge(2*size, r)
	out.rest = interval.Symmetric(r).Sqr().Widen(l.loss)
	return *out
}

// minus returns a model of m - other.
func (m *taylorModel) minus(other *taylorModel) *taylorModel {
	var l runningError
	out := &taylorModel{terms: make([]float64, len(m.terms))}
	for i, c := range m.terms {
		out.terms[i] = l.add(c, -other.terms[i], 1)
	}
	if math.IsInf(l.loss, 0) {
		clear(out.terms)
	}
	out.rest, out.noise = m.rest.Sub(other.rest).Widen(l.loss), m.noise+other.noise+l.loss
	return out
}

// restrict returns the model for a cell on which one side has shrunk.
func (b *basis) restrict(m *taylorModel, axis int, from, to interval.Interval) *taylorModel {
	// The old variable is shift + scale times the new one.
	rad := interval.Point(from.Rad())
	shift, scale := offset(to.Mid(), from.Mid()).Div(rad), interval.Point(to.Rad()).Div(rad)
	// Row e holds the coefficients of that to the power e.
	var powers [maxDegree + 1][maxDegree + 1]interval.Interval
	powers[0][0] = interval.Point(1)
	for e := range b.degree {
		for j, c := range powers[e][:e+1] {
			powers[e+1][j], powers[e+1][j+1] = powers[e+1][j].Add(c.Mul(shift)), c.Mul(scale)
		}
	}
	var l runningError
	out := b.newModel()
	for i, c := range m.terms {
		e := 0
		for _, v := range b.monomials[i] {
			if v == axis {
				e++
			}
		}
		for j, at := e, i; j >= 0 && c != 0; j-- {
			l.charge(powers[e][j].Width(), math.Abs(c))
			out.terms[at] = l.addProduct(out.terms[at], c, powers[e][j].Lo, 1)
			if j > 0 {
				at = b.lowered[at][slices.Index(b.monomials[at], axis)]
			}
		}
	}
	out.rest, out.noise = m.rest.Widen(l.loss), m.noise+l.loss
	return out
}
