package graph

import (
	"math"
	"math/big"
	"sort"
	"sync"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/interval"
)

// A function is a formula of [Variable], ready to run.
type function struct {
	formula *formula.Expr
	program *formula.Program
	isRelu  bool

	once     sync.Once
	segments []segment // nil unless the formula has [Pieces]
}

// A segment is value + slope*(x - anchor), from a point on. If the line's coefficients
// are floats, the anchor is 0 and the result is rounded once. Otherwise it is next to the
// line's root, so that nothing cancels there: (x - mean)/range keeps its digits.
type segment struct{ from, anchor, value, slope float64 }

// evaluate maps one value.
func (f *function) evaluate(in, out []float64) error {
	x := in[0]
	if f.isRelu {
		out[0] = max(x, 0)
		return nil
	}
	if !isFinite(x) { // a formula is about real numbers
		out[0] = math.NaN()
		return nil
	}
	f.once.Do(func() { f.segments = segmentsOf(PiecesOf(f.formula)) })
	if f.segments != nil {
		s := &f.segments[sort.Search(len(f.segments)-1, func(k int) bool { return x < f.segments[k+1].from })]
		if out[0] = math.FMA(s.slope, x-s.anchor, s.value); isFinite(out[0]) {
			return nil
		}
	}
	return f.program.Eval(in, out)
}

func segmentsOf(p *Pieces) []segment {
	if p == nil {
		return nil
	}
	line := piece{offset: p.Offset, slope: p.Slope}
	segments := []segment{line.segment(math.Inf(-1))}
	for _, h := range p.Hinges {
		line = piece{offset: sub(line.offset, mul(h.Bend, h.Knot)), slope: add(line.slope, h.Bend)}
		segments = append(segments, line.segment(interval.FromRat(h.Knot).Hi))
	}
	return segments
}

func (p piece) segment(from float64) segment {
	slope, exactSlope := p.slope.Float64()
	_, exactOffset := p.offset.Float64()
	s := segment{from: from, slope: slope}
	if slope != 0 && (!exactSlope || !exactOffset) {
		if ratio, _ := new(big.Rat).Quo(p.offset, p.slope).Float64(); isFinite(ratio) {
			s.anchor = -ratio
		}
	}
	s.value, _ = p.at(new(big.Rat).SetFloat64(s.anchor)).Float64()
	return s
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
