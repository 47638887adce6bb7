package checker

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// neuron is what is known of one, in both executions.
type neuron struct {
	role          role
	plain, actual interval.Interval
	drift         distance

	// A neuron of a block is a row of its analysis.
	block *proof.Analysis
	row   int
}

type role uint8

const (
	undescribed role = iota
	isInput
	isLane
	inBlock
)

// narrow takes in a tighter range for the plain value.
func (n *neuron) narrow(plain interval.Interval) {
	n.plain = n.plain.Meet(plain)
	n.actual = n.actual.Meet(n.plain.Widen(n.drift.run))
}

// distance bounds one in the stored execution, and in that and in every run.
type distance struct{ stored, run float64 }

func both(d float64) distance { return distance{d, d} }

func (d distance) plus(e distance) distance {
	return distance{interval.AddUp(d.stored, e.stored), interval.AddUp(d.run, e.run)}
}

func (d distance) times(factor float64) distance {
	return d.through(func(x float64) float64 { return interval.MulUp(factor, x) })
}

// through applies a modulus of continuity.
func (d distance) through(modulus func(float64) float64) distance {
	return distance{modulus(d.stored), modulus(d.run)}
}

// apart bounds how far the two executions' shares of the distance differ.
func (d distance) apart() float64 { return interval.AddUp(d.stored, d.run) }

var errOverflow = errors.New("a value may overflow")

// enterInput takes the nearest point of the box for an input's plain value. A run may be given one
// beyond it, up to where the network clips.
func (c *checker) enterInput(i int, side, reach interval.Interval) {
	late := max(interval.SubUp(side.Lo, reach.Lo), interval.SubUp(reach.Hi, side.Hi), 0)
	c.neurons[i] = neuron{role: isInput, plain: side, actual: side.Hull(reach), drift: distance{run: late}}
	c.values[i] = &value{form: &form{Terms: termOn(i)}, span: side, target: side}
}

// lane bounds a neuron's drift. Let s be its plain value, and p its sum over actual values. Then
//
//	|relu(p) - s| <= max(|p - s|, -s)
//
// since relu is 1-Lipschitz and leaves an s >= 0 alone, and for s < 0 it either leaves p alone or gives 0.
// A run adds the row's own rounding.
func (c *checker) lane(hint *certificate.Lane) error {
	if !c.isNeuron(hint.Neuron) || c.isOutput(hint.Neuron) || c.neurons[hint.Neuron].role != undescribed {
		return errors.New("there is no such hidden neuron, or it has been described")
	}
	row := c.netlist.Row(hint.Neuron)
	r, err := c.read(row)
	if err != nil {
		return err
	}
	hinted, err := c.rangeByHint(row, hint)
	if err != nil {
		return err
	}
	plain, tally := r.plain.Meet(hinted), c.tally(row)
	if tally.Overflows() || !plain.IsFinite() {
		return errOverflow
	}
	sum, below := plain.Widen(r.drift.run).Meet(r.actual), max(-plain.Lo, 0)
	own := tally.Rounding(max(sum.Hi, 0))
	c.neurons[hint.Neuron] = neuron{
		role: isLane, plain: plain, actual: sum.Widen(own).Relu(),
		drift: distance{max(r.drift.stored, below), interval.AddUp(max(r.drift.run, below), own)},
	}
	return nil
}

// rangeByHint encloses a row's plain value as the quantities that the hint names, plus the rest.
func (c *checker) rangeByHint(row form, hint *certificate.Lane) (interval.Interval, error) {
	var named interval.Interval
	c.sum.start(row)
	for _, t := range hint.Values {
		v, err := c.value(t.Index)
		if err != nil || !interval.IsFinite(t.Weight) {
			return named, cmp.Or(err, errNotFinite)
		}
		named = named.Add(v.span.Scale(t.Weight))
		c.sum.addValue(t.Index, interval.Point(-t.Weight))
	}
	for _, t := range hint.Lanes {
		if !c.isNeuron(t.Index) || c.neurons[t.Index].role != isLane || !interval.IsFinite(t.Weight) {
			return named, fmt.Errorf("neuron %d is no earlier lane", t.Index)
		}
		named = named.Add(c.neurons[t.Index].plain.Scale(t.Weight))
		c.sum.addNeuron(t.Index, interval.Point(-t.Weight))
	}
	if len(hint.Values)+len(hint.Lanes) > 0 {
		c.sum.cancel()
	}
	return named.Add(c.sum.encloseByBlocks()), nil
}
