package book

import (
	"cmp"
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// MaxDegree is the largest degree of a [Polynomial].
const MaxDegree = 2000

// Polynomial is the sum of Coefficients[i] x^i on [-Radius, Radius], at a width of
// at most 9 (Proposition 3.3).
type Polynomial struct {
	Coefficients []*formula.Expr
	Radius       *formula.Expr // default 1
}

// Goal implements [spec.Builder].
func (p Polynomial) Goal() (spec.Goal, error) {
	if n := len(p.Coefficients); n < 1 || n > MaxDegree+1 {
		return spec.Goal{}, fmt.Errorf("the polynomial has %d coefficients: give 1 to %d, the constant first", n, MaxDegree+1)
	}
	var read parameters
	for i, a := range p.Coefficients {
		read.number(fmt.Sprintf("coefficient a%d", i), a, nil)
	}
	if read.err != nil {
		return spec.Goal{}, read.err
	}
	return read.centred(p.target(), p.Radius, 1)
}

// Solve implements [spec.Builder].
func (p Polynomial) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	coefficients := make([]interval.Interval, len(p.Coefficients))
	for i, a := range p.Coefficients {
		coefficients[i] = valueOf(a, nil)
	}
	return solve(ctx, p, r, func(c *block.Circuit, x []block.Signal, tolerance float64) (block.Signal, error) {
		// In t = x/S no power exceeds 1, so no product is charged for a range it never has.
		s := interval.Point(x[0].Range().Mag())
		scaled, exact := make([]interval.Interval, len(coefficients)), make([]certificate.Number, len(coefficients))
		for i, a := range coefficients {
			scaled[i] = a.Mul(interval.PowInt(s, i))
			if exact[i].Float = scaled[i].Lo; !scaled[i].IsPoint() {
				exact[i].Formula = times(formula.Apply(formula.OpPow, formula.Float(s.Lo), formula.Float(float64(i))), p.Coefficients[i]).String()
			}
		}
		inverse := block.Exactly(formula.Apply(formula.OpDiv, one, formula.Float(s.Lo)))
		t := c.StateSum(certificate.Node{Terms: []certificate.ExactTerm{x[0].Term(inverse)}}, x[0].Times(interval.Point(1).Div(s)))
		return c.Polynomial(t, scaled, tolerance, exact...), nil
	}, func() *spec.Reference {
		depth := polynomialDepth(coefficients, valueOf(p.Radius, one).Mid(), theoremEps(r.Eps))
		return reference("Proposition 3.3", depth, 9)
	})
}

// target writes the polynomial out, without its zero terms.
func (p Polynomial) target() *formula.Expr {
	var sum *formula.Expr
	for i, a := range p.Coefficients {
		if a.Equal(zero) {
			continue
		}
		join := formula.OpAdd
		if sum != nil && a.Op() == formula.OpNeg {
			join, a = formula.OpSub, a.Args()[0]
		}
		switch {
		case i == 1:
			a = times(a, varX)
		case i > 1:
			a = times(a, formula.Apply(formula.OpPow, varX, formula.Float(float64(i))))
		}
		if sum != nil {
			a = formula.Apply(join, sum, a)
		}
		sum = a
	}
	return cmp.Or(sum, zero)
}
