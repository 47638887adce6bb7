package compile

import (
	"maps"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// These are empirical.
const (
	// MostSiblings is how many broken lines share their hinges where blocks run in turn.
	MostSiblings = 16
	// groupsAbreast limits the stored sums of hinges in a layer.
	groupsAbreast = 8
)

// wireSiblings wires the broken line that was designed for a node, and those of later nodes that have
// the same argument, on one set of hinges. Where blocks run in turn it takes a few at a time, after
// the products so far, so that few values wait.
func (w *wirer) wireSiblings(first int) {
	var siblings []*application
	for _, v := range slices.Sorted(maps.Keys(w.pending)) {
		a := w.pending[v]
		if a.design.Line != nil && a.out == nil && w.Nodes[v].Args[0] == w.Nodes[first].Args[0] {
			siblings = append(siblings, a)
		}
	}
	if w.schedule != nil {
		siblings = siblings[:min(len(siblings), MostSiblings, max(w.room/4, 1))]
		if w.reached > 0 {
			w.circuit.NotBefore(w.reached + 2)
			defer w.circuit.NotBefore(0)
		}
	}
	// The hinges point outward from a knot in the middle, which keeps them small.
	z, pivot, knots := siblings[0].z, math.Inf(1), map[float64]bool{}
	grouping := block.Grouping{Size: math.MaxInt, Abreast: max(groupsAbreast/len(siblings), 1), Stored: true}
	for _, a := range siblings {
		grouping.Size = min(grouping.Size, a.design.Group)
		for _, knot := range a.design.Line.Knots {
			knots[knot.Lo] = true
			if middle := z.Range().Mid(); math.Abs(knot.Lo-middle) < math.Abs(pivot-middle) {
				pivot = knot.Lo
			}
		}
	}
	if layers := w.goal(first, z.Level()).MaxDepth; layers > 0 {
		grouping.Abreast, grouping.Stored = 0, layers > 1
	}
	if w.width > 0 && len(knots) >= w.width {
		grouping = w.narrowGrouping(len(knots)+1, len(siblings), w.width)
	}
	lines := make([]block.PivotedLine, len(siblings))
	for i, a := range siblings {
		if lines[i].Line, lines[i].Pivot = a.design.Line.WithKnot(pivot); w.problem.Flat {
			lines[i] = fromBelow(*a.design.Line, z.Range())
		}
	}
	var signals []block.Signal
	wire := func() block.Signal {
		signals = w.circuit.BrokenLines(z, grouping, lines...)
		return block.Signal{}
	}
	if w.width > 0 {
		w.placeBlock(wire)
	} else {
		w.circuit.Opaque(wire)
	}
	for i, a := range siblings {
		// Its design vouches that the line is within its Error of the function.
		a.given, a.out = siblings[0].given, new(signals[i].Retarget(interval.AddUp(signals[i].Error(), a.design.Error)))
	}
}
