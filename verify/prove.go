package verify

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/progress"
	"github.com/relu2onnx/relu2onnx/interval"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// How much of the sample the prover starts from, and how much is run in exact arithmetic.
const (
	suspects    = 16
	exactProbes = 256
	exactSteps  = 1 << 25
)

// limit returns what the outputs are held to. With epsOnly that is Eps even if there is a Bound.
func (s Statement) limit(epsOnly bool) float64 {
	if s.Bound == nil || epsOnly {
		return s.Eps
	}
	return *s.Bound
}

// deepen runs the prover and the census, as far as the options ask. It returns the probes
// with the worst inputs that those found, so that every runtime meets them too.
func (r *Report) deepen(ctx context.Context, s searcher, probes []probe, options Options) ([]probe, error) {
	var found [][]float64
	if options.Exhaustive {
		census, err := proof.Exhaust(ctx, r.Network, s.target, r.Box)
		if err != nil {
			return nil, err
		}
		r.Census, found = &census, [][]float64{{census.Worst}}
	}
	ranked := slices.SortedStableFunc(slices.Values(probes), func(a, b probe) int { return cmp.Compare(b.error, a.error) })
	if limit := r.limit(options.Eps != 0); !options.SkipProof && ranked[0].error <= limit {
		problem := proof.Problem{
			Network: r.Network, Target: s.target, Box: r.Box, Bound: limit, Budget: options.Budget,
			TargetCost: targetCost(r.Target) + sourceCost(s.target),
		}
		if r.RoundingBound != nil && r.Bound != nil {
			problem.Rounding = *r.RoundingBound
		}
		for _, p := range ranked[:min(len(ranked), suspects)] {
			problem.Suspects = append(problem.Suspects, p.x)
		}
		result, err := proof.Prove(ctx, problem)
		if err != nil {
			return nil, err
		}
		if r.Proof = &result; result.Witness != nil {
			found = append(found, s.space.withNeighbours(result.Witness)...)
		}
	}
	more, err := s.measure(ctx, progress.Start(ctx, "trying the worst inputs", len(found)), found)
	if err != nil || options.SkipProof || r.RoundingBound == nil {
		return append(probes, more...), err
	}
	walker := proof.NewWalker(r.Network)
	for i := 0; i < len(probes) && walker.Steps() < exactSteps; i += 1 + len(probes)/exactProbes {
		probes[i].exact = walker.Exact(ctx, probes[i].x, exactSteps)
	}
	return append(probes, more...), ctx.Err()
}

// targetCost guesses [proof.Problem.TargetCost] from the length of the formulas.
func targetCost(target []string) (cost int64) {
	for _, text := range target {
		cost += 64 + 8*int64(len(text))
	}
	return cost
}

// falsePart says which of the two parts of the stated bound an input breaks, or is empty.
// rounding is the largest distance seen from a runtime to the exact value.
func (r *Report) falsePart(rounding extreme) string {
	switch {
	case r.ApproximationBound != nil && r.Proof != nil && r.Proof.Error.Lo > *r.ApproximationBound:
		return "the error in exact arithmetic exceeds the approximation bound at " + r.Describe(r.Proof.Witness)
	case r.RoundingBound != nil && rounding.value > *r.RoundingBound:
		return "the distance to the exact value exceeds the rounding bound at " + r.Describe(rounding.at)
	}
	return ""
}

// conclude gives the verdict when nothing breaks the limit.
func (r *Report) conclude(limit float64) {
	p := r.Proof
	r.Verdict, r.Reason = Tested, "no violation found; "
	switch {
	case p == nil:
		r.Reason += "the prover was not run"
	case r.ObservedError > p.Total():
		r.Reason += "but a runtime is further from the target than IEEE arithmetic allows, at " + r.Describe(r.WorstInput)
		return
	case p.Total() <= limit:
		r.Verdict, r.Reason = Proved, "from the weights, for every input in the box and every runtime"
		if r.Bound == nil || *r.Bound < p.Total() {
			r.Bound = new(p.Total())
		}
		r.ApproximationBound, r.RoundingBound, r.BoundSource = new(p.Error.Hi), new(p.Rounding), FromWeights
	case p.GaveUp && interval.AddUp(p.Error.Lo, p.Rounding) < limit:
		r.Reason += fmt.Sprintf("the budget would run out: after %d cells, %.3g%% of the box is undecided", p.Cells, 100*p.Open)
	case p.Open > 0 && interval.AddUp(p.Error.Lo, p.Rounding) < limit:
		r.Reason += fmt.Sprintf("the budget ran out after %d cells, with %.3g%% of the box undecided", p.Cells, 100*p.Open)
	case math.IsInf(p.Total(), 0):
		r.Reason += "the prover cannot bound numbers so large or so small"
	case p.Error.Lo > limit:
		r.Reason += "but in exact arithmetic the error is too large at " + r.Describe(p.Witness)
	case interval.AddUp(p.Error.Lo, p.Rounding) >= limit:
		r.Reason += "the error and the prover's bound on rounding add up to too much"
	default:
		r.Reason += "the margin is too thin for the prover, which computes in float64"
	}
	if r.Verdict == Tested && p != nil && p.Total() <= r.Eps {
		r.Reason += "; eps is proved, but not the tighter bound"
	}
}
