package curve

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// SharpKinks returns the places inside x where the slope of f, which was sketched there, jumps by more than a straight piece
// can hide within the band. Each is found as nearly as f's enclosures allow.
func (s *Sketch) SharpKinks(f interval.Func, x interval.Interval, band float64) (kinks []float64) {
	slope := func(at float64) float64 { return f(interval.Variable(interval.Point(at), 1))[1].Mid() }
	for i, span := range s.rough {
		before, after := x.Lo, x.Hi
		if i > 0 {
			before = s.rough[i-1].Hi
		}
		if i+1 < len(s.rough) {
			after = s.rough[i+1].Lo
		}
		// Over a length h on each side of a jump j, the best line errs by j h/4.
		if math.Abs(slope(span.Hi)-slope(span.Lo))*min(span.Lo-before, after-span.Hi)/4 > band {
			kinks = append(kinks, locateKink(f, span))
		}
	}
	return kinks
}

// locateKink halves a span for as long as f lacks a second derivative on just one half.
func locateKink(f interval.Func, span interval.Interval) float64 {
	const halvings = 64
	isRough := func(x interval.Interval) bool { return !f(interval.Variable(x, 2))[2].IsFinite() }
	if span.Contains(0) && isRough(interval.Interval{}) { // floats are too dense there for halving to end
		return 0
	}
	for range halvings {
		left, right := span.Bisect()
		switch onLeft := isRough(left); {
		case onLeft == isRough(right):
			return span.Mid()
		case onLeft:
			span = left
		default:
			span = right
		}
	}
	return span.Mid()
}

// Threading is a sketch at the samples through which [Threading.Line] draws.
type Threading struct {
	stretches [][]Point // from one kink to the next
}

// NewThreading samples a sketch between some knots, whose chords are about as close to it as the line is to be. The
// line will have a corner at each of the kinks.
func NewThreading(s *Sketch, knots, kinks []float64) Threading {
	const steps = 32 // the chords of so many are a thousand times closer
	first, last := knots[0], knots[len(knots)-1]
	places := slices.Concat(knots, kinks, s.Joints(first, last))
	for i, to := range knots[1:] {
		for k := 1.0; k < steps; k++ {
			places = append(places, min(math.FMA(k/steps, to-knots[i], knots[i]), to))
		}
	}
	slices.Sort(places)
	var t Threading
	var stretch []Point
	for _, x := range slices.Compact(places) {
		stretch = append(stretch, Point{X: x, Y: s.At(x)})
		if _, isKink := slices.BinarySearch(kinks, x); isKink || x == last {
			t.stretches, stretch = append(t.stretches, stretch), []Point{stretch[len(stretch)-1]}
		}
	}
	return t
}

// Line returns the corners of the line with the fewest pieces that stays within a band of the samples. It proves nothing.
//
// Pieces are longest if their ends lie above a concave function, and below a convex one. So the corner at a kink
// lies on that edge of the band, unless the two sides disagree.
func (t Threading) Line(band float64) (corners []Point) {
	const edge = 1 - 0x1p-6 // empirical: the samples beside a kink are only as good as the sketch
	for i, stretch := range t.stretches {
		points, isFirst, isLast := slices.Clone(stretch), i == 0, i == len(t.stretches)-1
		end := &points[len(points)-1]
		if !isFirst {
			points[0] = corners[len(corners)-1]
		}
		if !isLast {
			next := t.stretches[i+1]
			sides := bulge(points[max(len(points)-nearKink, 1):], band) + bulge(next[:min(len(next), nearKink)], band)
			end.Y = math.FMA(min(max(sides, -1), 1), edge*band, end.Y)
		}
		found := thread(points, band, !isFirst, !isLast)
		if !isFirst {
			found = found[1:]
		}
		if corners = append(corners, found...); !isLast {
			corners[len(corners)-1] = *end
		}
	}
	return corners
}

// nearKink is how many samples tell the curvature beside a kink. It is empirical: the joints that crowd there take many.
const nearKink = 64

// bulge is 1 if some points stray furthest above their chord, -1 if below, and otherwise 0.
func bulge(points []Point, band float64) float64 {
	const slight = 1.0 / 64 // of the band; empirical
	chord, most := Ray{points[0], points[len(points)-1]}, 0.0
	for _, p := range points {
		if above := p.Y - chord.At(p.X); math.Abs(above) > math.Abs(most) {
			most = above
		}
	}
	if math.Abs(most) > slight*band {
		return math.Copysign(1, most)
	}
	return 0
}
