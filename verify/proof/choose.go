package proof

import (
	"math"
	"slices"
	"sort"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// This file holds heuristics, which affect the work of a proof and not its truth.

// marginShare is the part of the margin that a shortcut may waste. It is empirical, like the other
// such parts below: a larger one makes cells cheaper, and their bounds looser.
const marginShare = 1.0 / 8

// sliverShare is the part of a side's radius within which a knot counts as lying at its end.
const sliverShare = 0x1p-28

// A model is halved until it is within this part of the bound that closes its cell, which keeps most bounds below that.
const comfortable = 1 - 0x1p-8

// isAtFloor reports whether an enclosure of the error passes the witness by little more than the
// prover's own rounding, which does not shrink with the cell.
func (e *examiner) isAtFloor(span interval.Interval, noise, slack float64) bool {
	const floors = 3
	floor := noise + min(slack, e.slackFloor)
	return span.Mag() <= e.best.error+float64(floors*floor) && span.IsFinite()
}

// isTooSlack reports whether smaller cells had better start from an earlier graph than from this
// one, whose slack they would inherit.
func (e *examiner) isTooSlack(g *graph) bool {
	const boundShare = 0x1p-12
	return slices.Max(g.slack) > e.targetSlack+max(min(e.problem.Bound*boundShare, e.margin*marginShare), e.slackFloor)
}

// isCoarse reports whether a model of the target is worth making again on a smaller cell.
func (e *examiner) isCoarse(m *taylorModel) bool {
	const errorShare = 0x1p-10
	return !(m.rest.Mag() < min(e.closing()*errorShare, e.margin*marginShare))
}

// closing returns about the bound that closes a cell.
func (e *examiner) closing() float64 {
	if math.IsInf(e.margin, 1) {
		return e.problem.Bound
	}
	return e.best.error + e.margin
}

// halvings returns how often the model of a cell's error may be halved, to show its range.
func (e *examiner) halvings() int {
	const most = 4
	if e.inputs > 1 {
		return 0
	}
	return most
}

// effortOn returns the limit of work on a cell. Where knots of the target keep a block's cell open anyway, interval
// arithmetic will do for the network.
func (e *examiner) effortOn(c cell) int64 {
	if e.hasty && len(e.knotsIn(c.box, 0)) > 0 && c.targets[0].rest.Rad() > e.closing() {
		return 0
	}
	return e.mostWork
}

// choose returns a cut for a cell, given the models of its worst output's error and target.
func (e *examiner) choose(c cell, miss, target *taylorModel) cut {
	best := c.cut
	if len(c.box) > 1 {
		blame := e.blame(c, miss, target)
		for axis, side := range c.box {
			if mid := side.Mid(); blame[axis] > blame[best.axis] && side.Lo < mid && mid < side.Hi {
				best = cut{axis, mid}
			}
		}
	}
	return best.atKnot(c.graph, c.box, e.knotsIn(c.box, best.axis))
}

// knotsIn returns the target's knots inside the core of one side of a box.
func (e *examiner) knotsIn(box formula.Box, axis int) []float64 {
	knots, _ := e.trim(box, axis)
	return knots
}

// coreOf returns a box less the slivers that knots of the target cut off its sides.
func (e *examiner) coreOf(box formula.Box) formula.Box {
	core := make(formula.Box, len(box))
	for axis := range core {
		_, core[axis] = e.trim(box, axis)
	}
	return core
}

// trim returns the core of one side, which holds its middle, and the knots inside that.
func (e *examiner) trim(box formula.Box, axis int) (knots []float64, core interval.Interval) {
	core = box[axis]
	target, ok := e.problem.Target.(Knotted)
	if !ok {
		return nil, core
	}
	knots = target.Knots(axis)
	inner := interval.Interval{Lo: math.FMA(sliverShare, core.Rad(), core.Lo), Hi: math.FMA(-sliverShare, core.Rad(), core.Hi)}
	first := sort.Search(len(knots), func(i int) bool { return knots[i] > inner.Lo })
	end := sort.Search(len(knots), func(i int) bool { return knots[i] >= inner.Hi })
	if first > 0 && knots[first-1] > core.Lo {
		core.Lo = knots[first-1]
	}
	if end < len(knots) && knots[end] < core.Hi {
		core.Hi = knots[end]
	}
	return knots[first:max(first, end)], core
}

// atKnot moves a cut to the most central knot of its input, in the target or else in the graph. That removes
// the kink from both halves. With one input every breakpoint comes to be such a knot.
func (c cut) atKnot(g *graph, box formula.Box, ofTarget []float64) cut {
	side, narrower := box[c.axis], 0.0
	try := func(knot float64) {
		if half := min(knot-side.Lo, side.Hi-knot); half > narrower {
			c.at, narrower = knot, half
		}
	}
	above, _ := slices.BinarySearch(ofTarget, side.Mid())
	for _, knot := range ofTarget[max(above-1, 0):min(above+1, len(ofTarget))] {
		try(knot)
	}
	near := side // to the target's knot, where the network may well have its own
	if narrower > 0 {
		near, narrower = interval.Point(c.at).Widen(sliverShare*narrower), 0
	}
	for _, n := range g.nodes {
		for _, edge := range n.edges {
			if edge.from != c.axis {
				continue
			}
			for _, k := range edge.kinks {
				if near.Contains(k.knot) {
					try(k.knot)
				}
			}
		}
	}
	return c
}

// blame shares the width of the error's model among the inputs, so that one which the
// network and the target both read linearly is left whole.
func (e *examiner) blame(c cell, miss, target *taylorModel) []float64 {
	blame, curved, widths := make([]float64, len(c.box)), make([]float64, len(c.box)), make([]float64, len(c.box))
	for i, monomial := range e.basis.monomials {
		for _, v := range monomial {
			blame[v] += math.Abs(miss.terms[i]) / float64(len(monomial))
			if len(monomial) > 1 {
				curved[v] += math.Abs(target.terms[i])
			}
		}
	}
	for v, side := range c.box {
		if !side.IsPoint() {
			widths[v] = side.Rad() / e.problem.Box[v].Rad()
		}
	}
	knotted := make([]float64, len(c.box))
	share := func(amount float64, weights []float64) {
		total := 0.0
		for _, w := range weights {
			total += w
		}
		for v, w := range weights {
			if total > 0 {
				blame[v] += float64(amount * (w / total))
			}
		}
	}
	share(miss.rest.Rad()-target.rest.Rad(), e.influenceOnKinks(c))
	for v := range c.box {
		if len(e.knotsIn(c.box, v)) > 0 { // a knot is what spoils the target's model
			knotted[v], curved = widths[v], knotted
		}
	}
	share(target.rest.Rad(), curved)
	const fairShare = 1.0 / 16 // so that every side is cut in the end
	share(miss.rest.Rad()*fairShare, widths)
	return blame
}

// influenceOnKinks returns about how much of the spans of the nodes with kinks each input causes.
func (e *examiner) influenceOnKinks(c cell) []float64 {
	clear(e.influence[:len(c.box)])
	for _, n := range c.graph.nodes {
		e.influence[n.id] = 0
	}
	for _, n := range slices.Backward(c.graph.nodes) {
		for _, edge := range n.edges {
			source := &e.states[edge.from]
			if e.influence[n.id] > 0 {
				e.influence[edge.from] += float64(e.influence[n.id] * edge.slopes(source.span).Mag())
			}
			if len(edge.kinks) > 0 {
				e.influence[edge.from] += 1 / source.rad
			}
		}
	}
	for v, side := range c.box {
		e.influence[v] = float64(e.influence[v] * side.Rad())
	}
	return e.influence[:len(c.box)]
}

// peak returns about where in the cell the terms up to degree 2 make sign*m largest.
func (b *basis) peak(m *taylorModel, sign float64) []float64 {
	at := make([]float64, b.inputs)
	const maxSweeps = 3 // of coordinate ascent
	for range min(1+2*len(b.crosses), maxSweeps) {
		for v := range at {
			slope, curve := b.along(m, v)
			for _, t := range b.crosses {
				if t.a == 1+v || t.b == 1+v {
					slope = math.FMA(m.terms[t.c], at[t.a+t.b-2-v], slope)
				}
			}
			at[v] = math.Copysign(1, sign*slope)
			if math.Abs(slope) < -2*sign*curve {
				at[v] = -slope / curve / 2
			}
		}
	}
	return at
}
