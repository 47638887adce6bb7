package relative

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/band"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// joiner adds the layers of the heads. Hinges that are too many for one layer take several. Their arguments
// then wait in copies. A row that must wait has its terms of either sign in a running sum. Those are wires in
// the sense of package netlist, so that a run is one of the heads in some order of summation.
type joiner struct {
	heads  []band.Head
	layers []network.Layer
	wires  []int

	neurons, width int // so far, and in the newest layer
	rows           []network.Row

	// Forms on the newest layer.
	arguments [][]network.Term   // by column of the first
	signed    []bool             // by argument: it is an input that may be negative
	sums      [][][]network.Term // by output: the rows of its head's next layer, as far as they have come
}

// placed is a hinge with its argument and its readers.
type placed struct {
	band.Hinge
	output, argument int
	readers          []network.Term // rows of the head's first layer
}

// join returns the network of some heads, and its new wires. Head k reads output arguments[k] of the inner
// network, whose last layer gains a relu, or that input if it is nil. The network is nil if the limit on
// width, which may be 0, leaves no room for a hinge.
func join(inner *network.Network, box formula.Box, heads []band.Head, arguments []int, maxWidth int) (*network.Network, []int, error) {
	j := joiner{heads: heads, neurons: len(box), width: len(box)}
	if inner != nil {
		for _, layer := range inner.Layers() {
			j.layers, j.neurons, j.width = append(j.layers, layer), j.neurons+layer.Outputs(), layer.Outputs()
		}
	}
	for i := range j.width {
		j.arguments, j.signed = append(j.arguments, []network.Term{{Input: i, Weight: 1}}), append(j.signed, inner == nil && box[i].Lo < 0)
	}
	var waiting []placed
	depth := 0
	for k, head := range heads {
		j.sums, depth = append(j.sums, make([][]network.Term, len(head.Layers[0]))), max(depth, len(head.Layers))
		for i, readers := range readersOf(head.Layers[0], len(head.Hinges)) {
			waiting = append(waiting, placed{head.Hinges[i], k, arguments[k], readers})
		}
	}
	for len(waiting) > 0 {
		count := j.addHinges(waiting, maxWidth)
		if count == 0 {
			return nil, nil, nil
		}
		waiting = waiting[count:]
	}
	for l := range depth - 1 {
		j.addRows(l)
	}
	for k, head := range heads {
		j.rows = append(j.rows, network.Row{Terms: j.sums[k][0], Bias: head.Layers[len(head.Layers)-1][0].Bias})
	}
	j.closeLayer()
	n, err := network.New(heads[0].Type, j.layers...)
	return n, j.wires, err
}

// readersOf transposes a layer that reads so many neurons.
func readersOf(layer []network.Row, neurons int) [][]network.Term {
	readers := make([][]network.Term, neurons)
	for r, row := range layer {
		for _, t := range row.Terms {
			readers[t.Input] = append(readers[t.Input], network.Term{Input: r, Weight: t.Weight})
		}
	}
	return readers
}

// addNeuron adds one of an output's head.
func (j *joiner) addNeuron(output int, row network.Row, readers []network.Term) {
	for _, t := range readers {
		j.sums[output][t.Input] = append(j.sums[output][t.Input], network.Term{Input: len(j.rows), Weight: t.Weight})
	}
	j.rows = append(j.rows, row)
}

// addHinges adds a layer with the first hinges, and returns how many.
func (j *joiner) addHinges(hinges []placed, maxWidth int) int {
	for k := range j.heads {
		j.carrySums(k)
	}
	arguments := j.arguments
	if maxWidth > 0 && len(j.rows)+len(hinges) > maxWidth {
		hinges = j.carryArguments(hinges, maxWidth)
	}
	for _, h := range hinges {
		sign := 1.0
		if h.Left {
			sign = -1
		}
		j.addNeuron(h.output, network.Row{Terms: times(arguments[h.argument], sign), Bias: 0 - float64(sign*h.Knot)}, h.readers)
	}
	j.closeLayer()
	return len(hinges)
}

// addRows adds layer l of the heads, where that is not their last.
func (j *joiner) addRows(l int) {
	for k, head := range j.heads {
		if l+1 >= len(head.Layers) {
			j.carrySums(k)
			continue
		}
		sums := j.sums[k]
		j.sums[k] = make([][]network.Term, len(head.Layers[l+1]))
		for i, readers := range readersOf(head.Layers[l+1], len(sums)) {
			j.addNeuron(k, network.Row{Terms: sums[i], Bias: head.Layers[l][i].Bias}, readers)
		}
	}
	j.closeLayer()
}

// carrySums takes an output's through one layer.
func (j *joiner) carrySums(output int) {
	for i, sum := range j.sums[output] {
		j.sums[output][i] = nil
		for _, sign := range []float64{1, -1} {
			if part := slices.DeleteFunc(times(sum, sign), func(t network.Term) bool { return t.Weight < 0 }); len(part) > 0 {
				j.sums[output][i] = append(j.sums[output][i], j.wire(part, sign))
			}
		}
	}
}

// carryArguments returns the hinges that fit in a layer, beside lanes for the arguments of the others.
func (j *joiner) carryArguments(hinges []placed, maxWidth int) []placed {
	room, needed := maxWidth-len(j.rows), make([]bool, len(j.arguments))
	for count := len(hinges); count > max(room, 0); count-- {
		if a := hinges[count-1].argument; !needed[a] {
			if needed[a], room = true, room-1; j.signed[a] {
				room--
			}
		}
	}
	carried := make([][]network.Term, len(j.arguments))
	for a, form := range j.arguments {
		switch {
		case !needed[a]:
		case j.signed[a] && len(form) == 1:
			carried[a] = []network.Term{j.wire(form, 1), j.wire(times(form, -1), -1)}
		default:
			for _, t := range form {
				carried[a] = append(carried[a], j.wire([]network.Term{{Input: t.Input, Weight: 1}}, t.Weight))
			}
		}
	}
	j.arguments = carried
	return hinges[:max(room, 0)]
}

// wire adds one, and returns a term on it.
func (j *joiner) wire(terms []network.Term, weight float64) network.Term {
	j.wires, j.rows = append(j.wires, j.neurons+len(j.rows)), append(j.rows, network.Row{Terms: terms})
	return network.Term{Input: len(j.rows) - 1, Weight: weight}
}

func (j *joiner) closeLayer() {
	j.layers = append(j.layers, network.NewLayer(j.width, j.rows...))
	j.neurons, j.width, j.rows = j.neurons+len(j.rows), len(j.rows), nil
}

func times(terms []network.Term, sign float64) []network.Term {
	terms = slices.Clone(terms)
	for i := range terms {
		terms[i].Weight *= sign
	}
	return terms
}
