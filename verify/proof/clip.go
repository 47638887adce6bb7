package proof

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Clip returns a box to which the network clips its inputs: in every runtime, an input beyond it
// gives what the nearest point of it may give. That holds while the type can hold the input's
// distance to both ends of its side. Clip returns nil if the weights do not show this.
//
// The result is the given box, but for the rounding of a side's width. A network that measures
// from one end has to store that width, and clips a little late if it was rounded up.
func Clip(n *network.Network, box formula.Box) formula.Box {
	if checkBox(n, box) != nil {
		return nil
	}
	lows, highs := clippedEnds(n, box, -1), clippedEnds(n, box, 1)
	if lows == nil || highs == nil {
		return nil
	}
	clip := make(formula.Box, len(box))
	for i := range clip {
		clip[i] = interval.Interval{Lo: lows[i], Hi: highs[i]}
	}
	return clip
}

// clippedEnds returns, for each input, a point from which on the outputs ignore it in the direction
// of the sign, or nil. It tries the end of the side, and then that of the side with its width rounded up.
func clippedEnds(n *network.Network, box formula.Box, sign float64) []float64 {
	t := n.Type()
	ends, rays := make([]float64, len(box)), make([]interval.Interval, len(box))
	aim := func(input int, late bool) {
		side := box[input].Scale(sign)
		end := side.Hi
		if late {
			end = interval.AddUp(side.Lo, t.RoundUp(interval.SubUp(side.Hi, side.Lo)))
			end += 4 * t.Tiny() // for ends that underflow; it leaves others as they are
		}
		furthest := t.RoundDown(min(interval.AddDown(side.Lo, t.Max()), t.Max()))
		ends[input], rays[input] = sign*end, interval.Interval{Lo: end, Hi: max(end, furthest)}.Scale(sign)
	}
	for i := range box {
		aim(i, false)
	}
	for i, felt := range feltInputs(n, rays) {
		aim(i, felt)
	}
	if slices.Contains(feltInputs(n, rays), true) {
		return nil
	}
	return ends
}

// ray is what is known of a neuron while each input runs along a ray.
type ray struct {
	input  int               // the only input that it depends on, or unknown
	values interval.Interval // in exact arithmetic and in every runtime, unless input is unknown
	moves  bool              // it may change along the ray
}

const unknown = -1

// feltInputs reports, for each input, whether moving along its ray may change an output or cause an
// overflow, wherever the other inputs are.
//
// A neuron stands still if all that it reads does, or if its sum is never positive on the ray. The
// second is asked only of rows that depend on one input, so one pass serves for all inputs. They must
// also have at most two terms. The order of summation then does not matter, and as rounding is
// monotone, rounding the ends outward at each step encloses every runtime.
func feltInputs(n *network.Network, rays []interval.Interval) []bool {
	felt := make([]bool, len(rays))
	var before, after []ray
	for i, values := range rays {
		after = append(after, ray{input: i, values: values, moves: true})
	}
	for k, layer := range n.Layers() {
		before, after = after, before[:0]
		for i := range layer.Outputs() {
			sum := sumOnRay(n.Type(), layer, i, before)
			if sum.input == unknown || k == n.Depth()-1 {
				for j := range layer.Terms(i) {
					if before[j].moves {
						felt[before[j].input] = true
					}
				}
			}
			sum.values, sum.moves = sum.values.Relu(), sum.moves && sum.values.Hi > 0
			after = append(after, sum)
		}
	}
	return felt
}

// sumOnRay returns a row before its relu. Its input is unknown if [feltInputs] cannot follow it.
func sumOnRay(t network.Type, layer network.Layer, row int, sources []ray) ray {
	sum, room := ray{input: unknown, values: flushable(t, interval.Point(layer.Bias(row)))}, 2
	if layer.Bias(row) != 0 {
		room--
	}
	for j, weight := range layer.Terms(row) {
		source := sources[j]
		room--
		if room < 0 || source.input == unknown || sum.input != unknown && sum.input != source.input {
			return ray{input: unknown}
		}
		product := runProduct(t, weight, source.values)
		sum = ray{source.input, runSum(t, sum.values, product), sum.moves || source.moves}
		if !(max(product.Mag(), sum.values.Mag()) <= t.Max()) {
			return ray{input: unknown}
		}
	}
	return sum
}

// runProduct encloses weight*x, exact or rounded. A power of two rounds only what underflows.
func runProduct(t network.Type, weight float64, x interval.Interval) interval.Interval {
	product := flushable(t, x).Mul(flushable(t, interval.Point(weight)))
	if isPowerOfTwo(math.Abs(weight)) && min(math.Abs(product.Lo), math.Abs(product.Hi)) >= t.Tiny() {
		return product
	}
	return roundOutward(t, product)
}

// runSum encloses a+b, exact or rounded. Adding 0 rounds nothing.
func runSum(t network.Type, a, b interval.Interval) interval.Interval {
	if a.Mag() == 0 || b.Mag() == 0 {
		return a.Add(b)
	}
	return roundOutward(t, a.Add(b))
}

func roundOutward(t network.Type, x interval.Interval) interval.Interval {
	return flushable(t, interval.Interval{Lo: t.RoundDown(x.Lo), Hi: t.RoundUp(x.Hi)})
}

// flushable returns x together with the 0 to which a runtime may flush its subnormal numbers.
func flushable(t network.Type, x interval.Interval) interval.Interval {
	if min(math.Abs(x.Lo), math.Abs(x.Hi)) < t.Tiny() {
		return x.Hull(interval.Interval{})
	}
	return x
}
