package block

import (
	"cmp"
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// ErrOverflow reports a circuit with a weight or a value that its type cannot hold.
var ErrOverflow = errors.New("a weight or an intermediate value would overflow")

// Proved is a network with its bounds, each the largest over its outputs.
type Proved struct {
	Network *network.Network
	// Switching is about how many of its ReLUs can switch in the box.
	Switching int

	// Ideal bounds the distance from the target to the network with real weights.
	Ideal float64
	// Approximation bounds that to the network as stored, in exact arithmetic.
	Approximation float64
	// Rounding bounds the distance from there to what a runtime computes.
	Rounding float64

	// Used is that of a [spec.Result], if the problem's tolerance is not plain.
	Used []interval.Interval
	// load is then the largest total over its output's looseness, and Ideal is scaled likewise.
	load float64
	// exact says that the tolerance covers only exact arithmetic.
	exact bool

	// Tolerance is that of the wiring, if a search made it.
	Tolerance float64
	// Hints returns the wires and the steps of a certificate. It is nil unless they were asked for.
	Hints func() *certificate.Certificate
	// Stated is the program that the wiring stated, if it did.
	Stated certificate.Program
}

// Total is what [Problem.Limit] limits. For a plain tolerance it bounds the distance from the target to
// what a runtime computes, or to the stored network if the tolerance covers only that.
func (p Proved) Total() float64 {
	if p.exact {
		return cmp.Or(p.load, p.Approximation)
	}
	return cmp.Or(p.load, interval.AddUp(p.Approximation, p.Rounding))
}

// Finish returns the network that computes the outputs. The circuit stays usable,
// so a builder may wire several candidates and finish each, though all of them count
// towards its limits.
func (c *Circuit) Finish(outputs ...Signal) (Proved, error) {
	p, _, err := c.finish(outputs, make([]float64, len(outputs)))
	return p, err
}

// finish adds a shift to each output and to its target, and also returns the bounds of each.
func (c *Circuit) finish(outputs []Signal, shifts []float64) (p Proved, each []Proved, err error) {
	p = Proved{Stated: certificate.Program{Nodes: c.stated}, exact: c.options.For.IsExact()}
	rows, overflows := make([]row, len(outputs)), false
	var tails []certificate.Block
	for i, s := range outputs {
		shift, early := shifts[i], 0.0
		if c.excess(Constant(interval.Point(shift))) > 0 { // no bias can hold it
			s, shift, early = s.Shift(shift), 0, shift
		}
		if small := s; c.excess(s) > 0 || c.excess(s.Shift(shift)) > 0 {
			if s = c.Opaque(func() Signal { return c.amplify(small) }); c.options.Hints {
				tails = append(tails, make([]certificate.Block, len(outputs)-len(tails))...)
				// A tail stands for the value itself. A checker finds the shift, with its sign, in what the row adds.
				tails[i] = *describe(certificate.Block{}, Signal{terms: s.terms, bias: s.bias.Shift(-early)}, small)
			}
		}
		if shift != 0 {
			s = s.Shift(shift)
		}
		r, own, over := c.storeRow(s, s.Reach().Mag(), rounds)
		rows[i], overflows = r, overflows || over
		d := s.drift.plus(1, own)
		p.Stated.Outputs = append(p.Stated.Outputs, outputs[i].Value())
		one := Proved{Ideal: s.err, Approximation: interval.AddUp(s.err, d.stored), Rounding: d.rounding(), exact: p.exact}
		p.Ideal, p.Approximation, p.Rounding = max(p.Ideal, one.Ideal), max(p.Approximation, one.Approximation), max(p.Rounding, one.Rounding)
		each = append(each, one)
	}
	switch {
	case c.err != nil:
		return Proved{}, nil, c.err
	case overflows || math.IsInf(boundMargin*(p.Approximation+p.Rounding), 0):
		return Proved{}, nil, ErrOverflow
	case c.neurons == nil: // a dry run gives the bounds alone
		return p, each, nil
	}
	l, layers, err := c.layers(rows)
	if err != nil {
		return Proved{}, nil, err
	}
	if c.options.Hints {
		p.Hints = c.hintsFor(tails, l.positions, l.copies)
	}
	p.Switching = l.switching
	p.Network, err = network.New(c.Type(), layers...)
	return p, each, err
}

// amplify returns s as a form whose weights the circuit may store (Lemma 3.8).
// It is relu(s) - relu(-s), each part stored small and then doubled back.
func (c *Circuit) amplify(s Signal) Signal {
	doublings := c.excess(s)
	if s.bounds.Lo >= 0 {
		return c.double(c.Relu(s.Scale(math.Ldexp(1, -doublings))), doublings)
	}
	identity := Lemma{Range: s.bounds, Error: s.err, Lipschitz: []float64{1}}
	return Apply(identity, func(in ...Signal) Signal {
		small := in[0].Scale(math.Ldexp(1, -doublings))
		return c.double(c.Relu(small), doublings).Sub(c.double(c.Relu(small.Neg()), doublings))
	}, s)
}

// double returns 2^times v for a neuron v, by adding two copies of it again and
// again. If v is normal, the copies are equal and every sum is exact. If not, the
// result and 2^times v both lie in [0, 2^times tiny], as rounding is monotone, and
// the underflow charged on the first copies covers that.
func (c *Circuit) double(v Signal, times int) Signal {
	twin := Hinge{}
	for range times {
		v = c.hinges(v, exact, []Hinge{twin, twin}).Combine(1, 1)
	}
	return c.hinges(v, exact, []Hinge{twin}).Combine(1)
}
