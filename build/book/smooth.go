package book

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// MaxLength is the longest interval on which [Smooth] and [Texture] are built.
// Their depth grows in proportion to it.
const MaxLength = 2000

// Smooth is a very smooth function of one variable: one polynomial at a width of at
// most 9 on an interval no longer than 2 (Lemma 3.7), and polynomials stitched
// together at a width of at most 16 on a longer one (Lemma 3.10).
//
// The lemmas assume |f^(r)| <= r! for all r. Build does not rely on that: it proves
// the polynomials' error, and refuses if the lemma's degree is not enough.
type Smooth struct {
	Target *formula.Expr
	Domain formula.Domain
}

// Goal implements [spec.Builder].
func (s Smooth) Goal() (spec.Goal, error) {
	return goalOf(s.Domain, s.Target), checkUnary("smooth", s.Domain, s.Target)
}

// Solve implements [spec.Builder].
func (s Smooth) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	ctx = cmp.Or(ctx, context.Background())
	target, series, err := inContinuousParts(ctx, r, "smooth", s.Domain, s.Target)
	if err != nil {
		return nil, err
	}
	f := smoothFunction{target: target, series: series, eps: r.Eps}
	return solve(ctx, s, r, func(c *block.Circuit, x []block.Signal, tolerance float64) (block.Signal, error) {
		return f.wire(ctx, c, x[0], tolerance)
	}, f.reference)
}

// smoothFunction wires Lemma 3.10 for one function.
type smoothFunction struct {
	target *formula.Expr
	series interval.Func
	eps    float64 // the accuracy that fixes the lemma's degree

	// The last wiring, for its reference sizes.
	span    interval.Interval
	patches []curve.Polynomial
}

// wire returns f(x) for an input x.
func (f *smoothFunction) wire(ctx context.Context, c *block.Circuit, x block.Signal, tolerance float64) (block.Signal, error) {
	// Rounding the box outward must not turn a length of 2 into one above it.
	span := x.Range()
	length := span.Width() - float64(4*c.Type().Roundoff()*span.Mag())
	f.span, f.patches = span, nil
	if length <= 2 {
		return f.patch(ctx, c, x, f.eps, tolerance)
	}
	if length > MaxLength {
		return block.Signal{}, &spec.TooLargeError{What: "units of length for its interval", Limit: MaxLength, Remedy: errors.New("shorten it, or use build")}
	}
	knots := make([]float64, int(math.Ceil(length))+1)
	for i := range knots {
		knots[i] = c.Type().Round(math.FMA(span.Width(), float64(i)/float64(len(knots)-1), span.Lo))
	}
	knots[0], knots[len(knots)-1] = span.Lo, span.Hi
	return stitch(ctx, c, x, knots, tolerance, func(z block.Signal, tolerance float64) (block.Signal, error) {
		return f.patch(ctx, c, z, f.eps/3, tolerance)
	})
}

// reference returns the sizes that the lemmas allow for the last wiring.
func (f *smoothFunction) reference() *spec.Reference {
	depth := func(p curve.Polynomial, eps float64) int {
		return smoothDepth(p.Coefficients, theoremEps(eps)) + shiftDepth(p.Centre, p.Radius)
	}
	if len(f.patches) == 1 {
		return reference("Lemma 3.7", depth(f.patches[0], f.eps), 9)
	}
	depths := make([]int, len(f.patches))
	for i, p := range f.patches {
		depths[i] = depth(p, f.eps/3)
	}
	return reference("Lemma 3.10", stitchDepth(depths, f.span, theoremEps(f.eps)), 16)
}

// patch returns f(z) from one polynomial, of at most the lemma's degree for eps.
func (f *smoothFunction) patch(ctx context.Context, c *block.Circuit, z block.Signal, eps, tolerance float64) (block.Signal, error) {
	const most = 64 // float64 samples carry nothing beyond this degree
	degree := smoothDegree(theoremEps(eps))
	p, err := curve.FitPolynomial(ctx, f.series, z.Range(), min(degree, most), tolerance/2)
	if err != nil {
		return block.Signal{}, err
	}
	if p.Error > max(eps/2, tolerance/2, p.Noise) {
		return block.Signal{}, fmt.Errorf("%v is not smooth enough on %v: at the lemma's degree %d the proved error is %.2g, above %.2g; use build",
			f.target, z.Range(), degree, p.Error, max(eps, tolerance)/2)
	}
	f.patches = append(f.patches, p)
	y := c.StateFunction(ofVariable(f.target), z, func() block.Signal { return p.Wire(c, z, tolerance) })
	const order = 4 // empirical: a higher one seldom gives a tighter range
	return y.Narrow(interval.RangeOn(f.series, z.Range(), order).Widen(y.Error())), nil
}
