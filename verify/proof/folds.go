package proof

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// This file recognises rows that never round, such as the folds of a sawtooth.

const (
	foldTerms  = 3  // the most weights of such a row
	foldWeight = 16 // neither they nor their inverses are larger
)

// hinge says that in every runtime a value is exactly relu(t - knot), where t is the value
// root. A value of which nothing is known is its own root.
type hinge struct {
	root int
	knot float64 // 0 for the root alone
}

// findRoots gives each row with a negative bias a value of which it may be a hinge: a row with the
// same terms and no bias, or else the one value that it reads, if the weight is 1.
func (c *circuit) findRoots() {
	type terms [foldTerms]network.Term
	c.roots = make([]int, len(c.rowValues))
	for v := range c.roots {
		c.roots[v] = v
	}
	unbiased := map[terms]int{}
	for range 2 { // the nearest before it, or else one after it
		for i, row := range c.rows {
			v := c.inputs + i
			if len(row.Terms) == 0 || len(row.Terms) > foldTerms || !row.isPlain() {
				continue
			}
			var key terms
			copy(key[:], row.Terms)
			if row.Bias == 0 {
				unbiased[key] = v
			} else if root, ok := unbiased[key]; ok && (c.roots[v] == v || c.roots[v] == key[0].Input) {
				c.roots[v] = root
			} else if len(row.Terms) == 1 && key[0].Weight == 1 && c.roots[v] == v {
				c.roots[v] = key[0].Input
			}
		}
	}
}

// hingeOf returns the hinge of one of the values so far.
//
// Exact rows with the same weights and the biases 0 and -k give t = relu(s) and relu(s - k),
// which is relu(t - k). Where the first underflows, s and t are both less than k. An exact row
// that reads t alone, with the weight 1, is relu(t - k) as it stands.
func (c *circuit) hingeOf(v int, values []runValue) hinge {
	root := c.roots[v]
	if root == v || root >= len(values) || !values[v].folds {
		return hinge{root: v}
	}
	if row := c.rows[v-c.inputs]; values[root].folds || root == row.Terms[0].Input {
		return hinge{root, -row.Bias}
	}
	return hinge{root: v}
}

// foldsExactly reports whether a hidden row is exact in any order of summation, unless it has
// no bias and is so small that it underflows. It must read only hinges of one float t >= 0, and
// its weights and its bias -b <= 0 must be powers of two. So then are the knots.
//
// Up to the first knot the row is w t - b. If b is a multiple of the spacing of floats at w t,
// a positive result is a smaller multiple, and relu erases any other. For the stretches between
// knots, see [rowRun.sumsExactly].
func (r *rowRun) foldsExactly(c *circuit, inputs []runValue) bool {
	// From this size on, the last digit of a knot is normal even after it has met a weight.
	least := math.Ldexp(r.dtype.Tiny(), r.dtype.Precision()) * foldWeight
	exactBias := r.Bias == 0 || isPowerOfTwo(-r.Bias) && -r.Bias >= least
	if len(r.Terms) == 0 || len(r.Terms) > foldTerms || !r.shifts || !exactBias {
		return false
	}
	knots, root := make([]float64, 0, foldTerms), c.hingeOf(r.Terms[0].Input, inputs).root
	for _, term := range r.Terms {
		h, w := c.hingeOf(term.Input, inputs), math.Abs(term.Weight)
		if h.root != root || w > foldWeight || w < 1.0/foldWeight {
			return false
		}
		knots = append(knots, h.knot)
	}
	t := inputs[root].values
	for from := 0.0; t.Lo >= 0; {
		to := t.Hi
		for _, knot := range knots {
			if knot > from {
				to = min(to, knot)
			}
		}
		switch {
		case from == 0 && r.Bias != 0 && !(interval.MulUp(to, foldWeight) < math.Ldexp(-r.Bias, r.dtype.Precision())):
			return false
		case from > 0 && !r.sumsExactly(knots, from, to):
			return false
		case to == t.Hi:
			return true
		}
		from = to
	}
	return false
}

// sumsExactly reports whether every partial sum of the row is a float, for t from a knot to no
// further than the next.
//
// With p digits, t is there a multiple of g = 2^(1-p) from, and so is each hinge if its knot is.
// A sum of multiples of a power of two is a float if it is at most 2^p times that power. The sum
// is linear in t, so its size is largest at an end.
func (r *rowRun) sumsExactly(knots []float64, from, to float64) bool {
	g := math.Ldexp(from, 1-r.dtype.Precision())
	for subset := 1; subset < 2<<len(knots); subset++ {
		var start, end interval.Interval
		unit := math.Inf(1)
		if subset>>len(knots) == 1 && r.Bias != 0 {
			start, end, unit = interval.Point(r.Bias), interval.Point(r.Bias), -r.Bias
		}
		for i, term := range r.Terms {
			if knot := knots[i]; subset>>i&1 == 1 && knot <= from {
				if 0 < knot && knot < g {
					return false
				}
				start, end = start.Add(offset(from, knot).Scale(term.Weight)), end.Add(offset(to, knot).Scale(term.Weight))
				unit = min(unit, g*math.Abs(term.Weight))
			}
		}
		if start.Hull(end).Mag() > math.Ldexp(unit, r.dtype.Precision()) {
			return false
		}
	}
	return true
}
