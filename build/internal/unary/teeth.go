package unary

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
)

// teeth is a quadratic fit L + P^2 in which P is 0 at every other knot. P^2 is smooth in such
// a valley, so L need not bend there, and a weight is saved. In return the two cells at a peak
// of P share its height, which ties each knot to the next: they are placed all at once.
type teeth struct {
	sketch *curve.Sketch
	recent *sketchCache
	signs  []float64 // of the cells
	parity int       // of the knots at which P is 0
	band   float64   // the error, and
	height float64   // the value of P^2, that count as equally bad
}

// Each knot has three unknowns.
const (
	position = iota
	offset   // of the fit from the sketch
	excess   // of P^2 over what the sketch's sag on the cell before asks for
	unknowns
)

// sketchCache holds recent values of the sketch: a nudge to one unknown leaves most of them as they were.
type sketchCache [1 << cacheBits]curve.Point

const cacheBits = 6

// at returns the sketch's value at x.
func (t teeth) at(x float64) float64 {
	const golden = 0x9e3779b97f4a7c15 // Fibonacci hashing
	p := &t.recent[math.Float64bits(x)*golden>>(64-cacheBits)]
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
	first, last = i, i+1
	if t.isValley(first) {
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
	c.g = math.Sqrt(height) / 2
	if t.isLow(i + 1) {
		c.g = -c.g
	}
	return c, height
}

// toothNodes are empirical. They crowd around 1/sqrt(3), where the error of a parabola mostly peaks.
var toothNodes = [len(residuals{}) - 1]float64{-1, -0.7, -0.56, -0.4, 0, 0.4, 0.56, 0.7, 1}

// misses returns a cell's errors at some nodes and its height, each over what is allowed.
// They are NaN unless the knots ascend and the height is a square.
func (t teeth) misses(v []float64, i int) (r residuals) {
	c, height := t.cell(v, i)
	if !(c.lo < c.hi && height >= 0) {
		return residuals{math.NaN()}
	}
	for j, node := range toothNodes {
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

// solve returns the best unknowns near the given knots. It starts from those for another height, if there are any.
func (t teeth) solve(knots, v []float64) []float64 {
	const smallMove = 1.0 / 64 // of a knot's two cells; empirical: it changes the error by about a band
	isNear := v != nil
	if !isNear {
		v = t.start(knots)
	}
	scales := make([]float64, len(v))
	for index := range scales {
		if knot := index / unknowns; t.isFree(index) && index%unknowns == position {
			scales[index] = (knots[knot+1] - knots[knot-1]) * smallMove
		} else if t.isFree(index) {
			scales[index] = t.band
		}
	}
	reads := func(i int) (int, int) {
		first, last := t.span(i)
		return unknowns * max(first-1, 0), unknowns * (last + 1)
	}
	return minimaxSolver{len(t.signs), t.misses, reads, scales}.minimise(v, isNear)
}

// fit returns the cells for given unknowns, with their knots on a grid, and their distance from the sketch.
func (t teeth) fit(v []float64, g grid) (cells []cell, miss float64) {
	v = slices.Clone(v)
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

// toothedDrafts returns drafts with teeth for those quadratic ones that might then beat the first.
func (s *search) toothedDrafts(drafts []draft) (toothed []draft) {
	const squareSaving = 4 // empirical: teeth save half a weight a knot, and about so many in the square
	for _, d := range drafts {
		saving := s.Goal.Cost(len(d.fit.knots())/2+squareSaving, 1)
		if d.shape.degree != 2 || s.cost(d.plan)-saving >= s.cost(drafts[0].plan) || s.fitBudgetSpent() {
			continue
		}
		if best := s.withTeeth(d); best.shape.teeth {
			toothed = append(toothed, best)
		}
	}
	return toothed
}

// withTeeth returns the smallest of a quadratic draft and those with teeth that are like it.
func (s *search) withTeeth(d draft) draft {
	// Empirical: they trade time against size. The number of cells changes by at most farthest.
	const maxCells, farthest = 64, 5
	heights := []float64{0.85, 1.25} // to aim at, as multiples of the draft's tallest square

	cells, count := s.march(d.recipe, math.Inf(1))
	if len(cells) < 2 || len(cells) > maxCells || len(d.view.sketch.Kinks(d.view.x.Lo, d.view.x.Hi)) > 0 {
		return d
	}
	tallest := 0.0
	for _, c := range cells {
		tallest = max(tallest, 4*math.Abs(c.p[2]))
	}
	t := teeth{sketch: d.view.sketch, recent: new(sketchCache), band: s.band(d.recipe)}
	best := d
	// try reports whether n cells come within a weight of the best. Sizes are nearly level in n.
	try := func(n int) (near bool) {
		var knots []float64
		knots, t.signs = respace(cells, count, n)
		for parity := range 2 {
			var solved []float64
			for _, height := range heights {
				t.parity, t.height = parity, tallest*height
				solved = t.solve(knots, solved)
				for _, other := range s.wireTeeth(d.recipe, t, solved) {
					near = near || s.cost(other.plan) < s.cost(best.plan)+s.Goal.Cost(2, 1)
					if s.cost(other.plan) < s.cost(best.plan) && s.meets(other.plan) {
						best = other
					}
				}
			}
		}
		return near
	}
	for n := len(cells); n <= len(cells)+farthest; n++ {
		if near := try(n); !near && n >= len(cells)+2 {
			break
		}
	}
	for n := len(cells) - 1; n >= max(len(cells)-farthest, 2); n-- {
		if near := try(n); !near {
			break
		}
	}
	return best
}

// wireTeeth returns a draft of solved teeth for each pivot. Their plans may be nil.
func (s *search) wireTeeth(r recipe, t teeth, solved []float64) (drafts []draft) {
	cells, miss := t.fit(solved, grid{r.view.origin, s.Type})
	r.shape.teeth = true
	r.share = 1 - miss/(s.budget(r)*(1-proofSlack))
	if !(r.share > 0) {
		return nil
	}
	for _, pivot := range pivots {
		r.layout.pivot = pivot
		fit := lift(cells, r.shape, r.layout)
		fit.snap(r.layout, s.Type)
		drafts = append(drafts, draft{r, fit, s.wire(r, fit, s.budget(r)*(1-r.share), math.Inf(1))})
	}
	return drafts
}
