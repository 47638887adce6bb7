package checker

import (
	"cmp"
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// operand is what a block's argument is meant to be: an affine function of the network's values.
type operand struct {
	certificate.Form      // its terms are on values
	besides          form // on neurons; it is added
	span             interval.Interval
	between          float64
}

func operandOf(v int) certificate.Form {
	return certificate.Form{Terms: []certificate.Term{{Index: v, Weight: 1}}}
}

func (c *checker) operand(f certificate.Form) (operand, error) {
	o := operand{Form: f, span: interval.Point(f.Bias)}
	for _, t := range f.Terms {
		v, err := c.value(t.Index)
		if err != nil || !interval.IsFinite(t.Weight+f.Bias) {
			return o, cmp.Or(err, errNotFinite)
		}
		o.span, o.between = o.span.Add(v.span.Scale(t.Weight)), interval.AddProductUp(o.between, math.Abs(t.Weight), v.between)
	}
	return o, nil
}

// argument is what a block is really given for an operand: scale times an input, plus shift.
type argument struct {
	operand
	input        int
	scale, shift float64
	slip         distance // from there to the operand
}

// at encloses the argument for a range of its input, and preimage does the reverse.
func (a argument) at(t interval.Interval) interval.Interval { return t.Scale(a.scale).Shift(a.shift) }

func (a argument) preimage(z interval.Interval) interval.Interval {
	if a.scale == 0 {
		return interval.Entire()
	}
	return z.Shift(-a.shift).Div(interval.Point(a.scale))
}

// block is one that is being checked.
type block struct {
	cutter
	hint   *certificate.Block
	args   []argument
	result form
	gentle float64 // see [proof.Block]

	*proof.Analysis
	rows  []proof.Row
	drift distance // of what the result reads from outside
}

// newBlock is blockOn for operands that are given by their forms.
func (c *checker) newBlock(hint *certificate.Block, forms ...certificate.Form) (*block, error) {
	operands := make([]operand, len(forms))
	for k, f := range forms {
		var err error
		if operands[k], err = c.operand(f); err != nil {
			return nil, err
		}
	}
	return c.blockOn(hint, operands...)
}

// blockOn finds the inputs of a block, and how its arguments follow from them.
func (c *checker) blockOn(hint *certificate.Block, operands ...operand) (*block, error) {
	if len(hint.Args) != len(operands) || len(operands) > 2 {
		return nil, errors.New("it has the wrong number of arguments")
	}
	b := &block{cutter: cutter{checker: c}, hint: hint}
	var forms []form
	for k, meant := range operands {
		f, err := c.resolve(hint.Args[k], nil, nil)
		if err == nil {
			err = b.addArgument(hint.Args[k], f, meant)
		}
		if err != nil {
			return nil, err
		}
		forms = append(forms, f)
	}
	for k := range b.args {
		if err := b.match(&b.args[k]); err != nil {
			return nil, err
		}
	}
	var err error
	b.result, err = c.resolve(hint.Value, hint.Through, forms)
	return b, err
}

// addArgument takes the scale out of a lone neuron or a row, so that the block's rows read its input
// with the very weights that they have.
func (b *block) addArgument(hint certificate.Form, f form, meant operand) (err error) {
	a := argument{operand: meant, scale: 1}
	switch {
	case len(f.Terms) == 0:
		a.scale = 0
	case len(f.Terms) == 1:
		a.scale, f.Terms = f.Terms[0].Weight, termOn(f.Terms[0].Input)
	case len(hint.Terms) == 0 && hint.Row.Among == nil && hint.Row.Scale != 1:
		a.scale, f.Terms = hint.Row.Scale, b.netlist.Row(hint.Row.Neuron).Terms
	}
	var multiple float64
	a.input, multiple, err = b.addInput(form{Terms: f.Terms})
	if a.scale *= multiple; !interval.IsFinite(a.scale) {
		return errNotFinite
	}
	b.args = append(b.args, a)
	return err
}

// match bounds the distance from an argument to its operand. The operand less the multiple of the
// input's plain value is enclosed, and its middle is the shift. The input's drift comes on top.
func (b *block) match(a *argument) error {
	in := &b.inputs[a.input]
	b.sum.start(a.besides)
	b.sum.bias = b.sum.bias.Shift(a.Bias)
	b.sum.addForm(in.form, interval.Point(-a.scale))
	for _, t := range a.Terms {
		b.sum.addValue(t.Index, interval.Point(t.Weight))
	}
	rest := b.sum.enclose().Meet(a.span.Sub(in.plain.Scale(a.scale)))
	if !rest.IsFinite() {
		return errOverflow
	}
	a.shift, a.slip = rest.Mid(), both(rest.Rad()).plus(in.drift.times(math.Abs(a.scale)))
	in.box = in.box.Meet(a.preimage(a.span.Widen(a.slip.run)))
	return nil
}

// analyse cuts the block out, bounds its rounding and its slopes, and records its neurons' ranges.
// reshape may first change the rows, into others that still describe the network.
func (b *block) analyse(reshape func(rows []proof.Row)) error {
	cut, drift, err := b.cut(b.result)
	if err != nil {
		return err
	}
	if cut.Gentle = b.gentle; reshape != nil {
		reshape(cut.Rows)
	}
	if b.Analysis, err = b.analysisOf(cut, float64(negligibleShare*b.expected())); err != nil {
		return err
	}
	b.rows, b.drift = cut.Rows, drift
	b.record(b.Analysis)
	return nil
}

// analysisOf and search call the prover, and charge for its cells.
func (b *block) analysisOf(cut *proof.Block, negligible float64) (*proof.Analysis, error) {
	a, err := cut.Analyse(b.ctx, negligible)
	if err == nil {
		b.charge(a.Cells)
	}
	return a, err
}

func (b *block) search(a *proof.Analysis, f claim.Target, box formula.Box, goal float64) (float64, error) {
	bound, cells, err := a.Distance(b.ctx, f, box, goal, max(min(b.Budget, b.cellsLeft), 1))
	b.charge(cells)
	return bound, err
}

// record describes the block's neurons. Their analysis is nil unless it can enclose forms in them.
func (b *block) record(analysis *proof.Analysis) {
	for i, index := range b.own {
		if n := &b.neurons[index]; n.role == undescribed {
			*n = neuron{role: inBlock, plain: b.Values[i], actual: b.Values[i], block: analysis, row: len(b.inputs) + i}
		}
	}
}

func (b *block) charge(cells int64) {
	b.checker.result.Cells += cells
	if b.cellsLeft -= cells; b.cellsLeft < 0 {
		b.workLeft = -1
	}
}

func (b *block) box() formula.Box {
	var box formula.Box
	for _, in := range b.inputs {
		box = append(box, in.box)
	}
	return box
}

// miss bounds the distance from the block, in exact arithmetic, to a function of its inputs on some boxes.
func (b *block) miss(f claim.Target, boxes ...formula.Box) (float64, error) {
	worst := 0.0
	for _, box := range boxes {
		if smooth, ok := f.(target); ok && len(box) == 1 {
			if bound := b.missBySections(smooth, box[0]); bound <= sectionExcess*b.goal() {
				worst = max(worst, bound)
				continue
			}
		}
		bound, err := b.search(b.Analysis, f, box, b.goal())
		if err != nil {
			return 0, err
		}
		worst = max(worst, bound)
	}
	return b.noted(worst), nil
}

// noted returns a block's miss, and names the block in the result if it is the first to miss by far more
// than its hint says.
func (b *block) noted(miss float64) float64 {
	if r := &b.checker.result; r.Excess == "" && miss > 2*b.goal()+b.Rounding {
		r.Excess = b.describeBlock(b.hint.Node)
	}
	return miss
}

// ownError bounds the distance from the result's plain value to the function of the block's arguments.
func (b *block) ownError(miss float64) distance {
	stored := interval.AddUp(miss, b.Residue)
	return distance{stored, interval.AddUp(stored, b.Rounding)}.plus(b.drift)
}

// between bounds the distance from the result's stored value to a run's. Each is near the block in exact
// arithmetic, and that moves by its slopes times the moves of its inputs.
func (b *block) between() float64 {
	total := b.ownError(0).apart()
	for i, slope := range b.Slopes {
		total = interval.AddProductUp(total, slope, b.moved(i))
	}
	return total
}

// moved bounds the distance from an input's stored value to a run's.
func (b *block) moved(input int) float64 {
	moved := b.inputs[input].box.Width()
	for _, a := range b.args {
		if a.input == input && a.scale != 0 {
			moved = min(moved, interval.DivUp(interval.AddUp(a.between, a.slip.apart()), math.Abs(a.scale)))
		}
	}
	return moved
}

// span encloses the result's plain value.
func (b *block) span() interval.Interval { return b.Values[len(b.Values)-1].Widen(b.drift.run) }
