package algebra

import "github.com/relu2onnx/relu2onnx/internal/maths/formula"

// These limit the ratio of a divisor's ends, by which the error of a square over it grows. The second is for one
// that takes a table itself, which might as well be that of its reciprocal, and then saves no product. They are empirical.
const widestDivisor, widestTabulated = 64, 8

// Quotient is [Graph.Pair] for a product that has a reciprocal among its factors, which becomes B. Unless
// numerator is nil, A is a multiple of it, and its arguments are grouped for further quotients: one block
// multiplies two values and divides by a third.
func (g *Graph) Quotient(n *Node, weight Scalar) (p Pair, numerator *Node, ok bool) {
	if n.Source != n {
		return Pair{}, nil, false
	}
	groups, weight := g.groups(n, weight)
	var above, below []Form
	for _, f := range groups {
		if g.isReciprocal(f, len(groups)) {
			below = append(below, f)
		} else {
			above = append(above, f)
		}
	}
	if len(below) == 0 {
		return Pair{}, nil, false
	}
	p, below = Pair{B: below[0], Weight: weight}, below[1:]
	// Taken by turns, any three that start the list make a block.
	var rest []Form
	for i := range max(len(above), len(below)) {
		rest = append(rest, above[min(i, len(above)):min(i+1, len(above))]...)
		rest = append(rest, below[min(i, len(below)):min(i+1, len(below))]...)
	}
	if p.A = rest[0]; len(rest) == 1 {
		return p, nil, true
	}
	half := (len(rest) + 1) / 2
	if len(below) > 0 && len(rest) > 3 {
		half |= 1
	}
	p.A = g.product(balanced(rest[:half], g.product), balanced(rest[half:], g.product))
	return p, p.A.Terms[0].Node, true
}

// isReciprocal reports whether f is a multiple of one over a value that is worth dividing by, in a product of
// so many factors.
func (g *Graph) isReciprocal(f Form, factors int) bool {
	if len(f.Terms) != 1 || !f.Bias.isZero() || f.Terms[0].Node.Kind != Function || f.Terms[0].Node.Op != formula.OpDiv {
		return false
	}
	n := f.Terms[0].Node
	divisor := g.Argument(n)
	if n.Via != n.Source && factors == 2 {
		return divisor.Mag() < widestTabulated*divisor.Mig()
	}
	return divisor.Mag() < widestDivisor*divisor.Mig()
}
