package relative

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/band"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/network"
)

// These are empirical.
const (
	// A line is drawn in this share of what is left of the band. The rest is for what samples miss.
	aim = 0.985
	// Rounding and the argument's error are allowed so many times their estimates, and together this share of the band.
	caution, maxReserved = 1.0625, 0.97
	// A head is drawn so many times. After a failed proof it keeps this share of its band.
	maxDrawings, retreat = 8, 0.97
)

// fitter fits the head of one output.
type fitter struct {
	band.Outer
	band     claim.Band
	goal     interval.Interval // the part of the band that may be used
	dtype    network.Type
	exact    bool // the band is to hold only in exact arithmetic
	maxKnots int
	minimize spec.Size
	// geometric says that the function is an exponential, and is to get a head of three layers.
	geometric bool

	corners, stops []float64
}

// draft is a head that has yet to be proved, with estimates in units of the goal's radius.
type draft struct {
	band.Head
	noise       float64 // its rounding
	sensitivity float64 // what an error of 1 in its argument adds
}

// sketch returns the head that the band would allow, were nothing rounded.
func (f *fitter) sketch(ctx context.Context) (draft, error) {
	ends := interval.Interval{Lo: f.dtype.RoundDown(f.Domain.Lo), Hi: f.dtype.RoundUp(f.Domain.Hi)}
	if !ends.IsFinite() {
		return draft{}, f.unreachable(math.Inf(1))
	}
	if f.geometric {
		return f.draw(ctx, aim)
	}
	f.corners, f.stops = []float64{ends.Lo, ends.Hi}, nil
	f.stopAt(f.Knots)
	points, err := f.trace(ctx, aim)
	if err != nil {
		return draft{}, err
	}
	// The band has a waist at a zero, which samples would miss. A corner there can also be the pivot.
	for i, p := range points[1:] {
		if zero, ok := f.zero(points[i].X, p.X); ok {
			f.corners = append(f.corners, zero)
		}
	}
	if len(f.corners) == 2 {
		return f.hinges(points)
	}
	f.corners = slices.Compact(slices.Sorted(slices.Values(f.corners)))
	return f.draw(ctx, aim)
}

// prove returns a head that is proved to meet the goal, for an argument within the given bounds.
func (f *fitter) prove(ctx context.Context, d draft, argument band.Bounds) (band.Head, band.Proof, error) {
	share := aim
	for attempt := 1; ; attempt++ {
		moved := argument.Approximation
		if !f.exact {
			moved += argument.Rounding
		}
		reserved := caution * math.FMA(d.sensitivity, moved, d.noise)
		if !(reserved <= maxReserved) {
			return band.Head{}, band.Proof{}, f.unreachable(2 * reserved)
		}
		var err error
		if d, err = f.draw(ctx, share*(1-reserved)); err != nil {
			return band.Head{}, band.Proof{}, err
		}
		proof, err := d.Prove(ctx, f.Outer, argument, band.Goal{Band: f.band, Used: f.goal, Exact: f.exact})
		switch {
		case errors.Is(err, band.ErrOverflow):
			return d.Head, proof, f.unreachable(math.Inf(1))
		case err != nil || f.goal.Encloses(proof.Used):
			return d.Head, proof, err
		case attempt == maxDrawings:
			return d.Head, proof, f.unreachable(2 * max(proof.Used.Shift(-f.goal.Mid()).Mag()/f.goal.Rad(), 1))
		}
		f.stopAt(proof.Faults)
		share *= retreat
	}
}

// unreachable says by about what factor the tolerance would have to grow.
func (f *fitter) unreachable(factor float64) error {
	if math.IsNaN(factor) {
		factor = math.Inf(1)
	}
	return &spec.UnreachableError{Eps: 1, Best: factor, Type: f.dtype, Estimated: true}
}

func (f *fitter) stopAt(points []float64) {
	for _, x := range points {
		f.stops = append(f.stops, f.normal(x))
	}
	slices.Sort(f.stops)
}

// normal rounds a number to the type, and one that is subnormal there to 0.
func (f *fitter) normal(x float64) float64 {
	if x = f.dtype.Round(x); math.Abs(x) < f.dtype.Tiny() {
		return 0
	}
	return x
}

func (f *fitter) width(y float64) float64 { return math.FMA(f.band.Rel, math.Abs(y), f.band.Abs) }

func (f *fitter) draw(ctx context.Context, share float64) (draft, error) {
	if f.geometric {
		return f.exponential(share)
	}
	points, err := f.trace(ctx, share)
	if err != nil {
		return draft{}, err
	}
	return f.hinges(points)
}

// offsets returns a share of the goal, about its middle.
func (f *fitter) offsets(share float64) interval.Interval {
	return interval.Point(f.goal.Mid()).Widen(float64(share * f.goal.Rad()))
}

// trace draws a line in a share of the goal.
func (f *fitter) trace(ctx context.Context, share float64) ([]curve.Point, error) {
	offsets := f.offsets(share)
	points, err := curve.Trace(ctx, f.Series, curve.Tracing{
		Band:    func(_, y float64) interval.Interval { return offsets.Scale(min(f.width(y), math.MaxFloat64)) },
		Corners: f.corners, Stops: f.stops, Knots: f.dtype, MaxKnots: f.maxKnots,
	})
	if slices.ContainsFunc(points, func(p curve.Point) bool { return !(math.Abs(p.Y) <= f.dtype.Max()) }) {
		return nil, f.unreachable(math.Inf(1))
	}
	return points, err
}

// zero returns a float at which the function changes its sign, if that differs at two others.
func (f *fitter) zero(lo, hi float64) (float64, bool) {
	atLo, atHi := curve.Value(f.Series, lo), curve.Value(f.Series, hi)
	if f.band.Rel == 0 || !(min(atLo, atHi) < 0 && 0 < max(atLo, atHi)) {
		return 0, false
	}
	for mid := 0.0; ; { // the commonest zero would take longest to close in on
		if lo < mid && mid < hi {
			if y := curve.Value(f.Series, mid); y == 0 {
				return mid, true
			} else if y < 0 == (atLo < 0) {
				lo = mid
			} else {
				hi = mid
			}
		}
		if mid = f.normal(interval.Interval{Lo: lo, Hi: hi}.Mid()); mid <= lo || mid >= hi {
			return mid, true
		}
	}
}

// hinges writes a line as a head. They point away from an end, which saves one, or else from where the band
// is narrowest, so that nothing cancels there.
func (f *fitter) hinges(points []curve.Point) (draft, error) {
	const slight = 1.0 / 64 // noise that is not worth a hinge; empirical
	line, radii := lineThrough(points), f.radii(points)
	sensitivity := 0.0
	for i := 1; i < len(points); i++ {
		sensitivity = max(sensitivity, line.Slopes[i].Mag()/min(radii[i-1], radii[i]))
	}
	last, best := len(points)-1, draft{noise: math.Inf(1)}
	for _, pivot := range []int{0, last, max(slices.Index(radii, slices.Min(radii)), 0)} {
		head, sum := band.Head{Type: f.dtype}, network.Row{Bias: f.normal(points[pivot].Y)}
		for _, h := range line.Hinges(pivot) {
			isOutside := h.Left && h.Knot == line.Knots[0] || !h.Left && h.Knot == line.Knots[last]
			if weight := f.normal(h.Weight.Mid()); weight != 0 && !isOutside {
				sum.Terms = append(sum.Terms, network.Term{Input: len(head.Hinges), Weight: weight})
				head.Hinges = append(head.Hinges, band.Hinge{Knot: h.Knot.Lo, Left: h.Left})
			}
		}
		head.Layers = [][]network.Row{{sum}}
		if noise := f.noise(head, points, radii); best.noise > slight && noise < best.noise {
			best = draft{head, noise, sensitivity}
		}
	}
	return f.usable(best)
}

// lineThrough returns the line that has a knot at each point, and is level beyond them.
func lineThrough(points []curve.Point) polyline.Line {
	line := polyline.Line{Slopes: make([]interval.Interval, len(points)+1)}
	for i, p := range points {
		if line.Knots = append(line.Knots, interval.Point(p.X)); i > 0 {
			line.Slopes[i] = points[i-1].SlopeTo(points[i])
		}
	}
	return line
}

// radii returns the goal's at some points.
func (f *fitter) radii(points []curve.Point) (radii []float64) {
	for _, p := range points {
		radii = append(radii, float64(f.goal.Rad()*f.width(curve.Value(f.Series, p.X))))
	}
	return radii
}

// noise estimates a head's rounding from some points, in units of their radii. That of its weights adds about
// as much as one more hinge would.
func (f *fitter) noise(head band.Head, points []curve.Point, radii []float64) (most float64) {
	noise, err := head.Noise(f.Domain)
	if err != nil {
		return math.Inf(1)
	}
	share := 1 / float64(len(head.Hinges)+2)
	if !f.exact {
		share++
	}
	for i, p := range points {
		most = max(most, noise.On(interval.Point(p.X))*share/radii[i])
	}
	return most
}

// usable refuses a draft whose rounding leaves nothing of the band.
func (f *fitter) usable(d draft) (draft, error) {
	if !(d.noise < maxReserved/caution && d.sensitivity <= math.MaxFloat64) {
		return draft{}, f.unreachable(2 * max(d.noise, 1))
	}
	return d, nil
}
