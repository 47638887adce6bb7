package proof

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// cell is a part of the box, with a bound on the error there in exact arithmetic.
type cell struct {
	box   formula.Box
	graph *graph // valid on the box
	bound float64
	cut   cut // none if smaller cells could not do better
	cost  int64

	// These enclose the target, or are nil.
	targets []*taylorModel
	ranges  []interval.Interval
}

// witness is an input, and a lower bound on the error there in exact arithmetic.
type witness struct {
	error float64
	at    []float64
}

func (w *witness) include(other witness) {
	if other.error > w.error {
		*w = other
	}
}

// examiner bounds the error on one cell at a time.
type examiner struct {
	*reducer
	problem     *Problem
	mostWork    int64 // on one cell
	expander    *expander
	held        network.Type // of a witness
	slackFloor  float64      // about the slack that the prover's own rounding gives a cell, however small
	targetSlack float64      // the slack that absorbing the target brought, on top of that
	best        witness      // raised by each cell
	margin      float64      // from there to the bound that closes a cell
	influence   []float64    // by node id, for choosing cuts
}

// examine returns the cell for part of the parent's box.
func (e *examiner) examine(parent cell, box formula.Box) cell {
	c := cell{box: box, graph: parent.graph, bound: parent.bound, cut: halve(box, e.problem.Box)}
	work := e.encloseTarget(&c, parent)
	e.limit = e.effortOn(c)
	reduced := e.reduce(parent.graph, box)
	if e.work += work; reduced == nil {
		c.cost = cells(e.work)
		return c
	}
	bound, futile := 0.0, true // futile: no smaller cell would have a lower bound
	var worst, target *taylorModel
	for j, output := range reduced.outputs() {
		miss := e.modelOf(&e.states[output.id]).minus(c.targets[j])
		miss.rest = miss.rest.Widen(reduced.slack[j])
		span := e.valuesOf(miss, e.halvings()).Meet(e.states[output.id].span.Widen(reduced.slack[j]).Sub(c.ranges[j]))
		if span.Mag() > e.best.error {
			e.seek(miss, box, math.Copysign(1, span.Lo+span.Hi))
		}
		if worst == nil || span.Mag() > bound {
			worst, target = miss, c.targets[j]
		}
		bound = max(bound, span.Mag())
		futile = futile && e.isAtFloor(span, miss.noise, reduced.slack[j])
	}
	c.graph, c.bound = reduced, min(bound, parent.bound)
	if futile {
		c.cut.axis = -1
	} else if c.cut.axis >= 0 {
		c.cut = e.choose(c, worst, target)
	}
	if e.isTooSlack(reduced) {
		c.graph = parent.graph
	}
	c.cost = cells(e.work)
	return c
}

// valuesOf encloses a model of the error. The terms of a well-fitted polynomial are many times its size, so it is
// taken by halves of the first side where that may close the cell. That is far cheaper than halving the cell.
func (e *examiner) valuesOf(m *taylorModel, halvings int) interval.Interval {
	span, enough := e.basis.values(m), e.closing()
	if halvings == 0 || span.Mag() <= comfortable*enough || !(m.rest.Shift(m.terms[0]).Mag() <= enough) {
		return span
	}
	var halves [2]interval.Interval
	for i, half := range [2]interval.Interval{{Lo: -1}, {Hi: 1}} {
		e.work += 4 * int64(len(m.terms))
		if halves[i] = e.valuesOf(e.basis.restrict(m, 0, interval.Symmetric(1), half), halvings-1); halves[i].Mag() > enough {
			return span
		}
	}
	return halves[0].Hull(halves[1])
}

// encloseTarget gives a cell its models of the target, and returns the work. It takes over its parent's
// if their remainders are already next to nothing.
func (e *examiner) encloseTarget(c *cell, parent cell) (work int64) {
	if parent.targets != nil && !slices.ContainsFunc(parent.targets, e.isCoarse) {
		c.targets, c.ranges = slices.Clone(parent.targets), parent.ranges
		for j := range c.targets {
			for axis, side := range c.box {
				if side != parent.box[axis] {
					c.targets[j] = e.basis.restrict(c.targets[j], axis, parent.box[axis], side)
					work += 2 * int64(len(e.basis.monomials))
				}
			}
		}
		return work
	}
	pass := e.problem.TargetCost + 4*int64(len(c.box)+len(c.graph.slack))
	if work = pass * int64(1+len(e.expander.directions)); work <= e.mostWork {
		c.targets, c.ranges = e.expander.expandFrom(c.box, e.coreOf(c.box))
		return work
	}
	c.targets, c.ranges = e.expander.enclose(c.box)
	return pass
}

// modelOf encloses an output.
func (r *reducer) modelOf(z *state) *taylorModel {
	switch {
	case z.model != nil:
		return z.model
	case !r.overBudget():
		return r.enclose(z.form, false)
	}
	m := r.basis.newModel()
	m.rest = z.span
	return m
}

// seek tries the input at which a model of the error is about greatest, or least. It takes
// one that the network's type can hold, wherever the cell has one at hand.
func (e *examiner) seek(miss *taylorModel, box formula.Box, sign float64) {
	dtype, peak := e.held, e.basis.peak(miss, sign)
	x := make([]float64, len(box))
	for i, side := range box {
		input := &e.states[i]
		if held := (interval.Interval{Lo: dtype.RoundUp(side.Lo), Hi: dtype.RoundDown(side.Hi)}); held.Lo <= held.Hi {
			x[i] = dtype.Round(min(max(math.FMA(peak[i], input.rad, input.mid), held.Lo), held.Hi))
		} else {
			x[i] = input.mid
		}
	}
	e.best.include(witness{e.basis.at(miss, box, x).Mig(), x})
	e.work += 2 * int64(len(miss.terms))
}
