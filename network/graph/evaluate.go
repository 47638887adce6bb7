package graph

import (
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/interval"
)

// Evaluate runs the graph in float64 on a batch of inputs, stored row by row,
// and returns the outputs the same way. The result is the same on every machine.
// It fails where a formula is undefined.
func (g *Graph) Evaluate(x []float64) ([]float64, error) {
	if len(x)%g.inputs != 0 {
		return nil, fmt.Errorf("graph: %d values are not a whole number of inputs of dimension %d", len(x), g.inputs)
	}
	const maxTile, maxScratch = 32, 1 << 22
	batch := len(x) / g.inputs
	tile := max(1, min(batch, maxTile, maxScratch/len(g.live)))
	y, values := make([]float64, batch*g.Outputs()), make([]float64, tile*len(g.live))
	for first := 0; first < batch; first += tile {
		lanes := min(tile, batch-first)
		for i, v := range x[first*g.inputs:][:lanes*g.inputs] {
			values[i%g.inputs*lanes+i/g.inputs] = v
		}
		for i := range g.nodes {
			if err := g.nodes[i].evaluate(values, lanes, g.live); err != nil {
				return nil, fmt.Errorf("graph: %w", err)
			}
		}
		for i := range lanes * g.Outputs() {
			y[first*g.Outputs()+i] = values[g.outputs[i%g.Outputs()]*lanes+i/g.Outputs()]
		}
	}
	return y, nil
}

// evaluate fills in the node's part of values, which holds all lanes of a value together.
func (n *node) evaluate(values []float64, lanes int, live []bool) error {
	for i := range n.size() {
		out := values[(n.first+i)*lanes:][:lanes]
		switch {
		case !live[n.first+i]:
		case n.functions != nil:
			if err := n.functions[i].evaluate(values[n.reads[i]*lanes:][:lanes], out); err != nil {
				return err
			}
		default:
			for j := range out {
				out[j] = n.layer.Bias(i)
			}
			for input, w := range n.layer.Terms(i) {
				for j, v := range values[n.reads[input]*lanes:][:lanes] {
					out[j] = math.FMA(w, v, out[j])
				}
			}
		}
	}
	return nil
}

func (f *function) evaluate(in, out []float64) error {
	for j, v := range in {
		switch {
		case f.isRelu:
			out[j] = max(v, 0)
		case math.IsNaN(v) || math.IsInf(v, 0): // a formula is about real numbers
			out[j] = math.NaN()
		default:
			if err := f.program.Eval(in[j:j+1], out[j:j+1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Eval sets out to the outputs at x, as [Graph.Evaluate] computes them.
func (g *Graph) Eval(x, out []float64) error {
	if err := g.checkLengths(len(x), len(out)); err != nil {
		return err
	}
	y, err := g.Evaluate(x)
	copy(out, y)
	return err
}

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
