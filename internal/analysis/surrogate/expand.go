package surrogate

import (
	"math"
	"slices"
	"sort"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// expander gives Taylor models of a program's targets, on one cell at a time.
type expander struct {
	*basis
	nodes  []program.Node
	needed []int // the values that it expands, ascending
	degree int

	values  []taylor
	scratch [3]taylor
	series  map[tile]interval.Series
}

// tile is the interval of so many steps from a point, on a grid of steps 2^scale.
type tile struct {
	function     *program.Function
	scale        int
	index, steps int64
}

// newExpander returns one for some values and all that they read.
func newExpander(b *basis, degree int, nodes []program.Node, wanted ...int) *expander {
	e := &expander{basis: b, nodes: nodes, degree: degree, values: make([]taylor, len(nodes)), series: map[tile]interval.Series{}}
	isNeeded := make([]bool, len(nodes))
	for _, v := range wanted {
		isNeeded[v] = true
	}
	for v := range slices.Backward(nodes) {
		if isNeeded[v] {
			e.needed, e.values[v] = append(e.needed, v), b.newTaylor()
			for arg := range nodes[v].Reads() {
				isNeeded[arg] = true
			}
		}
	}
	slices.Reverse(e.needed)
	for i := range e.scratch {
		e.scratch[i] = b.newTaylor()
	}
	return e
}

// expansionWork estimates the multiplications that expanding some of the nodes takes on one cell.
func expansionWork(b *basis, nodes []program.Node, values []int) (work int64) {
	const perTerm, perNode, perFunction = 8, 60, 1500 // besides those of the polynomials; empirical
	product := int64(b.productWork())
	for _, v := range values {
		n := &nodes[v]
		work += perNode + int64(len(n.Terms))*int64(perTerm+len(b.monomials)) + int64(len(n.Products))*product
		if n.Op == program.Apply && (n.Function.Line == nil || n.Args[0] >= b.inputs) {
			work += perFunction + 4*product
		}
	}
	return work
}

func (e *expander) expand(c *cell) {
	for _, v := range e.needed {
		n, f := &e.nodes[v], &e.values[v]
		switch {
		case n.Op == program.Input:
			e.affine(f, c, v, interval.Point(c.mid[v]), interval.Point(1))
		case n.Op == program.Sum:
			e.sum(f, n)
		case n.Op != program.Apply:
			f.start(n.Enclose(func(v int) interval.Interval { return e.values[v].bounds() }))
		case n.Function.Line == nil || n.Args[0] >= e.inputs || !e.piece(f, c, n.Args[0], n.Function.Line):
			e.apply(f, n.Function, &e.values[n.Args[0]])
		}
		if n.Distance > 0 {
			f.remainder, f.size = interval.AddUp(f.remainder, n.Distance), interval.AddUp(f.size, n.Distance)
		}
	}
}

// affine sets f to the function of one input that has a slope, and a value at the middle of the cell.
func (e *expander) affine(f *taylor, c *cell, axis int, value, slope interval.Interval) {
	step := &e.scratch[0]
	step.start(interval.Interval{})
	step.raise(1)
	step.coefficients[1+axis], step.size = c.rad[axis], c.rad[axis]
	f.start(value)
	f.add(slope, step)
	f.settle(4)
}

// piece sets f to a broken line of an input, and reports whether the cell lies within one of its pieces.
func (e *expander) piece(f *taylor, c *cell, axis int, l *polyline.Line) bool {
	side := c.sides[axis]
	next := sort.Search(len(l.Knots), func(i int) bool { return l.Knots[i].Hi > side.Lo })
	if next < len(l.Knots) && l.Knots[next].Lo < side.Hi {
		return false
	}
	e.affine(f, c, axis, l.At(c.mid[axis]), l.Slopes[next])
	return true
}

func (e *expander) sum(f *taylor, n *program.Node) {
	f.start(n.Bias)
	for _, t := range n.Terms {
		f.add(t.Weight, &e.values[t.Value])
	}
	for _, q := range n.Products {
		e.scratch[0].multiply(&e.values[q.A], &e.values[q.B], interval.Interval{}, e.degree)
		f.add(q.Weight, &e.scratch[0])
	}
	f.settle(len(n.Terms) + len(n.Products) + 3)
}

// apply sets f to a function g of z = Z + r, for a polynomial Z.
//
// The remainder r moves g by at most its steepest slope times |r|. For a point p among the values of
// Z, and w = Z - p, Taylor's theorem gives
//
//	g(Z) = g_0 + g_1 w + ... + g_(k-1) w^(k-1) + G w^k
//
// with the coefficients g_i at p, and G in the k-th one's enclosure over all those values. That is summed
// by Horner's rule, in which a factor of w^i needs only the degrees that are left.
func (e *expander) apply(f *taylor, g *program.Function, z *taylor) {
	const tilesPerRange, pointsPerTile = 3, 3 // as powers of 2; empirical
	x := z.bounds()
	if !(x.Mag() < 0x1p500) {
		f.start(interval.Entire())
		return
	}
	scale := max(interval.ExponentAbove(x.Width())-tilesPerRange, interval.ExponentAbove(x.Mag())-40)
	steps := x.Ldexp(-scale)
	first, last := int64(math.Floor(steps.Lo)), int64(math.Floor(steps.Hi))
	row := tile{g, scale, first, last - first + 1}
	over := e.seriesOn(row)
	// The point is in the tiles too, since it is rounded down from within x to a finer grid.
	point := tile{g, scale - pointsPerTile, int64(math.Floor(math.Ldexp(min(max(z.coefficients[0], x.Lo), x.Hi), pointsPerTile-scale))), 0}
	at, k := e.seriesOn(point), 0
	for k <= e.degree && over[k+1].IsFinite() && at[k].IsFinite() {
		k++
	}
	switch {
	case k == 0 || !over[0].IsFinite():
		f.start(over[0])
	case k == 1:
		e.acrossKink(f, z, x, row)
	default:
		w, sum, next := &e.scratch[0], &e.scratch[1], &e.scratch[2]
		polynomial := *z
		polynomial.remainder = 0
		w.start(point.span().Neg())
		w.add(interval.Point(1), &polynomial)
		w.settle(4)
		sum.start(over[k])
		for k--; k > 0; k-- {
			next.multiply(sum, w, at[k], e.degree-k)
			sum, next = next, sum
		}
		f.multiply(sum, w, at[0].Widen(interval.MulUp(over[1].Mag(), z.remainder)), e.degree)
	}
	if !(f.remainder < over[0].Rad()) {
		f.start(over[0])
	}
}

// acrossKink sets f to a function g of z, whose values lie in x. A row of tiles covers x.
//
// For any slope a, g(z) = a z + (g(t) - a t) at some t in x. The second term is enclosed tile by tile: by
// Taylor's theorem where g is smooth, and otherwise in ever smaller halves. With the chord's slope it varies by
// only the square of the width of x if just the curvature jumps, as an ELU's does.
func (e *expander) acrossKink(f, z *taylor, x interval.Interval, row tile) {
	// Indices stay below 2^53 after so many halvings of one tile. Both limits are empirical.
	const halvings, maxSplits = 11, 48
	left, right := row.start(), tile{row.function, row.scale, row.index + row.steps, 0}
	a := (e.seriesOn(right)[0].Mid() - e.seriesOn(left)[0].Mid()) / (right.span().Lo - left.span().Lo)
	if isHuge(a) {
		a = 0
	}
	tiles := make([]tile, 0, 4*maxSplits)
	for i := range row.steps {
		tiles = append(tiles, row.step(i))
	}
	rest, isFirst := interval.Entire(), true
	for i, most := 0, len(tiles)+2*maxSplits; i < len(tiles); i++ {
		t := tiles[i]
		part := t.span()
		if part.Hi < x.Lo || x.Hi < part.Lo {
			continue
		}
		part = part.Meet(x)
		over := e.seriesOn(t)
		own := over[0].Sub(part.Scale(a))
		if over[2].IsFinite() {
			at, p := e.seriesOn(t.start()), t.start().span()
			step := part.Sub(p)
			own = at[0].Sub(p.Scale(a)).Add(at[1].Shift(-a).Add(over[2].Mul(step)).Mul(step))
		} else if len(tiles) < most && t.scale > row.scale-halvings {
			tiles = append(tiles, tile{t.function, t.scale - 1, 2 * t.index, 1}, tile{t.function, t.scale - 1, 2*t.index + 1, 1})
			continue
		}
		if isFirst {
			rest, isFirst = own, false
		}
		rest = rest.Hull(own)
	}
	f.start(rest)
	f.add(interval.Point(a), z)
	f.settle(4)
}

func (t tile) start() tile       { return tile{t.function, t.scale, t.index, 0} }
func (t tile) step(i int64) tile { return tile{t.function, t.scale, t.index + i, 1} }

func (t tile) span() interval.Interval {
	return interval.Interval{Lo: float64(t.index), Hi: float64(t.index + t.steps)}.Ldexp(t.scale)
}

// seriesOn remembers series, which cost far more than all else. No answer depends on the earlier ones.
func (e *expander) seriesOn(t tile) interval.Series {
	const capacity = 1 << 17
	s, known := e.series[t]
	if known {
		return s
	}
	switch x := t.span(); {
	case t.steps > 1: // step by step, which is tighter
		s = slices.Clone(e.seriesOn(t.step(0)))
		for i := int64(1); i < t.steps; i++ {
			for k, c := range e.seriesOn(t.step(i)) {
				s[k] = s[k].Hull(c)
			}
		}
	case t.function.IsDefined(x):
		s = t.function.Series(interval.Variable(x, e.degree+1))
	default:
		s = interval.Constant(interval.Entire(), e.degree+1)
	}
	if len(e.series) >= capacity {
		clear(e.series)
	}
	e.series[t] = s
	return s
}
