package netlist

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// Netlist is a network without its wires. A neuron is an index: the inputs, then the rows of each
// layer in order. It is immutable, and shares the network's weights.
type Netlist struct {
	network *network.Network
	box     formula.Box
	starts  []int // the first neuron of the inputs and of each layer, and then the number of neurons

	// By neuron.
	kinds   []kind
	origins []int32 // the neuron itself, or the first in its chain of copies
}

// kind says what a neuron is. The package's comment defines the wires.
type kind uint8

const (
	kept    kind = iota // no wire
	shifted             // nor is this
	copied
	half
	product
	sum
	clipped
)

// maxGrowth limits what sharing among rows can add to the work of dissolving. It is enough for every
// network that build/reproducible rewrites.
const maxGrowth = 1 << 25

// New returns the netlist of a network on a box, or says which of the wires or the shifts is none.
// Both lists ascend.
func New(n *network.Network, box formula.Box, wires []int, shifts ...int) (*Netlist, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	if len(box) != n.Inputs() {
		return nil, fmt.Errorf("the box has %d sides, and the network %d inputs", len(box), n.Inputs())
	}
	l := &Netlist{network: n, box: slices.Clone(box), starts: []int{0, n.Inputs()}}
	weights := 0
	for _, layer := range n.Layers() {
		l.starts, weights = append(l.starts, l.Neurons()+layer.Outputs()), weights+layer.Nonzeros()
		if l.Neurons() < 0 || l.Neurons() > math.MaxInt32/sides {
			return nil, errors.New("the network has too many neurons")
		}
	}
	if err := l.classify(wires, shifts); err != nil {
		return nil, err
	}
	f, work := flattener{Netlist: l}, weights+maxGrowth
	for neuron := l.Inputs(); neuron < l.Neurons(); neuron++ {
		if l.IsWire(neuron) {
			continue
		}
		// A row that takes one weight of the network twice reaches a source twice.
		allowed := min(work, weights)
		if _, err := f.flatten(neuron, allowed); err != nil {
			return nil, fmt.Errorf("without its wires, neuron %d %w", neuron, err)
		}
		work -= allowed - f.work
	}
	return l, nil
}

// classify finds the kind of each wire, and checks how it is read.
func (l *Netlist) classify(wires, shifts []int) error {
	l.kinds, l.origins = make([]kind, l.Neurons()), make([]int32, l.Neurons())
	for i := range l.origins {
		l.origins[i] = int32(i)
	}
	read, left := make([]bool, l.Neurons()), wires
	for neuron := l.Inputs(); neuron < l.Neurons(); neuron++ {
		layer, row, first := l.locate(neuron)
		bias := layer.Bias(row)
		var last network.Term
		count, positive, readsClipped := 0, bias >= 0, false
		for column, weight := range layer.Terms(row) {
			source := first + column
			count, positive, last, read[source] = count+1, positive && weight > 0, network.Term{Input: source, Weight: weight}, true
			k := l.kinds[l.origins[source]]
			if readsClipped = readsClipped || k == clipped; (k == product || k == sum) && math.Abs(weight) != 1 {
				return fmt.Errorf("neuron %d scales the wire %d, which rounds", neuron, source)
			}
		}
		hidesRelu := count == 1 && last.Weight == 1 && bias <= 0 && l.isHidden(neuron) && l.isHidden(last.Input)
		if readsClipped && !hidesRelu {
			return fmt.Errorf("neuron %d reads a wire whose relu may act", neuron)
		}
		if len(shifts) > 0 && shifts[0] == neuron && hidesRelu && !l.IsWire(int(l.origins[last.Input])) {
			l.kinds[neuron], shifts = shifted, shifts[1:]
			continue
		}
		if len(left) == 0 || left[0] != neuron || !l.isHidden(neuron) {
			continue
		}
		left = left[1:]
		switch single, readsInput := count == 1 && bias == 0, last.Input < l.Inputs(); {
		case count == 0:
			return fmt.Errorf("the wire %d reads nothing", neuron)
		case single && readsInput && math.Abs(last.Weight) == 1:
			l.kinds[neuron] = half
		case single && readsInput:
			l.kinds[neuron] = product
		case single && last.Weight == 1:
			l.kinds[neuron], l.origins[neuron] = copied, l.origins[last.Input]
		case positive && !readsInput:
			l.kinds[neuron] = sum
		default:
			l.kinds[neuron] = clipped
		}
	}
	if len(shifts) > 0 {
		return fmt.Errorf("neuron %d is out of order, or no shift of another", shifts[0])
	}
	if len(left) > 0 {
		return fmt.Errorf("the wire %d is out of order, or no hidden neuron", left[0])
	}
	if i := slices.IndexFunc(wires, func(wire int) bool { return !read[wire] }); i >= 0 {
		return fmt.Errorf("nothing reads the wire %d", wires[i])
	}
	return nil
}

// locate returns where the row of a neuron is, and the neuron of that layer's first column.
func (l *Netlist) locate(neuron int) (layer network.Layer, row, first int) {
	next, _ := slices.BinarySearch(l.starts, neuron+1)
	return l.network.Layer(next - 2), neuron - l.starts[next-1], l.starts[next-2]
}

// Row returns the sum that a neuron is the relu of, or that an output is. Its terms are on earlier
// neurons, ascending and distinct, none of them a wire. It is empty for an input, a wire, or an index
// that is no neuron. Each call makes the row anew, in a time that grows with its length.
func (l *Netlist) Row(neuron int) network.Row {
	if neuron < l.Inputs() || neuron >= l.Neurons() || l.IsWire(neuron) {
		return network.Row{}
	}
	f := flattener{Netlist: l}
	row, _ := f.flatten(neuron, math.MaxInt) // New has done so
	return row
}

// Inputs returns the number of inputs, which are the first neurons.
func (l *Netlist) Inputs() int { return l.starts[1] }

// Neurons counts the inputs, the hidden neurons with the wires, and the outputs.
func (l *Netlist) Neurons() int { return l.starts[len(l.starts)-1] }

// Outputs returns the number of outputs, which are the last neurons.
func (l *Netlist) Outputs() int { return l.Neurons() - l.Output(0) }

// Output returns the neuron of output k.
func (l *Netlist) Output(k int) int { return l.starts[len(l.starts)-2] + k }

// IsWire reports whether an index is that of a wire.
func (l *Netlist) IsWire(neuron int) bool { return l.isHidden(neuron) && l.kinds[neuron] > shifted }

// Type returns the network's type.
func (l *Netlist) Type() network.Type { return l.network.Type() }

func (l *Netlist) isHidden(neuron int) bool { return l.Inputs() <= neuron && neuron < l.Output(0) }
