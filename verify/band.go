package verify

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// This file holds each output to its own band, where a statement has a tolerance beside its absolute figures.

// rangesOf encloses each output of a target on a box.
func rangesOf(target claim.Target, box formula.Box) []interval.Interval {
	ranges := make([]interval.Interval, target.Outputs())
	if target.Enclose(box, ranges) != nil {
		return slices.Repeat([]interval.Interval{interval.Entire()}, len(ranges))
	}
	return ranges
}

// widestBand returns an absolute tolerance that follows from the statement's.
func (s Statement) widestBand(target claim.Target) (eps float64) {
	for k, f := range rangesOf(target, s.Box) {
		eps = max(eps, s.Tolerance.Band(k).Width(f).Hi, math.SmallestNonzeroFloat64)
	}
	return min(eps, math.MaxFloat64)
}

// strain returns the largest [claim.Band.Strain] of the outputs.
func (p probe) strain(t claim.Tolerance) (largest float64) {
	for k, f := range p.target {
		largest = max(largest, t.Band(k).Strain(p.y[k], f))
	}
	return largest
}

// bandViolation is an output that is proved to lie outside its band at an input.
type bandViolation struct {
	at     []float64
	output int
	error  float64 // the part of the output minus the target that is certain
	excess float64 // past the band's edge, in units of its width
}

// include keeps the worst violation among the outputs y at a probe.
func (b *bandViolation) include(t claim.Tolerance, p probe, y []float64) {
	for k, f := range p.target {
		b.includeMiss(t, p, k, math.Copysign(distance(y[k], f), y[k]-f.Lo))
	}
}

// includeMiss is include for one output, given the certain part of its difference from the target.
func (b *bandViolation) includeMiss(t claim.Tolerance, p probe, k int, miss float64) {
	if t.IsZero() || miss == 0 || math.IsInf(miss, 0) { // what is not finite is judged apart
		return
	}
	band := t.Band(k)
	width := band.Width(p.target[k])
	if past := distance(miss, band.Allowed().Mul(width)); past > 0 && (b.at == nil || past/width.Hi > b.excess) {
		*b = bandViolation{p.x, k, miss, past / width.Hi}
	}
}

// violationOf returns the worst violation of our own evaluator.
func (s Statement) violationOf(probes []probe) (worst bandViolation) {
	for _, p := range probes {
		worst.include(s.runtimeBands(), p, p.y)
	}
	return worst
}

// explain says how a violation breaks the statement.
func (r *Report) explain(b bandViolation) string {
	side, how := claim.Above, "which is more than its tolerance"
	if b.error < 0 {
		side = claim.Below
	}
	if wanted := r.Tolerance.Side; wanted != "" && wanted != side {
		how = "but must never be " + string(side) + " it"
	}
	return fmt.Sprintf("%s is %.3g %s the target at %s, %s", r.nameOutput(b.output), math.Abs(b.error), side, r.Describe(b.at), how)
}

func (r *Report) nameOutput(k int) string {
	if r.Network.Outputs() == 1 {
		return "the output"
	}
	return fmt.Sprint("output ", k+1)
}

// observe widens [Report.ObservedUse] by a runtime's outputs y at a probe.
func (r *Report) observe(p probe, y []float64) {
	if r.For.IsExact() {
		return
	}
	for k, f := range p.target {
		r.observeMiss(p, k, distance(y[k], f))
	}
}

// observeMiss widens [Report.ObservedUse] by one output's distance from its target.
func (r *Report) observeMiss(p probe, k int, miss float64) {
	if r.Tolerance.IsZero() {
		return
	}
	if r.ObservedUse == nil {
		r.ObservedUse = make([]float64, len(p.target))
	}
	if miss > 0 {
		share := math.Inf(1)
		if width := r.Tolerance.Band(k).Width(p.target[k]).Hi; width > 0 && !math.IsInf(miss, 0) {
			share = interval.DivDown(miss, width)
		}
		r.ObservedUse[k] = max(r.ObservedUse[k], share)
	}
}

// narrowUsed adds what one proof shows of an output to what the others have.
func (r *Report) narrowUsed(k int, used interval.Interval) {
	if r.Used == nil {
		r.Used = slices.Repeat([]interval.Interval{interval.Entire()}, r.Network.Outputs())
	}
	r.Used[k] = r.Used[k].Meet(used)
}

// bandsHold reports whether the tolerance, if there is one, is proved.
func (r *Report) bandsHold() bool { return r.Tolerance.IsZero() || r.Tolerance.Holds(r.Used) }

// proveBands runs the prover on each output whose band follows from neither the certificate nor the absolute
// bound, and stops at the first that it cannot prove. Of a relative band it can use only the least width. It
// returns the worst input of the last run, or nil.
func (r *Report) proveBands(ctx context.Context, p proof.Problem) (witness []float64, _ error) {
	if r.Tolerance.IsZero() {
		return nil, nil
	}
	ranges := rangesOf(p.Target, p.Box)
	var open []int
	for k, f := range ranges {
		band := r.Tolerance.Band(k)
		if r.narrowUsed(k, band.Used(interval.Symmetric(r.covered(r.Proof)), f)); !band.Allowed().Encloses(r.Used[k]) {
			open = append(open, k)
		}
	}
	left := cmp.Or(p.Budget, proof.DefaultBudget)
	for i, k := range open {
		band := r.Tolerance.Band(k)
		least := min(band.Width(ranges[k]).Lo, math.MaxFloat64)
		p.Budget = max(left/int64(len(open)-i), 1)
		errors, result, err := proof.ProveWithin(ctx, p, k, band.Allowed().Scale(least), r.For.IsExact())
		if err != nil {
			return nil, err
		}
		left, witness = left-result.Cells, result.Witness
		if r.narrowUsed(k, band.Used(errors, ranges[k])); !band.Allowed().Encloses(r.Used[k]) {
			r.unprovedBand = "the tolerance of " + r.nameOutput(k) + " is not: "
			switch {
			case band.Rel > 0:
				r.unprovedBand += "a relative one takes a certificate"
			case result.Starved:
				r.unprovedBand += fmt.Sprintf("its share of the budget ran out after %d cells", result.Cells)
			case r.For.IsExact():
				r.unprovedBand += "the prover's bound on its error reaches past its band"
			default:
				r.unprovedBand += "its error and the prover's bound on rounding reach past its band"
			}
			return witness, nil
		}
	}
	return witness, nil
}
