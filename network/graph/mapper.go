package graph

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/base/kernel"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A mapper evaluates a function on many values, as outer(activation(inner(x))). The activation
// is either segments or a curve. Where it is neither, or has no finite value, the result is the
// middle of the formula's enclosure, which takes a hundred times as long.
type mapper struct {
	*function
	inner, outer kernel.Line
	segments     segments
	curve        *kernel.Curve
}

func (m *mapper) run(y, x []float64) error {
	y = y[:len(x)]
	switch {
	case m.isRelu:
		for i, v := range x {
			y[i] = max(v, 0)
		}
		return nil
	case m.curve != nil:
		if finite := m.curve.Map(y, x, m.inner, m.outer); finite {
			return nil
		}
	case m.segments == nil:
		for i := range y {
			y[i] = math.NaN()
		}
	default:
		for i, v := range x {
			y[i] = m.outer.At(m.segments.at(m.inner.At(v)))
		}
	}
	for i, v := range y {
		if interval.IsFinite(v) {
			continue
		}
		if !interval.IsFinite(x[i]) { // a formula is about real numbers
			y[i] = math.NaN()
		} else if err := m.program.Eval(x[i:i+1], y[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

// maxCurves limits the memory of a model whose neurons all differ. A curve takes up to 1.2 MB.
const maxCurves = 32

// mappers makes one for each function, and lets them share their activations.
type mappers struct {
	*splitter
	made   map[*function]*mapper
	curves map[*activation]*kernel.Curve
}

func newMappers() mappers {
	return mappers{newSplitter(), map[*function]*mapper{}, map[*activation]*kernel.Curve{}}
}

func (all mappers) of(f *function) *mapper {
	if all.made[f] == nil {
		all.made[f] = all.newMapper(f)
	}
	return all.made[f]
}

func (all mappers) newMapper(f *function) *mapper {
	m := &mapper{function: f, inner: identity.rounded(), outer: identity.rounded(), segments: segmentsOf(piecesOf(f.formula))}
	if m.segments != nil || f.formula.IsConstant() {
		return m
	}
	p := all.split(f.formula)
	if p.activation == nil {
		if p.outer.keepsDigits() {
			m.outer, m.segments = p.outer.rounded(), segments{{slope: 1}}
		}
		return m
	}
	a := p.activation
	if a.compiled == nil || !p.inner.keepsDigits() || !p.outer.keepsDigits() {
		return m
	}
	if a.pieces == nil && all.curves[a] == nil && len(all.curves) < maxCurves {
		all.curves[a] = kernel.NewCurve(func(centre float64) *kernel.Polynomial { return taylor(a.compiled, centre) })
	}
	m.inner, m.outer, m.segments, m.curve = p.inner.rounded(), p.outer.rounded(), segmentsOf(a.pieces), all.curves[a]
	return m
}

func (l line) rounded() kernel.Line { return kernel.Line{Slope: l.slope.Mid(), Offset: l.offset.Mid()} }

// keepsDigits reports whether l may be rounded. With a large offset, as in (x-1e9)/3, it would lose
// digits that the formula keeps.
func (l line) keepsDigits() bool {
	return l.slope.IsFinite() && l.slope.Width() <= 0x1p-46*l.slope.Mig() && l.offset.Width() <= 0x1p-42
}

// taylor returns the Taylor polynomial of f at the centre of a cell, or nil if that cannot be
// shown to be as good as a float. At a distance t of at most h from the centre, by Taylor's theorem,
//
//	|f - polynomial| <= sum rad(c_k) h^k + |c_8 on the cell| h^8
//
// where c_k encloses coefficient k. At a kink, c_8 has no bound.
func taylor(f *formula.Program, centre float64) *kernel.Polynomial {
	const h = kernel.CellWidth / 2
	var p kernel.Polynomial
	cell := interval.Point(centre).Widen(h)
	if f.Enclose(formula.Box{cell}, make([]interval.Interval, 1)) != nil { // a series assumes that it is defined
		return nil
	}
	series := f.Func()
	c := series(interval.Variable(interval.Point(centre), len(p)-1))
	miss, size := series(interval.Variable(cell, len(p)))[len(p)].Mag(), 0.0
	for k := len(p) - 1; k >= 0; k-- {
		p[k] = c[k].Mid()
		miss, size = math.FMA(miss, h, c[k].Rad()), math.FMA(size, h, math.Abs(p[k]))
	}
	// That is 14 digits, or 7 in a tail where those lie below 1e-18, or else what the formula itself
	// leaves where its terms cancel.
	if !interval.IsFinite(miss) || miss > max(0x1p-47*size, min(0x1p-60, 0x1p-24*size), 4*c[0].Rad()) {
		return nil
	}
	return &p
}
