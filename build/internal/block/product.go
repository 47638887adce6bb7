package block

import "github.com/relu2onnx/relu2onnx/internal/maths/interval"

// Product returns the product of one or more factors within tolerance, besides the
// errors that they bring. It multiplies neighbours in pairs, six neurons wide a pair.
//
// The caller vouches that the factors' targets lie in [0, 1]. Where a factor is
// computed as 0, so is the product, in every runtime.
func (c *Circuit) Product(factors []Signal, tolerance float64) Signal {
	each := tolerance / float64(max(1, len(factors)-1))
	for len(factors) > 1 {
		var products []Signal
		for ; len(factors) > 1; factors = factors[2:] {
			x, y := c.rectified(factors[0]), c.rectified(factors[1])
			// Multiply alone would leak: its two squares cancel only if they are summed in
			// the same order. As 0 <= XY <= min(X, Y), the gates leave the target alone.
			products = append(products, c.stateProduct(x, y, func() (Signal, float64) {
				product, own := c.multiply(x, y, each)
				return c.gate(product, c.gate(y, x)), own
			}))
		}
		factors = append(products, factors...)
	}
	return factors[0]
}

// gate returns s clipped to [0, limit], for a neuron limit, as the neuron
//
//	relu(limit - relu(limit - s))
//
// In every runtime that is 0 if limit is, and if s is a neuron that is 0. As
// rounding is monotone, it never exceeds limit. Clipping moves by no more than the
// larger move of its two arguments, so the larger error and drift pass through.
func (c *Circuit) gate(s, limit Signal) Signal {
	s.drift = drift{max(s.drift.stored, limit.drift.stored), max(s.drift.run, limit.drift.run), max(s.drift.between, limit.drift.between)}
	out := Apply(Lemma{
		Range:     s.bounds.Min(limit.bounds).Relu(),
		Error:     max(s.err, limit.err),
		Lipschitz: []float64{1, 0},
	}, func(in ...Signal) Signal {
		excess := c.Relu(in[1].Sub(in[0]))
		return c.Relu(in[1].Sub(excess).Narrow(in[0].bounds.Min(in[1].bounds)))
	}, s, limit)
	if out.isNeuron() && limit.isNeuron() {
		n := out.terms[0].neuron
		n.reach = n.reach.Min(interval.Point(limit.Reach().Hi))
	}
	return out
}

// rectified returns relu(s), without a new neuron if s is one already.
func (c *Circuit) rectified(s Signal) Signal {
	if s.isNeuron() && s.Reach().Lo >= 0 {
		return s
	}
	return c.Lane(s)
}
