package book

import (
	"context"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// The limits of a [BSpline].
const (
	MaxBSplineDegree = 8
	MaxBSplineDims   = 4
)

// BSpline is the product of cardinal B-splines of degree m, one for each of d inputs.
// Its claim is on [-1, m+2]^d. Outside the support (0, m+1)^d its output is exactly
// 0 in every runtime, also for finite inputs beyond that box.
type BSpline struct {
	Degree int // m, from 1 to 8
	Dims   int // d, from 1 to 4
}

// Goal implements [spec.Builder].
func (b BSpline) Goal() (spec.Goal, error) {
	if b.Degree < 1 || b.Degree > MaxBSplineDegree {
		return spec.Goal{}, fmt.Errorf("the degree is %d: give one from 1 to %d", b.Degree, MaxBSplineDegree)
	}
	if b.Dims < 1 || b.Dims > MaxBSplineDims {
		return spec.Goal{}, fmt.Errorf("there are %d dimensions: give from 1 to %d", b.Dims, MaxBSplineDims)
	}
	domain, err := cube(formula.Float(-1), formula.Float(float64(b.Degree+2)), b.Dims)
	target := productOver(domain, func(x *formula.Expr) *formula.Expr {
		return formula.Apply(formula.OpBSpline, formula.Float(float64(b.Degree)), x)
	})
	return goalOf(domain, target), err
}

// Solve implements [spec.Builder].
func (b BSpline) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	problem, err := problemOf(ctx, b, r)
	if err != nil {
		return nil, err
	}
	result, err := problem.Solve(ctx, b.wire)
	if err != nil {
		return nil, err
	}
	result.Reference = b.reference(theoremEps(r.Eps))
	return result, nil
}

// wire gives the product whatever tolerance its factors leave.
func (b BSpline) wire(c *block.Circuit, x []block.Signal, tolerance float64) ([]block.Signal, error) {
	f := formula.Apply(formula.OpBSpline, formula.Float(float64(b.Degree)), block.Variable)
	factors := make([]block.Signal, b.Dims)
	for i := range factors {
		factors[i] = c.StateFunction(f, x[i], func() block.Signal { return c.BSpline(x[i], b.Degree, tolerance/float64(2*b.Dims-1)) })
	}
	return []block.Signal{c.Product(factors, tolerance-block.Sum(factors...).Error())}, nil
}

// reference returns L0, W0, L0 W0^2 and B0 of the B-spline lemma, which docs/theory/splines.md states.
func (b BSpline) reference(eps amount) *spec.Reference {
	m, d := b.Degree, b.Dims
	growth := size(1).plus(size(2 * math.E * float64(d) / math.Sqrt(float64(m))).times(power(2*math.E, m)))
	depth, width := 3+2*productDepth(max(m, d), eps.over(growth)), 6*d*m*(m+2)+2*d
	weight, _ := power(float64(m+1), m).Float64()
	return &spec.Reference{Name: "the B-spline lemma", Depth: depth, Width: width, Nonzeros: depth * width * width, MaxWeight: 2 * weight}
}
