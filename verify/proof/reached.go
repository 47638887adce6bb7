package proof

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// This file holds heuristics, which decide how long [Ranges] works and not what it proves.
// Its constants are empirical.

// sampleRanges returns about what each row reaches at some inputs in the box, before its relu.
func sampleRanges(n *network.Network, box formula.Box) [][]interval.Interval {
	m := n.Measures()
	const products, productsPerRelu, minSamples, maxSamples = 1 << 24, 4, 4, 1024
	count := min(max(products/(1+m.Nonzeros+productsPerRelu*m.Relus), minSamples), maxSamples)
	random := rand.New(rand.NewPCG(0, 0))
	var inputs, outputs []float64 // a neuron a row, and a sample a column
	for _, side := range box {
		for range count {
			const reach = 1.125 // radii, so that some coordinates are clipped to an end, where many rows are extreme
			t := math.FMA(2*reach, random.Float64(), -reach)
			inputs = append(inputs, min(max(math.FMA(side.Rad(), t, side.Mid()), side.Lo), side.Hi))
		}
	}
	reached := make([][]interval.Interval, n.Depth())
	for k, layer := range n.Layers() {
		outputs = slices.Grow(outputs[:0], layer.Outputs()*count)[:layer.Outputs()*count]
		for i := range layer.Outputs() {
			sums := outputs[i*count:][:count]
			clear(sums)
			for j, w := range layer.Terms(i) {
				for s, x := range inputs[j*count:][:count] {
					sums[s] += float64(w * x)
				}
			}
			bias, span := layer.Bias(i), interval.Interval{Lo: math.Inf(1), Hi: math.Inf(-1)}
			for s, sum := range sums {
				span.Lo, span.Hi, sums[s] = min(span.Lo, sum+bias), max(span.Hi, sum+bias), max(sum+bias, 0)
			}
			reached[k] = append(reached[k], span)
		}
		inputs, outputs = outputs, inputs
	}
	return reached
}

// excess returns how much tighter the ranges could be at best. It is the mean share
// of a row's range that no sample reaches. A row that may switch, but does not at any sample,
// counts in full, unless it is only by rounding. The outputs count once more.
func excess(ranges, reached [][]interval.Interval) float64 {
	const roundingShare, outputWeight = 0x1p-30, 1.0 / 16
	total, rows := 0.0, 0.0
	for k, layer := range ranges {
		for i, r := range layer {
			inner, margin := reached[k][i], float64(roundingShare*r.Mag())
			switch share := 1 - (inner.Hi-inner.Lo)/r.Width(); {
			case r.Lo < -margin && r.Hi > margin && (inner.Lo >= 0 || inner.Hi <= 0):
				total++
			case share > 0 && r.Width() > margin:
				total += share
			}
			rows++
		}
	}
	last := len(ranges) - 1
	return total/rows + float64(overshoot(ranges[last], reached[last])*outputWeight)
}

// overshoot returns the largest share of a span that lies beyond what samples reach, from 0 to 1.
func overshoot(spans, reached []interval.Interval) (largest float64) {
	for j, span := range spans {
		if share := 1 - (reached[j].Hi-reached[j].Lo)/span.Hull(reached[j]).Width(); share > largest {
			largest = share
		}
	}
	return largest
}

// refine covers the box with ever finer grids, and returns the last. A grid often gains nothing
// until it resolves the network's teeth, so the gain so far is no guide. What is left to gain is:
// the work allowed is in proportion to the [excess], and to the share of the sides that a grid can cut.
func (r *ranger) refine(ctx context.Context, reached [][]interval.Interval) ([]gridCell, error) {
	count := r.cheapestGrid()
	grid, err := r.cover(ctx, count)
	if count > 1 && slices.ContainsFunc(grid, func(t gridCell) bool { return t.overBudget }) {
		count = 1
		grid, err = r.cover(ctx, count)
	}
	for err == nil && count < rangeCells/2 {
		hope := excess(r.ranges(), reached) * min(rangeCuts/float64(len(r.box)), 1)
		allowed := min(freeWork+int64(2*rangeWork*hope), rangeWork) - r.spent
		// Twice the cells take at most about twice the work.
		finer := count
		const maxGrowth = 16 // so that the hope is judged again on the way
		for work := workOf(grid); finer < min(maxGrowth*count, rangeCells) && 2*work <= allowed; work *= 2 {
			finer *= 2
		}
		if finer == count {
			break
		}
		count = finer
		grid, err = r.cover(ctx, count)
	}
	return grid, err
}
