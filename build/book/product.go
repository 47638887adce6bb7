package book

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// MaxFactors is the most factors of a [Product]. Its file grows with their square.
const MaxFactors = 256

// Product is x1*x2*...*xD on [0, 1]^D, at width 3D or less. Its output lies in
// [0, 1], and is exactly 0 in every runtime where an input is 0.
type Product struct {
	Factors int // D, from 1 to 256
}

// Goal implements [spec.Builder].
func (p Product) Goal() (spec.Goal, error) {
	if p.Factors < 1 || p.Factors > MaxFactors {
		return spec.Goal{}, fmt.Errorf("there are %d factors: give from 1 to %d", p.Factors, MaxFactors)
	}
	domain, err := cube(zero, one, p.Factors)
	return goalOf(domain, productOver(domain, func(x *formula.Expr) *formula.Expr { return x })), err
}

// Solve implements [spec.Builder].
func (p Product) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	return solve(ctx, p, r, func(c *block.Circuit, x []block.Signal, tolerance float64) (block.Signal, error) {
		return c.Product(x, tolerance), nil
	}, func() *spec.Reference {
		return reference("the product lemma", max(1, productDepth(p.Factors, theoremEps(r.Eps))), 6*p.Factors)
	})
}

// productOver returns the product of one factor for each variable of the domain.
func productOver(domain formula.Domain, factor func(x *formula.Expr) *formula.Expr) *formula.Expr {
	product := one
	for _, name := range domain.Names() {
		product = times(product, factor(formula.Var(name)))
	}
	return product
}

// productDepth is ceil(log(3^D/eps) + 5) ceil(log D), with logarithms to base 2.
func productDepth(factors int, eps amount) int {
	return (power(3, factors).over(eps).ceilLog() + 5) * bits.Len(uint(factors-1))
}

func power(base float64, exponent int) amount {
	result := size(1)
	for range exponent {
		result = result.times(size(base))
	}
	return result
}
