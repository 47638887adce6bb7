package unary

import (
	"math"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/build/curve"
)

// gate lets one square serve cells of both signs. It returns a floor: a broken line below
// the fit that touches it wherever the sign changes. Then w = sign * (fit - floor) is
// continuous, its cells all have one sign, and the fit is floor + |w|.
func gate(cells []cell) (floor curve.Line, needed bool) {
	first := 0
	for i := 1; i <= len(cells); i++ {
		if i < len(cells) && cells[i].sign == cells[first].sign {
			continue
		}
		if first == 0 && i == len(cells) {
			return curve.Line{}, false
		}
		floor.Points = append(floor.Points, underneath(cells[first:i], first > 0, i < len(cells))...)
		first = i
	}
	return floor, true
}

// underneath returns the floor's corners below a run of cells, without that at a left end
// which it must touch. It lets a straight line sag at one point until it clears the fit.
func underneath(run []cell, touchLeft, touchRight bool) []curve.Point {
	const margin = 1.125
	last := run[len(run)-1]
	left, right := curve.Point{X: run[0].lo, Y: run[0].p.At(-1)}, curve.Point{X: last.hi, Y: last.p.At(1)}
	apex := run[len(run)/2].lo
	switch {
	case !touchLeft:
		apex, left.Y = left.X, right.Y
	case !touchRight:
		apex, right.Y = right.X, left.Y
	case len(run) == 1:
		apex = float64(left.X/2) + float64(right.X/2)
	}
	chord := func(x float64) float64 { return math.FMA((x-left.X)/(right.X-left.X), right.Y-left.Y, left.Y) }
	sag := 0.0
	for _, c := range run {
		for _, node := range curve.Nodes {
			x := math.FMA((node+1)/2, c.hi-c.lo, c.lo)
			lowered := 1.0
			if x < apex {
				lowered = (x - left.X) / (apex - left.X)
			} else if apex < right.X {
				lowered = (right.X - x) / (right.X - apex)
			}
			if lowered > 0x1p-40 {
				sag = max(sag, (chord(x)-c.p.At(node))/lowered)
			}
		}
	}
	low := curve.Point{X: apex, Y: math.FMA(-margin, sag, chord(apex))}
	switch {
	case !touchRight:
		return []curve.Point{low}
	case touchLeft && (sag == 0 || apex <= left.X || apex >= right.X):
		return []curve.Point{right}
	}
	return []curve.Point{low, right}
}

// plusAbs returns base + |w| in one more layer, as (base + w) + 2 relu(-w) or its mirror
// image. Whatever disturbs base or w passes through with a slope of 1.
func plusAbs(c *block.Circuit, base, w block.Signal) block.Signal {
	sum := base.Add(w) // has the errors of both
	lemma := block.Lemma{Range: base.Range().Add(w.Range().Abs()), Error: sum.Error(), Lipschitz: []float64{1, 1}}
	return block.Apply(lemma, func(in ...block.Signal) block.Signal {
		base, w := c.Store(in[0]), in[1]
		return c.Store(base.Add(w)).Add(c.Relu(w.Neg()).Scale(2))
	}, base, w)
}
