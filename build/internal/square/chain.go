package square

import (
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// chain computes the chords of Z^2 between the points origin + i*cell. Its cells cover
// all that Z reaches above the origin. Below it, the first chord continues or turns level.
type chain struct {
	origin, cell float64
	mirror       bool // it reads |Z|, and its origin is 0
	shared       bool // the sum already reads the neurons of Z, so a multiple of Z is free
	layout

	// With a divisor W, it computes W times the chords at Z/W, whose ideal value its cells cover.
	divisor *divisor
}

// wire returns signals that add up to the chords at z, lowered by cell^2/8, or nil if
// the circuit has no room for them.
//
// Let t = z - origin and h = cell. What is left to compute is always t^2 + m t, at first
// with m = 2 origin. A fold maps t to its distance t' from the nearest even multiple of c,
// a multiple of h, and for any m'
//
//	t^2 + m t = t'^2 + m' t' + (m - m') t + sum_(i odd) (4c + 2m') relu(t - ic) - sum_(i even) 2m' relu(t - ic)
//
// This is linear on each cell, so it holds for the chords too. The even knots drop out
// if m' = 0, and the chords of t^2 - ht are sum_(i > 0) 2h relu(t - ih). So m changes
// to -h at some stage, and is 0 until then. All of it holds for z/W if each constant is multiplied by W.
func (ch chain) wire(c *block.Circuit, z block.Signal) []block.Signal {
	h, origin := interval.Point(ch.cell), interval.Point(ch.origin)
	constant := origin.Sqr().Sub(h.Sqr().Scale(0.125))
	parts := []block.Signal{ch.divisor.times(constant)}
	if ch.cells == 0 {
		return parts
	}
	t, m := ch.divisor.above(z, ch.origin), origin.Scale(2)
	if ch.mirror {
		t = c.Abs(z)
	}
	cells := ch.cells
	for i, s := range ch.stages {
		next := interval.Interval{}
		if i >= ch.chordsFrom {
			next = h.Neg()
		}
		if i == 0 && (ch.shared || ch.cells == 1 && !ch.mirror) {
			parts, m = append(parts, t.Times(m.Sub(next))), next
		}
		if s.stored {
			t = c.Relu(t)
		}
		if !c.Reserve(s.radix-1, t) {
			return nil
		}
		length := h.Scale(float64(cells))
		cells /= s.radix
		step := h.Scale(float64(cells))
		hinges := make([]block.Hinge, s.radix)
		fold, feed := make([]float64, s.radix), make([]interval.Interval, s.radix)
		for j := range hinges {
			hinges[j].Knot = step.Scale(float64(j)).Hi
			switch {
			case j == 0:
				fold[j], feed[j] = 1, m.Sub(next)
			case j%2 == 1:
				fold[j], feed[j] = -2, step.Scale(4).Add(next.Scale(2))
			default:
				fold[j], feed[j] = 2, next.Scale(-2)
			}
		}
		if i == len(ch.stages)-1 && s.radix > 1 && feed[0].Mag() == 0 { // nothing would read the first hinge
			hinges, fold, feed = hinges[1:], fold[1:], feed[1:]
		}
		row := ch.divisor.hinges(c, t, length, hinges)
		parts = append(parts, row.CombineEnclosed(feed...))
		t, m = row.Combine(fold...), next
	}
	if d := ch.divisor; d != nil && d.lane != nil && !ch.shared { // the running sum can then start a layer later
		parts[0] = d.lane.Times(constant)
	}
	return parts
}

// newChain returns the cheapest chain for z whose cells are no longer than given. They start where
// values does, and cover the rest of reach.
func newChain(t network.Type, base, z block.Signal, values, reach interval.Interval, longest float64, a allowance) chain {
	ch := chain{origin: values.Lo, shared: base.Terms() > 0 && base.Add(z).Terms() <= base.Terms()}
	if values.IsPoint() {
		return ch
	}
	if !reach.IsFinite() {
		return chain{cell: math.Inf(1)}
	}
	length := interval.SubUp(reach.Hi, ch.origin)
	cells := countCells(t, length/longest)
	ch.layout = a.cheapest(cells, z.Terms(), ch.shared, ch.origin == 0)
	if ch.origin < 0 && values.Hi > 0 && a.depth > 1 && a.width > 1 && !a.serial {
		rest := a
		rest.depth--
		foldedCells := countCells(t, reach.Mag()/longest)
		folded := rest.cheapest(foldedCells, 2, false, true)
		folded.cost += a.Cost(2*z.Terms(), 2) + a.layer
		if folded.cells >= foldedCells && (folded.cost < ch.cost || ch.cells < cells) {
			ch, length = chain{mirror: true, layout: folded}, reach.Mag()
		}
	}
	// A cell with few significant bits makes every knot an exact multiple of it.
	const shortest = 0x1p-1000 // clear of the subnormals
	ch.cell = -block.ShortBelow(-max(interval.DivUp(length, float64(ch.cells)), shortest))
	return ch
}
