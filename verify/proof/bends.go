package proof

import (
	"context"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// bendCounter counts places where a network with one input is proved to bend. It misses
// bends that are fainter than rounding, but is much quicker than exact arithmetic.
//
// On a cell where the reduced graph is a line, the network's chord over either half has a
// known slope. If that differs between two cells, the network bends between their middles.
type bendCounter struct {
	*reducer
	budget int64
	bends  int
	last   []interval.Interval // by output: the chords of the cell that is compared with
}

// countBends returns the bends that so much work finds.
func countBends(ctx context.Context, n *network.Network, on interval.Interval, budget int64) int {
	c, err := newCircuit(n)
	if err != nil {
		return 0
	}
	counter := bendCounter{reducer: newReducer(ctx, c, newBasis(1), 8*c.size), budget: budget}
	counter.descend(&c.graph, formula.Box{on})
	return counter.bends
}

func (c *bendCounter) descend(g *graph, box formula.Box) {
	if c.budget < 0 || box[0].IsPoint() {
		return
	}
	g = c.reduce(g, box)
	if c.budget -= c.work; g == nil {
		return
	}
	chords := make([]interval.Interval, len(g.slack))
	for j, n := range g.outputs() {
		if len(n.edges) > 1 || len(n.edges) == 1 && (n.edges[0].from > 0 || len(n.edges[0].kinks) > 0) {
			if plane := halve(box, box); plane.axis >= 0 {
				for _, half := range plane.atKnot(g, box).split(box) {
					c.descend(g, half)
				}
			}
			return
		}
		// Each end of a chord is off by the slack at most.
		chords[j] = interval.Symmetric(g.slack[j]).Scale(4).Div(offset(box[0].Hi, box[0].Lo))
		if len(n.edges) == 1 {
			chords[j] = chords[j].Shift(n.edges[0].slope)
		}
	}
	c.compare(chords)
}

func (c *bendCounter) compare(chords []interval.Interval) {
	for j, before := range c.last {
		if _, alike := before.Intersect(chords[j]); !alike {
			c.bends, c.last = c.bends+1, chords
			return
		}
	}
	if c.last == nil || chords[0].Width() < c.last[0].Width() {
		c.last = chords
	}
}
