package convert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// hinged is a piecewise-linear activation as a level plus hinges.
type hinged struct {
	level  interval.Interval
	hinges []polyline.Hinge
}

// hingesOf returns as few hinges as equal a line at all the values of a type: one for a relu, and two
// for a leaky relu or a clip. A hinge from far away, as from the 3e38 that stands for no limit in a
// clip, would round away an input of ordinary size. So they point outward from a knot near 0.
func hingesOf(line polyline.Line, t network.Type) *hinged {
	const near = 64
	pivot := line.CheapestPivot(0, near)
	if pivot < 0 {
		line, pivot = line.WithKnot(0)
	}
	isOutOfReach := func(h polyline.Hinge) bool { return h.Knot.Scale(signOf(h)).Lo >= t.Max() }
	return &hinged{line.Values[pivot], slices.DeleteFunc(line.Hinges(pivot), isOutOfReach)}
}

func signOf(h polyline.Hinge) float64 {
	if h.Left {
		return -1
	}
	return 1
}

// depthsOf counts, by value, the nodes that are not affine on the longest path to it.
func depthsOf(p *program.Program) []int {
	depths := make([]int, len(p.Nodes))
	for v := range p.Nodes {
		for arg := range p.Nodes[v].Reads() {
			depths[v] = max(depths[v], depths[arg])
		}
		if !p.Nodes[v].IsAffine() {
			depths[v]++
		}
	}
	return depths
}

// sortIntoStages puts each function of a model's program in the earliest stage that can hold it. The
// chain numbers its values in that order, after the inputs, and its forms' terms ascend by them.
// The program gives up its sums, which may take much memory.
func (c *chain) sortIntoStages(p *program.Program) error {
	var neurons []int
	depths := depthsOf(p)
	for v := range p.Nodes {
		n := &p.Nodes[v]
		if n.Op == program.Hypot || n.Products != nil {
			return fmt.Errorf("a product or a norm of computed values is not piecewise linear: %w", ErrNoBox)
		}
		if n.Op != program.Apply {
			continue
		}
		if n.Function.Line == nil {
			return fmt.Errorf("the activation %v is not piecewise linear: %w", n.Function, ErrNoBox)
		}
		neurons = append(neurons, v)
	}
	slices.SortStableFunc(neurons, func(u, v int) int { return cmp.Compare(depths[u], depths[v]) })
	numbers := make([]int, len(p.Nodes))
	for number, v := range slices.Concat(graph.Span(0, len(p.Box)), neurons) {
		numbers[v] = number
	}
	addPending := func(v int) {
		f := program.Form{Terms: []program.Term{{Value: v, Weight: interval.Point(1)}}}
		if n := &p.Nodes[v]; n.Op == program.Sum { // it has one reader, but may share its terms
			f, n.Terms = program.Form{Terms: slices.Clone(n.Terms), Bias: n.Bias}, nil
		}
		for i, t := range f.Terms {
			f.Terms[i].Value = numbers[t.Value]
		}
		slices.SortFunc(f.Terms, func(a, b program.Term) int { return cmp.Compare(a.Value, b.Value) })
		c.pending = append(c.pending, pending{Form: f})
	}
	c.stages = make([][]*hinged, slices.Max(depths))
	activations := map[*program.Function]*hinged{}
	for _, v := range neurons {
		n := &p.Nodes[v]
		if activations[n.Function] == nil {
			activations[n.Function] = hingesOf(*n.Function.Line, c.dtype)
		}
		c.stages[depths[v]-1] = append(c.stages[depths[v]-1], activations[n.Function])
		addPending(n.Args[0])
	}
	for _, v := range p.Outputs {
		addPending(v)
	}
	return nil
}
