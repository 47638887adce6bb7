package polyline

import "github.com/relu2onnx/relu2onnx/internal/maths/interval"

// Hinge is Weight * relu(x - Knot), or Weight * relu(Knot - x) if Left is set.
type Hinge struct {
	Knot, Weight interval.Interval
	Left         bool
}

// Hinges returns the hinges, from the left, whose sum is the line less its value at one knot, the
// pivot. They point outward from it, so that each is small and nothing large has to cancel:
//
//	line(x) = line(p) + right slope relu(x - p) - left slope relu(p - x) + sum bend_i hinge_i(x)
//
// Both sides are continuous, equal at p, and have the same slope on every piece. Hinges whose
// weight is 0 are left out.
func (l Line) Hinges(pivot int) []Hinge {
	var hinges []Hinge
	add := func(knot, weight interval.Interval, left bool) {
		if weight.Mag() != 0 {
			hinges = append(hinges, Hinge{knot, weight, left})
		}
	}
	for i, knot := range l.Knots {
		if i == pivot {
			add(knot, l.Slopes[i].Neg(), true)
			add(knot, l.Slopes[i+1], false)
		} else {
			add(knot, l.Slopes[i+1].Sub(l.Slopes[i]), i < pivot)
		}
	}
	return hinges
}

// CheapestPivot returns the knot that needs the fewest hinges, and of those the one nearest to x.
// Beside a level piece a pivot needs one hinge, and elsewhere two. Only knots within reach of x
// count, and it returns -1 if there is none.
func (l Line) CheapestPivot(x, reach float64) int {
	hinges := func(i int) (count int) {
		for _, slope := range l.Slopes[i : i+2] {
			if slope.Mag() != 0 {
				count++
			}
		}
		return count
	}
	distance := func(i int) float64 { return l.Knots[i].Shift(-x).Mag() }
	best := -1
	for i := range l.Knots {
		if distance(i) <= reach && (best < 0 || hinges(i) < hinges(best) || hinges(i) == hinges(best) && distance(i) < distance(best)) {
			best = i
		}
	}
	return best
}

// Blur bounds how far the sum of the hinges moves, for any pivot, if each knot is taken anywhere in its enclosure.
func (l Line) Blur() float64 {
	sum := 0.0
	for i, knot := range l.Knots {
		sum = interval.AddProductUp(sum, interval.AddUp(l.Slopes[i].Mag(), l.Slopes[i+1].Mag()), knot.Width())
	}
	return sum
}
