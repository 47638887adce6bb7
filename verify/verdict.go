package verify

import (
	"math"
	"strconv"
	"strings"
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
	var worst, rounding extreme
	for _, runtime := range runtimes {
		run := Run{Name: runtime.name, Version: runtime.version}
		for i, p := range probes {
			y := runtime.y[i*len(p.y):][:len(p.y)]
			observed := p.errorOf(y)
			run.ObservedError = max(run.ObservedError, observed)
			worst.include(max(observed, p.error), p.x)
			for j, exact := range p.exact {
				rounding.include(distance(y[j], exact), p.x)
			}
		}
		r.Runtimes = append(r.Runtimes, run)
	}
	disagreement := r.disagreement(r.compare(probes, runtimes))
	r.Inputs, r.ObservedError, r.WorstInput = len(probes), worst.value, worst.at

	brokenBound := r.Bound != nil && worst.value > *r.Bound
	falsePart := r.falsePart(rounding)
	r.Verdict = Refuted
	switch {
	case math.IsInf(worst.value, 1):
		r.Reason = "an output is not finite at " + r.Describe(worst.at)
	case brokenBound && !epsOnly:
		r.Reason = "the error exceeds the bound at " + r.Describe(worst.at)
	case worst.value > r.Eps:
		r.Reason = "the error exceeds eps at " + r.Describe(worst.at)
	case disagreement != "":
		r.Reason = disagreement
	case falsePart != "" && !epsOnly:
		r.Reason = falsePart
	case brokenBound || falsePart != "":
		r.Bound, r.ApproximationBound, r.RoundingBound, r.BoundSource = nil, nil, nil, ""
		r.conclude(r.Eps)
		r.Reason += "; eps is met, but the file's own bounds are false"
	default:
		r.conclude(r.limit(epsOnly))
	}
}

// Describe writes an input as "x=0.5, y=1", with digits enough to give each value exactly
// when it is read as a float64.
func (s Statement) Describe(x []float64) string {
	coordinates := make([]string, len(x))
	for i, value := range x {
		coordinates[i] = s.Variables[i] + "=" + strconv.FormatFloat(value, 'g', -1, 64)
	}
	return strings.Join(coordinates, ", ")
}
