package meaning

import (
	"cmp"
	"context"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Normalised returns what the identities make of a formula, before and after it is multiplied out and its
// products are merged.
func Normalised(ctx context.Context, variables []string, box formula.Box, e *formula.Expr) (plain, merged *formula.Expr, err error) {
	r := newAlgebra(ctx, variables, box)
	p := r.translate(e, r.inputs)
	n := newNormaliser(r)
	m, q := n.numerator(n.image(p), 100)
	return p.Expr(), formula.Apply(formula.OpMul, m.Expr(), n.mergeAllWaves(q).Expr()), cmp.Or(r.Err, n.Err)
}

// Same reports whether two formulas that are continuous on the box are shown to be equal there.
func Same(ctx context.Context, variables []string, box formula.Box, a, b *formula.Expr) bool {
	m := matcher{algebra: newAlgebra(ctx, variables, box)}
	return m.same(m.translate(a, m.inputs), m.translate(b, m.inputs))
}
