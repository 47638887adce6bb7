package spline

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/dyadic"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// tile is some neighbouring terms of one level, by ascending index. Its block is
//
//	sum_i N_i(x) (sum_j alpha_ij N_j(y))
//
// and likewise in three dimensions: one multiplication for each row, not each term.
type tile struct {
	*Spline
	level int
	terms []entry
}

// entry is a term whose coefficient is a real number that alpha encloses.
type entry struct {
	index Index
	alpha interval.Interval
}

// position returns where an input lies among the cells that the tile covers, clipped
// to them, and the index of the first B-spline on those cells and their number.
// Clipping changes no term: each is 0 at and beyond an end that is not the box's own.
func (t tile) position(c *block.Circuit, x block.Signal, axis int) (z block.Signal, origin int64, count int) {
	m, cells := int64(t.sum.Degree), int64(1)<<t.level
	first, last := t.span(axis)
	start, end := max(first, 0), min(last+m+1, cells)
	scale := interval.Point(float64(cells)).Div(t.source.Width(axis))
	z = x.Shift(-t.source.problem.Box[axis].Lo).Times(scale).Narrow(interval.Interval{Hi: float64(cells)})
	if end < cells {
		z = c.Relu(z.Neg().Shift(float64(end))).Neg().Shift(float64(end))
	}
	return c.Relu(z.Shift(float64(-start))), start - m, int(end - start + m)
}

// wire returns the sum of the tile's terms, aiming at the tolerance.
func (t tile) wire(c *block.Circuit, x []block.Signal, tolerance float64) block.Signal {
	dims := t.source.Dims
	if dims == 1 {
		var origin int64
		var coefficients []interval.Interval
		y := c.Opaque(func() block.Signal {
			z, first, count := t.position(c, x[0], 0)
			origin, coefficients = first, make([]interval.Interval, count)
			for _, term := range t.terms {
				coefficients[term.index[0]-origin] = term.alpha
			}
			return c.Splines(z, t.sum.Degree, tolerance, coefficients)[0]
		})
		return t.state(c, x[0], y, origin, coefficients...)
	}
	// Heuristic: half for the B-splines and half for the products, m+2 of which overlap
	// along each axis.
	overlap := t.sum.Degree + 2
	sum := tensorSum{circuit: c, overlap: int64(overlap), tolerance: tolerance / float64(2*dyadic.Volume(dims-1, overlap))}
	each := tolerance / (float64(2*dims*overlap) * coefficientRange(t.terms).Mag())
	for axis := range dims {
		sum.bsplines = append(sum.bsplines, t.bsplines(c, x[axis], axis, each))
	}
	return sum.over(t.terms, 0)
}

// state says that y is a sum of the level's B-splines of x, from an index on.
func (t tile) state(c *block.Circuit, x, y block.Signal, first int64, coefficients ...interval.Interval) block.Signal {
	node := certificate.Node{Values: []float64{float64(t.sum.Degree), float64(t.level), float64(first)}}
	for _, alpha := range coefficients {
		node.Values = append(node.Values, alpha.Mid())
	}
	return c.StateApply(node, certificate.Block{Error: y.Error()}, x, y)
}

// bsplines returns the tile's B-splines on one axis as neurons, by index.
func (t tile) bsplines(c *block.Circuit, x block.Signal, axis int, tolerance float64) map[int64]block.Signal {
	z, origin, count := t.position(c, x, axis)
	var indices []int64
	for _, term := range t.terms {
		indices = append(indices, term.index[axis])
	}
	slices.Sort(indices)
	indices = slices.Compact(indices)
	lists := make([][]interval.Interval, len(indices))
	for i, j := range indices {
		lists[i] = make([]interval.Interval, count)
		lists[i][j-origin] = interval.Point(1)
	}
	neurons := map[int64]block.Signal{}
	var splines []block.Signal
	c.Opaque(func() block.Signal {
		splines = c.Splines(z, t.sum.Degree, tolerance, lists...)
		return z
	})
	for i, n := range splines {
		neurons[indices[i]] = t.state(c, x, c.Relu(n), indices[i], interval.Point(1))
	}
	return neurons
}

// tensorSum adds up products of B-splines, one axis at a time.
type tensorSum struct {
	circuit   *block.Circuit
	bsplines  []map[int64]block.Signal
	overlap   int64   // m+2
	tolerance float64 // of each multiplication
}

// over returns the sum of terms that agree on the axes before this one, without their
// factors for those axes.
//
// B-spline j is 0 outside (j - 1/2, j + m + 3/2), as a target and in the ideal circuit,
// and so is a multiple or a product of it. At any point, then, all parts but those of
// m+2 consecutive indices have no error at all.
func (s tensorSum) over(terms []entry, axis int) block.Signal {
	var parts []block.Signal
	var indices []int64
	var node certificate.Node
	err := 0.0
	for rest := terms; len(rest) > 0; {
		j := rest[0].index[axis]
		length := 1
		for length < len(rest) && rest[length].index[axis] == j {
			length++
		}
		part := s.bsplines[axis][j].Times(rest[0].alpha)
		term := s.bsplines[axis][j].Term(certificate.Number{Float: rest[0].alpha.Mid()})
		if c := s.circuit; axis+1 < len(s.bsplines) {
			part = c.Store(c.Multiply(s.bsplines[axis][j], c.Store(s.over(rest[:length], axis+1)), s.tolerance))
			term = part.Term(block.Once)
		}
		node.Terms = append(node.Terms, term)
		parts, indices, rest = append(parts, part), append(indices, j), rest[length:]

		window := 0.0
		for i := len(parts) - 1; i >= 0 && indices[i] > j-s.overlap; i-- {
			window = interval.AddUp(window, parts[i].Error())
		}
		err = max(err, window)
	}
	return s.circuit.StateSum(node, block.Sum(parts...)).Retarget(err).Narrow(coefficientRange(terms).Widen(err))
}

// coefficientRange encloses a sum of terms of one level, whose B-splines are not
// negative and add up to at most 1.
func coefficientRange(terms []entry) (all interval.Interval) {
	for _, term := range terms {
		all = all.Hull(term.alpha)
	}
	return all
}

// span returns the least and the greatest index on an axis.
func (t tile) span(axis int) (first, last int64) {
	first, last = t.terms[0].index[axis], t.terms[0].index[axis]
	for _, term := range t.terms {
		first, last = min(first, term.index[axis]), max(last, term.index[axis])
	}
	return first, last
}
