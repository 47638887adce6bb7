package proof

import (
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/interval"
)

// model encloses a function on a cell as a polynomial plus a remainder. The variables are
// (x - mid)/rad for each side, so that no monomial exceeds 1 in size.
type model struct {
	terms []float64 // by monomial of the basis
	rest  interval.Interval
	noise float64 // about the part of rest that is rounding, and would stay on a smaller cell
}

// basis lists the monomials up to a degree: 1, the variables in order, and so on.
type basis struct {
	inputs, degree int
	monomials      [][]int // the variables of each, ascending, with repetition
	even           []bool  // by monomial: it is a square
	squares        []int   // by variable, if the degree is at least 2
	products       []product
}

// product says that monomial a times monomial b, with a <= b, is monomial c.
type product struct{ a, b, c int }

// newBasis takes the highest degree, up to a point, that keeps the monomials few.
func newBasis(inputs int) *basis {
	const mostMonomials = 128
	b := &basis{inputs: inputs, monomials: [][]int{{}}}
	for level := b.monomials; b.degree < max(4, 6-inputs); b.degree++ {
		if b.degree > 0 && len(b.monomials)*(inputs+b.degree+1)/(b.degree+1) > mostMonomials {
			break
		}
		var next [][]int
		for _, m := range level {
			for v := slices.Max(append([]int{0}, m...)); v < inputs; v++ {
				next = append(next, append(slices.Clone(m), v))
			}
		}
		b.monomials, level = append(b.monomials, next...), next
	}
	index := map[string]int{}
	for i, m := range b.monomials {
		index[fmt.Sprint(m)] = i
	}
	b.even = make([]bool, len(b.monomials))
	for i, m := range b.monomials {
		for j := i; j < len(b.monomials) && len(m)+len(b.monomials[j]) <= b.degree; j++ {
			c := index[fmt.Sprint(slices.Sorted(slices.Values(slices.Concat(m, b.monomials[j]))))]
			b.products, b.even[c] = append(b.products, product{i, j, c}), b.even[c] || i == j
			if i == j && len(m) == 1 {
				b.squares = append(b.squares, c)
			}
		}
	}
	return b
}

func (b *basis) newModel() *model { return &model{terms: make([]float64, len(b.monomials))} }

// along returns the terms of a model in one variable alone, up to its square.
func (b *basis) along(m *model, variable int) (slope, curve float64) {
	if b.degree >= 2 {
		curve = m.terms[b.squares[variable]]
	}
	return m.terms[1+variable], curve
}

// values encloses the model on its cell. It is exact for a sum of parabolas.
func (b *basis) values(m *model) interval.Interval {
	total := m.rest.Shift(m.terms[0])
	for v := range b.inputs {
		slope, curve := b.along(m, v)
		own := interval.Symmetric(slope).Shift(curve)
		if math.Abs(slope) < 2*math.Abs(curve) { // the vertex lies inside
			own = own.Hull(interval.Point(slope).Sqr().Div(interval.Point(curve).Scale(-4)))
		}
		total = total.Add(own)
	}
	for i := 1 + b.inputs; i < len(m.terms); i++ {
		switch c := m.terms[i]; {
		case !b.even[i]:
			total = total.Widen(c)
		case len(b.monomials[i]) > 2:
			total = total.Add(interval.Interval{Hi: 1}.Scale(c))
		}
	}
	return total
}

// at encloses the model where its variables lie in the given intervals.
func (b *basis) at(m *model, variables []interval.Interval) interval.Interval {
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

// peak returns about where in [-1,1] one variable makes sign*m largest.
func (b *basis) peak(m *model, variable int, sign float64) float64 {
	slope, curve := b.along(m, variable)
	if math.Abs(slope) < -2*sign*curve {
		return -slope / (2 * curve)
	}
	return math.Copysign(1, sign*slope)
}

// square returns a model of (m - origin)^2. With m - origin = p + e and |e| <= r,
//
//	(p + e)^2 = p^2 + 2 p e + e^2,
//
// and the terms of p^2 above the degree are bounded by the sizes of p's terms.
func (b *basis) square(m *model, origin float64) model {
	var shifted, l ledger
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
func (m *model) minus(other *model) *model {
	var l ledger
	out := &model{terms: make([]float64, len(m.terms))}
	for i, c := range m.terms {
		out.terms[i] = l.add(c, -other.terms[i], 1)
	}
	if math.IsInf(l.loss, 0) {
		clear(out.terms)
	}
	out.rest, out.noise = m.rest.Sub(other.rest).Widen(l.loss), m.noise+other.noise+l.loss
	return out
}
