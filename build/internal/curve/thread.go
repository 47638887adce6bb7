package curve

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Ray is the straight line through two points.
type Ray struct{ From, To Point }

// Slope returns its slope, rounded.
func (r Ray) Slope() float64 { return (r.To.Y - r.From.Y) / (r.To.X - r.From.X) }

// At returns its value, rounded.
func (r Ray) At(x float64) float64 { return math.FMA(r.Slope(), x-r.To.X, r.To.Y) }

// Thread returns the broken line with the fewest corners that stays within band of the one
// through the points, by the method of Imai and Iri. Rounding may spoil it, so it proves nothing.
//
// A piece is free to be any line that passes the points so far. When none passes the next,
// the one that came nearest is kept, and the piece after it may start anywhere along it.
func Thread(points []Point, band float64) []Point { return thread(points, band, false, false) }

// thread is [Thread] for a line that may have to start on the first point, or to end on the last.
func thread(points []Point, band float64, holdsFirst, holdsLast bool) []Point {
	edge := func(i, side int) Point {
		if i == 0 && holdsFirst || i == len(points)-1 && holdsLast {
			return points[i]
		}
		return Point{X: points[i].X, Y: math.FMA(signs[side], band, points[i].Y)}
	}
	t := tube{hulls: [2][]Point{{edge(0, below)}, {edge(0, above)}}}
	var corners []Point
	var previous Ray
	var window interval.Interval // where the next corner can be
	turn := func(next func(x float64) float64) {
		if corners == nil {
			corners = []Point{{X: points[0].X, Y: next(points[0].X)}}
			return
		}
		x, start, end := window.Hi, next(window.Lo)-previous.At(window.Lo), next(window.Hi)-previous.At(window.Hi)
		if share := start / (start - end); share < 1 {
			x = math.FMA(max(share, 0), window.Hi-window.Lo, window.Lo)
		}
		if x > corners[len(corners)-1].X {
			corners = append(corners, Point{X: x, Y: previous.At(x)})
		}
	}
	for i := 1; i < len(points); i++ {
		for side, sign := range signs {
			// The limit that leans furthest toward this side fails to reach the band's near edge.
			limit, wall := t.limits[side], Ray{edge(i-1, 1-side), edge(i, 1-side)}
			short := sign * (wall.To.Y - limit.At(wall.To.X))
			if i == 1 || !(short > 0) {
				continue
			}
			turn(limit.At)
			room := max(sign*(limit.At(wall.From.X)-wall.From.Y), 0)
			x := min(math.FMA(room/(room+short), wall.To.X-wall.From.X, wall.From.X), math.Nextafter(wall.To.X, wall.From.X))
			previous, window = limit, interval.Interval{Lo: limit.To.X, Hi: x}
			t.restart(side, Point{X: x, Y: wall.At(x)})
			break
		}
		t.pass([2]Point{edge(i, below), edge(i, above)})
	}
	middle := func(x float64) float64 { return (t.limits[below].At(x) + t.limits[above].At(x)) / 2 }
	turn(middle)
	end := points[len(points)-1].X
	return append(corners, Point{X: end, Y: middle(end)})
}

// The two sides of a band.
const below, above = 0, 1

var signs = [2]float64{-1, 1}

// tube holds the straight lines that pass between some points below and some above.
type tube struct {
	// hulls has the points of each side that can still stop a line, a convex chain.
	hulls [2][]Point
	// limits has the line that leans furthest toward each side. It runs from a point of the
	// other side to one of its own, and is the zero ray while nothing limits it.
	limits [2]Ray
}

// pass narrows the tube by one more point on each side.
func (t *tube) pass(edges [2]Point) {
	for side, p := range edges {
		sign, other := signs[side], t.hulls[1-side]
		if t.limits[side] != (Ray{}) && sign*(p.Y-t.limits[side].At(p.X)) >= 0 {
			continue
		}
		for len(other) > 1 && sign*(Ray{other[1], p}.Slope()-Ray{other[0], p}.Slope()) <= 0 {
			other = other[1:]
		}
		t.hulls[1-side], t.limits[side] = other, Ray{other[0], p}
	}
	for side, p := range edges {
		hull := t.hulls[side]
		for n := len(hull); n > 1 && signs[side]*(hull[n-1].Y-Ray{hull[n-2], p}.At(hull[n-1].X)) >= 0; n-- {
			hull = hull[:n-1]
		}
		t.hulls[side] = append(hull, p)
	}
}

// restart keeps the lines that cross a side's limit, between where that touches its own side
// and where it leaves by the other.
func (t *tube) restart(side int, exit Point) {
	touch := t.limits[side].To
	later := slices.DeleteFunc(t.hulls[side], func(p Point) bool { return p.X <= touch.X })
	t.hulls[side], t.hulls[1-side] = slices.Insert(later, 0, touch), []Point{exit}
	t.limits[side], t.limits[1-side] = Ray{}, t.limits[side]
}
