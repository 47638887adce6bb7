package proof

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// rowBounder bounds every row of a circuit on one cell at a time.
type rowBounder struct {
	*circuit
	*reducer
	spans  []interval.Interval // by node id, in the circuit's own graph
	values []runValue          // by value, after [rowBounder.rowErrors]
	// The network clips its inputs to clip, which may reach a little past whole. Both may be nil.
	whole, clip formula.Box
}

func newRowBounder(c *circuit, r *reducer) *rowBounder {
	return &rowBounder{circuit: c, reducer: r, values: make([]runValue, len(c.rowValues)), spans: make([]interval.Interval, len(c.reads))}
}

func (s *rowBounder) begin(box formula.Box) {
	s.start(&s.graph, box)
	copy(s.spans, box)
}

// visit finds the span of the next node. Its sources' spans often give the exact range
// where the reduction has rounded, as for a fold that just reaches 0.
func (s *rowBounder) visit(n node, noise float64) bool {
	if !s.step(n, noise) {
		return false
	}
	s.spans[n.id] = s.states[n.id].old().Meet(s.propagate(n, s.spans).Widen(noise))
	return true
}

// propagate encloses a node from the spans of its sources, taken one by one.
func (r *reducer) propagate(n node, spans []interval.Interval) interval.Interval {
	span := interval.Point(n.bias)
	for _, e := range n.edges {
		if !spans[e.from].IsFinite() {
			return interval.Entire()
		}
		span = span.Add(values(r.follow(e, spans[e.from])))
	}
	return span
}

// sum encloses the unit's row before the relu.
func (u unit) sum(spans []interval.Interval) interval.Interval {
	return spans[u.node].Scale(u.scale).Shift(u.bias)
}

// rounding bounds the distance from any runtime's outputs to the exact ones, on a box.
//
// A runtime gives each unit the value relu(exact sum of what it read) + e, where |e| is at
// most the row's own error. So it evaluates the exact network with disturbances e added
// after each relu. A pass forward bounds the rows' errors, and finds spans that hold each node's
// exact value and its disturbed one. Between those two an edge changes by the slope of its chord,
// so an output moves by at most
//
//	sum over units of |d output / d e| |e|
//
// where the derivatives are sums of products of such slopes, and a pass backward encloses them. A neuron
// that a disturbance can flip has its knot inside the span, so the slopes of both sides count.
func (s *rowBounder) rounding(box formula.Box) float64 {
	errs := s.rowErrors(box)
	if errs == nil {
		return math.Inf(1)
	}
	worst := 0.0
	for _, output := range s.outputUnits() {
		bound := s.deviationOf(output.unit, errs)
		if !s.overBudget() {
			bound = min(bound, weigh(errs, s.backward(output.unit)))
		}
		worst = max(worst, bound)
	}
	return worst
}

// deviationOf bounds the same distance from the pass forward. It is the better bound after many products.
func (s *rowBounder) deviationOf(output int, errs []float64) float64 {
	return interval.AddUp(s.states[s.units[output].node].deviation, errs[output])
}

// weigh adds up the units' errors, each times a derivative.
func weigh(errs []float64, derivatives []interval.Interval) float64 {
	var total runningError
	for u, derivative := range derivatives {
		total.charge(errs[u], derivative.Mag())
	}
	return total.loss
}

// backward encloses the derivative of one output in each unit.
func (s *rowBounder) backward(output int) []interval.Interval {
	byNode, byUnit := make([]interval.Interval, len(s.reads)), make([]interval.Interval, len(s.units))
	byNode[s.units[output].node], byUnit[output] = interval.Point(1), interval.Point(1)
	bent := map[int][]weightedEdge{} // by node id: the edges from it that bend on its span
	for _, n := range slices.Backward(s.graph.nodes) {
		derivative := byNode[n.id].Add(jointSlopes(bent[n.id], s.spans[n.id]))
		delete(bent, n.id)
		if derivative.Mag() == 0 {
			continue
		}
		for _, e := range n.edges {
			slopes := e.slopes(s.spans[e.from])
			if slopes.IsPoint() || len(bent[e.from]) == jointEdges {
				byNode[e.from] = byNode[e.from].Add(derivative.Mul(slopes))
			} else {
				bent[e.from] = append(bent[e.from], weightedEdge{e, derivative})
			}
		}
		for _, r := range s.reads[n.id] {
			byUnit[r.unit] = byUnit[r.unit].Add(derivative.Scale(r.weight))
		}
	}
	s.work += s.size
	return byUnit
}

// forward encloses the derivative of the last node in one input. Unlike [rowBounder.backward], it lets the
// paths that lead to a kink cancel, and not those that leave it.
func (s *rowBounder) forward(input int) interval.Interval {
	byNode := make([]interval.Interval, len(s.reads))
	byNode[input] = interval.Point(1)
	for _, n := range s.graph.nodes {
		for _, e := range n.edges {
			byNode[n.id] = byNode[n.id].Add(byNode[e.from].Mul(e.slopes(s.spans[e.from])))
		}
	}
	s.work += s.size
	return byNode[len(byNode)-1]
}

// weightedEdge is an edge with the derivative of an output in it.
type weightedEdge struct {
	edge
	derivative interval.Interval
}

// So many edges from one node are taken together. That is enough for the lines of a table.
const jointEdges = 8

// jointSlopes encloses the slope of every chord within a span, of a sum of edges from one node. They
// all flip at once, so that what a fold and its accumulator make of one kink cancels.
func jointSlopes(edges []weightedEdge, span interval.Interval) (hull interval.Interval) {
	var slopes [jointEdges]interval.Interval
	var above [jointEdges][]kink
	for i, e := range edges {
		slopes[i], above[i] = e.slopeAfter(span.Lo)
	}
	for z := span.Lo; ; {
		sum, next := interval.Interval{}, span.Hi
		for i, e := range edges {
			for ; len(above[i]) > 0 && above[i][0].knot <= z; above[i] = above[i][1:] {
				slopes[i] = slopes[i].Shift(above[i][0].weight)
			}
			if len(above[i]) > 0 {
				next = min(next, above[i][0].knot)
			}
			sum = sum.Add(e.derivative.Mul(slopes[i]))
		}
		if z > span.Lo {
			sum = sum.Hull(hull)
		}
		if hull, z = sum, next; z >= span.Hi {
			return hull
		}
	}
}

// rowErrors returns the bound on each unit's disturbance, or nil if a row may overflow.
func (s *rowBounder) rowErrors(box formula.Box) []float64 {
	s.begin(box)
	s.work += 4 * s.size
	errs, pending := make([]float64, len(s.units)), s.graph.nodes
	for i, side := range box {
		errs[i] = s.clipDelay(i, side)
		s.values[i] = runValue{values: side.Widen(errs[i])}
	}
	for i := range s.rows {
		v := len(box) + i
		l, hidden := s.rowValues[v], s.isHidden(i)
		u, row, computed := s.units[l.unit], s.readRow(s.rows[i], s.values[:v]), hidden || !s.form
		if computed && row.tally.Overflows() {
			return nil
		}
		if len(pending) > 0 && pending[0].id == u.node {
			var noise runningError
			for _, r := range s.reads[u.node] {
				noise.charge(errs[r.unit], math.Abs(r.weight))
			}
			if !s.visit(pending[0], noise.loss) {
				return nil
			}
			// No error makes a neuron negative, so a sum of neurons does not cross a knot at 0.
			s.spans[u.node] = s.spans[u.node].Meet(row.sum.Widen(row.brought).Shift(-u.bias).Div(interval.Point(u.scale)))
			pending = pending[1:]
		}
		var next runValue
		if l.copied {
			next = row.copy(s.values)
		} else {
			next.values, errs[l.unit] = row.round(u.sum(s.spans).Widen(row.brought).Meet(row.sum), hidden, computed)
		}
		next.folds = row.folds
		s.values[v] = next
	}
	return errs
}

// clipDelay bounds how far an input may pass the ends of the whole box that a cell's side touches,
// before the network clips it. That is one more disturbance, of the input itself.
func (s *rowBounder) clipDelay(input int, side interval.Interval) float64 {
	if s.clip == nil {
		return 0
	}
	whole, clip, most := s.whole[input], s.clip[input], 0.0
	if side.Lo == whole.Lo {
		most = max(most, interval.SubUp(whole.Lo, clip.Lo))
	}
	if side.Hi == whole.Hi {
		most = max(most, interval.SubUp(clip.Hi, whole.Hi))
	}
	return most
}
