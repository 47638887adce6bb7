package graph

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// FromNetwork returns the function that n computes in exact arithmetic, or nil if n has no layers.
func FromNetwork(n *network.Network) *Graph {
	if n == nil || n.Depth() == 0 {
		return nil
	}
	b, first := NewBuilder(n.Inputs()), 0
	for k, l := range n.Layers() {
		if k > 0 {
			first, _ = b.Elementwise(Span(first, l.Inputs()), slices.Repeat([]*formula.Expr{relu}, l.Inputs())) // relu compiles
		}
		first = b.Affine(Span(first, l.Inputs()), l)
	}
	g, _ := b.Graph(Span(first, n.Outputs())) // a network has inputs and outputs
	return g
}

// Network undoes [FromNetwork]. It returns nil unless the graph is affine maps with relu
// between them and nothing else, and the type holds their weights.
func (g *Graph) Network(t network.Type) *network.Network {
	if g.isEmpty() || len(g.nodes) == 0 || !g.nodes[0].isAffine() || !slices.Equal(g.nodes[0].reads, Span(0, g.inputs)) {
		return nil
	}
	layers, last := leadingChain(g.nodes, g.readers()), g.nodes[len(g.nodes)-1]
	if 2*len(layers)-1 != len(g.nodes) || !slices.Equal(g.outputs, Span(last.first, last.size())) {
		return nil
	}
	n, _ := network.New(t, layers...) // nil if a weight does not fit
	return n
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
func leadingChain(nodes []*node, readers []int) []network.Layer {
	feeds := func(n, next *node) bool {
		return slices.Equal(next.reads, Span(n.first, n.size())) && slices.Max(readers[n.first:][:n.size()]) == 1
	}
	layers := []network.Layer{nodes[0].layer}
	for ; len(nodes) >= 3; nodes = nodes[2:] {
		relus, next := nodes[1], nodes[2]
		if relus.functions == nil || next.layer.Outputs() == 0 || !feeds(nodes[0], relus) || !feeds(relus, next) ||
			slices.ContainsFunc(relus.functions, func(f *function) bool { return !f.isRelu }) {
			break
		}
		layers = append(layers, next.layer)
	}
	return layers
}
