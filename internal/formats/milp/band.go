package milp

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Region says where the outputs may lie, besides on the function.
type Region uint8

// The regions. A model that only gains by low outputs loses nothing on the epigraph, which needs no binary at a convex knot.
const (
	Graph     Region = iota // nowhere else
	Epigraph                // anywhere above it
	Hypograph               // anywhere below it
)

// beyond returns what the region may add to an output.
func (r Region) beyond() interval.Interval {
	switch r {
	case Epigraph:
		return interval.Interval{Hi: math.Inf(1)}
	case Hypograph:
		return interval.Interval{Lo: math.Inf(-1)}
	}
	return interval.Interval{}
}

// decisive marks the inner knots of a table at which a solver must take sides. It need not where only outputs read
// the table, and each bends towards the region: a mixture of points on such pieces lies in the region already.
func (r Region) decisive(t table, parts []part) []bool {
	marks := make([]bool, t.knots())
	for _, p := range parts {
		for i := 1; p.scale != 0 && i < len(marks)-1; i++ {
			curve := t.curves[p.curve]
			marks[i] = marks[i] || r == Graph || !p.output || !r.beyond().Encloses(curve.Slope(i).Sub(curve.Slope(i-1)).Scale(p.scale))
		}
	}
	return marks
}

// addBand makes an output its finished reader, whose range is given, plus a column for the error if there can be one.
func (f *formulation) addBand(k int, r *reader, values interval.Interval) {
	output, errors := f.Model.Inputs+k, interval.Interval{}
	if f.Claim != nil {
		// The claim bounds the network minus the target, and the column is the target minus the model.
		band, bound := f.Claim.Band(k), interval.Symmetric(f.Claim.ApproximationBound)
		widest := band.Width(values.Widen(r.drift).Add(bound)).Hi
		errors = band.Allowed().Scale(-widest).Meet(bound).Widen(r.drift)
	}
	targets := values.Add(errors)
	f.OutputRanges = append(f.OutputRanges, targets)
	errors = errors.Add(f.Region.beyond())
	if f.Columns[output].Range = targets.Add(f.Region.beyond()); errors.Mag() == 0 {
		f.define(output, r)
		return
	}
	errorColumn := f.addColumn(errors, "%s_error", f.Problem.Outputs[k])
	f.define(output, r, Entry{errorColumn, 1})
	if f.Claim != nil && f.Claim.Band(k).Rel > 0 {
		f.narrowBand(k, errorColumn, targets, r.drift)
	}
}

// narrowBand holds an error e to a relative tolerance. On the range of the target y, and for any slope s,
//
//	|e| <= abs + rel |y| + drift <= abs + drift + s y + max (rel |y| - s y)
//
// where the maximum of a convex function lies at an end. The slope of the chord loses nothing if y keeps its sign.
// As it is below 1 in size, raising y and e together breaks no lower limit on e, and lowering them no upper one.
func (f *formulation) narrowBand(k, errorColumn int, targets interval.Interval, drift float64) {
	band, slope := f.Claim.Band(k), 0.0
	if chord := (math.Abs(targets.Hi) - math.Abs(targets.Lo)) / (targets.Hi - targets.Lo); math.Abs(chord) > maxDrift {
		slope = band.Rel * min(max(chord, -1), 1)
	}
	excess := func(y float64) float64 { return band.Width(interval.Point(y)).Sub(interval.Point(y).Scale(slope)).Hi }
	side := interval.AddUp(max(excess(targets.Lo), excess(targets.Hi)), drift)
	for _, sign := range []float64{1, -1} {
		if band.Allowed().Contains(-sign) && !f.Region.beyond().Contains(sign) {
			f.atMost(side, Entry{errorColumn, sign}, Entry{f.Model.Inputs + k, -slope})
		}
	}
}
