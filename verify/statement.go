package verify

import (
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// Statement is what a check is about: a claim after [Options] have replaced parts of it.
type Statement struct {
	Variables []string
	Box       formula.Box
	Target    []string
	Program   string             // if there is one, Target names its outputs
	Sources   []claim.SourceFile // that Program calls
	Source    *claim.Source      // in place of Target
	For       claim.Purpose      // zero unless the next two cover only exact arithmetic
	Eps       float64
	Tolerance claim.Tolerance // zero where Eps says it all

	// These are the bounds of [claim.Claim], or nil where they do not apply.
	Bound, ApproximationBound, RoundingBound *float64
	// BoundSource is empty if none of them applies.
	BoundSource Source
	// Clamped says that the network clips its inputs to Box.
	Clamped bool
}

// Stated returns what a file's claim states.
func Stated(c *claim.Claim) Statement {
	if c == nil {
		return Statement{}
	}
	return Statement{
		Variables: c.Variables, Box: c.Box, Target: c.Target, Program: c.Program, Sources: c.Sources, Source: c.Source,
		For: c.For.Stated(), Eps: c.Eps, Tolerance: c.Tolerance,
		Bound: new(c.Bound), ApproximationBound: new(c.ApproximationBound), RoundingBound: new(c.RoundingBound),
		BoundSource: FromFile, Clamped: c.Clamped,
	}
}

// unwrittenCost guesses the interval operations in one enclosure of a target, if the length of Target does not tell.
func (s Statement) unwrittenCost(target claim.Target) int64 {
	const perOperation = 8 // empirical
	if program, ok := target.(*formula.Program); ok && s.Program != "" {
		_, outputs := program.Formulas()
		return perOperation * int64(formula.Operations(outputs...))
	}
	if calls, ok := target.(*composite.Program); ok {
		return composite.Cost(calls) + s.unwrittenCost(calls.Formulas)
	}
	return composite.Cost(target)
}

// dropAccuracy withdraws the bounds that speak of the target. The rounding bound does not.
func (s *Statement) dropAccuracy() { s.Bound, s.ApproximationBound = nil, nil }

// limit returns what a runtime's outputs are held to. With epsOnly, Bound has no part in that.
func (s Statement) limit(epsOnly bool) float64 {
	switch {
	case s.Bound != nil && !epsOnly:
		return *s.Bound
	case s.For.IsExact():
		return unlimited
	}
	return s.Eps
}

// runtimeBands returns the tolerance if that speaks of runtimes, and otherwise zero.
func (s Statement) runtimeBands() claim.Tolerance {
	if s.For.IsExact() {
		return claim.Tolerance{}
	}
	return s.Tolerance
}

// covered returns what the tolerance must cover of a proof.
func (s Statement) covered(p *proof.Result) float64 {
	if s.For.IsExact() {
		return p.Error.Hi
	}
	return p.Total()
}

// Describe writes an input as "x=0.5, y=1", with digits enough to give each value exactly
// when it is read as a float64.
func (s Statement) Describe(x []float64) string {
	if len(s.Variables) < len(x) {
		s.Variables = formula.DefaultNames(len(x))
	}
	coordinates := make([]string, len(x))
	for i, value := range x {
		coordinates[i] = s.Variables[i] + "=" + strconv.FormatFloat(value, 'g', -1, 64)
	}
	return strings.Join(coordinates, ", ")
}
