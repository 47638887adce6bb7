package polyline

import (
	"sort"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Point is a corner of a line.
type Point struct{ X, Y float64 }

// SlopeTo encloses the slope from p to q.
func (p Point) SlopeTo(q Point) interval.Interval {
	return interval.Point(q.Y).Shift(-p.Y).Div(interval.Point(q.X).Shift(-p.X))
}

// Points is the broken line through at least two points that ascend in X. It goes straight on past
// its ends. Unlike those of a [Line], its corners are floats.
type Points []Point

// Slope encloses the slope from point i to the next.
func (l Points) Slope(i int) interval.Interval { return l[i].SlopeTo(l[i+1]) }

// Steepest bounds the size of the slope.
func (l Points) Steepest() (slope float64) {
	for i := range len(l) - 1 {
		slope = max(slope, l.Slope(i).Mag())
	}
	return slope
}

// Piece returns the index of the piece that runs to the right of x, or of the last.
func (l Points) Piece(x float64) int {
	return sort.Search(len(l)-2, func(i int) bool { return l[i+1].X > x })
}

// At encloses the value at x, and is exact at a point.
func (l Points) At(x float64) interval.Interval {
	i := l.Piece(x)
	if x == l[i+1].X {
		return interval.Point(l[i+1].Y)
	}
	return interval.Point(x).Shift(-l[i].X).Mul(l.Slope(i)).Shift(l[i].Y)
}

// Values returns the range between the ends.
func (l Points) Values() interval.Interval {
	values := interval.Point(l[0].Y)
	for _, p := range l {
		values = values.Hull(interval.Point(p.Y))
	}
	return values
}

// Gap encloses l - weight*m between the ends of either. The difference is straight from one of their points to the next.
func (l Points) Gap(weight float64, m Points) interval.Interval {
	gap := m.At(l[0].X).Scale(-weight).Shift(l[0].Y)
	for _, p := range l[1:] {
		gap = gap.Hull(m.At(p.X).Scale(-weight).Shift(p.Y))
	}
	for _, p := range m {
		gap = gap.Hull(l.At(p.X).Sub(interval.Point(p.Y).Scale(weight)))
	}
	return gap
}

// Thin takes lines whose points have the same X, and returns them with only those that chords need to pass within a band
// of all. Each chord runs as far as it can, so with narrow bands just the kinks remain. It proves nothing.
func Thin(lines []Points, bands []float64) []Points {
	thinned, fans := make([]Points, len(lines)), make([]interval.Interval, len(lines))
	for from := 0; len(lines) > 0; from = furthest(lines, bands, fans, from) {
		for j, l := range lines {
			thinned[j] = append(thinned[j], l[from])
		}
		if from == len(lines[0])-1 {
			break
		}
	}
	return thinned
}

// furthest returns the end of the longest chords from a point. The fans are room for the slopes that pass the points so far.
func furthest(lines []Points, bands []float64, fans []interval.Interval, from int) (to int) {
	const ahead = 16 // looking much further than the chord is long would take quadratic time
	for j := range fans {
		fans[j] = interval.Entire()
	}
	to = from + 1
	for i, isOpen := to, true; i < len(lines[0]) && isOpen && i-to <= to-from+ahead; i++ {
		passes := true
		for j, l := range lines {
			run := l[i].X - l[from].X
			slope, slack := (l[i].Y-l[from].Y)/run, bands[j]/run
			passes = passes && fans[j].Contains(slope)
			fans[j] = interval.Interval{Lo: max(fans[j].Lo, slope-slack), Hi: min(fans[j].Hi, slope+slack)}
			isOpen = isOpen && fans[j].Lo <= fans[j].Hi
		}
		if passes {
			to = i
		}
	}
	return to
}
