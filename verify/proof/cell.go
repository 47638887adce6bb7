package proof

import (
	"math"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/interval"
)

// cell is a part of the box, with a bound on the error there in exact arithmetic.
type cell struct {
	box   formula.Box
	graph *graph // valid on the box
	bound float64
	cut   cut // none if smaller cells could not do better
	cost  int64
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
	problem  *Problem
	expander *expander
	best     witness // raised by each cell
}

// examine returns the cell for part of the parent's box.
func (e *examiner) examine(parent cell, box formula.Box) cell {
	c := cell{box, parent.graph, parent.bound, halve(box, e.problem.Box), 0}
	reduced := e.reduce(parent.graph, box)
	if reduced == nil {
		c.cost = cells(e.work)
		return c
	}
	targets, ranges := e.expander.expand(box)
	bound, futile := 0.0, true
	for j, output := range reduced.outputs() {
		miss := e.modelOf(&e.states[output.id]).minus(targets[j])
		miss.rest = miss.rest.Widen(reduced.slack[j])
		span := tighter(e.basis.values(miss), e.states[output.id].span.Widen(reduced.slack[j]).Sub(ranges[j]))
		if span.Mag() > e.best.error {
			e.seek(miss, box, math.Copysign(1, span.Lo+span.Hi))
		}
		// Rounding in the prover itself does not shrink with the cell.
		floor := miss.noise + reduced.slack[j]
		bound, futile = max(bound, span.Mag()), futile && span.Mag() <= e.best.error+float64(3*floor) && span.IsFinite()
	}
	c.graph, c.bound, c.cut = reduced, min(bound, parent.bound), e.choose(reduced, box, c.cut)
	if futile {
		c.cut.axis = -1
	}
	c.cost = cells(e.work + int64(e.expander.passes())*(e.problem.TargetCost+4*int64(len(box))))
	return c
}

// modelOf encloses an output.
func (r *reducer) modelOf(z *state) *model {
	switch {
	case z.model != nil:
		return z.model
	case !r.hurried():
		return r.enclose(z.form)
	}
	m := r.basis.newModel()
	m.rest = z.span
	return m
}

// seek tries the input at which a model of the error is about greatest, or least. It takes
// one that the network's type can hold, wherever the cell has one at hand.
func (e *examiner) seek(miss *model, box formula.Box, sign float64) {
	dtype := e.problem.Network.Type()
	x, variables := make([]float64, len(box)), make([]interval.Interval, len(box))
	for i, side := range box {
		input := &e.states[i]
		if held := (interval.Interval{Lo: dtype.RoundUp(side.Lo), Hi: dtype.RoundDown(side.Hi)}); held.Lo <= held.Hi {
			x[i] = dtype.Round(min(max(math.FMA(e.basis.peak(miss, i, sign), input.rad, input.mid), held.Lo), held.Hi))
		} else {
			x[i] = input.mid
		}
		if input.rad > 0 {
			variables[i] = offset(x[i], input.mid).Div(interval.Point(input.rad))
		}
	}
	e.best.include(witness{e.basis.at(miss, variables).Mig(), x})
	e.work += 2 * int64(len(miss.terms))
}

// choose prefers a cut at a knot of an input, which removes that kink from both halves.
// With one input every breakpoint comes to be such a knot.
func (e *examiner) choose(g *graph, box formula.Box, middle cut) cut {
	if middle.axis < 0 {
		return middle
	}
	share := func(axis int) float64 { return box[axis].Rad() / e.problem.Box[axis].Rad() }
	best, score := middle, 0.0
	for _, n := range g.nodes {
		for _, edge := range n.edges {
			if edge.from >= len(box) {
				break
			}
			side := box[edge.from]
			for _, k := range edge.kinks {
				// The score is the narrower half, as a share of the whole side.
				s := min(k.knot-side.Lo, side.Hi-k.knot) / e.problem.Box[edge.from].Rad()
				if s > score && share(edge.from) >= share(middle.axis)/8 {
					best, score = cut{edge.from, k.knot}, s
				}
			}
		}
	}
	return best
}
