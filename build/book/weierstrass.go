package book

import (
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/build/internal/wave"
	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// Weierstrass is the sum of P^j cos(A^j pi x) over j >= 0, on [-Radius, Radius], at
// a width of at most 13. For P*A > 1 it has a derivative nowhere, yet its network's
// size grows only with a power of log(1/eps).
type Weierstrass struct {
	P      *formula.Expr // between 0 and 1; default 1/2
	A      *formula.Expr // above 0; default 2
	Radius *formula.Expr // default 1
}

// Build implements [block.Builder].
func (w Weierstrass) Build(ctx context.Context, t network.Type, eps float64) (*block.Result, error) {
	var read parameters
	p, a := read.positive("p", w.P, formula.Float(0.5)), read.positive("a", w.A, formula.Float(2))
	if p.value.Hi >= 1 {
		read.fail(fmt.Errorf("p is %v: the series converges only for 0 < p < 1", p.expr))
	}
	domain, radius, err := read.centred(w.Radius, 1)
	if err != nil {
		return nil, err
	}
	target := formula.Apply(formula.OpWeierstrass, p.expr, a.expr, varX)
	result, err := solve(ctx, t, eps, domain, target, func(c *block.Circuit, x []block.Signal, tolerance float64) (block.Signal, error) {
		return wave.Weierstrass(ctx, c, x[0], p.value, a.value, tolerance)
	})
	if err != nil {
		return nil, err
	}
	result.Reference = reference("the Weierstrass construction", weierstrassDepth(p.value.Mid(), a.value.Mid(), radius.Mid(), eps), 13)
	return result, nil
}
