package graph

import (
	"fmt"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/interval"
)

// Enclose sets out to intervals that hold each output's exact value at every
// point of box. It is plain interval arithmetic: tight at a point, and ever
// looser on a wide box as the graph gets deeper. It fails if it cannot show that
// every formula is defined; a smaller box may succeed.
func (g *Graph) Enclose(box formula.Box, out []interval.Interval) error {
	if err := g.checkLengths(len(box), len(out)); err != nil {
		return err
	}
	values := make([]interval.Interval, len(g.live))
	copy(values, box)
	for i := range g.nodes {
		if err := g.nodes[i].enclose(values, g.live); err != nil {
			return fmt.Errorf("graph: %w", err)
		}
	}
	for i, v := range g.outputs {
		out[i] = values[v]
	}
	return nil
}

func (n *node) enclose(values []interval.Interval, live []bool) error {
	for i := range n.size() {
		switch v := n.first + i; {
		case !live[v]:
		case n.functions == nil:
			sum := interval.Point(n.layer.Bias(i))
			for input, w := range n.layer.Terms(i) {
				sum = sum.Add(values[n.reads[input]].Scale(w))
			}
			values[v] = sum
		case n.functions[i].isRelu:
			values[v] = values[n.reads[i]].Relu()
		default:
			if err := n.functions[i].program.Enclose(values[n.reads[i]:][:1], values[v:][:1]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *Graph) checkLengths(inputs, outputs int) error {
	if inputs != g.inputs || outputs != g.Outputs() {
		return fmt.Errorf("graph: it has %d inputs and %d outputs, and was given %d and %d", g.inputs, g.Outputs(), inputs, outputs)
	}
	return nil
}
