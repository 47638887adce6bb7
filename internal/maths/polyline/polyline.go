// Package polyline holds continuous piecewise-linear functions of one variable, and writes them as
// sums of hinges, which is how a layer of ReLUs computes one.
package polyline

import (
	"slices"
	"sort"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Line is a continuous piecewise-linear function of the whole real line. Its real knots, values
// and slopes are given by enclosures. It has at least one knot, at which it need not bend.
type Line struct {
	Knots  []interval.Interval // both ends ascend
	Values []interval.Interval // at each knot
	Slopes []interval.Interval // before the first knot, and then after each
}

// New returns the line with the given enclosures, whose real knots ascend. It keeps the slices, and
// narrows knots that overlap so that their ends ascend too.
func New(knots, values, slopes []interval.Interval) Line {
	for i := 1; i < len(knots); i++ {
		knots[i].Lo = max(knots[i].Lo, knots[i-1].Lo)
	}
	for i := len(knots) - 2; i >= 0; i-- {
		knots[i].Hi = min(knots[i].Hi, knots[i+1].Hi)
	}
	return Line{knots, values, slopes}
}

// Through returns the line through points that ascend in X. It goes straight on past the first
// and the last, which are therefore no knots unless there is no other.
func Through(points []Point) Line {
	var l Line
	for i, p := range points[1:] {
		l.Slopes = append(l.Slopes, points[i].SlopeTo(p))
	}
	corners := points[:1]
	switch len(points) {
	case 1:
		l.Slopes = make([]interval.Interval, 2)
	case 2:
		l.Slopes = append(l.Slopes, l.Slopes[0])
	default:
		corners = points[1 : len(points)-1]
	}
	for _, p := range corners {
		l.Knots, l.Values = append(l.Knots, interval.Point(p.X)), append(l.Values, interval.Point(p.Y))
	}
	return l
}

// pieces returns the first and the last piece that x may meet, if only at an end. Piece i lies
// before knot i.
func (l Line) pieces(x interval.Interval) (first, last int) {
	first = sort.Search(len(l.Knots), func(i int) bool { return l.Knots[i].Hi >= x.Lo })
	if first < len(l.Knots) && l.Knots[first].Lo > x.Hi {
		return first, first
	}
	last = sort.Search(len(l.Knots), func(i int) bool { return l.Knots[i].Lo > x.Hi })
	return min(first, last), max(first, last)
}

// along encloses the straight line of a piece on x.
func (l Line) along(piece int, x interval.Interval) interval.Interval {
	anchor := max(piece-1, 0)
	if piece < len(l.Knots) && x.Sub(l.Knots[piece]).Mag() < x.Sub(l.Knots[anchor]).Mag() {
		anchor = piece // a far knot would cost digits
	}
	return x.Sub(l.Knots[anchor]).Mul(l.Slopes[piece]).Add(l.Values[anchor])
}

// At encloses the value at x.
func (l Line) At(x float64) interval.Interval {
	first, last := l.pieces(interval.Point(x))
	value := l.along(first, interval.Point(x))
	for piece := first + 1; piece <= last; piece++ {
		value = value.Hull(l.along(piece, interval.Point(x)))
	}
	return value
}

// Range encloses the values on x. They are extreme at its ends or at a knot.
func (l Line) Range(x interval.Interval) interval.Interval {
	if !x.IsFinite() {
		return interval.Entire()
	}
	if x.IsPoint() {
		return l.At(x.Lo)
	}
	values := l.At(x.Lo).Hull(l.At(x.Hi))
	first, last := l.pieces(x)
	for _, value := range l.Values[first:last] {
		values = values.Hull(value)
	}
	return values
}

// Slope encloses the slopes on x, and on both sides of a knot at its end.
func (l Line) Slope(x interval.Interval) interval.Interval {
	first, last := l.pieces(x)
	return interval.Hull(l.Slopes[first : last+1])
}

// Series is the line as an [interval.Func].
func (l Line) Series(x interval.Series) interval.Series {
	outer := interval.Constant(l.Range(x[0]), x.Order())
	if x.Order() == 0 || !outer[0].IsFinite() {
		return outer
	}
	first, last := l.pieces(x[0])
	if outer[1] = interval.Hull(l.Slopes[first : last+1]); first < last {
		for k := 2; k < len(outer); k++ {
			outer[k] = interval.Entire()
		}
	}
	return x.Compose(outer)
}

// Within returns a line that equals l on x, and has only the knots inside x. If there are none, it
// turns level at the given point below x, so that one hinge computes it.
func (l Line) Within(x interval.Interval, below float64) Line {
	first := sort.Search(len(l.Knots), func(i int) bool { return l.Knots[i].Hi > x.Lo })
	end := sort.Search(len(l.Knots), func(i int) bool { return l.Knots[i].Lo >= x.Hi })
	if first < end {
		return Line{l.Knots[first:end], l.Values[first:end], l.Slopes[first : end+1]}
	}
	knot := interval.Point(below)
	return Line{[]interval.Interval{knot}, []interval.Interval{l.along(first, knot)}, []interval.Interval{{}, l.Slopes[first]}}
}

// WithKnot returns the same function with a knot at x, and the index of that knot. x must not lie
// within the enclosure of another knot.
func (l Line) WithKnot(x float64) (Line, int) {
	knot := interval.Point(x)
	i := sort.Search(len(l.Knots), func(i int) bool { return l.Knots[i].Hi >= x })
	if i < len(l.Knots) && l.Knots[i] == knot {
		return l, i
	}
	insert := func(list []interval.Interval, item interval.Interval) []interval.Interval {
		return slices.Concat(list[:i], []interval.Interval{item}, list[i:])
	}
	return Line{insert(l.Knots, knot), insert(l.Values, l.along(i, knot)), insert(l.Slopes, l.Slopes[i])}, i
}
