package verify

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/interval"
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
}

// judge fills in the findings. With epsOnly, the outputs are held to Eps even if there is a Bound.
func (r *Report) judge(probes []probe, epsOnly bool, runtimes ...outputs) {
	var worst, gap extreme
	var furthest string
	for _, runtime := range runtimes {
		run := Run{Name: runtime.name, Version: runtime.version}
		for i, p := range probes {
			y := runtime.y[i*len(p.y):][:len(p.y)]
			observed := p.errorOf(y)
			run.ObservedError = max(run.ObservedError, observed)
			worst.include(max(observed, p.error), p.x)
			for j, own := range p.y {
				apart := distance(y[j], interval.Point(own))
				run.Distance = max(run.Distance, apart)
				gap.include(apart, p.x)
			}
		}
		if run.Distance == gap.value {
			furthest = run.Name
		}
		r.Runtimes = append(r.Runtimes, run)
	}
	r.Inputs, r.ObservedError, r.WorstInput = len(probes), worst.value, worst.at

	brokenBound := r.Bound != nil && worst.value > *r.Bound
	r.Verdict = Refuted
	switch {
	case math.IsInf(worst.value, 1):
		r.Reason = "an output is not finite at " + r.Describe(worst.at)
	case brokenBound && !epsOnly:
		r.Reason = "the error exceeds the bound at " + r.Describe(worst.at)
	case worst.value > r.Eps:
		r.Reason = "the error exceeds eps at " + r.Describe(worst.at)
	// Each run is within the rounding bound of the exact value, so two are within twice that.
	case r.RoundingBound != nil && gap.value > interval.MulUp(2, *r.RoundingBound):
		r.Reason = fmt.Sprintf("%s and our own evaluator differ by more than twice the rounding bound at %s", furthest, r.Describe(gap.at))
	case brokenBound:
		r.Verdict, r.Reason = Tested, "eps is met, but the file's own bound is false; "+whyNoProof
		r.dropAccuracy()
	default:
		r.Verdict, r.Reason = Tested, whyNoProof
	}
}

const whyNoProof = "no violation found; sampling is no proof, and this version has no prover"

// Describe writes an input as "x=0.5, y=1", with digits enough to give each value exactly
// when it is read as a float64.
func (s Statement) Describe(x []float64) string {
	coordinates := make([]string, len(x))
	for i, value := range x {
		coordinates[i] = s.Variables[i] + "=" + strconv.FormatFloat(value, 'g', -1, 64)
	}
	return strings.Join(coordinates, ", ")
}
