package graph

import (
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Enclose sets out to intervals that hold each output's exact value at every
// point of box. It is plain interval arithmetic: tight at a point, and ever
// looser on a wide box as the graph gets deeper. It fails if it cannot show that
// every formula is defined; a smaller box may succeed.
func (g *Graph) Enclose(box formula.Box, out []interval.Interval) error {
	if err := g.checkLengths(len(box), len(out)); err != nil {
		return err
	}
	g = g.chosen()
	values := make([]interval.Interval, len(g.live))
	copy(values, box)
	var scratch []ends
	for _, n := range g.nodes {
		if n.joint != 0 {
			n.liveGroups(g.live, func(first int, reads []int) { n.joint.enclose(values[first:], values, reads) })
		} else if n.functions == nil {
			scratch = n.encloseRows(values, g.live, scratch)
		} else if err := n.encloseFunctions(values, g.live); err != nil {
			return fmt.Errorf("graph: %w", err)
		}
	}
	for i, v := range g.outputs {
		out[i] = values[v]
	}
	return nil
}

// encloseRows returns its scratch space for the next call.
func (n *node) encloseRows(values []interval.Interval, live []bool, inputs []ends) []ends {
	inputs = inputs[:0]
	for _, v := range n.reads {
		inputs = append(inputs, ends{values[v].Lo, values[v].Hi, values[v].Width()})
	}
	ordinary := !slices.ContainsFunc(inputs, ends.isTiny)
	for i := range n.size() {
		if !live[n.first+i] {
			continue
		}
		sum := encloseRow(n.layer, i, inputs)
		if !ordinary || !sum.IsFinite() {
			sum = interval.Point(n.layer.Bias(i))
			for input, w := range n.layer.Terms(i) {
				sum = sum.Add(values[n.reads[input]].Scale(w))
			}
		}
		values[n.first+i] = sum
	}
	return inputs
}

func (n *node) encloseFunctions(values []interval.Interval, live []bool) error {
	for i, f := range n.functions {
		switch v := n.first + i; {
		case !live[v]:
		case f.isRelu:
			values[v] = values[n.reads[i]].Relu()
		default:
			if err := f.program.Enclose(values[n.reads[i]:][:1], values[v:][:1]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *Graph) checkLengths(inputs, outputs int) error {
	if g.isEmpty() {
		return errNoGraph
	}
	if inputs != g.inputs || outputs != g.Outputs() {
		return fmt.Errorf("graph: it has %d inputs and %d outputs, and was given %d and %d", g.inputs, g.Outputs(), inputs, outputs)
	}
	return nil
}
