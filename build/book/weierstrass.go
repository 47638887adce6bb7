package book

import (
	"cmp"
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/wave"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Weierstrass is the sum of P^j cos(A^j pi x) over j >= 0, on [-Radius, Radius], at
// a width of at most 13. For P*A > 1 it has a derivative nowhere, yet its network's
// size grows only with a power of log(1/eps).
type Weierstrass struct {
	P      *formula.Expr // between 0 and 1; default 1/2
	A      *formula.Expr // above 0; default 2
	Radius *formula.Expr // default 1
}

var defaultP, defaultA = formula.Float(0.5), formula.Float(2)

// Goal implements [spec.Builder].
func (w Weierstrass) Goal() (spec.Goal, error) {
	var read parameters
	p, a := read.positive("p", w.P, defaultP), read.positive("a", w.A, defaultA)
	if p.value.Hi >= 1 {
		read.fail(fmt.Errorf("p is %v: the series converges only for 0 < p < 1", p.expr))
	}
	return read.centred(formula.Apply(formula.OpWeierstrass, p.expr, a.expr, varX), w.Radius, 1)
}

// Solve implements [spec.Builder].
func (w Weierstrass) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	ctx = cmp.Or(ctx, context.Background())
	p, a := valueOf(w.P, defaultP), valueOf(w.A, defaultA)
	target := formula.Apply(formula.OpWeierstrass, cmp.Or(w.P, defaultP), cmp.Or(w.A, defaultA), varX)
	return solve(ctx, w, r, func(c *block.Circuit, x []block.Signal, tolerance float64) (block.Signal, error) {
		return wave.Weierstrass(ctx, c, x[0], p, a, target, tolerance)
	}, func() *spec.Reference {
		depth := weierstrassDepth(p.Mid(), a.Mid(), valueOf(w.Radius, one).Mid(), r.Eps)
		return reference("the Weierstrass construction", depth, 13)
	})
}
