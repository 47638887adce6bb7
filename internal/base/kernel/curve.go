package kernel

import (
	"math"
	"sync/atomic"
)

// A curve's cells are centred on the multiples of CellWidth, from -lastCell to lastCell of them.
// The two at the ends stand for everything beyond, and have no polynomial.
const (
	CellWidth = 1.0 / 32
	lastCell  = 1 << 13
)

// Polynomial holds coefficients, the constant first. It fills one cache line.
type Polynomial [8]float64

// Line is the function Slope*x + Offset.
type Line struct{ Slope, Offset float64 }

// At returns the line's value, rounded once.
func (l Line) At(x float64) float64 { return math.FMA(l.Slope, x, l.Offset) }

// Curve is a function that is a polynomial on each cell, or else unknown there. A cell is
// fitted when a value first falls in it. A Curve is safe for concurrent use.
type Curve struct {
	cells [2*lastCell + 1]atomic.Pointer[Polynomial]
	fit   func(centre float64) *Polynomial
}

// Both give NaN, so the loop over values needs no test for them.
var unfitted, unknown = &Polynomial{math.NaN()}, &Polynomial{math.NaN()}

// NewCurve returns the curve whose polynomials, in the distance from a cell's centre, come from
// fit. That returns nil for a cell that has none, and may be called from several threads.
func NewCurve(fit func(centre float64) *Polynomial) *Curve {
	c := &Curve{fit: fit}
	for i := range c.cells {
		c.cells[i].Store(unfitted)
	}
	c.cells[0].Store(unknown)
	c.cells[2*lastCell].Store(unknown)
	return c
}

// Map sets each y to outer(curve(inner(x))), or to NaN where the curve is unknown, and reports
// whether all are finite. The slices must not overlap. A polynomial in t is evaluated by
// Horner's rule in t^2, on pairs of terms, with fused multiply-adds.
func (c *Curve) Map(y, x []float64, inner, outer Line) (finite bool) {
	done, finite := c.mapVectors(y, x, inner, outer)
	for i := 0; !finite && i < done; i++ {
		if math.IsNaN(y[i]) {
			y[i] = outer.At(c.at(inner.At(x[i])))
		}
	}
	for i := done; i < len(x); i++ {
		y[i] = outer.At(c.at(inner.At(x[i])))
	}
	if finite {
		y = y[done:]
	}
	for _, v := range y {
		if !(math.Abs(v) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}

func (c *Curve) at(z float64) float64 {
	if !(math.Abs(z) < lastCell*CellWidth) {
		return math.NaN()
	}
	nearest := math.RoundToEven(z / CellWidth)
	cell, centre := &c.cells[lastCell+int(nearest)], float64(nearest*CellWidth)
	p := cell.Load()
	if p == unfitted {
		if p = c.fit(centre + 0); p == nil { // not -0
			p = unknown
		}
		cell.Store(p)
	}
	t := z - centre
	sum := math.FMA(p[7], t, p[6])
	for k := 4; k >= 0; k -= 2 {
		sum = math.FMA(sum, t*t, math.FMA(p[k+1], t, p[k]))
	}
	return sum
}
