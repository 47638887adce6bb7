package checker

import (
	"cmp"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// hingeSum is within miss of a neuron or a sum on the box. It is a straight line, plus for each kink its
// rise times relu(t - at).
type hingeSum struct {
	offset       interval.Interval // the straight line's value at 0
	start, slope compensatedSum    // its value where the box starts
	kinks        []kink            // in the box
	miss         float64
	span         interval.Interval // of the line and the kinks, once it is a neuron that has some
}

type kink struct {
	at   float64
	rise interval.Interval
}

// lineOf returns a broken line that starts where the box does, and a bound on its distance there from the
// last of some rows, which read one input. It fails unless they are hinges and sums of hinges.
func lineOf(rows []proof.Row, box interval.Interval, spend func(int) bool) (line polyline.Line, miss float64, ok bool) {
	values := append(make([]hingeSum, 0, 1+len(rows)), hingeSum{start: compensatedSum{rounded: box.Lo}, slope: compensatedSum{rounded: 1}})
	room := freeKinks + kinksPerRow*len(rows)
	for i, row := range rows {
		sum := hingeSum{offset: interval.Point(row.Bias), start: compensatedSum{rounded: row.Bias}}
		var running *hingeSum
		for _, t := range row.Terms {
			if g := &values[t.Input]; running == nil && t.Weight == 1 && len(g.kinks) >= longSumKinks && len(g.kinks) < cap(g.kinks) {
				running = g
				continue
			}
			if room -= len(values[t.Input].kinks); room < 0 {
				return line, 0, false
			}
			sum.add(values[t.Input], t.Weight)
		}
		if !spend(len(sum.kinks)) {
			break
		}
		sum.kinks = joined(sum.kinks)
		isLane := running != nil && sum.extend(running, box)
		if i == len(rows)-1 {
			return sum.line(box), sum.miss, true
		}
		if !isLane && running != nil {
			room -= len(sum.kinks)
		}
		if sum, ok = sum.relu(box, isLane); !ok || room < 0 {
			break
		}
		values = append(values, sum)
	}
	return line, 0, false
}

func (f *hingeSum) add(g hingeSum, weight float64) {
	f.start, f.slope = f.start.plus(g.start.enclose().Scale(weight)), f.slope.plus(g.slope.enclose().Scale(weight))
	f.offset = f.offset.Add(g.offset.Scale(weight))
	f.miss = interval.AddProductUp(f.miss, math.Abs(weight), g.miss)
	for _, k := range g.kinks {
		f.kinks = append(f.kinks, kink{k.at, k.rise.Scale(weight)})
	}
}

// joined sorts kinks in place, and adds up those at one point. A ladder of twin neurons would otherwise
// double them at each rung.
func joined(kinks []kink) []kink {
	slices.SortStableFunc(kinks, func(a, b kink) int { return cmp.Compare(a.at, b.at) })
	distinct := kinks[:0]
	for _, k := range kinks {
		if last := len(distinct) - 1; last >= 0 && distinct[last].at == k.at {
			distinct[last].rise = distinct[last].rise.Add(k.rise)
		} else {
			distinct = append(distinct, k)
		}
	}
	return distinct
}

// extend adds a running sum without copying its kinks, and takes over the room after them. It reports
// whether the two spans show that the new sum hardly dips below 0.
func (f *hingeSum) extend(running *hingeSum, box interval.Interval) bool {
	f.span = f.line(box).Range(box).Add(running.span)
	f.add(hingeSum{offset: running.offset, start: running.start, slope: running.slope, miss: running.miss}, 1)
	f.kinks, running.kinks = append(running.kinks, f.kinks...), slices.Clip(running.kinks)
	return -f.span.Lo <= slightDip*f.span.Hi
}

// relu passes the miss on, as it is 1-Lipschitz. A straight line that crosses 0 is moved to w(t - k), for
// floats w and k, whose relu has its slope rise by |w| at k. Anything else must hardly dip below 0, and
// its relu is within that dip of it.
func (f hingeSum) relu(box interval.Interval, hasSpan bool) (_ hingeSum, ok bool) {
	slope := f.slope.enclose()
	span, w := box.Mul(slope).Add(f.offset), slope.Mid()
	if hasSpan {
		span = f.span
	} else if f.kinks != nil {
		span = f.line(box).Range(box)
	}
	switch f.span = span; {
	case span.Hi <= 0:
		return hingeSum{miss: f.miss}, true
	case span.Lo >= 0 || f.kinks != nil || w == 0:
		f.miss = interval.AddUp(f.miss, max(-span.Lo, 0))
		return f, span.IsFinite() && -span.Lo <= slightDip*span.Hi
	}
	k := min(max(-f.offset.Mid()/w, box.Lo), box.Hi)
	offset := interval.Point(k).Scale(-w)
	moved := box.Mul(slope.Shift(-w)).Add(f.offset.Sub(offset)).Mag()
	hinge := hingeSum{kinks: []kink{{k, interval.Point(math.Abs(w))}}, miss: interval.AddUp(f.miss, moved)}
	if w < 0 {
		hinge.offset, hinge.start, hinge.slope = offset, compensatedSum{rest: interval.Point(box.Lo).Shift(-k).Scale(w)}, compensatedSum{rounded: w}
	}
	return hinge, true
}

// line sorts the kinks, and follows them from the start of the box.
func (f hingeSum) line(box interval.Interval) polyline.Line {
	at, value, slope := box.Lo, f.start, f.slope
	l := polyline.Line{Slopes: []interval.Interval{slope.enclose()}}
	addKnot := func() {
		l.Knots, l.Values, l.Slopes = append(l.Knots, interval.Point(at)), append(l.Values, value.enclose()), append(l.Slopes, slope.enclose())
	}
	addKnot()
	for _, k := range joined(slices.Clone(f.kinks)) { // a running sum shares them
		if k.at > at {
			value, at = value.plus(interval.Point(k.at).Shift(-at).Mul(slope.enclose())), k.at
			addKnot()
		}
		slope = slope.plus(k.rise)
		l.Slopes[len(l.Knots)] = slope.enclose()
	}
	return l
}

// compensatedSum is a float and what it lacks, so that a sum of many terms is not rounded outward at each.
type compensatedSum struct {
	rounded float64
	rest    interval.Interval
}

// plus uses Knuth's two-sum, which gives the error of an addition exactly.
func (s compensatedSum) plus(x interval.Interval) compensatedSum {
	a, b := s.rounded, x.Mid()
	sum := a + b
	share := sum - a
	lost := (a - (sum - share)) + (b - share)
	if !interval.IsFinite(lost) {
		return compensatedSum{rest: interval.Entire()}
	}
	return compensatedSum{sum, s.rest.Add(x.Shift(-b)).Shift(lost)}
}

func (s compensatedSum) enclose() interval.Interval { return s.rest.Shift(s.rounded) }
