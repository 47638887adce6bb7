package network

import (
	"fmt"
	"math"
)

// Evaluate runs the network in its own type on a batch of inputs, stored row by
// row, and returns the outputs the same way. Inputs are first rounded to the
// type. Each row starts from its bias and adds its terms in order, with one
// correctly rounded fused multiply-add a term, so the result is the same on
// every machine.
func (n *Network) Evaluate(x []float64) ([]float64, error) {
	if len(x)%n.Inputs() != 0 {
		return nil, fmt.Errorf("network: %d values are not a whole number of inputs of dimension %d", len(x), n.Inputs())
	}
	const tile = 64 // inputs that pass through all layers together
	batch, width := len(x)/n.Inputs(), n.Measures().Width
	y := make([]float64, batch*n.Outputs())
	in, out := make([]float64, width*min(tile, batch)), make([]float64, width*min(tile, batch))
	for first := 0; first < batch; first += tile {
		lanes := min(tile, batch-first)
		for i, v := range x[first*n.Inputs() : (first+lanes)*n.Inputs()] {
			in[i%n.Inputs()*lanes+i/n.Inputs()] = n.dtype.Round(v)
		}
		for k, l := range n.layers {
			l.apply(n.dtype, out, in, lanes, k < n.Depth()-1)
			in, out = out, in
		}
		for i := range lanes * n.Outputs() {
			y[first*n.Outputs()+i] = in[i%n.Outputs()*lanes+i/n.Outputs()]
		}
	}
	return y, nil
}

// apply maps in to out. Both hold each neuron's values for all lanes together.
func (l Layer) apply(t Type, out, in []float64, lanes int, relu bool) {
	for i, bias := range l.bias {
		sums := out[i*lanes:][:lanes]
		for j := range sums {
			sums[j] = bias
		}
		for input, w := range l.Terms(i) {
			for j, v := range in[input*lanes:][:lanes] {
				sums[j] = t.FMA(w, v, sums[j])
			}
		}
		if relu {
			for j, v := range sums {
				sums[j] = max(v, 0)
			}
		}
	}
}

// FMA returns a*b + c with a single rounding to the type, which must hold a, b and c.
func (t Type) FMA(a, b, c float64) float64 {
	if t == Float64 {
		return math.FMA(a, b, c)
	}
	return fma32(a, b, c)
}

// fma32 rounds the sum to odd in float64 first. Rounding it to nearest twice
// would go wrong when the first result lands on a float32 tie.
func fma32(a, b, c float64) float64 {
	product := float64(a * b) // exact: 48 bits
	sum := product + c
	shifted := sum - product
	residual := (product - (sum - shifted)) + (c - shifted)
	if math.Abs(residual) > 0 && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), residual))
	}
	return float64(float32(sum))
}
