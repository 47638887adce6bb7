package dyadic

import (
	"math/big"
	"sync"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// On a cell, a level's spline is a polynomial in the fraction t of the way across.
// Its local coefficients are those of the m+1 B-splines N(t + m - l), l = 0..m.
// This file makes the matrices that act on them, in exact arithmetic.

// Family is a basis of the polynomials of degree m on [0, 1].
type Family func(m, l int, t *big.Rat) *big.Rat

// BSplines is N(t + m - l), as a sum of truncated powers.
func BSplines(m, l int, t *big.Rat) *big.Rat {
	sum := new(big.Rat)
	for j := range m - l + 1 {
		term := power(new(big.Rat).Add(t, big.NewRat(int64(m-l-j), 1)), m)
		term.Mul(term, binomial(m+1, j))
		if j%2 == 1 {
			term.Neg(term)
		}
		sum.Add(sum, term)
	}
	return sum.Quo(sum, new(big.Rat).SetInt(new(big.Int).MulRange(1, int64(m))))
}

// bernstein is C(m,l) t^l (1-t)^(m-l). These are not negative and add up to 1, so a
// polynomial lies between the least and the greatest of its coefficients.
func bernstein(m, l int, t *big.Rat) *big.Rat {
	value := power(new(big.Rat).Sub(big.NewRat(1, 1), t), m-l)
	return value.Mul(value, power(t, l)).Mul(value, binomial(m, l))
}

func power(x *big.Rat, n int) *big.Rat {
	exponent := big.NewInt(int64(n))
	return new(big.Rat).SetFrac(new(big.Int).Exp(x.Num(), exponent, nil), new(big.Int).Exp(x.Denom(), exponent, nil))
}

func binomial(n, k int) *big.Rat {
	if k < 0 {
		return new(big.Rat)
	}
	return new(big.Rat).SetInt(new(big.Int).Binomial(int64(n), int64(k)))
}

// Rule is a set of nodes in [0, 1] with weights.
type Rule struct{ Nodes, Weights []*big.Rat }

// Equispaced returns the nodes i/m, for i = 0..m.
func Equispaced(m int) (r Rule) {
	for i := range m + 1 {
		r.Nodes, r.Weights = append(r.Nodes, big.NewRat(int64(i), int64(m))), append(r.Weights, big.NewRat(1, 1))
	}
	return r
}

// Enclosures encloses each number.
func Enclosures(exact []*big.Rat) []interval.Interval {
	enclosed := make([]interval.Interval, len(exact))
	for i, x := range exact {
		enclosed[i] = interval.FromRat(x)
	}
	return enclosed
}

// collocation returns the value of each member of the family at each node.
func (r Rule) collocation(m int, f Family) [][]*big.Rat {
	values := make([][]*big.Rat, len(r.Nodes))
	for i, t := range r.Nodes {
		for l := range m + 1 {
			values[i] = append(values[i], f(m, l, t))
		}
	}
	return values
}

// Evaluation returns the matrix that takes local coefficients to values at the nodes.
func (r Rule) Evaluation(m int) (values Matrix) {
	for _, row := range r.collocation(m, BSplines) {
		values = append(values, Enclosures(row))
	}
	return values
}

// Fit returns the matrix that takes values at the nodes to the coefficients of their
// weighted least-squares polynomial. With m+1 nodes that is the interpolant.
func (r Rule) Fit(m int, f Family) (coefficients Matrix) {
	// Eliminate in [A'WA | A'W]. The left part is positive definite, so no pivot is 0.
	a, system := r.collocation(m, f), make([][]*big.Rat, m+1)
	for l := range system {
		for range m + 1 {
			system[l] = append(system[l], new(big.Rat))
		}
		for i, w := range r.Weights {
			weighted := new(big.Rat).Mul(w, a[i][l])
			addMultiple(system[l][:m+1], weighted, a[i])
			system[l] = append(system[l], weighted)
		}
	}
	for pivot, row := range system {
		scale := new(big.Rat).Inv(row[pivot])
		for _, entry := range row {
			entry.Mul(entry, scale)
		}
		for l, other := range system {
			if l != pivot {
				addMultiple(other, new(big.Rat).Neg(other[pivot]), row)
			}
		}
	}
	for _, row := range system {
		coefficients = append(coefficients, Enclosures(row[m+1:]))
	}
	return coefficients
}

func addMultiple(to []*big.Rat, factor *big.Rat, row []*big.Rat) {
	for i, entry := range to {
		entry.Add(entry, new(big.Rat).Mul(factor, row[i]))
	}
}

// Halves takes a cell's local coefficients to those of its lower and its upper half.
type Halves [2]Matrix

// byDegree returns a function that calls f once for each degree. Its results must not be changed.
func byDegree[T any](f func(m int) T) func(m int) T {
	var once [MaxDegree + 1]func() T
	for m := range once {
		once[m] = sync.OnceValue(func() T { return f(m) })
	}
	return func(m int) T { return once[m]() }
}

// HalvesOf returns those of a degree.
var HalvesOf = byDegree(newHalves)

// newHalves follows from the two-scale relation N(x) = 2^-m sum_i C(m+1, i) N(2x - i).
func newHalves(m int) (h Halves) {
	for half := range h {
		for r := range m + 1 {
			row := make([]interval.Interval, m+1)
			for l := range row {
				row[l] = interval.FromRat(binomial(m+1, half+m+r-2*l)).Ldexp(-m)
			}
			h[half] = append(h[half], row)
		}
	}
	return h
}

// Refined returns coefficient j, one level up, of the spline with the coarse coefficients.
func (h Halves) Refined(dims int, j Index, coarse func(Index) interval.Interval) interval.Interval {
	m := len(h[0]) - 1
	var parent Index                      // the coarse cell that holds a cell which the B-spline covers
	var rows [MaxDims][]interval.Interval // on each axis, the row that gives the coefficient
	for axis := range dims {
		fine := max(j[axis], 0)
		parent[axis], rows[axis] = fine/2, h[fine%2][j[axis]-fine+int64(m)]
	}
	return contract(rows[:dims], parent.Plus(Index{}, -m, dims), coarse)
}

// contract adds up the values from a corner on, each times its entry in the row of each axis.
func contract(rows [][]interval.Interval, corner Index, value func(Index) interval.Interval) (sum interval.Interval) {
	if len(rows) == 0 {
		return value(corner)
	}
	axis := len(rows) - 1
	for _, entry := range rows[axis] {
		if entry != (interval.Interval{}) { // as are half of those of the halves
			sum = sum.Add(entry.Mul(contract(rows[:axis], corner, value)))
		}
		corner[axis]++
	}
	return sum
}
