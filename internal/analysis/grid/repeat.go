package grid

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Repeat is a point at which a table gives one output several values. A claim holds for the
// interpolant through any number in their range, and so for each of them.
type Repeat struct {
	Output, Point int               // its place in [Grid.Values]
	Range         interval.Interval // which holds the value there
	Rows          [2]int            // of the file, with the least value and with the largest
}

func (g *Grid) validateRepeats() error {
	for _, r := range g.Repeats {
		if r.Output < 0 || r.Output >= len(g.Values) || r.Point < 0 || r.Point >= len(g.Values[0]) ||
			IsOutOfRange(r.Range.Lo) || IsOutOfRange(r.Range.Hi) || !r.Range.Encloses(interval.Point(g.Values[r.Output][r.Point])) {
			return errors.New("a repeat must be at a point of an output, and its range must hold the value there")
		}
	}
	return nil
}

// Enclosures returns, for each point, an interval with all the values that the table gives an output.
func Enclosures(g *Grid, output int) []interval.Interval {
	points := interval.Points(g.Values[output])
	for _, r := range g.Repeats {
		if r.Output == output {
			points[r.Point] = points[r.Point].Hull(r.Range)
		}
	}
	return points
}

// RefuseJumps returns an error for the worst repeat that is wider than allowed.
func RefuseJumps(g *Grid, allowed func(Repeat) float64) error {
	worst, count := Repeat{}, 0
	for _, r := range g.Repeats {
		if r.Range.Width() <= allowed(r) {
			continue
		}
		if count++; r.Range.Width() > worst.Range.Width() {
			worst = r
		}
	}
	if count == 0 {
		return nil
	}
	from, to, others := worst.Range.Lo, worst.Range.Hi, ""
	if worst.Rows[0] > worst.Rows[1] {
		from, to = to, from
	}
	if count > 1 {
		others = fmt.Sprintf(" (the largest of %d jumps)", count)
	}
	return fmt.Errorf("rows %d and %d: the table jumps from %v to %v at %s%s, and a network cannot: give the step a width by moving one side of it, "+
		"or add an input that tells them apart; repeated measurements may differ by %.3g at this tolerance, so raise it or give their mean",
		slices.Min(worst.Rows[:]), slices.Max(worst.Rows[:]), from, to, Describe(g, int64(worst.Point)), others, allowed(worst))
}

// Describe writes a point, by its place among the values, as "x=1, y=2".
func Describe(g *Grid, point int64) string {
	parts := make([]string, len(g.Axes))
	for a, axis := range slices.Backward(g.Axes) {
		parts[a] = fmt.Sprintf("%.40s=%v", g.Variables[a], axis[point%int64(len(axis))])
		point /= int64(len(axis))
	}
	return strings.Join(parts, ", ")
}

// Reach bounds how far, on a finite box, an output's interpolant through any values in the ranges of its repeats
// is from that through its Values. It is sharper than enclosing them.
func Reach(l *Lookup, output int, box formula.Box) float64 {
	radius := 0.0
	for _, r := range l.Repeats {
		if r.Output == output {
			radius = max(radius, r.Range.Shift(-l.Values[output][r.Point]).Mag())
		}
	}
	if radius == 0 {
		return 0
	}
	return interval.Point(radius).Mul(interval.Point(Gain(l, box))).Hi
}

// Gain bounds the size, on a finite box, of the table's interpolant through any values of size at most 1.
//
// The rule is linear and acts along each axis in turn, so the axes' gains multiply. On a cell of width h,
// with t from -d to 1+d, where d is 0 unless the box passes the grid, a spline with second derivatives M is
//
//	(1-t) y0 + t y1 - h^2/6 t(1-t) ((2-t) M0 + (1+t) M1).
//
// There |1-t| + |t| <= 1+2d, |t(1-t)| <= 1/4 + d(1+d) and |2-t| + |1+t| <= 3+2d. A linear rule has M = 0.
func Gain(l *Lookup, box formula.Box) float64 {
	gain := interval.Point(1)
	for a, axis := range l.Axes {
		second, most := make([]interval.Interval, len(axis)), 0.0
		if l.Rule == Cubic {
			second = slices.Repeat([]interval.Interval{interval.Symmetric(1)}, len(axis))
			newNotAKnot(axis).differentiate(second)
		}
		for i := range len(axis) - 1 {
			h, past := interval.Point(axis[i+1]).Shift(-axis[i]), 0.0
			if i == 0 {
				past = max(past, interval.Point(axis[0]).Shift(-box[a].Lo).Hi)
			}
			if i == len(axis)-2 {
				past = max(past, interval.Point(box[a].Hi).Shift(-axis[i+1]).Hi)
			}
			d, m := interval.Point(past).Div(h), interval.Point(max(second[i].Mag(), second[i+1].Mag()))
			bend := h.Mul(h).Div(interval.Point(6)).Mul(m).Mul(d.Mul(d.Shift(1)).Shift(0.25)).Mul(d.Add(d).Shift(3))
			most = max(most, d.Add(d).Shift(1).Add(bend).Hi)
		}
		gain = gain.Mul(interval.Point(most))
	}
	return gain.Hi
}
