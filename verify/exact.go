package verify

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/verify/internal/walk"
)

// This file holds a network to a tolerance that covers only exact arithmetic. What a runtime gives
// can then refute the bound, but never the tolerance.

// unlimited stands for the limit of runtimes where a statement sets none. Sums with it stay finite.
const unlimited = math.MaxFloat64 / 4

// runExactly gives probes their exact outputs, at the given stride and within a limit on work.
func (r *Report) runExactly(ctx context.Context, probes []probe, stride int) {
	walker := walk.New(r.Network)
	for i := 0; i < len(probes) && walker.Steps() < exactSteps; i += stride {
		probes[i].exact = walker.Exact(ctx, probes[i].x, exactSteps)
	}
}

// exactMiss returns the part of an exact output minus its target that is certain.
func exactMiss(exact, target interval.Interval) float64 {
	miss := exact.Sub(target)
	return math.Copysign(miss.Mig(), miss.Lo)
}

// exactViolation says how the network breaks its tolerance in exact arithmetic, or is empty.
func (r *Report) exactViolation(probes []probe) string {
	if !r.For.IsExact() {
		return ""
	}
	var (
		worst   extreme
		outside bandViolation
	)
	if r.Proof != nil && r.Proof.Witness != nil {
		worst.include(r.Proof.Error.Lo, r.Proof.Witness)
	}
	for _, p := range probes {
		for k, exact := range p.exact {
			miss := exactMiss(exact, p.target[k])
			worst.include(math.Abs(miss), p.x)
			outside.includeMiss(r.Tolerance, p, k, miss)
			r.observeMiss(p, k, math.Abs(miss))
		}
	}
	switch {
	case outside.at != nil:
		return "in exact arithmetic " + r.explain(outside)
	case worst.value > r.Eps:
		return "the error in exact arithmetic exceeds eps at " + r.Describe(worst.at)
	}
	return ""
}
