package milp

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// These are empirical. They affect the size of a model and of its drift, and never whether the drift holds.
const (
	// roundingBlur is the part of a value within which two numbers are taken to differ by rounding alone.
	roundingBlur = 0x1p-48
	// mergedKnots is how many knots later layers may bring a block to. Folds double them, and then go on in a new block.
	mergedKnots = 1 << 10
	// longestForm is the most terms that a linear neuron hands on to its readers. A longer sum gets a column.
	longestForm = 64
)

// form is an affine function of atoms, within err of the value that it stands for.
type form struct {
	terms     []term // ascend by atom
	bias, err float64
}

type term struct {
	atom   int
	weight float64
}

// atom is an input, or a neuron that is within err of a line at its block's sum.
type atom struct {
	block *block // nil for an input
	line  line
	err   float64
	span  interval.Interval // holds its true values
}

// block is a sum of atoms of earlier blocks.
type block struct {
	index int
	sum   []term
	span  interval.Interval // holds the true values of the sum, and has some width
	knots []float64         // of all its atoms, ascending
}

// reduction is a network as blocks.
type reduction struct {
	atoms   []atom // the inputs come first
	blocks  []*block
	outputs []form

	byDirection map[string]*block
	totals      []interval.Interval // by atom; scratch, and all 0 between rows
}

// reduce takes an enclosure of each row before its relu.
func reduce(ctx context.Context, n *network.Network, box []interval.Interval, ranges [][]interval.Interval) (*reduction, error) {
	r := &reduction{byDirection: map[string]*block{}}
	var values []form
	for _, side := range box {
		values = append(values, r.addAtom(atom{span: side}))
	}
	for k, layer := range n.Layers() {
		previous, spans := values, ranges[k]
		if values = make([]form, layer.Outputs()); k == n.Depth()-1 {
			for i := range values {
				r.outputs = append(r.outputs, r.readRow(layer, i, previous))
			}
			break
		}
		// The hinges come first, so that linear neurons find their blocks.
		for _, linear := range []bool{false, true} {
			for i, span := range spans {
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				if span.Hi > 0 && span.Lo >= 0 == linear {
					values[i] = r.relu(r.readRow(layer, i, previous), span)
				}
			}
		}
	}
	return r, nil
}

func (r *reduction) addAtom(a atom) form {
	r.atoms, r.totals = append(r.atoms, a), append(r.totals, interval.Interval{})
	return form{terms: []term{{len(r.atoms) - 1, 1}}}
}

// readRow returns the form of a row, from those of the layer before.
func (r *reduction) readRow(layer network.Layer, row int, values []form) (f form) {
	var atoms []int
	bias := interval.Point(layer.Bias(row))
	for j, weight := range layer.Terms(row) {
		bias = bias.Add(interval.Point(values[j].bias).Scale(weight))
		f.err = interval.AddProductUp(f.err, math.Abs(weight), values[j].err)
		for _, t := range values[j].terms {
			if r.totals[t.atom].Mag() == 0 {
				atoms = append(atoms, t.atom)
			}
			r.totals[t.atom] = r.totals[t.atom].Add(interval.Point(t.weight).Scale(weight))
		}
	}
	f.bias, f.err = bias.Mid(), interval.AddUp(f.err, bias.Rad())
	slices.Sort(atoms)
	for _, a := range slices.Compact(atoms) {
		miss := r.totals[a].Mag()
		if !r.totals[a].Contains(0) {
			f.terms, miss = append(f.terms, term{a, r.totals[a].Mid()}), r.totals[a].Rad()
		}
		f.err, r.totals[a] = interval.AddProductUp(f.err, miss, r.atoms[a].span.Mag()), interval.Interval{}
	}
	return f
}

// relu returns the form of a neuron, from that of its row and the range of that. A relu makes no error larger.
func (r *reduction) relu(f form, span interval.Interval) form {
	linear := span.Lo >= 0
	if len(f.terms) == 0 {
		return form{bias: max(f.bias, 0), err: f.err}
	}
	if linear && len(f.terms) == 1 {
		return f
	}
	if b := r.newestBlock(f); b != nil {
		if a, ok := r.atomOn(b, f, span); ok && len(b.knots)+b.countNew(a.line) <= max(len(b.knots), mergedKnots) {
			return r.join(a)
		}
	}
	if b := r.byDirection[direction(f.terms)]; b != nil {
		if a, ok := r.atomOn(b, f, span); ok {
			return r.join(a)
		}
	}
	if linear && len(f.terms) <= longestForm {
		return f
	}
	b, scale := r.addBlock(f, span)
	l, rounding := sumLines(b.span, f.bias, scale, nil)
	return r.join(b.neuron(l, interval.AddUp(f.err, rounding), span))
}

// newestBlock returns the last block of which a form reads an atom, or nil.
func (r *reduction) newestBlock(f form) (newest *block) {
	for _, t := range f.terms {
		if b := r.atoms[t.atom].block; b != nil && (newest == nil || b.index > newest.index) {
			newest = b
		}
	}
	return newest
}

// addBlock returns a new block for a form with the given range, and the multiple of its sum that the form holds.
func (r *reduction) addBlock(f form, span interval.Interval) (b *block, scale float64) {
	b = &block{index: len(r.blocks), sum: f.terms, span: span.Widen(f.err).Shift(-f.bias)}
	if scale = 1; len(f.terms) == 1 { // the atom's own column serves
		only := f.terms[0]
		b.sum, b.span, scale = []term{{only.atom, 1}}, r.atoms[only.atom].span, only.weight
	}
	if b.span.IsPoint() {
		b.span = b.span.Widen(max(b.span.Mag(), 1))
	}
	b.knots = []float64{b.span.Lo, b.span.Hi}
	r.blocks, r.byDirection[direction(f.terms)] = append(r.blocks, b), b
	return b, scale
}

// direction is the same for sums that are multiples of each other, unless rounding is unlucky.
func direction(terms []term) string {
	var key []byte
	for _, t := range terms {
		key = binary.AppendUvarint(key, uint64(t.atom))
		key = binary.LittleEndian.AppendUint32(key, math.Float32bits(float32(t.weight/terms[0].weight)))
	}
	return string(key)
}

// atomOn returns a neuron as an atom of a block, if its row reads only that block's atoms and a multiple of its sum.
func (r *reduction) atomOn(b *block, f form, span interval.Interval) (_ atom, ok bool) {
	var own, others []term
	for _, t := range f.terms {
		if r.atoms[t.atom].block == b {
			own = append(own, t)
		} else {
			others = append(others, t)
		}
	}
	scale, err := 0.0, f.err
	if len(others) > 0 {
		if !slices.EqualFunc(others, b.sum, func(s, t term) bool { return s.atom == t.atom }) {
			return atom{}, false
		}
		scale = others[0].weight / b.sum[0].weight
		for i, t := range others {
			askew := interval.Point(b.sum[i].weight).Scale(scale).Shift(-t.weight).Mag()
			if !(askew <= roundingBlur*math.Abs(t.weight)) {
				return atom{}, false
			}
			err = interval.AddProductUp(err, askew, r.atoms[t.atom].span.Mag())
		}
	}
	l, miss := r.lineOf(b, f.bias, scale, own)
	return b.neuron(l, interval.AddUp(err, miss), span), true
}

// lineOf returns bias + scale*sum + some terms on the block's atoms as a line, and bounds how far that is from the truth.
func (r *reduction) lineOf(b *block, bias, scale float64, terms []term) (l line, miss float64) {
	multiples := make([]multiple, len(terms))
	for i, t := range terms {
		multiples[i] = multiple{r.atoms[t.atom].line, t.weight}
		miss = interval.AddProductUp(miss, math.Abs(t.weight), r.atoms[t.atom].err)
	}
	l, rounding := sumLines(b.span, bias, scale, multiples)
	return l, interval.AddUp(miss, rounding)
}

// neuron returns the atom for a row that is within err of a line, and has the given range.
func (b *block) neuron(l line, err float64, span interval.Interval) atom {
	if span.Lo < 0 {
		var miss float64
		l, miss = rectified(l, b.knots)
		err = interval.AddUp(err, miss)
	}
	return atom{b, l, err, l.Values().Widen(err).Meet(span.Relu())}
}

// countNew counts the knots that a line would add to the block.
func (b *block) countNew(l line) (count int) {
	for _, p := range l {
		if _, found := slices.BinarySearch(b.knots, p.X); !found {
			count++
		}
	}
	return count
}

// join adds an atom to its block.
func (r *reduction) join(a atom) form {
	for _, p := range a.line {
		if i, found := slices.BinarySearch(a.block.knots, p.X); !found {
			a.block.knots = slices.Insert(a.block.knots, i, p.X)
		}
	}
	return r.addAtom(a)
}
