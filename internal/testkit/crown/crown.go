package crown

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// relaxation holds a ReLU between below*z and above*z + offset.
type relaxation struct{ below, above, offset float64 }

// relax takes the chord above, and below whichever side of the ReLU is the longer.
func relax(z interval.Interval) relaxation {
	switch {
	case z.Lo >= 0:
		return relaxation{below: 1, above: 1}
	case z.Hi <= 0:
		return relaxation{}
	}
	r := relaxation{above: z.Hi / (z.Hi - z.Lo)}
	if r.offset = -z.Lo * r.above; z.Hi > -z.Lo {
		r.below = 1
	}
	return r
}

// Bounds returns CROWN's range of each output on a box. As in auto_LiRPA's default, each neuron's range comes from
// a backward pass of its own. It computes in plain float64, and so proves nothing.
func Bounds(n *network.Network, box formula.Box) (ranges []interval.Interval) {
	var relaxed [][]relaxation
	for _, layer := range n.Layers() {
		ranges = make([]interval.Interval, layer.Outputs())
		own := make([]relaxation, len(ranges))
		for i := range ranges {
			ranges[i] = interval.Interval{Lo: -largest(n, box, relaxed, i, -1), Hi: largest(n, box, relaxed, i, 1)}
			own[i] = relax(ranges[i])
		}
		relaxed = append(relaxed, own)
	}
	return ranges
}

// largest bounds sign times one row of the layer that follows the relaxed ones.
func largest(n *network.Network, box formula.Box, relaxed [][]relaxation, row int, sign float64) (sum float64) {
	weights := make([]float64, n.Layer(len(relaxed)).Outputs())
	weights[row] = sign
	for k := len(relaxed); k >= 0; k-- {
		layer := n.Layer(k)
		before := make([]float64, layer.Inputs())
		for i, w := range weights {
			switch {
			case w == 0:
				continue
			case k == len(relaxed):
			case w > 0:
				sum, w = sum+w*relaxed[k][i].offset, w*relaxed[k][i].above
			default:
				w *= relaxed[k][i].below
			}
			sum += w * layer.Bias(i)
			for input, weight := range layer.Terms(i) {
				before[input] += w * weight
			}
		}
		weights = before
	}
	for i, w := range weights {
		sum += w*box[i].Mid() + math.Abs(w)*box[i].Rad()
	}
	return sum
}

// Looseness returns the median, over the outputs and some random boxes in a domain, of CROWN's range over the one
// that samples reach. A box's sides are the given share of the domain's.
func Looseness(n *network.Network, domain formula.Box, share float64, boxes int) (float64, error) {
	const samples, overshoot = 1024, 1.5 // draws past a face land on it, where extremes mostly lie
	random := rand.New(rand.NewPCG(1, 1))
	var ratios []float64
	for range boxes {
		var box formula.Box
		for _, side := range domain {
			lo := side.Lo + random.Float64()*(1-share)*side.Width()
			box = append(box, interval.Interval{Lo: lo, Hi: lo + share*side.Width()})
		}
		var x []float64
		for range samples {
			for _, side := range box {
				x = append(x, n.Type().Round(side.Mid()+side.Rad()*min(max(overshoot*(2*random.Float64()-1), -1), 1)))
			}
		}
		y, err := n.Evaluate(x)
		if err != nil {
			return 0, err
		}
		for k, bound := range Bounds(n, box) {
			seen := interval.Point(y[k])
			for i := k; i < len(y); i += n.Outputs() {
				seen = seen.Hull(interval.Point(y[i]))
			}
			ratios = append(ratios, bound.Width()/max(seen.Width(), math.SmallestNonzeroFloat64))
		}
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2], nil
}
