package block

import (
	"cmp"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/interval"
)

// Hinge is the function relu(z - Knot), or relu(Knot - z) if Left is set.
type Hinge struct {
	Knot float64
	Left bool
}

func (h Hinge) sign() float64 {
	if h.Left {
		return -1
	}
	return 1
}

// Hinges is a set of neurons that all read one signal z. Whatever disturbs z
// reaches them alike, so it passes through the slope of their combination and
// not through the sum of the weights' sizes. That keeps the bounds of folds and
// tables tight.
type Hinges struct {
	z      Signal
	hinges []Hinge
	byKnot []int // indices of hinges, by ascending knot
	terms  []term
	own    []drift
}

// Hinges adds one neuron for each hinge. Those that no output needs are left out
// of the network.
func (c *Circuit) Hinges(z Signal, hinges ...Hinge) *Hinges { return c.hinges(z, rounds, hinges) }

func (c *Circuit) hinges(z Signal, a arithmetic, hinges []Hinge) *Hinges {
	h := &Hinges{z: z, hinges: slices.Clone(hinges)}
	if !c.Reserve(len(hinges), z) {
		z.terms = nil
	}
	for i, hinge := range hinges {
		t, own := c.addNeuron(z.Shift(-hinge.Knot).Scale(hinge.sign()), a)
		h.byKnot, h.terms, h.own = append(h.byKnot, i), append(h.terms, t), append(h.own, own)
	}
	slices.SortStableFunc(h.byKnot, func(i, j int) int { return cmp.Compare(hinges[i].Knot, hinges[j].Knot) })
	return h
}

// Combine returns g(z), where g is the sum of the hinges, each times its weight.
func (h *Hinges) Combine(weights ...float64) Signal {
	enclosed := make([]interval.Interval, len(weights))
	for i, w := range weights {
		enclosed[i] = interval.Point(w)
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
func (h *Hinges) CombineEnclosed(weights ...interval.Interval) Signal {
	if len(weights) != len(h.hinges) {
		panic("block: need one weight for each hinge")
	}
	var s Signal
	s.bounds, _ = h.walk(weights, h.z.bounds)
	_, lipschitz := h.walk(weights, h.z.bounds.Widen(max(h.z.err, h.z.drift.run)))
	s.err, s.drift = interval.MulUp(lipschitz, h.z.err), drift{}.plus(lipschitz, h.z.drift)
	for i, w := range weights {
		if w.Mag() != 0 {
			s.terms = append(s.terms, term{h.terms[i].neuron, h.terms[i].coefficient.Mul(w)})
			s.drift = s.drift.plus(w.Mag(), h.own[i])
		}
	}
	return s
}

// walk returns the range of g over z and its steepest slope there. As g is linear
// between knots, its values at the knots and at the ends span the range.
func (h *Hinges) walk(weights []interval.Interval, z interval.Interval) (values interval.Interval, steepest float64) {
	if !z.IsFinite() {
		return interval.Entire(), math.Inf(1)
	}
	var value, slope interval.Interval // at z.Lo, and just right of it
	for i, hinge := range h.hinges {
		value = value.Add(interval.Point(z.Lo).Shift(-hinge.Knot).Scale(hinge.sign()).Relu().Mul(weights[i]))
		if passed := hinge.Knot <= z.Lo; passed != hinge.Left {
			slope = slope.Add(weights[i].Scale(hinge.sign()))
		}
	}
	values, at := value, z.Lo
	advance := func(to float64) {
		if to > at {
			value, at = value.Add(slope.Mul(interval.Point(to).Shift(-at))), to
			values, steepest = values.Hull(value), max(steepest, slope.Mag())
		}
	}
	for _, i := range h.byKnot {
		if knot := h.hinges[i].Knot; z.Lo < knot && knot < z.Hi {
			advance(knot)
			slope = slope.Add(weights[i]) // a left hinge ends, or a right one begins
		}
	}
	advance(z.Hi)
	return values, steepest
}

// Abs returns |z|.
func (c *Circuit) Abs(z Signal) Signal {
	if z.Reach().Lo >= 0 {
		return c.Relu(z)
	}
	return c.Hinges(z, Hinge{}, Hinge{Left: true}).Combine(1, 1).Narrow(z.bounds.Abs())
}
