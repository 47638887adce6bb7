package graph

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Series returns Taylor enclosures of the outputs, given one for each input, all of one
// order. Nothing is promised of a formula that cannot be shown to be defined. It returns nil if an input is missing.
func (g *Graph) Series(inputs []interval.Series) []interval.Series {
	if g.isEmpty() || len(inputs) < g.inputs || slices.ContainsFunc(inputs[:g.inputs], func(s interval.Series) bool { return len(s) == 0 || len(s) != len(inputs[0]) }) {
		return nil
	}
	values, order := make([]interval.Series, len(g.live)), inputs[0].Order()
	copy(values, inputs[:g.inputs])
	for _, n := range g.nodes {
		if n.joint != 0 {
			n.liveGroups(g.live, func(first int, reads []int) { n.joint.series(values[first:], values, reads) })
			continue
		}
		for i := range n.size() {
			switch v := n.first + i; {
			case !g.live[v]:
			case n.functions != nil:
				values[v] = n.functions[i].series(values[n.reads[i]])
			default:
				values[v] = n.rowSeries(i, values, order)
			}
		}
	}
	outputs := make([]interval.Series, len(g.outputs))
	for i, v := range g.outputs {
		outputs[i] = values[v]
	}
	return outputs
}

func (n *node) rowSeries(row int, values []interval.Series, order int) interval.Series {
	sum := interval.Constant(interval.Point(n.layer.Bias(row)), order)
	for input, w := range n.layer.Terms(row) {
		for k, c := range values[n.reads[input]] {
			sum[k] = sum[k].Add(c.Scale(w))
		}
	}
	// The coefficients after one that is not finite must be the whole line.
	if last := slices.IndexFunc(sum, func(c interval.Interval) bool { return !c.IsFinite() }); last >= 0 {
		for k := max(last, 1); k <= order; k++ {
			sum[k] = interval.Entire()
		}
	}
	return sum
}

func (f *function) series(x interval.Series) interval.Series {
	var value [1]interval.Interval
	if !x[0].IsFinite() || f.program.Enclose([]interval.Interval{x[0]}, value[:]) != nil {
		return slices.Repeat(interval.Series{interval.Entire()}, len(x))
	}
	return x.Compose(f.program.Func()(interval.Variable(x[0], x.Order())))
}
