package curve

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// Wire returns the function that p was fitted to, at the ideal value of z, within
// tolerance. That value must lie in the interval of the fit.
func (p Polynomial) Wire(c *block.Circuit, z block.Signal, tolerance float64) block.Signal {
	t := z.Retarget(0).Shift(-p.Centre).Times(interval.Point(1).Div(interval.Point(p.Radius)))
	value := c.Polynomial(t, p.Coefficients, max(tolerance-p.Error, tolerance/4))
	return value.Retarget(interval.AddUp(value.Error(), p.Error))
}

// WireLines returns the value at z of each of some lines that have the same ends. z has no error, and
// lies between those. The hinges point outward from the pivot, which is an end, a corner of some line, or below the ends.
func WireLines(c *block.Circuit, z block.Signal, pivot float64, grouping block.Grouping, lines ...Line) []block.Signal {
	var signals []block.Signal
	if slices.ContainsFunc(lines, func(l Line) bool { return len(l.Points) > 2 }) {
		var pivoted []block.PivotedLine
		for _, l := range lines {
			pivoted = append(pivoted, l.pivoted(pivot))
		}
		signals = c.BrokenLines(z, grouping, pivoted...)
	} else {
		for _, l := range lines {
			signals = append(signals, z.Shift(-pivot).Times(l.Slope(0)).Plus(l.At(pivot)))
		}
	}
	for i, l := range lines {
		signals[i] = signals[i].Narrow(l.Values())
	}
	return signals
}

// pivoted returns a line that equals l between its ends. Past a pivot at an end it is level, which
// saves a hinge.
func (l Line) pivoted(x float64) block.PivotedLine {
	line := polyline.Through(l.Points)
	if len(l.Points) == 2 { // it does not bend, so its one knot may lie anywhere
		line.Knots[0] = interval.Point(x)
	}
	line, pivot := line.WithKnot(x)
	line.Values[pivot] = l.At(x)
	if x <= l.Points[0].X {
		line.Slopes[0] = interval.Interval{}
	}
	if x == l.Points[len(l.Points)-1].X {
		line.Slopes[len(line.Slopes)-1] = interval.Interval{}
	}
	return block.PivotedLine{Line: line, Pivot: pivot}
}
