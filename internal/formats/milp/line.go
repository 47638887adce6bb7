package milp

import (
	"cmp"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

type line = polyline.Points

// multiple is a line times a weight.
type multiple struct {
	line
	weight float64
}

// sumLines returns bias + slope*x + the multiples, all of which span the given interval, and bounds how far
// it has rounded that. It visits each point once.
func sumLines(on interval.Interval, bias, slope float64, multiples []multiple) (sum line, rounding float64) {
	type bend struct {
		x  float64
		by interval.Interval
	}
	var bends []bend
	value, rise := interval.Point(on.Lo).Scale(slope).Shift(bias), interval.Point(slope)
	for _, m := range multiples {
		before := m.Slope(0)
		value, rise = value.Add(interval.Point(m.line[0].Y).Scale(m.weight)), rise.Add(before.Scale(m.weight))
		for i := 1; i < len(m.line)-1; i++ {
			after := m.Slope(i)
			bends, before = append(bends, bend{m.line[i].X, after.Sub(before).Scale(m.weight)}), after
		}
	}
	slices.SortStableFunc(bends, func(a, b bend) int { return cmp.Compare(a.x, b.x) })
	sum, rounding = line{{X: on.Lo, Y: value.Mid()}}, value.Rad()
	for _, b := range append(bends, bend{x: on.Hi}) {
		if last := sum[len(sum)-1].X; last < b.x {
			value = value.Add(interval.Point(b.x).Shift(-last).Mul(rise))
			sum, rounding = append(sum, polyline.Point{X: b.x, Y: value.Mid()}), max(rounding, value.Rad())
		}
		rise = rise.Add(b.by)
	}
	return sum, rounding
}

// rectified returns a line near relu(l), and bounds the distance. Where l crosses 0 at one of the known knots, as nearly
// as rounding lets anyone tell, it takes that knot. The knots ascend, and include the points of l.
//
// Moving a point of l to the axis moves l by no more than that point. Once each crossing is such a
// point, no piece changes sign, and relu acts on the points alone.
func rectified(l line, known []float64) (relu line, miss float64) {
	blur := roundingBlur * l.Values().Mag()
	moved := line{l[0]}
	for _, next := range l[1:] {
		last := &moved[len(moved)-1]
		if min(last.Y, next.Y) < 0 && max(last.Y, next.Y) > 0 {
			x := math.FMA(last.Y/(last.Y-next.Y), next.X-last.X, last.X)
			if knot := nearest(known, x); l.At(knot).Mag() <= blur {
				x = knot
			}
			x = min(max(x, last.X), next.X)
			switch miss = max(miss, l.At(x).Mag()); x {
			case last.X:
				last.Y = 0
			case next.X:
				next.Y = 0
			default:
				moved = append(moved, polyline.Point{X: x})
			}
		}
		moved = append(moved, next)
	}
	for i, p := range moved {
		if i == 0 || i == len(moved)-1 || max(moved[i-1].Y, p.Y, moved[i+1].Y) > 0 {
			relu = append(relu, polyline.Point{X: p.X, Y: max(p.Y, 0)})
		}
	}
	return relu, miss
}

// nearest returns the closest to x of some numbers that ascend.
func nearest(sorted []float64, x float64) float64 {
	i, _ := slices.BinarySearch(sorted, x)
	if i == len(sorted) || i > 0 && x-sorted[i-1] < sorted[i]-x {
		i--
	}
	return sorted[i]
}
