package block

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Hinge is the function relu(z - Knot), or relu(Knot - z) if Left is set.
type Hinge struct {
	Knot float64
	Left bool
}

// isActive reports whether the hinge is a line just right of z, and not the constant 0.
func (h Hinge) isActive(z float64) bool { return (h.Knot <= z) != h.Left }

// Hinges is a set of neurons that all read one signal z. Whatever disturbs z
// reaches them alike, so it passes through the slope of their combination and
// not through the sum of the weights' sizes. That keeps the bounds of folds and
// tables tight.
type Hinges struct {
	z      Signal
	hinges []wiredHinge
	byKnot []int // indices of hinges, by ascending knot; nil if they are in that order

	unit  *Signal           // nil but in a [Circuit.Fan]
	ratio interval.Interval // encloses the ideal z over the ideal unit
}

// wiredHinge is a hinge with the term that equals it, and the drift that its row adds.
type wiredHinge struct {
	Hinge
	term
	own drift
}

// Hinges adds one neuron for each hinge. Those that no output needs are left out
// of the network.
func (c *Circuit) Hinges(z Signal, hinges ...Hinge) *Hinges { return new(c.hinges(z, rounds, hinges)) }

// Fan is [Circuit.Hinges] with each knot multiplied by a positive signal, the unit. Where they would
// combine to g(z), these combine to its perspective, unit*g(z/unit). The caller vouches that the
// ideal z over the ideal unit lies in ratio.
func (c *Circuit) Fan(z, unit Signal, ratio interval.Interval, hinges ...Hinge) *Hinges {
	return new(c.wireHinges(Hinges{z: z, unit: &unit, ratio: ratio}, rounds, hinges))
}

func (c *Circuit) hinges(z Signal, a arithmetic, hinges []Hinge) Hinges {
	return c.wireHinges(Hinges{z: z}, a, hinges)
}

func (c *Circuit) wireHinges(h Hinges, a arithmetic, hinges []Hinge) Hinges {
	z := h.z
	h.hinges = make([]wiredHinge, len(hinges))
	if !c.Reserve(len(hinges), z) {
		z.terms = nil
	}
	for i, hinge := range hinges {
		var s Signal
		if h.unit == nil || c.err != nil {
			s = z.Shift(-hinge.Knot)
		} else {
			s = z.Add(h.unit.Scale(-hinge.Knot))
			s.bounds = h.ratio.Shift(-hinge.Knot).Mul(h.unit.bounds) // a checker can know no more
		}
		if hinge.Left {
			s = c.briefly(s, -1)
		}
		t, own := c.addNeuron(s, a)
		h.hinges[i] = wiredHinge{hinge, t, own}
	}
	if !slices.IsSortedFunc(hinges, func(a, b Hinge) int { return cmp.Compare(a.Knot, b.Knot) }) {
		h.byKnot = make([]int, len(hinges))
		for i := range h.byKnot {
			h.byKnot[i] = i
		}
		slices.SortStableFunc(h.byKnot, func(i, j int) int { return cmp.Compare(hinges[i].Knot, hinges[j].Knot) })
	}
	return h
}

// Combine returns g(z), where g is the sum of the hinges, each times its weight.
func (h Hinges) Combine(weights ...float64) Signal {
	enclosed := make([]interval.Interval, 0, 4) // most have so few, and then it stays on the stack
	for _, w := range weights {
		enclosed = append(enclosed, interval.Point(w))
	}
	return h.CombineEnclosed(enclosed...)
}

// CombineEnclosed is [Hinges.Combine] for real weights given by enclosures.
//
// The target is g of z's target. If z has moved by d, and neuron i's row by d_i,
//
//	|sum w_i relu(+-(z + d - k_i) + d_i) - g(z)| <= Lipschitz(g) |d| + sum |w_i| |d_i|
//
// where the Lipschitz constant is needed only between z and z + d.
func (h Hinges) CombineEnclosed(weights ...interval.Interval) Signal {
	if len(weights) != len(h.hinges) {
		panic("block: need one weight for each hinge")
	}
	s := Signal{terms: make([]term, 0, len(weights))}
	if h.unit == nil {
		s.bounds = h.values(weights, h.z.bounds)
		s.inherit(h.z, h.steepest(weights, h.z.span()))
	} else {
		h.boundPerspective(&s, weights)
	}
	for i, w := range weights {
		if w.Mag() != 0 {
			hinge := &h.hinges[i]
			s.terms = append(s.terms, term{hinge.neuron, hinge.coefficient.Mul(w)})
			s.drift = s.drift.plus(w.Mag(), hinge.own)
		}
	}
	return s
}

// boundPerspective gives s the range of unit*g(z/unit), and what z and the unit bring to it.
//
// While the unit is positive, that is linear between the rays z = knot*unit. Its slope in z is the sum of the
// active hinges' +-weight, and in the unit that of -+weight*knot.
func (h Hinges) boundPerspective(s *Signal, weights []interval.Interval) {
	s.bounds = h.values(weights, h.ratio).Mul(h.unit.bounds)
	ratios := interval.Entire()
	if h.unit.span().Lo > 0 {
		ratios = h.z.span().Div(h.unit.span())
	}
	moments := make([]interval.Interval, len(weights))
	for i, w := range weights {
		moments[i] = w.Scale(h.hinges[i].Knot)
	}
	s.inherit(h.z, h.steepest(weights, ratios))
	s.inherit(*h.unit, h.steepest(moments, ratios))
}

// span encloses the target, and the ideal, the stored and the run value.
func (s Signal) span() interval.Interval { return s.bounds.Widen(max(s.err, s.drift.run)) }

// inherit adds the error and the drift of a signal in which s has the given Lipschitz constant.
func (s *Signal) inherit(from Signal, lipschitz float64) {
	s.err, s.drift = addTimes(s.err, lipschitz, from.err), s.drift.plus(lipschitz, from.drift)
}

// values returns the range of g over z. As g is linear between knots, its values at the
// knots and at the ends span the range.
func (h Hinges) values(weights []interval.Interval, z interval.Interval) interval.Interval {
	if !z.IsFinite() {
		return interval.Entire()
	}
	var value interval.Interval
	for i, hinge := range h.hinges {
		if hinge.isActive(z.Lo) && weights[i].Mag() != 0 {
			value = value.Add(interval.Point(z.Lo).Shift(-hinge.Knot).Abs().Mul(weights[i]))
		}
	}
	values := value
	for piece, slope := range h.pieces(weights, z) {
		value = value.Add(slope.Mul(interval.Point(piece.Hi).Shift(-piece.Lo)))
		values = values.Hull(value)
	}
	return values
}

// steepest returns the Lipschitz constant of g on z.
func (h Hinges) steepest(weights []interval.Interval, z interval.Interval) float64 {
	if !z.IsFinite() {
		return math.Inf(1)
	}
	steepest := 0.0
	for _, slope := range h.pieces(weights, z) {
		steepest = max(steepest, slope.Mag())
	}
	return steepest
}

// pieces yields the parts of z between the knots, from the left, with the slope of g on each.
func (h Hinges) pieces(weights []interval.Interval, z interval.Interval) iter.Seq2[interval.Interval, interval.Interval] {
	return func(yield func(piece, slope interval.Interval) bool) {
		var slope interval.Interval
		for i, hinge := range h.hinges {
			switch {
			case !hinge.isActive(z.Lo):
			case hinge.Left:
				slope = slope.Sub(weights[i])
			default:
				slope = slope.Add(weights[i])
			}
		}
		at := z.Lo
		for i := range h.hinges {
			if h.byKnot != nil {
				i = h.byKnot[i]
			}
			if knot := h.hinges[i].Knot; z.Lo < knot && knot < z.Hi {
				if at < knot && !yield(interval.Interval{Lo: at, Hi: knot}, slope) {
					return
				}
				at, slope = knot, slope.Add(weights[i]) // a left hinge ends, or a right one begins
			}
		}
		if at < z.Hi {
			yield(interval.Interval{Lo: at, Hi: z.Hi}, slope)
		}
	}
}

// Abs returns |z|.
func (c *Circuit) Abs(z Signal) Signal {
	if z.Reach().Lo >= 0 {
		return c.Relu(z)
	}
	return c.Hinges(z, Hinge{}, Hinge{Left: true}).Combine(1, 1).Narrow(z.bounds.Abs())
}
