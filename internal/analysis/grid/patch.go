package grid

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// cell names a cell of a grid by its first point on each axis.
type cell [MaxInputs]int

// cellRange is the cells from first to last on each axis.
type cellRange struct{ first, last cell }

// cells returns those that a box meets, if only at their edge.
func (f *Interpolant) cells(box formula.Box) (r cellRange) {
	for a, side := range box {
		joints := f.axes[a][1 : len(f.axes[a])-1]
		r.first[a], _ = slices.BinarySearch(joints, side.Lo)
		last, touches := slices.BinarySearch(joints, side.Hi)
		if touches {
			last++
		}
		r.last[a] = last
		if f.inner != nil {
			first, last := f.inner.first[a], f.inner.last[a]
			r.first[a], r.last[a] = min(max(r.first[a], first), last), min(max(r.last[a], first), last)
		}
	}
	return r
}

// Within returns the interpolant as a function on a finite box, outside which it must not be asked. It
// leaves out the cells that only touch the box, which agree with their neighbours there. So a joint at
// an edge of the box does not end a series.
func (f *Interpolant) Within(box formula.Box) *Interpolant {
	if f == nil || len(box) != f.Inputs() {
		return f
	}
	within, inner := *f, f.cells(box)
	for a, side := range box {
		if inner.first[a] < inner.last[a] && f.axes[a][inner.first[a]+1] == side.Lo {
			inner.first[a]++
		}
		if inner.first[a] < inner.last[a] && f.axes[a][inner.last[a]] == side.Hi {
			inner.last[a]--
		}
	}
	within.inner = &inner
	return &within
}

// Knots returns the points of an axis, which must not be changed.
func (f *Interpolant) Knots(input int) []float64 {
	if input < 0 || input >= f.Inputs() {
		return nil
	}
	return f.axes[input]
}

func (r cellRange) count() int {
	count := 1
	for a, first := range r.first {
		count *= r.last[a] - first + 1
	}
	return count
}

func (r cellRange) all(yield func(cell) bool) {
	for c := r.first; yield(c) && c != r.last; {
		a := MaxInputs - 1
		for ; c[a] == r.last[a]; a-- {
			c[a] = r.first[a]
		}
		c[a]++
	}
}

// part returns what a cell holds of a side that meets it. The outermost cells have no outer end.
func (f *Interpolant) part(a, i int, side interval.Interval) interval.Interval {
	if i > 0 {
		side.Lo = max(side.Lo, f.axes[a][i])
	}
	if i+2 < len(f.axes[a]) {
		side.Hi = min(side.Hi, f.axes[a][i+1])
	}
	return side
}

// patch is the polynomial of one output on one cell. Its form changes one axis at a time.
type patch struct {
	*Interpolant
	cell         cell
	coefficients []interval.Interval // a cube with a side of terms
	line         []interval.Interval
}

func (f *Interpolant) newPatch() *patch {
	size := 1
	for range f.axes {
		size *= f.terms
	}
	return &patch{Interpolant: f, coefficients: make([]interval.Interval, size), line: make([]interval.Interval, f.terms)}
}

// load takes the form that the grid holds.
func (p *patch) load(output int, c cell) {
	p.cell = c
	p.gather(p.coefficients, output, c)
}

// gather fills a cube with what the grid holds of a cell. Along each axis, that is the values at the
// cell's two ends, and for a cubic rule then the second derivatives there.
func (f *Interpolant) gather(cube []interval.Interval, output int, c cell) {
	bits := f.terms / 2 // of an index, for each axis
	for i := range cube {
		set, point, stride := 0, 0, 1
		for a, rest := len(f.axes)-1, i; a >= 0; a, rest = a-1, rest>>bits {
			k := rest & (f.terms - 1)
			second, end := k>>1, k&1
			set, point, stride = set|second<<a, point+(c[a]+end)*stride, stride*len(f.axes[a])
		}
		cube[i] = f.data[output][set][point]
	}
}

func (p *patch) along(a int, change func(line []interval.Interval)) {
	stride := 1
	for range p.axes[a+1:] {
		stride *= p.terms
	}
	eachLine(p.coefficients, stride, p.line, change)
}

// expand turns an axis from the loaded form to powers of x - at. On a cell of length h with
// values y and second derivatives m, the coefficients about the cell's start are
//
//	y0,   (y1 - y0)/h - h (2 m0 + m1)/6,   m0/2,   (m1 - m0)/(6h)
func (p *patch) expand(a int, at float64) {
	start := p.axes[a][p.cell[a]]
	h, offset := interval.Point(p.axes[a][p.cell[a]+1]).Shift(-start), interval.Point(at).Shift(-start)
	sixth, sixfold := h.Div(interval.Point(6)), h.Scale(6)
	p.along(a, func(c []interval.Interval) {
		c[1] = c[1].Sub(c[0]).Div(h)
		if len(c) == 4 {
			m0, m1 := c[2], c[3]
			c[1], c[2], c[3] = c[1].Sub(m0.Scale(2).Add(m1).Mul(sixth)), m0.Scale(0.5), m1.Sub(m0).Div(sixfold)
		}
		shift(c, offset)
	})
}

// shift turns the coefficients of p(x) into those of p(x + t), for every t in the offset.
func shift(c []interval.Interval, offset interval.Interval) { shiftLowest(c, offset, len(c)) }

// shiftLowest is shift for the first count coefficients, and spoils the rest.
func shiftLowest(c []interval.Interval, offset interval.Interval, count int) {
	if offset.Mag() == 0 {
		return
	}
	for done := range min(count, len(c)-1) {
		for k := len(c) - 2; k >= done; k-- {
			c[k] = c[k].Add(c[k+1].Mul(offset))
		}
	}
}

// toBernstein turns an axis from the loaded form to the Bernstein coefficients on a part of the cell. On all
// of it, those of a linear rule are its values, and those of a cubic one
//
//	y0,   y0 + (y1 - y0)/3 - h^2 (2 m0 + m1)/18,   y1 - (y1 - y0)/3 - h^2 (m0 + 2 m1)/18,   y1
func (p *patch) toBernstein(a int, part interval.Interval) {
	width := interval.Point(part.Hi).Shift(-part.Lo)
	switch ends := p.axes[a][p.cell[a]:]; {
	case part.Lo != ends[0] || part.Hi != ends[1]:
		p.expand(a, part.Lo)
		p.along(a, func(c []interval.Interval) { powersToBernstein(c, width) })
	case p.terms == 4:
		bow := width.Mul(width).Div(interval.Point(18))
		p.along(a, func(c []interval.Interval) {
			y0, y1, m0, m1 := c[0], c[1], c[2], c[3]
			third, both := y1.Sub(y0).Div(interval.Point(3)), m0.Add(m1)
			c[1], c[2], c[3] = y0.Add(third.Sub(both.Add(m0).Mul(bow))), y1.Sub(third.Add(both.Add(m1).Mul(bow))), y1
		})
	}
}

// powersToBernstein turns the coefficients of a polynomial of degree n into its Bernstein
// coefficients on [0, width]:
//
//	b_i = sum_k C(i,k) c_k width^k / C(n,k)
func powersToBernstein(c []interval.Interval, width interval.Interval) {
	if width.Mag() == 0 {
		for k := range c {
			c[k] = c[0]
		}
		return
	}
	n, factor := len(c)-1, interval.Point(1)
	for k := 1; k <= n; k++ {
		factor = factor.Mul(width).Scale(float64(k)).Div(interval.Point(float64(n - k + 1)))
		c[k] = c[k].Mul(factor)
	}
	for done := range n {
		for i := n; i > done; i-- {
			c[i] = c[i].Add(c[i-1])
		}
	}
}
