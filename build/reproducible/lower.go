package reproducible

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// lowering turns the rows of one layer into nodes.
type lowering struct {
	*graph
	layer   network.Layer
	sources []operand // what the layer reads; nil for the first layer
	readers map[factor]readers
	// The layer's inputs have the ranks from firstRank on, and its rows the next ones.
	firstRank int
	eager     bool
}

// factor is a term of a row, without its sign.
type factor struct {
	input int
	size  float64
}

// readers tells which rows have a factor. Factors with the same readers are added up
// first, so that the rows share that sum, as the hinges of one signal do.
type readers struct{ first, count int }

// part is a value that is never negative, on its way into a sum.
type part struct {
	operand
	rank int
}

// lower returns the graph of n. If it is eager, the first layer's products, and its rows
// that round once, read the inputs directly. That is cheaper than reading their positive
// and negative parts, but all of them must then stand in the first layer.
// Each hidden neuron that is to be kept gets a node of its own.
func lower(ctx context.Context, n *network.Network, eager bool, isKept func(neuron int) bool) (*graph, error) {
	const nodesPerRelu = 5 // ample for a hinge: its product, its bias, its weight and a sum
	l := lowering{graph: newGraph(n.Inputs(), nodesPerRelu*n.Measures().Relus), eager: eager}
	for k, layer := range n.Layers() {
		l.start(layer)
		neurons := make([]operand, layer.Outputs())
		for i := range neurons {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			var o operation
			rank := l.rowRank(i)
			switch {
			case k == n.Depth()-1:
				l.outputs = append(l.outputs, l.output(i))
				continue
			case k == 0 && eager && layer.Row(i).RoundsOnce():
				o, rank = verbatim(layer.Row(i)), 0
			default:
				o = l.neuron(i)
			}
			if neuron := l.rowRank(i); isKept(neuron) {
				neurons[i] = l.keep(neuron, o, rank)
			} else {
				neurons[i] = l.relu(o, rank)
			}
		}
		l.sources, l.firstRank = neurons, l.firstRank+layer.Inputs()
	}
	l.known = nil
	l.absorb()
	return l.graph, nil
}

func verbatim(row network.Row) operation {
	var operands [2]operand
	for i, term := range row.Terms {
		operands[i] = operand{term.Input, term.Weight}
	}
	return operation{a: operands[0], b: operands[1], bias: row.Bias}
}

func (l *lowering) start(layer network.Layer) {
	l.layer, l.readers = layer, map[factor]readers{}
	for i := layer.Outputs() - 1; i >= 0; i-- {
		for input, weight := range layer.Terms(i) {
			f := factor{input, math.Abs(weight)}
			l.readers[f] = readers{i, l.readers[f].count + 1}
		}
	}
}

// rowRank returns the index of a row's neuron, which serves as its rank.
func (l *lowering) rowRank(row int) int { return l.firstRank + l.layer.Inputs() + row }

// neuron returns an operation whose relu is that of P - N + bias, where P and N are the row's sums of each sign.
func (l *lowering) neuron(row int) operation {
	p, n := l.sums(row)
	bias, rank := l.layer.Bias(row), l.rowRank(row)
	switch {
	case p.absent():
		return operation{a: n.negated(), bias: bias}
	case bias > 0:
		return operation{a: l.difference(l.relu(operation{a: p, bias: bias}, rank), n, rank)}
	}
	// Where P - N is negative, so is its sum with this bias, rounded or not.
	return operation{a: l.difference(p, n, rank), bias: bias}
}

// output returns P - N + bias.
func (l *lowering) output(row int) operation {
	p, n := l.sums(row)
	bias, rank := l.layer.Bias(row), l.rowRank(row)
	switch {
	case p.absent() || n.absent():
	case bias > 0:
		p, bias = l.relu(operation{a: p, bias: bias}, rank), 0
	case bias < 0:
		n, bias = l.relu(operation{a: n, bias: -bias}, rank), 0
	}
	o := l.normal(operation{a: p, b: n.negated(), bias: bias})
	if sign := o.a.weight; o.nonzeros() == 1 && math.Abs(sign) == 1 && l.passes(o.a.node) {
		// In place of copying a sum, the last layer computes it.
		o = l.nodes[o.a.node].operation
		o.a.weight, o.b.weight, o.bias = sign*o.a.weight, sign*o.b.weight, sign*o.bias
	}
	return o
}

// sums returns the sum of a row's positive products, and minus that of its negative ones.
func (l *lowering) sums(row int) (positive, negative operand) {
	plus, minus := map[readers][]part{}, map[readers][]part{}
	for input, weight := range l.layer.Terms(row) {
		// A layer that narrows adds each input to its sums as it arrives, so that the
		// inputs need not all wait. One that widens goes row by row.
		rank := l.rowRank(row)
		if l.layer.Outputs() < l.layer.Inputs() {
			rank = l.firstRank + input
		}
		group := l.readers[factor{input, math.Abs(weight)}]
		same, opposite := plus, minus
		if weight < 0 {
			same, opposite = minus, plus
		}
		if l.sources == nil {
			same[group] = append(same[group], l.product(l.half(input, 1), weight, rank))
			opposite[group] = append(opposite[group], l.product(l.half(input, -1), weight, rank))
		} else if source := l.sources[input]; !source.absent() {
			same[group] = append(same[group], l.product(source, weight, rank))
		}
	}
	return l.total(plus), l.total(minus)
}

// half returns relu(sign * input), or if eager what a product makes that of.
func (l *lowering) half(input int, sign float64) operand {
	if l.eager {
		return operand{input, sign}
	}
	return l.relu(operation{a: operand{input, sign}}, 0)
}

// product returns relu(|weight| * source), for a source of weight 1 or -1.
func (l *lowering) product(source operand, weight float64, rank int) part {
	source.weight *= math.Abs(weight)
	if source.node < l.inputs || !interval.ScalesExactly(weight) {
		source = l.relu(operation{a: source}, rank)
	}
	return part{source, rank}
}

// total adds up each group, and then the groups.
func (l *lowering) total(groups map[readers][]part) operand {
	var parts []part
	byReaders := func(a, b readers) int { return cmp.Or(a.first-b.first, a.count-b.count) }
	for _, group := range slices.SortedFunc(maps.Keys(groups), byReaders) {
		parts = append(parts, l.sum(groups[group]))
	}
	return l.sum(parts).operand
}

// sum always adds the two parts that can be ready first. As in Huffman's algorithm with two queues,
// that gives the shallowest tree.
func (l *lowering) sum(parts []part) part {
	byArrival := func(a, b part) int { return l.nodes[a.node].earliest - l.nodes[b.node].earliest }
	slices.SortStableFunc(parts, byArrival)
	var sums []part // these arrive in order too
	take := func() (next part) {
		if len(parts) > 0 && (len(sums) == 0 || byArrival(parts[0], sums[0]) <= 0) {
			next, parts = parts[0], parts[1:]
		} else if len(sums) > 0 {
			next, sums = sums[0], sums[1:]
		}
		return next
	}
	for len(parts)+len(sums) > 1 {
		a, b := take(), take()
		rank := max(a.rank, b.rank)
		sums = append(sums, part{l.relu(operation{a: a.operand, b: b.operand}, rank), rank})
	}
	return take()
}
