package graph

import (
	"math"
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A segment is value + slope*(x - anchor), from a point on. If the line's coefficients
// are floats, the anchor is 0 and the result is rounded once. Otherwise it is next to the
// line's root, so that nothing cancels there: (x - mean)/range keeps its digits.
type segment struct{ from, anchor, value, slope float64 }

// segments are [exactLine] in floats, from left to right.
type segments []segment

func (all segments) at(x float64) float64 {
	k := 0
	for count := len(all); count > 1; count -= count / 2 {
		var passed int // set without a jump, which would be mispredicted half the time
		if x >= all[k+count/2].from {
			passed = 1
		}
		k += passed * (count / 2)
	}
	return math.FMA(all[k].slope, x-all[k].anchor, all[k].value)
}

func segmentsOf(l exactLine) (all segments) {
	for k, p := range l {
		from := math.Inf(-1)
		if k > 0 {
			from = interval.FromRat(p.from).Hi
		}
		all = append(all, p.segment(from))
	}
	return all
}

func (p piece) segment(from float64) segment {
	slope, exactSlope := p.slope.Float64()
	_, exactOffset := p.offset.Float64()
	s := segment{from: from, slope: slope}
	if slope != 0 && (!exactSlope || !exactOffset) {
		if ratio, _ := new(big.Rat).Quo(p.offset, p.slope).Float64(); interval.IsFinite(ratio) {
			s.anchor = -ratio
		}
	}
	s.value, _ = p.at(new(big.Rat).SetFloat64(s.anchor)).Float64()
	return s
}
