package compile

import (
	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

func (w *wirer) input(v int) block.Signal {
	switch x := w.inputs[v]; {
	case w.problem.Clamp:
		return clampInput(w.circuit, x, w.Box[v])
	case w.schedule != nil:
		return w.circuit.Store(x) // one lane, where a signed input would take two
	default:
		return x
	}
}

// clampInput returns an input clipped to its side [lo, hi] of the box:
//
//	lo + b,   b = relu(hi - lo - a),   a = relu(hi - x)
//
// On the box that is x. Outside it nothing large is ever subtracted from anything large,
// and as rounding is monotone the guarantee for the nearer end holds too. Above hi, a is
// 0 just as at hi. Below lo, a is no less than at lo, so b lies between its value there
// and its ideal value 0. Only b is read by anything else.
func clampInput(c *block.Circuit, x block.Signal, side interval.Interval) block.Signal {
	a := c.Lane(x.Neg().Shift(side.Hi))
	return c.Lane(a.Neg().Plus(interval.Point(side.Hi).Shift(-side.Lo))).Shift(side.Lo)
}
