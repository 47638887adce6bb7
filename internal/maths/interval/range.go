package interval

// A Func maps the series of a variable to the series, of the same order, of one
// fixed function of that variable.
type Func = func(x Series) Series

// RangeOn encloses the range of f over x without splitting it. It intersects the
// natural enclosure with the Taylor forms about the midpoint, of every order up
// to the one given for which f has a remainder, and it uses the values at the
// ends wherever f is monotone. For a smooth f, the excess shrinks at least with
// the cube of the width from order 2 on.
func RangeOn(f Func, x Interval, order int) Interval {
	if x.IsPoint() {
		return valueAt(f, x.Lo)
	}
	if !x.IsFinite() || order < 1 {
		return f(Variable(x, 0))[0]
	}
	return newCell(f, x, order, valueAt(f, x.Lo), valueAt(f, x.Hi)).bounds
}

func valueAt(f Func, t float64) Interval { return f(Variable(Point(t), 0))[0] }

// A cell is a finite interval with what is known of a function on it.
type cell struct {
	x                 Interval
	atLo, atMid, atHi Interval // the values at the ends and the midpoint
	bounds            Interval // encloses the range
	split             bool     // its halves have replaced it
}

// newCell bounds f on x, given its values at the ends. The order is at least 1.
func newCell(f Func, x Interval, order int, atLo, atHi Interval) *cell {
	s := f(Variable(x, order))
	s = s[:max(1, s.known())]
	if len(s) <= 2 {
		order = 1
	}
	mid := x.Mid()
	p := f(Variable(Point(mid), order-1))
	c := &cell{x: x, atLo: atLo, atMid: p[0], atHi: atHi, bounds: s[0]}
	if len(s) > 1 {
		left := halfRange(p, s, Interval{SubDown(x.Lo, mid), 0}, atLo)
		right := halfRange(p, s, Interval{0, SubUp(x.Hi, mid)}, atHi)
		c.bounds = c.bounds.narrowed(left.Hull(right))
	}
	return c
}

// narrowed intersects two enclosures of one quantity. They can be disjoint only
// if a function is nowhere defined, and then the first will do.
func (a Interval) narrowed(b Interval) Interval {
	if c, ok := a.Intersect(b); ok {
		return c
	}
	return a
}

// halfRange encloses g(c+h) for h in d, which has 0 at one end. The series p is
// taken at c, the finite series s over an interval that holds the half, and atEnd
// is the value at its far end.
//
// Let D[k] be the remainder of order k, so that
//
//	g(c+h) = p[0] + ... + p[k-1]hᵏ⁻¹ + D[k]hᵏ.
//
// Then D[k] lies both in s[k] and in p[k] + h*D[k+1]. Intersecting the two at each
// step of Horner's rule gives the best of all orders at once. The same goes for
// g', whose coefficients are k*p[k] and k*s[k].
func halfRange(p, s Series, d, atEnd Interval) Interval {
	m := s.Order()
	rest, slope := s[m], s[m].Scale(float64(m))
	quadratic := rest
	for k := m - 1; k >= 1; k-- {
		quadratic = rest
		rest = s[k].narrowed(p[k].Add(rest.Mul(d)))
		slope = s[k].Scale(float64(k)).narrowed(p[k].Scale(float64(k)).Add(slope.Mul(d)))
	}
	change := rest.Mul(d)
	if m > 1 && p[1].IsFinite() {
		linear := p[1]
		if d.Lo < 0 {
			linear = linear.Neg()
		}
		change = change.narrowed(Interval{
			0 - parabolaMax(-linear.Lo, -quadratic.Lo, d.Mag()),
			parabolaMax(linear.Hi, quadratic.Hi, d.Mag()),
		})
	}
	y := p[0].Add(change)
	if slope.Lo >= 0 || slope.Hi <= 0 {
		return y.narrowed(p[0].Hull(atEnd))
	}
	return y
}

// parabolaMax bounds bh + ah² from above for 0 <= h <= r.
func parabolaMax(b, a, r float64) float64 {
	if a < 0 && b > 0 && b < MulUp(MulUp(-2, a), r) {
		return DivUp(MulUp(b, DivUp(b, -a)), 4) // the vertex, which may lie inside
	}
	return max(0, MulUp(r, AddUp(b, MulUp(a, r))))
}
