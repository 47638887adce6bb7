package relu2onnx

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/analysis/sensitivity"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// forRoundedInputs bounds the distance from a runtime's output to the target, for every float64 x in the
// goal's domain, once it is rounded to the network's type. The bound is at least the claim's. For a claim
// with a tolerance for runtimes it also encloses that difference in units of each band.
//
// Let r be x rounded, and c the point of the claim's box nearest to r. With N for the network in
// exact arithmetic,
//
//	|run(r) - f(x)| <= |run(r) - N(c)| + |N(c) - f(c)| + |f(c) - f(x)|.
//
// The second term is within the approximation bound, and package sensitivity bounds the third. The
// first is within the rounding bound if r = c, which fails only past an end that was rounded inward.
// A target that reads float32 rounds x too, so for it the claim's bound holds as it is.
//
// For a band of width w = Abs + Rel |f|,
//
//	run(r) - f(x) = (run(c) - f(c)) + (run(r) - run(c)) + (f(c) - f(x)).
//
// The first term lies in Used w(c). The second is 0 if r = c, and else at most the two distances to N(c). If it
// and the third add up to at most m w(x), then |w(c) - w(x)| <= Rel m w(x), and the whole lies in
// (Used (1 ± Rel m) ± m) w(x).
func forRoundedInputs(ctx context.Context, goal spec.Goal, built *spec.Result) (bound float64, used []interval.Interval, err error) {
	c, inBox := built.Claim, built.Used
	if c.For.IsExact() {
		inBox = nil
	}
	inputs := goal.Domain.Floats(c.Box)
	if len(inputs) != len(c.Box) || goal.Float32Inputs {
		return c.Bound, inBox, nil
	}
	rounding, apart := c.RoundingBound, 0.0
	if rounded, inside := roundedInputs(goal, c); !inside {
		beyond, err := proof.Beyond(ctx, built.Network, c.Box, rounded)
		if err != nil {
			return 0, nil, err
		}
		rounding, apart = max(rounding, beyond), interval.AddUp(rounding, beyond)
	} else if c.Type == Float64 {
		return c.Bound, inBox, nil
	}
	// A claim leaves more than this share of its eps unused, so a smaller bound gains nothing.
	const negligibleShare = 1.0 / 64
	problem := sensitivity.Problem{Type: c.Type, Inputs: inputs, Box: c.Box}
	moved, err := targetMoves(ctx, goal, built, problem, c.Eps*negligibleShare)
	bound = max(c.Bound, interval.AddUp(interval.AddUp(rounding, c.ApproximationBound), moved))
	if err != nil || inBox == nil {
		return bound, nil, err
	}
	problem.Tolerance, problem.Besides = c.Tolerance, apart
	m, err := targetMoves(ctx, goal, built, problem, negligibleShare/4)
	for k, own := range built.Used {
		stretch := interval.Point(1).Widen(interval.MulUp(c.Band(k).Rel, min(m, math.MaxFloat64)))
		used = append(used, own.Mul(stretch).Widen(m))
	}
	if !c.Tolerance.IsRelative() && c.Tolerance.Holds(used) {
		bound = min(bound, c.Eps)
	}
	return bound, used, err
}

// roundedInputs returns what the type makes of the domain, and whether the claim's box holds that.
func roundedInputs(goal spec.Goal, c *claim.Claim) (rounded formula.Box, inside bool) {
	for _, side := range goal.Domain.Floats(c.Box) {
		rounded = append(rounded, interval.Interval{Lo: c.Type.Round(side.Lo), Hi: c.Type.Round(side.Hi)})
	}
	return rounded, rounded == nil || slices.EqualFunc(c.Box, rounded, interval.Interval.Encloses)
}

// targetMoves solves a problem for the goal's target.
func targetMoves(ctx context.Context, goal spec.Goal, built *spec.Result, problem sensitivity.Problem, negligible float64) (float64, error) {
	c := built.Claim
	var target claim.Target = goal.Original
	var err error
	switch original := goal.Original.(type) {
	case nil:
		target, err = c.Compile()
	case *composite.Program:
		target, err = original.OrDefined(ctx, c.Box)
	}
	if err != nil {
		return 0, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", ErrSelfCheck, err))
	}
	smooth, ok := target.(sensitivity.Target)
	if !ok {
		return math.Inf(1), nil
	}
	problem.Target = smooth
	return problem.Bound(ctx, negligible, sensitivityCells(built))
}

// sensitivityCells keeps the work well below that of the build. The numbers are empirical.
func sensitivityCells(built *spec.Result) int {
	const work, most = 1 << 21, 1 << 13
	if source := built.Claim.Source; source != nil && source.Kind == claim.Table {
		return most // a cell costs only as much as it holds of the grid
	}
	return min(work/(1+built.Network.Measures().Nonzeros), most)
}
