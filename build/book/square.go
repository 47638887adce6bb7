package book

import (
	"context"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Square is x^2 on [0, 1] at width 3 (Proposition 3.1). Each layer quarters the error.
type Square struct{}

// Goal implements [spec.Builder].
func (Square) Goal() (spec.Goal, error) {
	domain, err := cube(zero, one, 1)
	return goalOf(domain, formula.MustParse("x^2")), err
}

// Solve implements [spec.Builder].
func (s Square) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	return solve(ctx, s, r, func(c *block.Circuit, x []block.Signal, tolerance float64) (block.Signal, error) {
		return c.StateFunction(formula.MustParse("t^2"), x[0], func() block.Signal { return c.Square(x[0], tolerance) }), nil
	}, func() *spec.Reference {
		return squareReference(theoremEps(r.Eps))
	})
}

// Multiply is x*y on [-Radius, Radius]^2 at width 5 (Proposition 3.2).
type Multiply struct {
	Radius *formula.Expr // default 1
}

// Goal implements [spec.Builder].
func (m Multiply) Goal() (spec.Goal, error) {
	return new(parameters).centred(formula.MustParse("x*y"), m.Radius, 2)
}

// Solve implements [spec.Builder].
func (m Multiply) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	return solve(ctx, m, r, func(c *block.Circuit, x []block.Signal, tolerance float64) (block.Signal, error) {
		return c.Multiply(x[0], x[1], tolerance), nil
	}, func() *spec.Reference {
		return multiplyReference(size(valueOf(m.Radius, one).Mid()), theoremEps(r.Eps))
	})
}
