package continuation

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A partition cuts a variable's side at numbers that lie strictly inside it, ascending.
type partition struct {
	variable string
	cuts     []float64
}

// inPieces is [rewriter.cancel] on each piece of a side, or returns nil.
// If g_i is the formula on the piece from c_i to c_(i+1), and it is defined at each cut, then it equals
//
//	sum of g_i(clip(x, c_i, c_(i+1)))  -  sum over i > 0 of g_i(c_i).
func (r *rewriter) inPieces(e expr, p partition) expr {
	name, cuts := p.variable, p.cuts
	if len(cuts) == 0 {
		return nil
	}
	axis := slices.Index(r.names, name)
	ends := slices.Concat([]float64{r.box[axis].Lo}, cuts, []float64{r.box[axis].Hi})
	at := func(e, x expr) expr { return r.substitution(name, x)(e) }
	total, needs := zero, []expr(nil)
	for i, lo := range ends[:len(ends)-1] {
		box := slices.Clone(r.box)
		box[axis] = interval.Interval{Lo: lo, Hi: ends[i+1]}
		piece := newRewriter(r.ctx, r.names, box)
		piece.needs, piece.Work = r.needs, r.Work
		g := piece.cancel(e)
		r.Fail(piece.Err)
		if r.Work = piece.Work; g == e && piece.isSingular(e) {
			return nil
		}
		x := formula.Var(name)
		if i < len(cuts) {
			x = formula.Apply(formula.OpMin, x, formula.Float(ends[i+1]))
		}
		if i > 0 {
			x = formula.Apply(formula.OpMax, x, formula.Float(lo))
			total, needs = sub(total, at(g, formula.Float(lo))), append(needs, at(e, formula.Float(lo)))
		}
		total, needs = add(total, at(g, x)), append(needs, at(g, x))
	}
	return r.given(total, needs...)
}
