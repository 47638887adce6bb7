package square

import (
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Quotient returns base plus the terms over w, within tolerance besides the errors that they bring. w is
// positive and has no error.
//
// z^2/w is w (z/w)^2, the perspective of a square. A chain is made of hinges, so its perspective needs only
// that each constant be multiplied by w. That takes one more lane, and multiplies the chords' error by w.
func Quotient(c *block.Circuit, base block.Signal, terms []Term, w block.Signal, tolerance float64, goal Goal) block.Signal {
	goal.Carried++
	if goal.MaxWidth > 0 {
		goal.MaxWidth = max(goal.MaxWidth-1, 1)
	}
	d, each := &divisor{Signal: w}, goal.divide(len(terms))
	if goal.Relus && w.IsStored() && terms[0].Note != nil {
		d.lane = &w // other blocks can share the copies; a checker finds a table's divisor by its lane
	}
	parts, values, own, brought := []block.Signal{base}, base.Range(), 0.0, base.Error()
	for i, term := range terms {
		z, size, share := term.Z, term.Weight.Mag(), (tolerance-own)/float64(len(terms)-i)
		ch := newChain(c.Type(), base, z, term.Ratio, term.Ratio, math.Sqrt(8*max(share, 0)/size/w.Range().Hi), each)
		ch.divisor = d
		miss := interval.MulUp(w.Range().Hi, interval.MulUp(ch.cell, ch.cell/8))
		chords := term.wire(c, ch, z.Retarget(0), miss)
		if chords == nil { // the circuit will not be finished
			chords = []block.Signal{block.Constant(interval.Entire())}
		}
		parts, own = append(parts, chords...), interval.AddProductUp(own, size, miss)
		values = values.Add(z.Range().Mul(term.Ratio).Meet(term.Ratio.Sqr().Mul(w.Range())).Mul(term.Weight))
		brought = interval.AddProductUp(brought, size, interval.DivUp(block.ProductError(z, z), w.Range().Lo))
	}
	return goal.total(c, parts).Narrow(values.Widen(own)).Retarget(interval.AddUp(own, brought))
}

// divisor is what the constants of a chain are multiplied by. nil stands for 1.
type divisor struct {
	block.Signal
	lane *block.Signal // once it has had to wait
}

func (d *divisor) times(factor interval.Interval) block.Signal {
	if d == nil {
		return block.Constant(factor)
	}
	return d.Times(factor)
}

// above returns z less a multiple of the divisor.
func (d *divisor) above(z block.Signal, origin float64) block.Signal {
	if d == nil {
		return z.Shift(-origin)
	}
	return z.Add(d.Scale(-origin))
}

// hinges wires a stage, whose input lies between 0 and length times the divisor.
func (d *divisor) hinges(c *block.Circuit, t block.Signal, length interval.Interval, hinges []block.Hinge) *block.Hinges {
	if d == nil {
		return c.Hinges(t, hinges...)
	}
	w := d.Signal
	if t.Level() > w.Level() {
		if d.lane == nil {
			d.lane = new(c.Lane(w)) // with its bias, which each hinge would otherwise need
		}
		w = *d.lane
	}
	return c.Fan(t, w, interval.Interval{Hi: length.Hi}, hinges...)
}
