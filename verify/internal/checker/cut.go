package checker

import (
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// cutter cuts out the block that leads from some forms, its inputs, to another.
type cutter struct {
	*checker
	inputs []input
	own    []int       // the block's neurons, ascending
	rows   map[int]int // by own neuron: its index in the block
}

// input is a form that a block reads. Its actual value is what the block is given.
type input struct {
	form
	reading
	box   interval.Interval // holds the actual value
	pivot int               // a neuron by which to tell a row's multiple of it
}

func (k *cutter) isOutside(neuron int) bool {
	return slices.ContainsFunc(k.inputs, func(in input) bool { return weightOf(in.form, neuron) != 0 })
}

// isFirstInput reports whether a form is that input plus a constant, as most long rows are.
func (k *cutter) isFirstInput(f form) bool {
	return len(f.Terms) > 1 && k.inputs[0].Bias == 0 && slices.Equal(f.Terms, k.inputs[0].Terms)
}

// findOwn lists all that the result depends on, back to the neurons of the inputs.
func (k *cutter) findOwn(result form) error {
	k.rows = map[int]int{}
	for open := []form{result}; len(open) > 0 && k.workLeft >= 0; {
		f := open[len(open)-1]
		open = open[:len(open)-1]
		k.spend(len(f.Terms))
		if k.isFirstInput(f) {
			continue
		}
		for _, t := range f.Terms {
			if _, seen := k.rows[t.Input]; seen || k.isOutside(t.Input) {
				continue
			}
			if role := k.neurons[t.Input].role; role == isInput || role == isLane {
				return fmt.Errorf("it depends on neuron %d, which is no part of its arguments", t.Input)
			}
			k.rows[t.Input], k.own, open = 0, append(k.own, t.Input), append(open, k.netlist.Row(t.Input))
		}
	}
	if k.workLeft < 0 {
		return errWork
	}
	slices.Sort(k.own)
	for i, neuron := range k.own {
		k.rows[neuron] = len(k.inputs) + i
	}
	return nil
}

// cut returns the block, and the drift of what its result reads from outside.
func (k *cutter) cut(result form) (*proof.Block, distance, error) {
	if err := k.findOwn(result); err != nil {
		return nil, distance{}, err
	}
	b := &proof.Block{Type: k.netlist.Type(), Rows: make([]proof.Row, 0, len(k.own)+1)}
	for _, in := range k.inputs {
		b.Box = append(b.Box, in.box)
	}
	for _, neuron := range k.own {
		row, _ := k.split(k.netlist.Row(neuron))
		b.Rows = append(b.Rows, row)
	}
	last, outside := k.split(result)
	last.Outside = nil
	b.Rows = append(b.Rows, last)
	r, err := k.read(outside)
	return b, r.drift, err
}

// split writes a row over the block's own neurons and its inputs, and also returns its terms on neurons
// outside. Those are multiples a_k of the inputs, and a residue:
//
//	bias + sum w_j n_j = sum a_k input_k + (bias - sum a_k bias_k + sum (w_j - sum a_k w_kj) n_j)
//
// Any a_k would be true. The residue is enclosed from the neurons' ranges, and its middle is the new bias.
func (k *cutter) split(f form) (row proof.Row, outside form) {
	if k.isFirstInput(f) {
		return proof.Row{Terms: termOn(0), Bias: f.Bias, Outside: new(k.tally(f))}, f
	}
	var own []network.Term
	for _, t := range f.Terms {
		if i, isOwn := k.rows[t.Input]; isOwn {
			own = append(own, network.Term{Input: i, Weight: t.Weight})
		} else {
			outside.Terms = append(outside.Terms, t)
		}
	}
	if outside.Terms == nil {
		return proof.Row{Terms: own, Bias: f.Bias}, outside
	}
	outside.Bias = f.Bias
	k.sum.start(outside)
	isLiteral := true
	for i, multiple := range k.multiples(outside) {
		if in := k.inputs[i]; multiple != 0 {
			row.Terms = append(row.Terms, network.Term{Input: i, Weight: multiple})
			k.sum.addForm(in.form, interval.Point(-multiple))
			isLiteral = isLiteral && len(in.Terms) == 1 && in.Terms[0].Weight == 1 && in.Bias == 0
		}
	}
	residue := k.sum.bias
	for _, n := range k.sum.onNeuron.used {
		left := k.sum.onNeuron.coefficients[n]
		residue, isLiteral = residue.Add(k.neurons[n].actual.Mul(left)), isLiteral && left.Mag() == 0
	}
	if !isLiteral || len(row.Terms) != len(outside.Terms) {
		row.Outside = new(k.tally(outside))
	}
	row.Terms, row.Bias, row.Residue = append(row.Terms, own...), residue.Mid(), residue.Rad()
	return row, outside
}

// multiples guesses those of the inputs, of which there are at most two, from their pivots.
func (k *cutter) multiples(f form) []float64 {
	a := k.inputs[0]
	multiples := []float64{weightOf(f, a.pivot) / weightOf(a.form, a.pivot)}
	if len(k.inputs) == 2 {
		b := k.inputs[1]
		second := beyond(f, a, b.pivot) / beyond(b.form, a, b.pivot)
		multiples = []float64{(weightOf(f, a.pivot) - float64(second*weightOf(b.form, a.pivot))) / weightOf(a.form, a.pivot), second}
	}
	for i, m := range multiples {
		if !interval.IsFinite(m) {
			multiples[i] = 0
		}
	}
	return multiples
}

// beyond returns a form's weight on a neuron, once the multiple of an input that its pivot shows is taken out.
func beyond(f form, a input, neuron int) float64 {
	return weightOf(f, neuron) - float64(weightOf(f, a.pivot)/weightOf(a.form, a.pivot)*weightOf(a.form, neuron))
}

// addInput returns the index of the input for a form, and the form's multiple of it. One that is a
// multiple of the first input does not become another.
func (k *cutter) addInput(f form) (index int, multiple float64, err error) {
	in, largest := input{form: f}, 0.0
	if in.reading, err = k.read(f); err != nil {
		return 0, 0, err
	}
	for _, t := range f.Terms {
		weight := t.Weight
		if len(k.inputs) > 0 && len(k.inputs[0].Terms) > 0 {
			weight = beyond(f, k.inputs[0], t.Input)
		}
		size := math.Abs(weight) * max(k.neurons[t.Input].actual.Width(), math.SmallestNonzeroFloat64)
		if !isRoundoff(network.Float64, interval.Point(weight), math.Abs(t.Weight)) && size >= largest {
			in.pivot, largest = t.Input, max(size, math.SmallestNonzeroFloat64)
		}
	}
	if largest == 0 && len(k.inputs) > 0 {
		return 0, k.multiples(f)[0], nil
	}
	if len(k.inputs) > 0 && len(k.inputs[0].Terms) == 0 { // a constant needs no input of its own
		k.inputs = nil
	}
	in.box = in.actual
	k.inputs = append(k.inputs, in)
	return len(k.inputs) - 1, 1, nil
}
