package graph

import (
	"fmt"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/network"
)

// A plan is a graph made ready to run on tiles of rows.
type plan struct {
	inputs  int // they are the first block
	passes  []pass
	outputs []place
	width   int // of all blocks together
	tile    int // the most rows in a tile

	scratch sync.Pool // of *[]float64
}

// A pass maps one block of a tile to another, through either a chain or formulas.
type pass struct {
	reads     []place
	gathers   bool // the reads must first be copied into the block at in
	in, out   int  // offsets
	size      int  // the width of the block at out
	chain     *network.Evaluator[float64]
	functions []*function // nil for a value that no output needs
}

func (g *Graph) newPlan() (*plan, error) {
	p := &plan{inputs: g.inputs}
	p.scratch.New = func() any { return new([]float64) }
	places, readers := make([]place, len(g.live)), g.readers()
	reserve := func(first, width int) (offset int) {
		for column := range width {
			places[first+column] = place{p.width, width, column}
		}
		p.width += width
		return p.width - width
	}
	find := func(values []int) []place {
		found := make([]place, len(values))
		for i, v := range values {
			if found[i] = places[v]; found[i].width == 0 { // its node was dropped, and any value will do
				found[i] = places[0]
			}
		}
		return found
	}
	reserve(0, g.inputs)
	for nodes := g.nodes; len(nodes) > 0; {
		n, s := &nodes[0], pass{reads: find(nodes[0].reads)}
		if n.functions != nil {
			s.functions, nodes = g.liveFunctions(n), nodes[1:]
		} else {
			layers := leadingChain(nodes, readers)
			if len(s.reads) == 0 {
				layers[0], s.reads = withOneInput(layers[0]), places[:1]
			}
			chain, err := network.New(network.Float64, layers...)
			if err == nil {
				s.chain, err = network.NewEvaluator[float64](chain, 1)
			}
			if err != nil {
				return nil, fmt.Errorf("graph: %w", err)
			}
			n, nodes = &nodes[2*len(layers)-2], nodes[2*len(layers)-1:]
		}
		if s.in, s.gathers = s.reads[0].offset, !isBlock(s.reads); s.gathers {
			s.in, p.width = p.width, p.width+len(s.reads)
		}
		s.out, s.size = reserve(n.first, n.size()), n.size()
		p.passes = append(p.passes, s)
	}
	// maxTile is a whole number of any kernel's own tiles.
	const maxTile, maxScratch = 192, 1 << 22
	p.outputs, p.tile = find(g.outputs), max(1, min(maxTile, maxScratch/p.width))
	return p, nil
}

// isBlock reports whether the places are the columns of one block, in order.
func isBlock(places []place) bool {
	for i, p := range places {
		if p != (place{places[0].offset, len(places), i}) {
			return false
		}
	}
	return true
}

func (g *Graph) liveFunctions(n *node) []*function {
	functions := slices.Clone(n.functions)
	for i := range functions {
		if !g.live[n.first+i] {
			functions[i] = nil
		}
	}
	return functions
}

// withOneInput gives a layer of constants the input that a network must have.
func withOneInput(l network.Layer) network.Layer {
	rows := make([]network.Row, l.Outputs())
	for i := range rows {
		rows[i].Bias = l.Bias(i)
	}
	return network.NewLayer(1, rows...)
}

// readers counts for each value the nodes and outputs that read it.
func (g *Graph) readers() []int {
	readers := make([]int, len(g.live))
	for _, v := range g.outputs {
		readers[v]++
	}
	for _, n := range g.nodes {
		for _, v := range n.reads {
			readers[v]++
		}
	}
	return readers
}

// leadingChain returns the layers of the longest run of affine nodes, from the first,
// with a node of relus between each two and nothing else that reads the inner values.
func leadingChain(nodes []node, readers []int) []network.Layer {
	feeds := func(n, next *node) bool {
		return slices.Equal(next.reads, Span(n.first, n.size())) && slices.Max(readers[n.first:][:n.size()]) == 1
	}
	layers := []network.Layer{nodes[0].layer}
	for ; len(nodes) >= 3; nodes = nodes[2:] {
		relus, next := &nodes[1], &nodes[2]
		if relus.functions == nil || next.functions != nil || !feeds(&nodes[0], relus) || !feeds(relus, next) ||
			slices.ContainsFunc(relus.functions, func(f *function) bool { return !f.isRelu }) {
			break
		}
		layers = append(layers, next.layer)
	}
	return layers
}

// Network undoes [FromNetwork]. It returns nil unless the graph is affine maps with relu
// between them and nothing else, and the type holds their weights.
func (g *Graph) Network(t network.Type) *network.Network {
	if len(g.nodes) == 0 || g.nodes[0].functions != nil || !slices.Equal(g.nodes[0].reads, Span(0, g.inputs)) {
		return nil
	}
	layers, last := leadingChain(g.nodes, g.readers()), &g.nodes[len(g.nodes)-1]
	if 2*len(layers)-1 != len(g.nodes) || !slices.Equal(g.outputs, Span(last.first, last.size())) {
		return nil
	}
	n, _ := network.New(t, layers...) // nil if a weight does not fit
	return n
}
