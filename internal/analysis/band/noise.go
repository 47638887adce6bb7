package band

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/network"
)

// Noise bounds a head's rounding, for each value of its argument.
//
// A hinge rounds once. In a row of n terms, each is rounded once as a product and at most n times in additions,
// in whatever order. Relus pass errors on undiminished at most. So with r for those roundings along the way to the
// output, v for the relative size of one, as in [network.Tally], and M(t) for the head with the sizes of its
// weights and biases, a run is within
//
//	g M(t),   g = r v / (1 - r v)
//
// of exact arithmetic. Where hinges point away from the target's small end, M is about the target's size.
//
// Below the normal range a hinge loses at most tiny at each of its argument, its bias, its result and its
// reading. So does a row at its bias, its reading and each of 2n operations. Those losses reach the output
// through the sizes of the weights, and grow by at most 1 + g.
type Noise struct {
	sizes             polyline.Line // M
	growth, underflow float64
}

// Noise returns the head's, for an argument within reach.
func (h Head) Noise(reach interval.Interval) (Noise, error) {
	if !h.staysFinite(reach) {
		return Noise{}, ErrOverflow
	}
	var sizes network.Row
	roundings, losses, gains := 1, 0.0, []float64{1}
	for l, layer := range slices.Backward(h.Layers) {
		before, longest := make([]float64, h.reads(l)), 0
		for i, row := range layer {
			longest, sizes.Bias = max(longest, len(row.Terms)), interval.AddProductUp(sizes.Bias, gains[i], math.Abs(row.Bias))
			losses = interval.AddProductUp(losses, gains[i], float64(2*len(row.Terms)+2))
			for _, t := range row.Terms {
				before[t.Input] = interval.AddProductUp(before[t.Input], gains[i], math.Abs(t.Weight))
			}
		}
		roundings, gains = roundings+longest+1, before
	}
	for i, gain := range gains {
		sizes.Terms, losses = append(sizes.Terms, network.Term{Input: i, Weight: gain}), interval.AddProductUp(losses, gain, 4)
	}
	share := interval.MulUp(float64(roundings), h.Type.Roundoff()*(1+0x1p-9))
	if !(share < 0.5 && losses+sizes.Bias <= math.MaxFloat64) {
		return Noise{}, ErrOverflow
	}
	growth := interval.DivUp(share, interval.SubDown(1, share))
	return Noise{h.line(sizes), growth, interval.MulUp(interval.MulUp(losses, h.Type.Tiny()), interval.AddUp(1, growth))}, nil
}

// reads returns the number of neurons before a layer.
func (h Head) reads(layer int) int {
	if layer == 0 {
		return len(h.Hinges)
	}
	return len(h.Layers[layer-1])
}

// staysFinite reports whether every weight is normal, and no partial sum can overflow once it has grown by
// 1 + g, which is below 2.
func (h Head) staysFinite(reach interval.Interval) bool {
	tiny, most := h.Type.Tiny(), h.Type.Max()/2
	var before []float64
	for _, hinge := range h.Hinges {
		sum := reach.Shift(-hinge.Knot)
		if !(sum.Mag() < most) {
			return false
		}
		if hinge.Left {
			sum = sum.Neg()
		}
		before = append(before, interval.AddUp(sum.Relu().Hi, 4*tiny))
	}
	for _, layer := range h.Layers {
		sizes := make([]float64, len(layer))
		for i, row := range layer {
			sizes[i] = interval.AddProductUp(math.Abs(row.Bias), float64(2*len(row.Terms)+2), tiny)
			for _, t := range row.Terms {
				if sizes[i] = interval.AddProductUp(sizes[i], math.Abs(t.Weight), before[t.Input]); !(math.Abs(t.Weight) >= tiny) {
					return false
				}
			}
			if !(sizes[i] < most) {
				return false
			}
		}
		before = sizes
	}
	return reach.IsFinite()
}

// On bounds the rounding for an argument in t. M is convex, so it is largest at an end.
func (n Noise) On(t interval.Interval) float64 {
	return interval.AddProductUp(n.underflow, n.growth, max(n.sizes.At(t.Lo).Hi, n.sizes.At(t.Hi).Hi))
}
