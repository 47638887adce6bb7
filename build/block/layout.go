package block

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/network"
)

// layout turns neurons into a strict chain of layers. A value that is read more
// than one layer later travels there through copies.
//
// Copies change no guarantee. relu(1*v) is exact for v >= 0, and an input of either
// sign travels as relu(x) and relu(-x), one of which is exactly 0. A copy may flush
// a subnormal, which the rounding bound of every row that reads it allows for.
type layout struct {
	live     []*neuron        // the values in the newest layer
	width    int              // its size
	lanes    [][]network.Term // by neuron: how to read a live value off that layer
	lastRead []int            // by neuron: the last stage to read it
}

// layers returns one layer for each stage, and one for the outputs.
func (c *Circuit) layers(stages [][]*neuron, outputs []row) []network.Layer {
	l := layout{
		live:     c.neurons[:c.inputs],
		width:    c.inputs,
		lanes:    make([][]network.Term, len(c.neurons)),
		lastRead: c.lastReads(stages, outputs),
	}
	for i := range c.inputs {
		l.lanes[i] = []network.Term{{Input: i, Weight: 1}}
	}
	layers := make([]network.Layer, 0, len(stages)+1)
	for k, stage := range stages {
		layers = append(layers, l.advance(k, stage))
	}
	rows := make([]network.Row, len(outputs))
	for i, r := range outputs {
		rows[i] = l.translate(r)
	}
	return append(layers, network.NewLayer(l.width, rows...))
}

// stages groups the neurons that the outputs need by level, skipping empty levels.
func (c *Circuit) stages(outputs []row) [][]*neuron {
	needed := make([]bool, len(c.neurons))
	need := func(r row) {
		for _, w := range r.weights {
			needed[w.source.id] = true
		}
	}
	for _, r := range outputs {
		need(r)
	}
	deepest := 0
	for _, n := range slices.Backward(c.neurons) {
		if needed[n.id] {
			need(n.row)
			deepest = max(deepest, n.level)
		}
	}
	stages := make([][]*neuron, deepest+1)
	for _, n := range c.neurons[c.inputs:] {
		if needed[n.id] {
			stages[n.level] = append(stages[n.level], n)
		}
	}
	return slices.DeleteFunc(stages, func(stage []*neuron) bool { return len(stage) == 0 })
}

// lastReads returns the last stage to read each neuron; the outputs come after all.
func (c *Circuit) lastReads(stages [][]*neuron, outputs []row) []int {
	last := make([]int, len(c.neurons))
	read := func(r row, stage int) {
		for _, w := range r.weights {
			last[w.source.id] = stage
		}
	}
	for k, stage := range stages {
		for _, n := range stage {
			read(n.row, k)
		}
	}
	for _, r := range outputs {
		read(r, len(stages))
	}
	return last
}

// advance returns the layer of stage k: its neurons, then copies of what later
// stages still read.
func (l *layout) advance(k int, stage []*neuron) network.Layer {
	rows := make([]network.Row, 0, len(stage)+len(l.live))
	for _, n := range stage {
		l.lanes[n.id] = []network.Term{{Input: len(rows), Weight: 1}}
		rows = append(rows, l.translate(n.row))
	}
	live := slices.Clone(stage)
	for _, n := range l.live {
		if l.lastRead[n.id] <= k {
			continue
		}
		live = append(live, n)
		sources := l.lanes[n.id]
		l.lanes[n.id] = nil
		carry := func(input int, weight, sign float64) {
			l.lanes[n.id] = append(l.lanes[n.id], network.Term{Input: len(rows), Weight: sign})
			rows = append(rows, network.Row{Terms: []network.Term{{Input: input, Weight: weight}}})
		}
		for _, source := range sources {
			carry(source.Input, 1, source.Weight)
			if k == 0 && n.reach.Lo < 0 {
				carry(source.Input, -1, -1)
			}
		}
	}
	layer := network.NewLayer(l.width, rows...)
	l.live, l.width = live, len(rows)
	return layer
}

func (l *layout) translate(r row) network.Row {
	terms := make([]network.Term, 0, len(r.weights))
	for _, w := range r.weights {
		for _, lane := range l.lanes[w.source.id] {
			terms = append(terms, network.Term{Input: lane.Input, Weight: lane.Weight * w.value})
		}
	}
	return network.Row{Terms: terms, Bias: r.bias}
}
