package verify

import (
	"cmp"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// extreme is the largest value seen and the first input that gave it.
type extreme struct {
	value float64
	at    []float64
}

func (e *extreme) include(value float64, at []float64) {
	if e.at == nil || value > e.value {
		*e = extreme{value, at}
	}
}

// outputs are what one runtime gave for the probes, row by row.
type outputs struct {
	name, version string
	y             []float64
	runtime       Runtime // nil for our own evaluator
}

// judge fills in the findings. With epsOnly, the outputs are held to Eps even if there is a Bound.
func (r *Report) judge(probes []probe, epsOnly bool, runtimes ...outputs) {
	var worst, rounding extreme
	bandViolation := r.violationOf(probes)
	for _, runtime := range runtimes {
		run := Run{Name: runtime.name, Version: runtime.version}
		for i, p := range probes {
			y := runtime.y[i*len(p.y):][:len(p.y)]
			observed := p.errorOf(y)
			run.ObservedError = max(run.ObservedError, observed)
			worst.include(max(observed, p.error), p.x)
			bandViolation.include(r.runtimeBands(), p, y)
			r.observe(p, y)
			for j, exact := range p.exact {
				rounding.include(distance(y[j], exact), p.x)
			}
		}
		r.Runtimes = append(r.Runtimes, run)
	}
	disagreement := r.disagreement(r.measureGaps(probes, runtimes))
	r.Inputs, r.ObservedError, r.WorstInput = len(probes), worst.value, worst.at

	brokenBound := r.Bound != nil && worst.value > *r.Bound
	falsePart, violation := r.falsePart(rounding), r.exactViolation(probes)
	r.Verdict = Refuted
	switch {
	case math.IsInf(worst.value, 1):
		r.Reason = "an output is not finite at " + r.Describe(worst.at)
	case bandViolation.at != nil:
		r.Reason = r.explain(bandViolation)
	case violation != "":
		r.Reason = violation
	case brokenBound && !epsOnly:
		r.Reason = "the error exceeds the bound at " + r.Describe(worst.at)
	case worst.value > r.limit(true):
		r.Reason = "the error exceeds eps at " + r.Describe(worst.at)
	case disagreement != "":
		r.Reason = disagreement
	case falsePart != "" && !epsOnly:
		r.Reason = falsePart
	case brokenBound || falsePart != "":
		r.Bound, r.ApproximationBound, r.RoundingBound, r.BoundSource, r.Clamped = nil, nil, nil, "", false
		r.conclude(r.limit(true), "")
		r.Reason += "; eps is met, but the file's own claim is false: " + cmp.Or(falsePart, "the error exceeds the bound")
	case epsOnly:
		// A proof of eps puts the prover's figures in place of the file's.
		r.Clamped = r.Clamped && r.clips
		r.conclude(r.limit(true), "")
	default:
		r.conclude(r.limit(false), r.unprovedPart())
	}
}

// falsePart says which part of the statement, besides its bound, an input breaks, or is empty.
// rounding is the largest distance seen from a runtime to the exact value.
func (r *Report) falsePart(rounding extreme) string {
	switch {
	case r.ApproximationBound != nil && r.Proof != nil && r.Proof.Error.Lo > *r.ApproximationBound:
		return "the error in exact arithmetic exceeds the approximation bound at " + r.Describe(r.Proof.Witness)
	case r.RoundingBound != nil && rounding.value > *r.RoundingBound:
		return "the distance to the exact value exceeds the rounding bound at " + r.Describe(rounding.at)
	case r.escape != nil:
		return "the inputs are not clamped: the error is too large outside the box, at " + r.Describe(r.escape)
	}
	return ""
}

// unprovedPart says which part of the statement, besides its bound, the prover has not confirmed, or is empty.
func (r *Report) unprovedPart() string {
	switch p := r.Proof; {
	case p == nil:
	case r.Clamped && !r.clips:
		return "the weights do not show that the inputs are clamped"
	case r.RoundingBound != nil && p.Rounding > *r.RoundingBound:
		return "the rounding bound is below the prover's"
	case r.ApproximationBound != nil && !p.Confirms(*r.ApproximationBound):
		return "the approximation bound is below the prover's"
	}
	return ""
}

// conclude gives the verdict when nothing breaks the limit. A part that is unproved, if any, is named.
func (r *Report) conclude(limit float64, unproved string) {
	p := r.Proof
	r.Verdict, r.Reason = Tested, "no violation found; "
	if r.Uncertified != "" {
		r.Reason += "the certificate fails (" + r.Uncertified + "), and without it "
	}
	switch {
	case p == nil:
		r.Reason += "the prover was not run"
	case r.ObservedError > p.Total():
		r.Reason += "but a runtime is further from the target than IEEE arithmetic allows, at " + r.Describe(r.WorstInput)
		return
	case p.Total() <= limit && r.covered(p) > r.Eps: // only in exact arithmetic, where the limit may pass eps
		r.Reason += "the error in exact arithmetic is not shown to be within eps"
		if p.Starved {
			r.Reason += fmt.Sprintf("; the budget ran out after %d cells", p.Cells)
		}
	case p.Total() <= limit && !r.bandsHold():
		r.Reason += "the absolute bound is proved, but " + r.unprovedBand
		return
	case p.Total() <= limit && unproved != "":
		r.Reason += "the whole error is proved in the box, but " + unproved
		if p.Starved {
			r.Reason += fmt.Sprintf("; the budget ran out after %d cells", p.Cells)
		}
		return
	case p.Total() <= limit:
		r.Verdict, r.Reason = Proved, "from the weights, for every input in the box and every runtime"
		if r.For.IsExact() {
			r.Reason = "from the weights, for every input in the box: the tolerance in exact arithmetic, and the bound in every runtime"
		}
		if r.ApproximationBound != nil && *r.ApproximationBound < p.Error.Hi && p.Confirms(*r.ApproximationBound) {
			r.Reason += "; the approximation bound as closely as float64 resolves it"
		}
		if r.Bound == nil || *r.Bound < p.Total() {
			r.Bound = new(p.Total())
		}
		r.ApproximationBound, r.RoundingBound, r.BoundSource = new(p.Error.Hi), new(p.Rounding), FromWeights
	case p.Starved && p.GaveUp:
		r.Reason += fmt.Sprintf("the budget would run out: after %d cells, %.3g%% of the box is undecided", p.Cells, 100*p.Open)
	case p.Starved && p.Open > 0:
		r.Reason += fmt.Sprintf("the budget ran out after %d cells, with %.3g%% of the box undecided", p.Cells, 100*p.Open)
	case p.Starved:
		r.Reason += fmt.Sprintf("the budget ran out after %d cells, before the error and the rounding were bounded tightly enough", p.Cells)
	case math.IsInf(p.Total(), 0):
		r.Reason += "the prover cannot bound numbers so large or so small"
	case p.Error.Lo > limit:
		r.Reason += "but in exact arithmetic the error is too large at " + r.Describe(p.Witness)
	case interval.AddUp(p.Error.Lo, p.Rounding) >= limit:
		r.Reason += "the error and the prover's bound on rounding add up to too much"
	default:
		r.Reason += "the margin is too thin for the prover, which computes in float64"
	}
	if r.Verdict == Tested && p != nil && r.covered(p) <= r.Eps && r.bandsHold() {
		r.Reason += "; eps is proved, but not the " + map[bool]string{false: "tighter bound", true: "bound for runtimes"}[r.For.IsExact()]
	}
}
