package block

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// row is an affine form as the file will hold it. No weight is zero or subnormal.
type row struct {
	weights []weight
	bias    float64
	// dropped holds the neurons whose tiny weights were left out. They stay, as a certificate needs every block.
	dropped []*neuron
}

type weight struct {
	source *neuron
	value  float64
}

// arithmetic says what a row's products and sums are known to do.
type arithmetic bool

const (
	rounds arithmetic = false
	exact  arithmetic = true // by a lemma, but for underflow
)

// storeRow rounds the form s to the circuit's type. It returns the row and the
// distance from its value to that of s, both read on the same neuron values.
// Only results of size at most result need to be accurate. If a weight or a sum
// overflows, here or in a neuron that the row reads, no bound holds.
func (c *Circuit) storeRow(s Signal, result float64, a arithmetic) (r row, own drift, overflows bool) {
	// |stored - ideal| <= |bias - ideal bias| + sum |w - ideal w| |neuron|.
	r.weights = make([]weight, 0, len(s.terms))
	r.bias, own.stored = c.nearest(s.bias, 1)
	for _, t := range s.terms {
		w, miss := c.nearest(t.coefficient, t.neuron.reach.Mag())
		own.stored = interval.AddProductUp(own.stored, miss, t.neuron.reach.Mag())
		if w != 0 {
			r.weights = append(r.weights, weight{t.neuron, w})
		} else if c.options.Negligible > 0 {
			r.dropped = append(r.dropped, t.neuron)
		}
	}
	tally := network.NewTally(c.Type(), r.bias)
	for _, w := range r.weights {
		tally.Add(w.value, w.source.reach)
		overflows = overflows || w.source.overflows
	}
	rounding := tally.Underflow()
	if a == rounds {
		rounding = tally.Rounding(interval.AddUp(result, own.stored))
	}
	own.run = interval.AddUp(own.stored, rounding)
	return r, own, overflows || tally.Overflows() || math.IsInf(own.run, 0)
}

// Drops reports whether a weight on a value of some size is stored as 0.
func (o Options) Drops(weight, size float64) bool {
	const tiny = 1e-5 // solvers' own tolerances are about so large
	return math.Abs(weight) < tiny && math.Abs(weight)*size < o.Negligible && !o.UnitWeights
}

// nearest returns a zero or normal value of the type near the number that x
// encloses, and a bound on their distance, which is infinite if there is none. It is the weight of a value of the given size.
func (c *Circuit) nearest(x interval.Interval, size float64) (value, miss float64) {
	value = c.Type().Round(x.Mid())
	if math.Abs(value) < c.Type().Tiny() || c.options.Drops(value, size) {
		value = 0
	}
	if math.IsInf(value, 0) || c.options.UnitWeights && math.Abs(value) > 1 {
		return 0, math.Inf(1)
	}
	return value, x.Shift(-value).Mag()
}
