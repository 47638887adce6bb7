package verify

import (
	"context"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// How much of the sample the prover starts from, and how much is run in exact arithmetic.
const (
	suspects    = 16
	exactProbes = 256
	exactSteps  = 1 << 25
)

// deepen runs the prover and the census, as far as the options ask. It returns the probes
// with the worst inputs that those found, so that every runtime meets them too.
func (r *Report) deepen(ctx context.Context, s searcher, probes []probe, options Options) ([]probe, error) {
	var found [][]float64
	if options.Exhaustive {
		census, err := proof.ExhaustWithin(ctx, r.Network, s.target, r.Box, r.Tolerance)
		if err != nil {
			return nil, err
		}
		if r.Census, found = &census, [][]float64{{census.Worst}}; !r.Tolerance.IsZero() {
			found = append(found, []float64{census.Strained})
		}
	}
	var clip formula.Box
	if r.Clamped {
		var err error
		if r.escape, err = s.escape(ctx, r.limit(false)); err != nil {
			return nil, err
		}
		clip = proof.Clip(r.Network, r.Box)
		r.clips = clip != nil
	}
	worst := worstProbes(probes, suspects, slices.Equal)
	limit := r.limit(options.hasTolerance())
	isBroken := slices.ContainsFunc(probes, func(p probe) bool { return p.error > limit }) || r.violationOf(probes).at != nil
	if r.For.IsExact() {
		r.runExactly(ctx, worst, 1)
		isBroken = isBroken || r.exactViolation(worst) != ""
		for _, p := range worst {
			found = append(found, p.x)
		}
	}
	if !options.SkipProof && !isBroken {
		problem := proof.Problem{
			Network: r.Network, Target: s.target, Box: r.Box, Clip: clip, Bound: limit, Budget: options.Budget,
			TargetCost: targetCost(r.Target) + r.unwrittenCost(s.target),
		}
		if r.RoundingBound != nil && r.Bound != nil {
			problem.Rounding = *r.RoundingBound
		}
		if !options.hasTolerance() {
			problem.MostError, problem.MostRounding = r.ApproximationBound, r.RoundingBound
		}
		if r.For.IsExact() && problem.MostError == nil {
			problem.MostError = new(r.Eps)
		}
		for _, p := range worst {
			problem.Suspects = append(problem.Suspects, p.x)
		}
		if !r.useCertificate(ctx, problem, options) {
			result, err := proof.Prove(ctx, problem)
			if err != nil {
				return nil, err
			}
			if r.Proof = &result; result.Witness != nil {
				found = append(found, s.space.withNeighbours(result.Witness)...)
			}
		}
		witness, err := r.proveBands(ctx, problem)
		if err != nil {
			return nil, err
		}
		if witness != nil {
			found = append(found, s.space.withNeighbours(witness)...)
		}
	}
	more, err := s.measure(ctx, progress.Start(ctx, "trying the worst inputs", len(found)), found)
	if err != nil {
		return nil, err
	}
	if r.For.IsExact() {
		r.runExactly(ctx, more, 1)
	}
	if r.For.IsExact() || !options.SkipProof && r.RoundingBound != nil {
		r.runExactly(ctx, probes, 1+len(probes)/exactProbes)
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
