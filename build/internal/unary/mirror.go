package unary

import (
	"context"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// mirror is a guess that f on the short side of a centre follows from f on the long one.
// For x at distance t on the short side, and its image u,
//
//	f(x) = f(u) + tilt t     if f is even but for a line,
//	f(x) = 2 level - f(u)    if it is odd.
type mirror struct {
	*view
	centre, outward float64 // outward is the direction of the long side
	long, short     interval.Interval
	odd             bool
	tilt, level     float64
}

func newMirror(v *view, centre float64, odd bool, tolerance float64) mirror {
	m := mirror{view: v, centre: centre, outward: 1, odd: odd}
	m.short, m.long = interval.Interval{Lo: v.x.Lo, Hi: centre}, interval.Interval{Lo: centre, Hi: v.x.Hi}
	far := v.x.Lo
	// No float lies between a sum and its rounding, so this decides exactly which side is longer.
	// Of two equal sides it keeps the one with the origin.
	pastMiddle := 2*centre > interval.AddDown(v.x.Lo, v.x.Hi)
	if pastMiddle || 2*centre == interval.AddUp(v.x.Lo, v.x.Hi) && v.origin == v.x.Lo {
		m.short, m.long, m.outward, far = m.long, m.short, -1, v.x.Hi
	}
	if odd {
		m.level = curve.Value(v.f, centre)
	} else {
		m.tilt = curve.Value(v.f, far) - curve.Value(v.f, m.image(far))
	}
	if math.Abs(m.level+m.tilt) <= tolerance*mirrorSlack { // not worth a weight
		m.level, m.tilt = 0, 0
	}
	m.tilt /= m.short.Width()
	return m
}

func (m mirror) image(x float64) float64 {
	return min(max(math.FMA(2, m.centre, -x), m.long.Lo), m.long.Hi)
}

// distance returns the series of the distance from the centre, on the side with the given sign.
func (m mirror) distance(x interval.Series, side float64) interval.Series {
	return x.Shift(interval.Point(-m.centre)).Scale(interval.Point(side * m.outward))
}

// provedDefect bounds how wrong the guess is.
func (m mirror) provedDefect(ctx context.Context, slack float64) (float64, error) {
	miss, err := extent(ctx, func(x interval.Series) interval.Series {
		// Every image lies on the long side, where f is defined, whatever rounding says.
		u := confined(x.Neg().Shift(interval.Point(m.centre).Scale(2)), m.long)
		if m.odd {
			return m.f(x).Add(m.f(u)).Shift(interval.Point(m.level).Scale(-2))
		}
		return m.f(x).Sub(m.f(u)).Sub(m.distance(x, -1).Scale(interval.Point(m.tilt)))
	}, m.short, mirrorOrder, slack)
	return miss.Mag(), err
}

// reflect returns the image of z on the long side, and the distances p and n by which z lies
// on the long and on the short one. One of those two is 0.
func (m mirror) reflect(c *block.Circuit, z block.Signal) (u, p, n block.Signal) {
	row := c.Hinges(z,
		block.Hinge{Knot: m.centre, Left: m.outward < 0},
		block.Hinge{Knot: m.centre, Left: m.outward > 0},
		block.Hinge{Knot: m.origin, Left: m.outward > 0})
	u = row.Combine(m.outward, m.outward, 0).Shift(m.centre)
	if m.keepsOrigin() { // z lies on one side of the origin, so the third hinge copies it
		u = row.Combine(0, 2*m.outward, -m.outward).Shift(m.origin)
	}
	return u.Narrow(m.long), row.Combine(1, 0, 0), row.Combine(0, 1, 0)
}

// keepsOrigin reports whether the far end of the long side is the origin, which needs no bias.
func (m mirror) keepsOrigin() bool {
	return !m.odd && (m.outward < 0 && m.origin == m.x.Lo || m.outward > 0 && m.origin == m.x.Hi)
}

// fold returns the view of the long side.
func (m mirror) fold(ctx context.Context, tolerance float64) (view, error) {
	slack := tolerance * mirrorSlack
	defect, err := m.provedDefect(ctx, slack)
	if err != nil {
		return view{}, err
	}
	v := view{f: m.f, sketch: m.sketch, x: m.long, origin: m.centre, defect: defect, layers: 1, overhead: evenOverhead}
	if m.keepsOrigin() {
		v.origin = m.origin
	}
	if m.odd {
		return m.foldOdd(ctx, v, slack)
	}
	v.folds = []string{fmt.Sprintf("even about %.6g", m.centre)}
	v.unfold = func(inner wiring) wiring {
		return func(c *block.Circuit, z, base block.Signal) block.Signal {
			u, _, n := m.reflect(c, z)
			y := inner(c, u, c.Accumulate(base, n.Scale(m.tilt)))
			return y.Retarget(interval.AddUp(y.Error(), defect))
		}
	}
	return v, nil
}

// foldOdd restores the sign that folding loses. Let g = s (f(u) - level) for a sign s, and
// y = g + a t with t = p + n. If 0 <= y <= b t, then
//
//	2 relu(y - b n) - y + a (n - p)
//
// is g where n = 0 and -g where p = 0. Where an inequality fails by v, that is off by 2v.
func (m mirror) foldOdd(ctx context.Context, v view, slack float64) (view, error) {
	s, a, b := m.cone(slack)
	above := func(slope interval.Interval) interval.Func { // g + slope t
		return func(u interval.Series) interval.Series {
			return m.f(u).Shift(interval.Point(-m.level)).Scale(interval.Point(s)).Add(m.distance(u, 1).Scale(slope))
		}
	}
	lower, err := extent(ctx, above(interval.Point(a)), m.long, interval.DefaultOrder, slack)
	if err != nil {
		return view{}, err
	}
	upper, err := extent(ctx, above(interval.Point(a).Shift(-b)), m.long, interval.DefaultOrder, slack)
	if err != nil {
		return view{}, err
	}
	defect := interval.AddUp(v.defect, 2*max(0, -lower.Lo, upper.Hi))
	v.defect, v.layers, v.gated, v.overhead = defect, 2, true, oddOverhead
	v.folds = []string{fmt.Sprintf("odd about %.6g", m.centre)}
	v.unfold = func(inner wiring) wiring {
		return func(c *block.Circuit, z, base block.Signal) block.Signal {
			u, p, n := m.reflect(c, z)
			raised := inner(c, u, p.Add(n).Scale(s*a).Shift(-m.level)).Scale(s)
			linear := c.Accumulate(base.Shift(m.level).Scale(s), n.Sub(p).Scale(a))
			y := flip(c, linear, raised, n.Scale(b)).Scale(s)
			return y.Retarget(interval.AddUp(y.Error(), defect))
		}
	}
	return v, nil
}
