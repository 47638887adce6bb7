package netlist

import (
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/network"
)

// A leaf of a row's tree is a term whose Input is sides*neuron plus one of these. The weight of a
// half is the one on its input, where that half is not 0.
const (
	whole = iota
	upper // relu(x)
	lower // relu(-x)
	sides
)

// flattener puts wires into a row. Its rows share their storage.
type flattener struct {
	*Netlist
	leaves []network.Term
	bias   float64
	biases int
	work   int // the weights that it may still visit
}

func (f *flattener) flatten(neuron, work int) (network.Row, error) {
	f.leaves, f.bias, f.biases, f.work = f.leaves[:0], 0, 0, work
	switch f.expand(neuron, 1); {
	case f.work < 0:
		return network.Row{}, errors.New("makes the rows too long")
	case f.biases > 1:
		return network.Row{}, errors.New("has more than one bias")
	}
	slices.SortFunc(f.leaves, func(a, b network.Term) int { return a.Input - b.Input })
	terms := f.leaves[:0]
	for rest := f.leaves; len(rest) > 0; {
		leaf, source := rest[0], rest[0].Input/sides
		side := leaf.Input % sides
		switch rest = rest[1:]; {
		case side == whole:
		case side == upper && len(rest) > 0 && rest[0] == network.Term{Input: sides*source + lower, Weight: leaf.Weight}:
			rest = rest[1:]
		case side == upper && f.box[source].Lo >= 0, side == lower && f.box[source].Hi <= 0:
		case len(f.leaves) == 1 && (leaf.Weight > 0) == (side == upper) && f.bias <= 0 && f.isHidden(neuron):
		default:
			return network.Row{}, fmt.Errorf("reads input %d differently on the two sides of 0", source)
		}
		if len(terms) > 0 && terms[len(terms)-1].Input == source {
			return network.Row{}, fmt.Errorf("reads neuron %d twice", source)
		}
		terms = append(terms, network.Term{Input: source, Weight: leaf.Weight})
	}
	return network.Row{Terms: terms, Bias: f.bias}, nil
}

// expand adds a multiple of a neuron's row. Either the scale is 1 or -1, or the neuron is a half, so
// every product here is exact.
func (f *flattener) expand(neuron int, scale float64) {
	layer, row, first := f.locate(neuron)
	if bias := layer.Bias(row); bias != 0 {
		f.bias, f.biases = scale*bias, f.biases+1
	}
	isHalf := f.kinds[neuron] == half || f.kinds[neuron] == product
	for column, weight := range layer.Terms(row) {
		if f.work--; f.work < 0 {
			return
		}
		source := int(f.origins[first+column])
		if f.kinds[source] > shifted || f.kinds[neuron] == shifted {
			f.expand(source, scale*weight)
			continue
		}
		side := whole
		if isHalf && weight > 0 {
			side = upper
		} else if isHalf {
			side = lower
		}
		f.leaves = append(f.leaves, network.Term{Input: sides*source + side, Weight: scale * weight})
	}
}
