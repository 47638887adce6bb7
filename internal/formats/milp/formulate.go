package milp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Problem is a network on a box, and how to formulate it.
type Problem struct {
	Network *network.Network
	Box     []interval.Interval
	// Ranges enclose each row of each layer before its relu, in exact arithmetic on the box.
	Ranges [][]interval.Interval
	// Inputs and Outputs name the columns.
	Inputs, Outputs []string

	// Claim gives the band in which the outputs may lie. Without one they are the network's.
	Claim    *claim.Claim
	Region   Region
	Encoding Encoding
}

// maxWeights limits the nonzeros of a network. Its model takes some hundred bytes for each, and no solver gets near.
const maxWeights = 1 << 21

// CheckSize refuses a network that is too large, before its ranges take any time.
func CheckSize(n *network.Network) error {
	if n.Measures().Nonzeros > maxWeights {
		return &limits.TooLargeError{What: "nonzero weights in a formulation", Limit: maxWeights}
	}
	return nil
}

// maxDrift is the part of an output's size by which a model may miss its network: about a solver's own tolerance.
const maxDrift = 0x1p-20

// worthStating is the part by which an output's proved range must be narrower than its rows imply. It is empirical.
const worthStating = 0x1p-8

var errDrift = errors.New("the network magnifies the rounding of its coefficients beyond a solver's tolerances: build a shallower one, or shrink the box")

// Formulate returns the model of a problem.
func Formulate(ctx context.Context, p Problem) (*Model, error) {
	isUnbounded := func(r interval.Interval) bool { return !r.IsFinite() }
	if slices.ContainsFunc(slices.Concat(p.Ranges...), isUnbounded) {
		return nil, errScale
	}
	r, err := reduce(ctx, p.Network, p.Box, p.Ranges)
	if err != nil {
		return nil, err
	}
	f := formulation{Problem: p, reduction: r, Model: &Model{Inputs: len(p.Inputs), Outputs: len(p.Outputs)}, parts: make([][]part, len(r.blocks))}
	for i, side := range p.Box {
		f.addColumn(side, "%s", p.Inputs[i])
	}
	var outputs []*reader
	for k, output := range r.outputs {
		f.addColumn(interval.Interval{}, "%s", p.Outputs[k]) // its range is yet to come
		outputs = append(outputs, f.newReader(output))
		outputs[k].output = true
	}
	sums := make([]*reader, len(r.blocks)) // nil where no output depends on the block
	for i, b := range slices.Backward(r.blocks) {
		if f.parts[i] != nil {
			sums[i] = f.newReader(form{terms: b.sum})
		}
	}
	for i, b := range r.blocks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if sums[i] != nil {
			f.addBlock(b, sums[i])
		}
	}
	for k, output := range outputs {
		if err := f.addOutput(k, output); err != nil {
			return nil, err
		}
	}
	if err := f.checkScale(); err != nil {
		return nil, err
	}
	for _, column := range f.implied {
		f.Columns[column].Range = interval.Entire()
	}
	return f.Model, nil
}

// formulation is a model in the making.
type formulation struct {
	Problem
	*reduction
	*Model
	parts  [][]part // by block
	tables int

	// implied lists columns whose ranges follow from the relaxed rows, and are not to be stated. A solver can then
	// drop a table's row of values: on dispatch problems HiGHS took 1.4 times as long with it.
	implied []int
}

// newReader returns the reader of a form, and gives each block that it reads a part.
func (f *formulation) newReader(of form) *reader {
	r := &reader{bias: interval.Point(of.bias), drift: of.err}
	onSum := map[int]*block{} // those that it reads, and whose sum is one atom
	for _, t := range of.terms {
		b := f.atoms[t.atom].block
		if b == nil {
			continue
		}
		if len(b.sum) == 1 {
			onSum[b.sum[0].atom] = b
		}
		parts := f.parts[b.index]
		if len(parts) == 0 || parts[len(parts)-1].reader != r {
			parts = append(parts, part{reader: r})
		}
		last := &parts[len(parts)-1]
		last.terms, f.parts[b.index] = append(last.terms, t), parts
	}
	for _, t := range of.terms {
		switch b := onSum[t.atom]; {
		case f.atoms[t.atom].block != nil:
		case b != nil:
			f.parts[b.index][len(f.parts[b.index])-1].slope = t.weight
		default:
			r.entries = append(r.entries, Entry{t.atom, t.weight})
		}
	}
	return r
}

// finish leaves a reader with one number for its bias, and no entry that is too slight to count. It returns
// the range of that sum in the model.
func (f *formulation) finish(r *reader) (values interval.Interval) {
	valuesOf := func(e Entry) interval.Interval { return f.Columns[e.Column].Range.Scale(e.Weight) }
	spread := 0.0
	for _, e := range r.entries {
		spread += valuesOf(e).Width()
	}
	r.entries = slices.DeleteFunc(r.entries, func(e Entry) bool {
		isSlight := valuesOf(e).Width() <= max(negligible*spread, tiny)
		if isSlight {
			r.bias = r.bias.Add(valuesOf(e))
		} else {
			values = values.Add(valuesOf(e))
		}
		return isSlight
	})
	r.bias, r.drift = interval.Point(r.bias.Mid()), interval.AddUp(r.drift, r.bias.Rad())
	return values.Add(r.bias)
}

// define adds the row that makes a column equal to a finished reader, plus some entries.
func (f *formulation) define(column int, r *reader, more ...Entry) {
	entries := []Entry{{column, 1}}
	for _, e := range slices.Concat(r.entries, more) {
		entries = append(entries, Entry{e.Column, -e.Weight})
	}
	f.equal(r.bias.Lo, entries...)
}

// addBlock adds the table of a block, and hands its curves to their readers.
func (f *formulation) addBlock(b *block, sum *reader) {
	f.finish(sum)
	parts, span := f.parts[b.index], b.span.Widen(sum.drift)
	t := f.tabulate(b, parts, span, sum.drift)
	var curves []int
	if len(t.curves) > 0 {
		f.tables++
		name := fmt.Sprint("block", f.tables)
		argument := f.columnOf(sum, span, name+"_sum")
		for i, curve := range t.curves {
			curves = append(curves, f.addColumn(curve.Values(), "%s_value%d", name, i+1))
		}
		if !slices.ContainsFunc(parts, func(p part) bool { return !p.output }) {
			f.implied = append(f.implied, curves...)
		}
		f.Encoding.encode(f.Model, encoded{t, name, argument, curves, f.Region.decisive(t, parts)})
	}
	for _, p := range parts {
		t.read(p, curves)
	}
}

// columnOf returns a column that equals a finished reader, whose values lie in a span.
func (f *formulation) columnOf(r *reader, span interval.Interval, name string) int {
	if len(r.entries) == 1 && r.entries[0].Weight == 1 && r.bias.Lo == 0 {
		return r.entries[0].Column
	}
	column := f.addColumn(span, "%s", name)
	f.define(column, r)
	return column
}

// addOutput adds the rows of an output, and gives its column a range.
func (f *formulation) addOutput(k int, r *reader) error {
	proved := f.Ranges[len(f.Ranges)-1][k]
	relaxed := f.finish(r)
	values := relaxed.Meet(proved.Widen(r.drift))
	if !(r.drift <= maxDrift*max(proved.Mag(), 1)) {
		return errDrift
	}
	f.Drift = max(f.Drift, r.drift)
	f.addBand(k, r, values)
	if values.Width() >= (1-worthStating)*relaxed.Width() {
		f.implied = append(f.implied, f.Model.Inputs+k)
	}
	return nil
}
