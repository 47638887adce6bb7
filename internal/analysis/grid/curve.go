package grid

import (
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Curve returns the first output of an interpolant that has one input. It encloses as [Interpolant.Series]
// does, but many times as fast, since it keeps each cell's polynomial in powers.
func Curve(f *Interpolant) interval.Func {
	axis, p := f.axes[0], f.newPatch()
	powers := make([]interval.Interval, 0, f.terms*(len(axis)-1))
	for i, start := range axis[:len(axis)-1] {
		p.load(0, cell{i})
		p.expand(0, start)
		powers = append(powers, p.coefficients...)
	}
	return func(x interval.Series) interval.Series {
		cells, out := f.cells(formula.Box{x[0]}), make(interval.Series, len(x))
		first, last := cells.first[0], cells.last[0]
		known := len(x)
		switch {
		case !x[0].IsFinite() || last-first >= SeriesCells:
			first, known = last+1, 0
		case first < last:
			known = min(known, f.terms)
		}
		for i := first; i <= last; i++ {
			var room [4]interval.Interval
			c, part := append(room[:0], powers[i*f.terms:][:f.terms]...), f.part(0, i, x[0])
			if offset := interval.Point(part.Mid()).Shift(-axis[i]); part.IsPoint() {
				shiftLowest(c, offset, known)
			} else {
				shift(c, offset)
				shiftLowest(c, part.Shift(-part.Mid()), known)
			}
			for k, term := range c[:min(len(c), known)] {
				if i > first {
					term = term.Hull(out[k])
				}
				out[k] = term
			}
		}
		for k := known; k < len(out); k++ {
			out[k] = interval.Entire()
		}
		return x.Compose(out)
	}
}
