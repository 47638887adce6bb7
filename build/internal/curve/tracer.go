package curve

import (
	"cmp"
	"context"
	"math"
	"sort"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// tracer draws lines inside the band around f, greedily: it narrows the fan of slopes from one
// corner until it is empty, as the swinging-door algorithm does.
type tracer struct {
	f     interval.Func
	end   float64
	knots network.Type
	// band holds the offsets from y = f(x) that are allowed.
	band func(x, y float64) interval.Interval
	// stops are sampled whatever the step. They ascend.
	stops []float64
}

// start returns the point above x, in the middle or on an edge of the band, from
// which the first piece runs furthest.
func (t tracer) start(x float64) Point {
	y := Value(t.f, x)
	band := t.band(x, y)
	best, reach := Point{X: x, Y: y + band.Mid()}, x
	for _, offset := range []float64{band.Mid(), band.Lo, band.Hi} {
		from := Point{X: x, Y: y + offset}
		if to := t.piece(from, t.end-x, t.end); to.X > reach {
			best, reach = from, to.X
		}
	}
	return best
}

// piece returns the furthest point, up to end, that a line from the given one reaches
// without leaving the band at a sample. guess is the length expected.
func (t tracer) piece(from Point, guess, end float64) Point {
	const samples = 24 // a parabola's peak is then missed by under 0.4% of the band
	for step := min(guess, end-from.X) / samples; ; step /= 4 {
		fan, beyond, taken := t.march(from, step, end)
		if fan.to == end || taken >= samples/2 || t.knots.Round(from.X+step) == from.X {
			return t.close(fan, beyond)
		}
	}
}

// fan holds the slopes of the lines from a point that stay in the band as far as to.
type fan struct {
	from       Point
	to, y      float64 // y is the middle of the band at to
	room       float64 // and this its radius
	down, rise float64 // the least and the greatest slope
}

// extended returns the fan carried on to x, and whether any of its lines get there.
func (t tracer) extended(f fan, x float64) (fan, bool) {
	y, run := Value(t.f, x), x-f.from.X
	band := t.band(x, y)
	f.down, f.rise = max(f.down, (y-f.from.Y+band.Lo)/run), min(f.rise, (y-f.from.Y+band.Hi)/run)
	f.to, f.y, f.room = x, y+band.Mid(), band.Rad()
	return f, f.down <= f.rise
}

// march extends a fan in steps, longer ones as it grows. It returns the last fan
// that holds a line, the sample at which none was left, and the number of steps.
func (t tracer) march(from Point, step, end float64) (last fan, beyond float64, taken int) {
	const minStep = 1.0 / 32 // of the length so far; empirical, and for speed on long pieces
	last = fan{from: from, to: from.X, y: from.Y, down: math.Inf(-1), rise: math.Inf(1)}
	for ; last.to < end; taken++ {
		x := t.knots.Round(last.to + max(step, (last.to-from.X)*minStep))
		x = min(max(x, t.knots.Next(last.to, end)), end)
		if i := sort.Search(len(t.stops), func(i int) bool { return t.stops[i] > last.to }); i < len(t.stops) {
			x = min(x, t.stops[i])
		}
		next, ok := t.extended(last, x)
		if !ok && taken > 0 {
			return last, x, taken
		}
		last = next
	}
	return last, end, taken
}

// close bisects towards the sample that failed, and picks the fan's line that ends
// nearest to the middle of the band.
func (t tracer) close(f fan, beyond float64) Point {
	const halvings = 6 // empirical: the piece then falls short by under a thousandth
	for range halvings {
		middle := t.knots.Round(interval.Interval{Lo: f.to, Hi: beyond}.Mid())
		if middle <= f.to || middle >= beyond {
			break
		}
		if next, ok := t.extended(f, middle); ok {
			f = next
		} else {
			beyond = middle
		}
	}
	run := f.to - f.from.X
	y := min(max(f.y, math.FMA(f.down, run, f.from.Y)), math.FMA(f.rise, run, f.from.Y))
	if !(math.Abs(y-f.y) <= 2*f.room) { // the slopes overflowed
		y = f.y
	}
	return Point{X: f.to, Y: y}
}

// Tracing asks for a broken line in a band whose width varies.
type Tracing struct {
	// Band returns the offsets from y = f(x) that are allowed.
	Band func(x, y float64) interval.Interval
	// Corners are points at which the line has one: at least its two ends. Stops are others at which the
	// band is not to be overlooked. Both ascend, and are floats of the type Knots.
	Corners, Stops []float64
	Knots          network.Type
	MaxKnots       int
}

// Trace returns the corners of a line that stays in the band at the samples. It proves nothing.
func Trace(ctx context.Context, f interval.Func, options Tracing) ([]Point, error) {
	t := tracer{f: f, end: options.Corners[1], knots: options.Knots, band: options.Band, stops: options.Stops}
	points := []Point{t.start(options.Corners[0])}
	for _, t.end = range options.Corners[1:] {
		for from, length := points[len(points)-1], t.end-points[len(points)-1].X; from.X < t.end; {
			if len(points) > options.MaxKnots || ctx.Err() != nil {
				return nil, cmp.Or(ctx.Err(), ErrTooManyKnots)
			}
			to := t.piece(from, length, t.end)
			points, from, length = append(points, to), to, to.X-from.X
		}
	}
	return points, nil
}
