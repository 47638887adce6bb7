package network

import (
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Scale returns x -> a*x in the given dimension, with weights of at most 1
// (Lemma 3.8). For |a| > 1 it has width 3 a coordinate and depth
// ceil(log2|a|) + 3. The significand of a is rounded to the type.
func Scale(t Type, dimension int, a float64) (*Network, error) {
	if math.IsNaN(a) || math.IsInf(a, 0) || dimension < 1 {
		return nil, fmt.Errorf("network: cannot scale %d values by %v: need a finite factor and at least one value", dimension, a)
	}
	doublings := interval.ShrinkExponent(math.Abs(a))
	c := t.Round(math.Ldexp(a, -doublings))
	layers := []Layer{Dense(1, []float64{c}, []float64{0})}
	if doublings > 0 {
		// The state (relu(x), |x|, relu(-x)) doubles in each repeated layer.
		zeros := make([]float64, 3)
		layers = slices.Concat(
			[]Layer{identity(1).split(), Dense(2, []float64{1, 0, 1, 1, 0, 1}, zeros)},
			slices.Repeat([]Layer{Dense(3, []float64{1, 1, -1, 1, 1, 1, -1, 1, 1}, zeros)}, doublings),
			[]Layer{Dense(3, []float64{c, 0, -c}, zeros[:1])},
		)
	}
	one, err := New(t, layers...)
	if err != nil {
		return nil, err
	}
	return Parallel(Separate, slices.Repeat([]*Network{one}, dimension)...)
}

// Affine returns the map a as a network with weights of at most 1
// (Corollary 3.2). Its depth is at most floor(log2 B) + 5 when the largest
// weight B exceeds 1.
func Affine(t Type, a Layer) (*Network, error) {
	n, err := New(t, a)
	if err != nil {
		return nil, err
	}
	return n.Bound()
}

// Bound returns the same function with weights of at most 1 (Proposition 3.4).
// Since relu(y/2^e) = relu(y)/2^e, each layer is divided by the least power of
// two that serves, its bias by the powers so far, and a final [Scale] undoes them
// all. No weight is rounded: Bound refuses when a weight, or the last digit of a
// signal of size 1, would leave the type's normal range.
func (n *Network) Bound() (*Network, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	layers, total := slices.Clone(n.layers), 0
	for k := range layers {
		l := &layers[k]
		own := max(interval.ShrinkExponent(maxAbs(l.weights)), interval.ShrinkExponent(maxAbs(l.bias))-total)
		total += own
		var weightsFit, biasFits bool
		l.weights, weightsFit = shrink(n.dtype, l.weights, own)
		l.bias, biasFits = shrink(n.dtype, l.bias, total)
		if !weightsFit || !biasFits || math.Ldexp(n.dtype.Roundoff(), -total) < n.dtype.Tiny() {
			return nil, fmt.Errorf("network: weights of at most 1 would scale layer %d by 2^-%d, below the normal range of %v: "+
				"use a wider type or keep the larger weights", k+1, total, n.dtype)
		}
	}
	if total == 0 {
		return n, nil
	}
	restore, err := Scale(n.dtype, n.Outputs(), math.Ldexp(1, total))
	if err != nil {
		return nil, err
	}
	return Compose(&Network{dtype: n.dtype, layers: layers}, restore)
}

// shrink divides values by 2^e, and reports whether that was exact.
func shrink(t Type, values []float64, e int) (shrunk []float64, exact bool) {
	shrunk = make([]float64, len(values))
	for i, v := range values {
		shrunk[i] = math.Ldexp(v, -e)
		if e > 0 && v != 0 && math.Abs(shrunk[i]) < t.Tiny() {
			return nil, false
		}
	}
	return shrunk, true
}
