package proof

import (
	"context"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// reducer restricts a graph to a cell. Kinks that the cell does not cross disappear, and
// with them the nodes that are only read linearly. Smaller cells start from the smaller
// graph, which is how neighbours share their work. It is not safe for concurrent use.
//
// The new graph is exact in itself, and close to the old one. For every node and every
// input in the cell,
//
//	the new value lies in span,  and  |old value - new value| <= deviation.
type reducer struct {
	sum
	basis  *basis
	inputs int
	done   []int // the nodes so far, in order
	pieces []piece
	spare  []piece
	kept   []piece // until the next cell

	// Past the limit of work, spans come from interval arithmetic alone.
	limit   int64
	stopped func() error

	// hasty says that spans serve only to lose kinks, and are not wanted for their own sake. Tight ones
	// would take time that is quadratic in the nodes.
	hasty bool

	tracking bool      // the states have generators
	arena    []float64 // holds those until the next cell
}

// maxBends limits the kinks of a monotone node that its readers take over.
const maxBends = 4

// state is what is known of one node on the cell.
type state struct {
	form       node // no edges for an input
	span       interval.Interval
	mid, rad   float64
	deviation  float64
	generators []float64 // of deviation, by the node where it arose; see [reducer.disturb]

	model        *taylorModel // encloses a form with several edges
	square       *square      // made when it is first needed
	monotone     []piece      // those of a form with one edge, if they are few and all rise or all fall
	peak, valley bool         // a form with one edge folds back there

	// Where the span of a form with several edges stays out of contested, all its readers will substitute it.
	// A hasty reducer then leaves it rough: with the span of interval arithmetic, and no model.
	contested interval.Interval
	rough     bool

	lastReader int  // in the old graph
	needed     bool // a new form reads it
	wanted     bool // by [reducer.withSources]

	// For a [separator]:
	mixed    bool    // the form reads several groups of inputs
	crossing float64 // by how much it may cross a knot and still lose the kink
}

// newReducer returns a reducer for graphs of the circuit. If ctx ends, it gives up early.
func newReducer(ctx context.Context, c *circuit, b *basis, limit int64) *reducer {
	r := &reducer{basis: b, inputs: c.inputs, limit: limit, stopped: ctx.Err}
	r.states, r.parts = make([]state, len(c.reads)), make([]part, len(c.reads))
	return r
}

func (r *reducer) overBudget() bool { return r.work > r.limit }

// start begins the reduction of g on a box, which [reducer.step] continues.
func (r *reducer) start(g *graph, box formula.Box) {
	r.done, r.kept, r.work = r.done[:0], r.kept[:0], int64(len(box))
	r.tracking = len(g.nodes) <= maxTracked
	if r.tracking {
		r.arena = slices.Grow(r.arena[:0], len(g.nodes)*(len(g.nodes)+1)/2)
	}
	for i, side := range box {
		r.states[i] = state{span: side, mid: side.Mid(), rad: side.Rad(), needed: true}
	}
	for _, n := range g.nodes {
		r.states[n.id] = state{contested: interval.Interval{Lo: math.Inf(1), Hi: math.Inf(-1)}}
		for _, e := range n.edges {
			source := &r.states[e.from]
			if source.lastReader = n.id; len(n.edges) == 1 {
				source.contested = interval.Entire()
			} else if len(e.kinks) > 0 {
				source.contested = source.contested.Hull(interval.Interval{Lo: e.kinks[0].knot, Hi: e.kinks[len(e.kinks)-1].knot})
			}
		}
	}
}

// step reduces the next node, whose old value is disturbed by at most noise. It reports
// false if a value may overflow, after which the reduction cannot go on.
func (r *reducer) step(n node, noise float64) bool {
	z := &r.states[n.id]
	r.reset(n.bias)
	for _, e := range n.edges {
		r.addPruned(e)
	}
	// A function of one node stays one, as that is what makes a chain of folds.
	mustGo := func(id int) bool { return r.states[id].mixed || r.states[id].rough }
	if (r.settleAll() > 1 || slices.ContainsFunc(r.touched, mustGo)) && !r.overBudget() {
		r.substitute()
	}
	z.form = r.node(n.id)
	z.form.spacing, z.form.fromTarget = n.spacing, n.fromTarget
	own := interval.AddUp(noise, r.loss)
	if n.fromTarget {
		own = interval.AddUp(own, r.identify(&z.form))
	}
	r.disturb(z, n.edges, own)
	if math.IsInf(z.deviation, 0) || r.stopped() != nil {
		return false
	}
	r.measure(z)
	r.done = append(r.done, n.id)
	r.release(n, z.form)
	return z.old().IsFinite() && z.rad <= math.MaxFloat64
}

// old encloses the node's value in the old graph.
func (z *state) old() interval.Interval { return z.span.Widen(z.deviation) }

// substitute replaces each node that the sum reads linearly by its form.
func (r *reducer) substitute() {
	for _, id := range slices.Backward(r.touched) {
		if p := &r.parts[id]; id >= r.inputs && len(p.kinks) == 0 {
			slope := p.slope
			p.slope = 0
			r.expand(&r.states[id], slope)
		}
	}
}

// measure finds the span of a node from its form.
func (r *reducer) measure(z *state) {
	z.span = interval.Point(z.form.bias)
	for _, e := range z.form.edges {
		z.span = z.span.Add(values(r.follow(e, r.states[e.from].span)))
	}
	switch {
	case len(z.form.edges) == 1:
		z.peak, z.valley = foldsBack(r.pieces)
		if len(z.form.edges[0].kinks) <= maxBends && isMonotone(r.pieces) {
			r.kept = append(r.kept, r.pieces...)
			z.monotone = r.kept[len(r.kept)-len(r.pieces):]
		}
	case len(z.form.edges) == 0:
	case r.hasty && (z.span.Lo >= z.contested.Hi || z.span.Hi <= z.contested.Lo):
		z.rough = true
	case !r.overBudget():
		z.model = r.enclose(z.form, r.hasty)
		z.span = z.span.Meet(r.basis.values(z.model))
	}
	z.mid, z.rad = z.span.Mid(), z.span.Rad()
}

// follow returns the pieces of an edge, which last until the next call.
func (r *reducer) follow(e edge, span interval.Interval) []piece {
	r.pieces = e.trace(r.pieces[:0], span)
	r.work += 2 + 2*int64(len(e.kinks))
	return r.pieces
}

// release forgets forms that nothing can read any more. A running sum would otherwise keep
// every one of its stages.
func (r *reducer) release(old, reduced node) {
	for _, e := range reduced.edges {
		r.states[e.from].needed = true
	}
	for _, e := range old.edges {
		if source := &r.states[e.from]; source.lastReader == old.id && !source.needed {
			source.form, source.model = node{}, nil
		}
	}
}

// reduce returns the graph for a box inside the cell of g, or nil if a value may overflow.
func (r *reducer) reduce(g *graph, box formula.Box) *graph {
	r.start(g, box)
	for _, n := range g.nodes {
		if !r.step(n, n.noise) {
			return nil
		}
	}
	reduced, outputs := &graph{slack: make([]float64, len(g.slack))}, make([]node, len(g.slack))
	for j, n := range g.outputs() {
		outputs[j], reduced.slack[j] = r.states[n.id].form, interval.AddUp(g.slack[j], r.states[n.id].deviation)
	}
	reduced.nodes = r.withSources(outputs...)
	return reduced
}

// withSources returns the forms so far that some nodes depend on, in order, and then those nodes.
func (r *reducer) withSources(last ...node) (nodes []node) {
	include := func(n node) {
		nodes = append(nodes, n)
		for _, e := range n.edges {
			r.states[e.from].wanted = true
		}
	}
	for _, n := range slices.Backward(last) {
		include(n)
	}
	for _, id := range slices.Backward(r.done) {
		if z := &r.states[id]; z.wanted {
			z.wanted = false
			include(z.form)
		}
	}
	slices.Reverse(nodes)
	return nodes
}
