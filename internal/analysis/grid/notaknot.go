package grid

import "github.com/relu2onnx/relu2onnx/internal/maths/interval"

// notAKnot finds the second derivatives m of the not-a-knot splines on one axis. With
// steps h and chords' slopes d, the first derivative is continuous at point i if
//
//	h[i-1] m[i-1] + 2 (h[i-1] + h[i]) m[i] + h[i] m[i+1] = 6 (d[i] - d[i-1])
//
// The third is continuous at point 1 if m[0] = m[1] + (m[1] - m[2]) h[0]/h[1]. Put in
// above, that gives
//
//	(h[0] + 2 h[1]) m[1] + (h[1] - h[0]) m[2] = 6 (d[1] - d[0]) h[1]/(h[0] + h[1])
//
// and likewise at the other end. What remains is tridiagonal with a dominant diagonal,
// however uneven the steps. Both sweeps of the elimination then multiply what they carry
// by less than 1, so in interval arithmetic its widths fade and do not pile up.
type notAKnot struct {
	steps []interval.Interval
	rows  []splineRow // by point; those of the two ends are unused
}

// splineRow is an equation after elimination, divided by its pivot:
//
//	m[i] + upper m[i+1] = gain (d[i] - d[i-1]) - lower (the right side of row i-1)
type splineRow struct{ lower, upper, gain interval.Interval }

func newNotAKnot(axis []float64) notAKnot {
	last := len(axis) - 1
	s := notAKnot{make([]interval.Interval, last), make([]splineRow, last+1)}
	for i := range s.steps {
		s.steps[i] = interval.Point(axis[i+1]).Shift(-axis[i])
	}
	for i := 1; i < last; i++ {
		before, after := s.steps[i-1], s.steps[i]
		both := before.Add(after)
		row, diagonal := splineRow{before, after, interval.Point(6)}, both.Scale(2)
		switch {
		case last == 2: // a parabola has the same m everywhere
			row, diagonal = splineRow{gain: interval.Point(2)}, both
		case i == 1:
			row, diagonal = splineRow{upper: after.Sub(before), gain: after.Scale(6).Div(both)}, both.Add(after)
		case i == last-1:
			row, diagonal = splineRow{lower: before.Sub(after), gain: before.Scale(6).Div(both)}, both.Add(before)
		}
		pivot := diagonal.Sub(row.lower.Mul(s.rows[i-1].upper))
		s.rows[i] = splineRow{row.lower.Div(pivot), row.upper.Div(pivot), row.gain.Div(pivot)}
	}
	return s
}

// differentiate replaces the values at the axis's points by their spline's second derivatives.
func (s notAKnot) differentiate(m []interval.Interval) {
	last := len(m) - 1
	before := m[1].Sub(m[0]).Div(s.steps[0])
	var firstBend, bend interval.Interval
	for i := 1; i < last; i++ {
		after := m[i+1].Sub(m[i]).Div(s.steps[i])
		if bend, before = after.Sub(before), after; i == 1 {
			firstBend = bend
		}
		m[i] = bend.Mul(s.rows[i].gain).Sub(s.rows[i].lower.Mul(m[i-1]))
	}
	for i := last - 2; i > 0; i-- {
		m[i] = m[i].Sub(s.rows[i].upper.Mul(m[i+1]))
	}
	switch last {
	case 1:
		clear(m)
	case 2:
		m[0], m[2] = m[1], m[1]
	default:
		m[0] = endOf(m[1], m[2], firstBend, s.steps[0], s.steps[1])
		m[last] = endOf(m[last-1], m[last-2], bend, s.steps[last-1], s.steps[last-2])
	}
}

// endOf returns m[0], given m[1], m[2], d[1] - d[0], h[0] and h[1], or their mirror images.
// Either condition at point 1 gives it. It takes the one that does not magnify widths.
func endOf(near, far, bend, outer, inner interval.Interval) interval.Interval {
	if outer.Hi <= inner.Hi {
		return near.Add(near.Sub(far).Mul(outer.Div(inner)))
	}
	return bend.Scale(6).Sub(near.Mul(outer.Add(inner)).Scale(2)).Sub(far.Mul(inner)).Div(outer)
}
