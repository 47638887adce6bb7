package surrogate

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// cell is a box, and coordinates t in which its points are mid + rad*t, with every |t| at most 1.
type cell struct {
	sides    [MaxInputs]interval.Interval
	mid, rad [MaxInputs]float64
}

func (c *cell) set(axis int, side interval.Interval) {
	c.sides[axis], c.mid[axis], c.rad[axis] = side, side.Mid(), side.Rad()
}

// cut returns the parts on either side of a point inside one of the sides.
func (c *cell) cut(axis int, at float64) [2]cell {
	parts := [2]cell{*c, *c}
	parts[0].set(axis, interval.Interval{Lo: c.sides[axis].Lo, Hi: at})
	parts[1].set(axis, interval.Interval{Lo: at, Hi: c.sides[axis].Hi})
	return parts
}

// canHalve reports whether the middle of a side lies inside it.
func (c *cell) canHalve(axis int) bool {
	return c.sides[axis].Lo < c.mid[axis] && c.mid[axis] < c.sides[axis].Hi
}

// taylor is a Taylor model: at each point of a cell, a quantity is within the remainder of a polynomial
// in the cell's coordinates. If the remainder is infinite it says nothing.
type taylor struct {
	*basis
	degree       int
	coefficients []float64 // of the monomials up to that degree
	remainder    float64

	// size bounds the sum of the sizes of the coefficients and the remainder. Until an operation
	// settles, it is the sum of the sizes of that operation's terms instead.
	size float64
}

func (b *basis) newTaylor() taylor {
	return taylor{basis: b, coefficients: make([]float64, 1, len(b.monomials))}
}

// start begins a sum with a constant.
func (f *taylor) start(c interval.Interval) {
	f.degree, f.coefficients = 0, append(f.coefficients[:0], 0)
	f.remainder, f.size = math.Inf(1), math.Inf(1)
	if c.IsFinite() {
		f.coefficients[0], f.remainder = c.Mid(), c.Rad()
		f.size = interval.AddUp(math.Abs(c.Mid()), c.Rad())
	}
}

// raise makes room for the monomials up to a degree.
func (f *taylor) raise(degree int) {
	if had := len(f.coefficients); degree > f.degree {
		f.degree, f.coefficients = degree, f.coefficients[:f.count(degree)]
		clear(f.coefficients[had:])
	}
}

// add adds w times g to a sum, rounding to nearest.
func (f *taylor) add(w interval.Interval, g *taylor) {
	weight, doubt := w.Lo, 0.0
	if !w.IsPoint() {
		weight, doubt = w.Mid(), w.Rad()
	}
	f.raise(g.degree)
	sum := f.coefficients[:len(g.coefficients)]
	for i, c := range g.coefficients {
		sum[i] += float64(weight * c)
	}
	f.remainder += float64(math.Abs(weight)*g.remainder) + float64(doubt*g.size)
	f.size += float64((math.Abs(weight) + doubt) * g.size)
}

// lost bounds what an operation loses to rounding, if the sizes of its terms add up to about the given
// one, and none goes through more than n roundings.
//
// With u = 2^-53, the errors of all coefficients and of the remainder add up to at most n u/(1 - n u) times
// the true size, and the computed size is at least 1 - n u times that. 4 n u covers both.
// Underflow loses under 2^-1074 a product, and there are far fewer than 2^500 of them.
func lost(n int, size float64) float64 {
	return float64(float64(n)*0x1p-51*size) + 0x1p-500
}

// settle ends an operation in which no term went through more than n roundings.
func (f *taylor) settle(n int) {
	f.remainder += lost(n+1, f.size)
	size := f.remainder
	for _, c := range f.coefficients {
		size += math.Abs(c)
	}
	if f.size = size + lost(len(f.coefficients)+1, size); !(f.size <= math.MaxFloat64) {
		f.start(interval.Entire())
	}
}

// sizeOf returns the sum of the sizes of the coefficients of one degree, rounded to nearest.
func (f *taylor) sizeOf(degree int) (size float64) {
	for _, c := range f.coefficients[f.starts[degree]:f.starts[degree+1]] {
		size += math.Abs(c)
	}
	return size
}

// multiply sets f to a times b, plus c. Terms above the given degree join the remainder, as do
//
//	(A + r)(B + s) - AB = r (B + s) + A s.
func (f *taylor) multiply(a, b *taylor, c interval.Interval, degree int) {
	f.start(c)
	f.raise(min(degree, a.degree+b.degree))
	f.remainder += float64(a.remainder*b.size) + float64(a.size*b.remainder)
	f.size += float64(a.size * b.size)
	var above [maxOrder + 2]float64 // the sizes of b's terms from each degree up
	for j := b.degree; j >= 0; j-- {
		above[j] = above[j+1] + b.sizeOf(j)
	}
	for i := range a.degree + 1 {
		kept := max(min(b.degree, degree-i), -1)
		f.remainder += float64(a.sizeOf(i) * above[kept+1])
		right := b.coefficients[:f.count(kept)]
		for k := f.starts[i]; k < f.starts[i+1]; k++ {
			if left := a.coefficients[k]; left != 0 {
				for j, product := range f.products[k][:len(right)] {
					f.coefficients[product] += float64(left * right[j])
				}
			}
		}
	}
	f.settle(len(a.coefficients) + len(b.coefficients) + 2*maxOrder + 4)
}

// restrict sets f to g in the coordinates of a part of its cell, which differs along one axis.
//
// There t = shift + scale t', and t^e is multiplied out by Pascal's rule. The sizes of its terms add up
// to (|shift| + scale)^e. Each has e factors that were rounded twice, and e products and sums.
func (f *taylor) restrict(g *taylor, whole, part *cell, axis int) {
	shift, scale := (part.mid[axis]-whole.mid[axis])/whole.rad[axis], part.rad[axis]/whole.rad[axis]
	var powers [maxOrder + 1][maxOrder + 1]float64 // by e and the power of t'
	powers[0][0] = 1
	f.start(interval.Interval{})
	f.raise(g.degree)
	f.remainder, f.size = g.remainder, g.size
	for e := 1; e <= g.degree; e++ {
		for k, c := range powers[e-1][:e] {
			powers[e][k] += float64(c * shift)
			powers[e][k+1] = c * scale
		}
		f.size *= max(math.Abs(shift)+scale, 1)
	}
	lower := f.lower[axis]
	for i, c := range g.coefficients {
		e := f.monomials[i][axis]
		for k, to := int(e), i; k >= 0; k, to = k-1, lower[to] {
			f.coefficients[to] += float64(c * powers[e][k])
		}
	}
	f.settle(5*maxOrder + 2)
}

// shorten moves the terms of the highest degree to the remainder, if they are no larger than is given.
func (f *taylor) shorten(negligible float64) {
	if size := f.sizeOf(f.degree); f.degree > 1 && size <= negligible {
		n := len(f.coefficients)
		f.degree, f.remainder = f.degree-1, f.remainder+size
		f.coefficients = f.coefficients[:f.count(f.degree)]
		f.settle(n)
	}
}

// polynomialRange encloses the polynomial, without the remainder. A square lies in [0, 1], and any other
// monomial in [-1, 1].
func (f *taylor) polynomialRange() interval.Interval {
	centre, radius := f.coefficients[0], 0.0
	for i := 1; i < len(f.coefficients); i++ {
		c := f.coefficients[i]
		if f.isSquare[i] {
			c = float64(c / 2)
			centre += c
		}
		radius += math.Abs(c)
	}
	radius += lost(2*len(f.coefficients)+2, f.size)
	return interval.Interval{Lo: centre - radius, Hi: centre + radius}
}

func (f *taylor) bounds() interval.Interval {
	if math.IsInf(f.size, 0) {
		return interval.Entire()
	}
	return f.polynomialRange().Widen(f.remainder)
}
