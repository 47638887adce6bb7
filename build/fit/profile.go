package fit

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/analysis/factored"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// profile is an interpolant of one input on a side of the box. From each joint to the next
// it is a polynomial of degree at most 3, so its second derivative is largest at one of them.
type profile struct {
	rule         grid.Interpolation
	axis, values []float64
	f            interval.Func
	knots        []joint // at the inner points of the axis
	joints       []joint // the knots inside the side, and its ends
}

type joint struct {
	x            float64
	value, curve interval.Interval // curve is half the second derivative
}

func (j joint) point() curve.Point { return curve.Point{X: j.x, Y: j.value.Mid()} }

func jointOf(f interval.Func, x float64) joint {
	s := f(interval.Variable(interval.Point(x), 2))
	return joint{x, s[0], s[2]}
}

func interpolate(rule grid.Interpolation, axis, values []float64) (interval.Func, error) {
	g, err := grid.Interpolate(rule, [][]float64{axis}, interval.Points(values))
	if err != nil {
		return nil, err
	}
	return grid.Curve(g), nil
}

// profile returns that of a factor, on its side of the box.
func (f fitter) profile(of *factor) (*profile, error) {
	rule, axis, values, side := f.Rule, f.Axes[of.axis], of.values, f.box[of.axis]
	g, err := interpolate(rule, axis, values)
	if err != nil {
		return nil, err
	}
	p := &profile{rule: rule, axis: axis, values: values, f: g, knots: make([]joint, len(axis)-2)}
	for i, x := range axis[1 : len(axis)-1] {
		p.knots[i] = joint{x: x, value: interval.Point(values[i+1])}
		if rule == grid.Cubic {
			p.knots[i].curve = jointOf(g, x).curve
		}
	}
	return p.on(side), nil
}

// on returns the profile on another side. The outermost cells go on past the axis.
func (p *profile) on(side interval.Interval) *profile {
	if side.IsPoint() {
		side = side.Widen(0x1p-20 * (p.axis[len(p.axis)-1] - p.axis[0]))
	}
	end := func(x float64) joint {
		j := jointOf(p.f, x)
		if p.rule == grid.Linear { // it may lie on a kink
			j.curve = interval.Interval{}
		}
		return j
	}
	part := *p
	part.joints = []joint{end(side.Lo)}
	for _, j := range p.knots {
		if side.Lo < j.x && j.x < side.Hi {
			part.joints = append(part.joints, j)
		}
	}
	part.joints = append(part.joints, end(side.Hi))
	return &part
}

func (p *profile) side() interval.Interval {
	return interval.Interval{Lo: p.joints[0].x, Hi: p.joints[len(p.joints)-1].x}
}

// sag bounds the distance from a function to its chord over a step h, given half its second
// derivative at two joints around that step: h^2 max|f”| / 8.
func sag(h float64, a, b joint) float64 {
	return interval.MulUp(interval.MulUp(h, h), interval.DivUp(max(a.curve.Mag(), b.curve.Mag()), 4))
}

// chords returns into about how many steps the cell before a joint must be cut, for them
// to sag by no more than the tolerance.
func (p *profile) chords(i int, tolerance float64) float64 {
	a, b := p.joints[i-1], p.joints[i]
	return math.Sqrt(sag(b.x-a.x, a, b) / tolerance)
}

// estimateKinks returns about how many the curvature within the cells calls for.
func (p *profile) estimateKinks(tolerance float64) (kinks float64) {
	for i := 1; i < len(p.joints); i++ {
		kinks += p.chords(i, 2*tolerance)
	}
	return kinks
}

var errTooManyKnots = tooDetailed("knots along one input", MaxKnots)

// bend returns how far a point lies above the chord of its neighbours.
func bend(before, p, after curve.Point) float64 {
	return p.Y - curve.Ray{From: before, To: after}.At(p.X)
}

// inflections counts how often values turn from convex to concave or back, by more than the
// tolerance can hide. A broken line within it has a kink for each, and a spline a cell.
func inflections(axis, values []float64, tolerance float64) (count int) {
	at := func(i int) curve.Point { return curve.Point{X: axis[i], Y: values[i]} }
	last := 0.0
	for i := 1; i+1 < len(axis); i++ {
		if b := bend(at(i-1), at(i), at(i+1)); math.Abs(b) > 2*tolerance && (b > 0) != (last > 0) {
			count, last = count+1, b
		}
	}
	return count
}

// brokenLine returns one with few kinks, within about the tolerance. Unless they are free,
// they are at points that other lines on the axis are likely to use too.
func (p *profile) brokenLine(ctx context.Context, tolerance float64, free bool) (curve.Line, error) {
	if !(p.estimateKinks(tolerance) <= MaxKnots) {
		return curve.Line{}, errTooManyKnots
	}
	dense, err := p.outline(ctx, tolerance/32)
	if err != nil {
		return curve.Line{}, err
	}
	band := max(tolerance-dense.Error, 0) * (1 - 0x1p-12)
	line := follow(dense, polyline.Thin([]polyline.Points{dense.Points}, []float64{band})[0])
	if free {
		if points := curve.Thread(dense.Points, band); len(points) < len(line.Points) {
			if fewer := follow(dense, points); fewer.Error <= tolerance {
				line = fewer
			}
		}
	}
	if len(line.Points) > MaxKnots {
		return curve.Line{}, errTooManyKnots
	}
	return line, ctx.Err()
}

// follow returns the line through the points, which start and end where a dense line does,
// with a bound on its distance from that line's function.
func follow(dense curve.Line, points polyline.Points) curve.Line {
	for i, p := range points[1:] {
		if !(p.X > points[i].X && math.Abs(p.Y) <= math.MaxFloat64) {
			return curve.Line{Points: points, Error: math.Inf(1)}
		}
	}
	return curve.Line{Points: points, Error: interval.AddUp(dense.Error, dense.Gap(1, points).Mag())}
}

// outline returns the broken line through the joints, and through points that halve each
// cell until its chords are within the tolerance.
func (p *profile) outline(ctx context.Context, tolerance float64) (line curve.Line, err error) {
	blur := 0.0 // moving the ends of a chord moves it by no more than the larger move
	add := func(x float64, value interval.Interval, sag float64) {
		line.Points = append(line.Points, curve.Point{X: x, Y: value.Mid()})
		line.Error, blur = max(line.Error, sag), max(blur, value.Rad())
	}
	for i, b := range p.joints {
		a, steps := p.joints[max(i-1, 0)], 1.0
		for i > 0 && steps < p.chords(i, tolerance) {
			steps *= 2
		}
		from := a.x
		for k := 1.0; k < steps; k++ {
			if err := ctx.Err(); err != nil {
				return curve.Line{}, err
			}
			if x := math.FMA(k/steps, b.x-a.x, a.x); from < x && x < b.x {
				add(x, curve.Enclosure(p.f, x), sag(interval.SubUp(x, from), a, b))
				from = x
			}
		}
		add(b.x, b.value, sag(interval.SubUp(b.x, from), a, b))
	}
	line.Error = interval.AddUp(line.Error, blur)
	return line, nil
}

// standIn returns a cubic spline with few cells and a bound on its distance from the profile,
// or nil if there is none within half the tolerance. A finely sampled curve then gets the
// small network of the curve itself, whatever its rule and the last digits of its values.
func (p *profile) standIn(tolerance float64) (found interval.Func, miss float64) {
	const maxCells = grid.SeriesCells / 2
	last, near, limit := len(p.axis)-1, tolerance/32, tolerance/2
	// A spline bends at a joint by at most 4 times its sag in the cells beside it.
	for i := 2; i < len(p.joints) && p.rule == grid.Linear; i++ {
		if math.Abs(bend(p.joints[i-2].point(), p.joints[i-1].point(), p.joints[i].point())) > 4*limit {
			return nil, 0
		}
	}
	for cells := min(4, last); cells <= maxCells; cells = min(2*cells, last) {
		if cells == last && p.rule == grid.Cubic {
			return p.f, 0
		}
		if g, err := interpolate(grid.Cubic, factored.Sample(p.axis, cells+1), factored.Sample(p.values, cells+1)); err == nil {
			if distance := p.distance(g, limit); distance <= limit { // only a near one can replace it
				found, miss, limit = g, distance, near
			}
		}
		if found != nil && miss <= near || cells == last {
			break
		}
	}
	return found, miss
}

// distance bounds that to a cubic spline whose knots are among the joints, unless it passes
// the limit. On each cell the difference is a cubic, which is within its sag of its chord.
func (p *profile) distance(g interval.Func, limit float64) (miss float64) {
	var a joint
	for i, own := range p.joints {
		b := jointOf(g, own.x)
		b.value, b.curve = b.value.Sub(own.value), b.curve.Sub(own.curve)
		if i > 0 {
			miss = max(miss, interval.AddUp(max(a.value.Mag(), b.value.Mag()), sag(interval.SubUp(b.x, a.x), a, b)))
		}
		if a = b; miss > limit {
			break
		}
	}
	return miss
}
