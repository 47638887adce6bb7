package unary

import (
	"cmp"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
)

// teeth is a quadratic fit L + P^2 in which P is 0 at every other knot. P^2 is smooth in such
// a valley, so L need not bend there, and a weight is saved. In return the two cells at a peak
// of P share its height, which ties each knot to the next: they are placed all at once.
type teeth struct {
	sketch *curve.Sketch
	recent *[64]curve.Point // values of the sketch: a nudge to one unknown leaves most of them as they were
	signs  []float64        // of the cells
	parity int              // of the knots at which P is 0
	band   float64          // the error, and
	height float64          // the value of P^2, that count as equally bad
}

// Each knot has three unknowns.
const (
	position = iota
	offset   // of the fit from the sketch
	excess   // of P^2 over what the sketch's sag on the cell before asks for
	unknowns
)

// at returns the sketch's value at x.
func (t teeth) at(x float64) float64 {
	const golden = 0x9e3779b97f4a7c15 // Fibonacci hashing
	p := &t.recent[math.Float64bits(x)*golden>>58]
	if p.X != x || x == 0 {
		*p = curve.Point{X: x, Y: t.sketch.At(x)}
	}
	return p.Y
}

func (t teeth) isLow(knot int) bool { return knot%2 == t.parity }

// isValley reports whether L runs straight through a knot. It cannot where a gate switches.
func (t teeth) isValley(knot int) bool {
	return t.isLow(knot) && knot > 0 && knot < len(t.signs) && t.signs[knot-1] == t.signs[knot]
}

// isFree reports whether an unknown may move.
func (t teeth) isFree(index int) bool {
	switch knot := index / unknowns; index % unknowns {
	case position:
		return knot > 0 && knot < len(t.signs)
	case offset:
		return !t.isValley(knot)
	default:
		return !t.isLow(knot)
	}
}

// span returns the nearest knots around a cell at which L bends.
func (t teeth) span(i int) (first, last int) {
	if first, last = i, i+1; t.isValley(first) {
		first--
	} else if t.isValley(last) {
		last++
	}
	return first, last
}

// sag returns the height of the P^2 that sags between two points as the sketch does.
func (t teeth) sag(lo, hi float64) float64 {
	return float64(2 * math.FMA(-2, t.at((lo+hi)/2), t.at(lo)+t.at(hi)))
}

// squared returns P^2 at a knot. Measured from the sag, it hardly needs to change as knots move.
func (t teeth) squared(v []float64, knot int) float64 {
	if t.isLow(knot) {
		return 0
	}
	before := max(knot-1, 0)
	return math.FMA(t.signs[before], t.sag(v[unknowns*before], v[unknowns*(before+1)]), v[unknowns*knot+excess])
}

// cell returns the i-th cell for given unknowns, and the height of P^2 on it.
func (t teeth) cell(v []float64, i int) (c cell, height float64) {
	at := func(knot, unknown int) float64 { return v[unknowns*knot+unknown] }
	c = cell{lo: at(i, position), hi: at(i+1, position), sign: t.signs[i], straight: t.isValley(i)}
	first, last := t.span(i)
	var squares [3]float64
	for knot := first; knot <= last; knot++ {
		squares[knot-first] = t.squared(v, knot)
	}
	line := func(knot int) float64 {
		return math.FMA(-c.sign, squares[knot-first], t.at(at(knot, position))+at(knot, offset))
	}
	origin, level := at(first, position), line(first)
	slope := (line(last) - level) / (at(last, position) - origin)
	from := math.FMA(c.sign, squares[i-first], math.FMA(slope, c.lo-origin, level))
	to := math.FMA(c.sign, squares[i+1-first], math.FMA(slope, c.hi-origin, level))
	height = squares[i-first] + squares[i+1-first]
	c.p[2] = float64(c.sign * height / 4)
	c.p[0], c.p[1] = float64((from+to)/2)-c.p[2], (to-from)/2
	if c.g = math.Sqrt(height) / 2; t.isLow(i + 1) {
		c.g = -c.g
	}
	return c, height
}

// misses returns a cell's errors at some nodes and its height, each over what is allowed.
// They are NaN unless the knots ascend and the height is a square.
func (t teeth) misses(v []float64, i int) (r residuals) {
	c, height := t.cell(v, i)
	if !(c.lo < c.hi && height >= 0) {
		return residuals{math.NaN()}
	}
	for j, node := range [len(r) - 1]float64{-1, -0.7, -0.56, -0.4, 0, 0.4, 0.56, 0.7, 1} {
		r[j] = (c.p.At(node) - t.at(math.FMA((node+1)/2, c.hi-c.lo, c.lo))) / t.band
	}
	r[len(r)-1] = height / t.height
	return r
}

// start returns unknowns near the given knots. It moves each peak to where the sketch sags
// equally on its two sides.
func (t teeth) start(knots []float64) []float64 {
	v := make([]float64, unknowns*len(knots))
	for i, x := range knots {
		if !t.isLow(i) && i > 0 && i < len(t.signs) && t.signs[i-1] == t.signs[i] {
			lo, hi := knots[i-1], knots[i+1]
			x = bisect(func(x float64) float64 { return math.Abs(t.sag(lo, x)) - math.Abs(t.sag(x, hi)) }, lo, hi)
		}
		v[unknowns*i+position] = x
	}
	for i := range knots {
		v[unknowns*i+excess] = max(-2*t.squared(v, i), 0)
	}
	return v
}

// fit returns the best cells near the given knots, and their distance from the sketch.
func (t teeth) fit(knots []float64, g grid) (cells []cell, miss float64) {
	v := t.start(knots)
	scales := make([]float64, len(v))
	for index := range scales {
		if knot := index / unknowns; t.isFree(index) && index%unknowns == position {
			scales[index] = (knots[knot+1] - knots[knot-1]) / 64
		} else if t.isFree(index) {
			scales[index] = t.band
		}
	}
	v = leveller{len(t.signs), t.misses, func(i int) (int, int) {
		first, last := t.span(i)
		return unknowns * max(first-1, 0), unknowns * (last + 1)
	}, scales}.level(v)
	for i := 1; i < len(t.signs); i++ {
		v[unknowns*i] = g.near(v[unknowns*i], v[unknowns*(i-1)])
	}
	for i := range t.signs {
		c, height := t.cell(v, i)
		if !(c.lo < c.hi && height >= 0) {
			return nil, math.Inf(1)
		}
		y := t.sketch.Sample(c.lo, c.hi)
		cells, miss = append(cells, c), max(miss, c.peak(&y), c.jointMiss(t.sketch))
	}
	return cells, miss
}

// respace returns the knots and signs of n cells that are spread as the given ones are.
// The last of those counts only as far as the count says.
func respace(cells []cell, count float64, n int) (knots, signs []float64) {
	for i := range n {
		place := float64(float64(i) * count / float64(n))
		k := int(place)
		part := (place - float64(k)) / min(count-float64(k), 1)
		knots = append(knots, math.FMA(part, cells[k].hi-cells[k].lo, cells[k].lo))
		signs = append(signs, cells[int((float64(i)+0.5)*count/float64(n))].sign)
	}
	return append(knots, cells[len(cells)-1].hi), signs
}

// tryTeeth returns the smallest draft with teeth that is like a quadratic one, if it is smaller.
func (s *search) tryTeeth(d draft) (best draft, ok bool) {
	const mostCells = 64
	cells, count := s.march(d.recipe, math.Inf(1))
	if len(cells) < 2 || len(cells) > mostCells || len(d.view.sketch.Kinks(d.view.x.Lo, d.view.x.Hi)) > 0 {
		return d, false
	}
	t := teeth{sketch: d.view.sketch, recent: new([64]curve.Point), band: s.band(d.recipe)}
	tallest := 4 * math.Abs(slices.MaxFunc(cells, func(a, b cell) int { return cmp.Compare(math.Abs(a.p[2]), math.Abs(b.p[2])) }).p[2])
	best = d
	// try reports whether n cells come within a weight of the best. Sizes are nearly level in n.
	try := func(n int) (near bool) {
		var knots []float64
		knots, t.signs = respace(cells, count, n)
		for t.parity = range 2 {
			for _, part := range []float64{0.85, 1.25} {
				t.height = tallest * part
				fitted, miss := t.fit(knots, grid{d.view.origin, s.Type})
				r := d.recipe
				r.shape.teeth = true
				if r.share = 1 - miss/(s.budget(r)*(1-proofSlack)); !(r.share > 0) {
					continue
				}
				for _, r.table.pivot = range pivots {
					fit := lift(fitted, r.shape, r.table)
					fit.snap(r.table, s.Type)
					plan := s.wire(r, fit, s.budget(r)*(1-r.share))
					near = near || s.cost(plan) < s.cost(best.plan)+s.Goal.Cost(2, 1)
					if s.cost(plan) < s.cost(best.plan) && s.meets(plan) {
						best = draft{r, fit, plan}
					}
				}
			}
		}
		return near
	}
	const farthest = 5
	for n := len(cells); n <= len(cells)+farthest && (try(n) || n < len(cells)+2); {
		n++
	}
	for n := len(cells) - 1; n >= max(len(cells)-farthest, 2) && try(n); {
		n--
	}
	return best, best.shape.teeth
}
