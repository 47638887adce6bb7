package checker

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// form is an affine function of neurons, with its terms in ascending order. A hint only chooses one:
// what is proved of it is proved for these very floats.
type form = network.Row

func byNeuron(a, b network.Term) int { return cmp.Compare(a.Input, b.Input) }

// weightOf returns that of a neuron in a form, which may be 0.
func weightOf(f form, neuron int) float64 {
	if i, found := slices.BinarySearchFunc(f.Terms, network.Term{Input: neuron}, byNeuron); found {
		return f.Terms[i].Weight
	}
	return 0
}

func (c *checker) isNeuron(n int) bool {
	return 0 <= n && n < len(c.neurons) && !c.netlist.IsWire(n)
}

// isOutput reports whether a neuron's row is in the last layer, which has no relu.
func (c *checker) isOutput(n int) bool { return n >= c.netlist.Output(0) }

// resolve returns the form of a hint, plus multiples of other forms.
func (c *checker) resolve(hint certificate.Form, multiples []float64, others []form) (form, error) {
	f, all := form{Bias: hint.Bias}, slices.Clone(hint.Terms)
	add := func(terms []network.Term, scale float64) {
		all = slices.Grow(all, len(terms))
		for _, t := range terms {
			all = append(all, certificate.Term{Index: t.Input, Weight: float64(scale * t.Weight)})
		}
	}
	if hint.Row != nil {
		terms, err := c.rowPart(hint.Row)
		if err != nil {
			return f, err
		}
		add(terms, hint.Row.Scale)
	}
	for k, multiple := range multiples[:min(len(multiples), len(others))] {
		add(others[k].Terms, multiple)
	}
	f.Terms = make([]network.Term, 0, len(all))
	for _, t := range certificate.Collect(all) {
		if !c.isNeuron(t.Index) || c.isOutput(t.Index) {
			return f, fmt.Errorf("a form reads %d, which is no hidden neuron or input", t.Index)
		}
		if !interval.IsFinite(t.Weight) {
			return f, errNotFinite
		}
		f.Terms = append(f.Terms, network.Term{Input: t.Index, Weight: t.Weight})
	}
	if !interval.IsFinite(f.Bias) || !c.spend(len(f.Terms)) {
		return f, errNotFinite
	}
	return f, nil
}

var errNotFinite = errors.New("a number in it is not finite")

// rowPart returns the terms of a row that a hint picks, without its scale.
func (c *checker) rowPart(part *certificate.RowPart) ([]network.Term, error) {
	if !c.isNeuron(part.Neuron) || part.Neuron < c.netlist.Inputs() {
		return nil, fmt.Errorf("a form names the row of %d, which has none", part.Neuron)
	}
	row := c.netlist.Row(part.Neuron)
	c.spend(len(row.Terms) + len(part.Among))
	if part.Among == nil {
		return row.Terms, nil
	}
	var terms []network.Term
	for _, n := range part.Among {
		terms = append(terms, network.Term{Input: n, Weight: weightOf(row, n)})
	}
	return terms, nil
}

// reading is what the neurons of a form, taken one by one, show of it.
type reading struct {
	plain, actual interval.Interval
	drift         distance
}

// read fails unless earlier steps have described every neuron of the form.
func (c *checker) read(f form) (reading, error) {
	r := reading{plain: interval.Point(f.Bias), actual: interval.Point(f.Bias)}
	for _, t := range f.Terms {
		n := &c.neurons[t.Input]
		if n.role == undescribed {
			return r, fmt.Errorf("it reads neuron %d, which no earlier step describes", t.Input)
		}
		r.plain, r.actual = r.plain.Add(n.plain.Scale(t.Weight)), r.actual.Add(n.actual.Scale(t.Weight))
		if n.drift.run > 0 {
			r.drift = r.drift.plus(n.drift.times(math.Abs(t.Weight)))
		}
	}
	c.spend(len(f.Terms))
	return r, nil
}

// tally counts the bias and the terms of a row, whose neurons have been described.
func (c *checker) tally(f form) network.Tally {
	tally := network.NewTally(c.netlist.Type(), f.Bias)
	for _, t := range f.Terms {
		tally.Add(t.Weight, c.neurons[t.Input].actual)
	}
	return tally
}
