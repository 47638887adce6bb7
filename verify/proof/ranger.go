package proof

import (
	"context"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// The limits of [Ranges]. They are empirical, and trade time against tightness.
const (
	rangeWork  = 1 << 27 // a few seconds, for ranges that may be far too wide
	freeWork   = 1 << 21 // for ranges that are tight already
	rangeCuts  = 10      // a finer grid hardly helps
	rangeCells = 1 << rangeCuts
)

// ranger encloses every node of a circuit on a box. Whenever some cells cover the box, the hull
// of a node's spans on them encloses it, and so does the meet of several such hulls.
type ranger struct {
	*circuit
	network *network.Network
	workers *workers[*rowBounder]
	box     formula.Box
	spans   []interval.Interval // by node id
	spent   int64
}

// gridCell is a part of the box, with the spans of the outputs there.
type gridCell struct {
	box        formula.Box
	outputs    []interval.Interval
	work       int64
	overBudget bool
}

func newRanger(ctx context.Context, n *network.Network, c *circuit, box formula.Box) *ranger {
	b := newBasis(len(box))
	workers := newWorkers(func() *rowBounder { return newRowBounder(c, newReducer(ctx, c, b, rangeWork)) })
	spans := slices.Repeat([]interval.Interval{interval.Entire()}, len(c.reads))
	return &ranger{circuit: c, network: n, workers: workers, box: box, spans: spans}
}

// cover tightens the spans with a grid of so many cells.
func (r *ranger) cover(ctx context.Context, count int) ([]gridCell, error) {
	grid := r.divide(gridCell{box: r.box}, count)
	hull, err := r.survey(ctx, grid)
	for id, span := range hull {
		r.spans[id] = r.spans[id].Meet(span)
	}
	for _, n := range r.graph.nodes {
		r.spans[n.id] = r.spans[n.id].Meet(r.workers.first().propagate(n, r.spans))
	}
	return grid, err
}

// polish cuts the few cells on which the outputs go furthest beyond what samples reach, for at most
// as much work again. A solver's bound on its objective starts from those ranges.
func (r *ranger) polish(ctx context.Context, grid []gridCell, reached []interval.Interval) error {
	const tolerance = 0x1p-10 // empirical: the part of a range that is not worth more cuts
	limit := r.spent + min(max(r.spent, freeWork), rangeWork/4)
	beyond := func(t gridCell) float64 { return overshoot(t.outputs, reached) }
	for len(grid) < 2*rangeCells {
		worst := 0.0
		for _, t := range grid {
			worst = max(worst, beyond(t))
		}
		var kept, parts []gridCell
		for _, t := range grid {
			if beyond(t) > worst/2 {
				parts = append(parts, r.divide(t, 2)...)
			} else {
				kept = append(kept, t)
			}
		}
		if worst < tolerance || len(kept)+len(parts) == len(grid) || r.spent+workOf(parts) > limit {
			break
		}
		if _, err := r.survey(ctx, parts); err != nil {
			return err
		}
		grid = slices.Concat(kept, parts)
	}
	for j, n := range r.graph.outputs() {
		hull := grid[0].outputs[j]
		for _, t := range grid {
			hull = hull.Hull(t.outputs[j])
		}
		r.spans[n.id] = r.spans[n.id].Meet(hull)
	}
	return nil
}

// divide cuts a cell into so many, which keep the rest of what is known of it.
func (r *ranger) divide(t gridCell, count int) (grid []gridCell) {
	for _, box := range divide(t.box, r.box, count) {
		t.box = box
		grid = append(grid, t)
	}
	return grid
}

// survey fills in the cells, which share the limit of work. It returns the hull of each node's spans on them.
func (r *ranger) survey(ctx context.Context, grid []gridCell) (hull []interval.Interval, err error) {
	var mutex sync.Mutex // a hull does not depend on the order
	err = r.workers.each(ctx, len(grid), func(s *rowBounder, i int) {
		s.limit = rangeWork / int64(len(grid))
		s.exactSpans(grid[i].box)
		grid[i].work, grid[i].overBudget, grid[i].outputs = s.work, s.overBudget(), nil
		for _, n := range r.graph.outputs() {
			grid[i].outputs = append(grid[i].outputs, s.spans[n.id])
		}
		mutex.Lock()
		defer mutex.Unlock()
		if hull == nil {
			hull = slices.Clone(s.spans)
		}
		for id, span := range s.spans {
			hull[id] = hull[id].Hull(span)
		}
	})
	if err != nil {
		return nil, err
	}
	r.spent += workOf(grid)
	return hull, nil
}

func workOf(grid []gridCell) (work int64) {
	for _, t := range grid {
		work += t.work
	}
	return work
}

// ranges is the result of [Ranges] from the spans so far.
func (r *ranger) ranges() [][]interval.Interval {
	return rowRanges(r.network, r.box, func(row int) interval.Interval {
		if l := r.rowValues[r.inputs+row]; !l.copied {
			return r.units[l.unit].sum(r.spans)
		}
		return interval.Entire() // a copy is known as well as its source
	})
}

// exactSpans sets the spans to enclosures of the nodes on one cell.
func (s *rowBounder) exactSpans(box formula.Box) {
	s.begin(box)
	bounded := true
	for _, n := range s.graph.nodes {
		bounded = bounded && s.visit(n, 0)
		if !bounded {
			s.spans[n.id] = interval.Entire()
		}
	}
}
