package curve

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/network"
)

// Point is a corner of a broken line.
type Point = polyline.Point

// Line is the broken line through its points, which ascend in X.
type Line struct {
	polyline.Points

	// Error bounds the distance to the function between the first and the last point.
	Error float64
}

// ErrTooManyKnots reports that a broken line would need more knots than allowed.
var ErrTooManyKnots = errors.New("too many knots")

// LineOptions say which broken line [FitLine] looks for.
type LineOptions struct {
	Tolerance float64
	MaxKnots  int
	Knots     network.Type // holds every knot, and must hold the ends of the interval
}

// Empirical: they trade time against knots.
const (
	aim       = 0.99      // of the tolerance; the rest is for what samples miss, and for lineSlack
	lineSlack = 1.0 / 256 // the part of the tolerance by which an enclosure may be loose
	lineCells = 1 << 11   // the most that the enclosure of one piece takes
	retreat   = 0.75      // the part of a piece that is kept when its proof fails
)

// FitLine returns a broken line for f on x with nearly the fewest pieces: each runs
// as far as it can inside the band that the tolerance draws around f. Where f is
// convex or concave no line has fewer. The error exceeds the tolerance only where
// the knots' type cannot resolve it, in x or in the values of f.
func FitLine(ctx context.Context, f interval.Func, x interval.Interval, options LineOptions) (Line, error) {
	const steps = 1000
	stage, shown := progress.Start(ctx, "placing knots", steps), 0
	size := max(math.Abs(Value(f, x.Lo)), math.Abs(Value(f, x.Mid())), math.Abs(Value(f, x.Hi)))
	tolerance := max(options.Tolerance, size*options.Knots.Roundoff())
	counter := knotCounter{f, tolerance, options.Knots}
	if counter.suggestsMore(x, options.MaxKnots) {
		return Line{}, ErrTooManyKnots
	}
	if crowded, err := counter.provesMore(ctx, x, options.MaxKnots); crowded || err != nil {
		return Line{}, cmp.Or(err, ErrTooManyKnots)
	}
	t := tracer{f: f, end: x.Hi, knots: options.Knots}
	t.band = func(_, _ float64) interval.Interval { return interval.Symmetric(tolerance * aim) }
	line := Line{Points: []Point{t.start(x.Lo)}}
	if x.IsPoint() {
		line.Points[0].Y = Value(f, x.Lo)
		line.Error = f(interval.Variable(x, 0))[0].Shift(-line.Points[0].Y).Mag()
	}
	for from, length := line.Points[0], x.Width(); from.X < x.Hi; {
		if len(line.Points) > options.MaxKnots {
			return Line{}, ErrTooManyKnots
		}
		to, miss, err := t.provedPiece(ctx, from, length, tolerance, line.Error)
		if err != nil {
			return Line{}, err
		}
		line.Points, line.Error = append(line.Points, to), max(line.Error, miss)
		from, length = to, to.X-from.X
		done := int(steps * (interval.Interval{Lo: x.Lo, Hi: to.X}.Rad() / x.Rad()))
		stage.Add(done - shown)
		shown = done
	}
	return line, nil
}

// provedPiece returns the end of the next piece and the proved error on it. Where
// the proof finds what the samples missed, the piece stops there and is drawn again. An error that
// earlier pieces have reached is not worth lowering.
func (t tracer) provedPiece(ctx context.Context, from Point, guess, tolerance, reached float64) (Point, float64, error) {
	for end := t.end; ; {
		to := t.piece(from, guess, end)
		rise := from.SlopeTo(to)
		difference := func(x interval.Series) interval.Series {
			return t.f(x).Sub(x.Shift(interval.Point(-from.X)).Scale(rise).Shift(interval.Point(from.Y)))
		}
		options := interval.ExtentOptions{Abs: tolerance * lineSlack, Enough: min(reached, tolerance), MaxCells: lineCells, Order: 3}
		shortest := t.knots.Next(from.X, to.X)
		if to.X != shortest {
			options.TooFar = tolerance
		}
		extent, err := interval.Extent(ctx, difference, interval.Interval{Lo: from.X, Hi: to.X}, options)
		if err != nil {
			return Point{}, 0, err
		}
		if miss := extent.Proved.Mag(); miss <= tolerance || to.X == shortest {
			return to, miss, nil
		}
		guess = float64((to.X - from.X) * retreat)
		end = min(max(t.knots.Round(from.X+guess), shortest), t.knots.Next(to.X, from.X))
	}
}
