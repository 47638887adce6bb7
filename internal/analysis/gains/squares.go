package gains

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
)

// isSumOfSquares reports whether a node is a constant plus positive multiples of squares, as a variance is.
func isSumOfSquares(n *program.Node) bool {
	return len(n.Terms) == 0 && !slices.ContainsFunc(n.Products, func(q program.Product) bool { return q.A != q.B || !(q.Weight.Lo > 0) })
}

// leastOfSquares bounds such a node from below. Each of its squares may reach 0 on a cell where their sum is far from it.
//
// A square lies above its tangents: for w >= 0 and any c,
//
//	w a^2 >= w (2ca - c^2),
//
// and the sum of the right sides is a zonotope. Any c will do, and that at the least point makes the bound exact.
func leastOfSquares(n *program.Node, values []zonotope, tangent *zonotope) float64 {
	points, constant := nearLeast(n.Products, values, len(tangent.axes)), n.Bias
	for i, q := range n.Products {
		if !(math.Abs(points[i]) <= math.MaxFloat64) {
			return math.Inf(-1)
		}
		constant = constant.Sub(q.Weight.Scale(points[i]).Scale(points[i]))
	}
	tangent.start(factorOf(constant))
	for i, q := range n.Products {
		tangent.add(factorOf(q.Weight.Scale(points[i]).Scale(2)), &values[q.A])
	}
	tangent.settle(len(n.Products))
	return tangent.bounds().Lo
}

// nearLeast estimates what is squared where the sum is least, by coordinate descent. It proves nothing.
func nearLeast(squares []program.Product, values []zonotope, axes int) []float64 {
	const sweeps = 6 // empirical
	t, at := make([]float64, axes), make([]float64, len(squares))
	for i, q := range squares {
		at[i] = values[q.A].centre
	}
	// Its slack takes each as near to 0 as it can.
	nearest := func(i int) float64 {
		return math.Copysign(max(math.Abs(at[i])-values[squares[i].A].slack, 0), at[i])
	}
	along := func(i, k int) float64 {
		if own := values[squares[i].A].axes; k < len(own) {
			return own[k]
		}
		return 0
	}
	for range sweeps {
		for k := range t {
			var slope, curvature float64
			for i, q := range squares {
				weighted := q.Weight.Lo * along(i, k)
				slope, curvature = slope+float64(weighted*nearest(i)), curvature+float64(weighted*along(i, k))
			}
			if !(curvature > 0) {
				continue
			}
			next := min(max(t[k]-slope/curvature, -1), 1)
			for i := range at {
				at[i] += float64((next - t[k]) * along(i, k))
			}
			t[k] = next
		}
	}
	for i := range at {
		at[i] = nearest(i)
	}
	return at
}
