package formula

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// meanValues holds enclosures of each slot f: on a cell, at its middle m, and of its gradient on the cell.
// By the mean value theorem f(x) lies in f(m) + gradient.(x - m). A slope that does not exist is unbounded.
//
// Each slot is narrowed to that form before the next step reads it, so it holds up along a loop. The steps
// must be defined on the cell.
type meanValues struct {
	*Program
	axes           []int // the inputs along which there are slopes
	values, middle []interval.Interval
	offsets        []interval.Interval // x - m, by axis; it has room for the most that there may be
	slopes         []interval.Interval // by slot and axis
	moves          []bool              // by slot: it reads an axis. If not, its slopes are 0.
	a, b           interval.Series     // room for a step's operands
}

// maxSlopes limits the memory of the gradients.
const maxSlopes = 1 << 22

func newMeanValues(p *Program) *meanValues {
	slots := len(p.initial)
	axes := min(len(p.used), max(maxSlopes/slots, 1))
	return &meanValues{
		Program: p, values: slices.Clone(p.initial), middle: slices.Clone(p.initial), moves: make([]bool, slots),
		offsets: make([]interval.Interval, axes), slopes: make([]interval.Interval, axes*slots),
		a: make(interval.Series, 2), b: make(interval.Series, 2),
	}
}

func (f *meanValues) gradient(s slot) []interval.Interval {
	return f.slopes[int(s)*len(f.offsets):][:len(f.axes)]
}

// enclose fills the slots for a cell. The axes are the sides that are no points, as far as there is room. Any
// other side is taken as a constant that lies in it.
func (f *meanValues) enclose(cell Box) {
	copy(f.values, cell)
	copy(f.middle, cell)
	f.axes = f.axes[:0]
	for _, i := range f.used {
		if f.moves[i] = !cell[i].IsPoint() && len(f.axes) < len(f.offsets); f.moves[i] {
			f.axes = append(f.axes, i)
		}
	}
	for _, i := range f.used {
		clear(f.gradient(slot(i)))
	}
	for k, i := range f.axes {
		f.middle[i] = interval.Point(cell[i].Mid())
		f.offsets[k], f.gradient(slot(i))[k] = cell[i].Sub(f.middle[i]), interval.Point(1)
	}
	for _, s := range f.tape {
		clear(f.gradient(s.out))
		middle := s.rule.enclose(f.middle[s.a], f.middle[s.b])
		f.values[s.out], f.middle[s.out] = middle, middle
		if f.moves[s.out] = f.moves[s.a] || f.moves[s.b]; f.moves[s.out] {
			value := f.differentiate(s)
			f.values[s.out] = value.Meet(f.form(middle, f.gradient(s.out)))
		}
	}
}

// form returns the mean value form for a value at the middle and a gradient.
func (f *meanValues) form(middle interval.Interval, gradient []interval.Interval) interval.Interval {
	for k, slope := range gradient {
		if slope != (interval.Interval{}) {
			middle = middle.Add(slope.Mul(f.offsets[k]))
		}
	}
	return middle
}

// differentiate sets the gradient of a step that moves, and encloses its value. Along an axis on which neither
// operand changes, nor does the result. That gives sqrt(y) the slope 0 along x even where y is 0.
func (f *meanValues) differentiate(s step) interval.Interval {
	var zero interval.Interval
	gradient, ofA, ofB := f.gradient(s.out), f.gradient(s.a), f.gradient(s.b)
	f.a[0], f.b[0] = f.values[s.a], f.values[s.b]
	if s.a != s.b && f.moves[s.a] && f.moves[s.b] {
		for k := range gradient {
			if f.a[1], f.b[1] = ofA[k], ofB[k]; ofA[k] != zero || ofB[k] != zero {
				gradient[k] = f.expandStep(s)[1]
			}
		}
		return s.rule.enclose(f.a[0], f.b[0])
	}
	// It is a function of one slot, whose slope serves all axes.
	inner := ofA
	f.a[1], f.b[1] = zero, zero
	if f.moves[s.a] {
		f.a[1] = interval.Point(1)
	}
	if f.moves[s.b] {
		f.b[1], inner = interval.Point(1), ofB
	}
	outer := f.expandStep(s)
	for k, slope := range inner {
		if slope != zero {
			gradient[k] = outer[1].Mul(slope)
		}
	}
	return outer[0]
}

// expandStep applies a step to the operands. Unless they are finite it has no slope.
func (f *meanValues) expandStep(s step) interval.Series {
	if !interval.AllFinite(f.a) || !interval.AllFinite(f.b) {
		return interval.Series{s.rule.enclose(f.a[0], f.b[0]), interval.Entire()}
	}
	return s.rule.series(f.a, f.b)
}
