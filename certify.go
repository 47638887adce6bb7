package relu2onnx

import (
	"context"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/netlist"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/verify"
)

// These are empirical.
const (
	// A network is built again so many times, while the checker's bound is above eps but under so many times it.
	maxRebuilds, hopefulExcess = 2, 2
	// The next attempt aims this much lower than the excess asks for.
	rebuildMargin = 0.985
)

// certify is [job.certifyOrNote], which builds again where the checker does not follow the builder. The two find
// ranges in their own ways, so a lane that the builder keeps just above 0 may seem to dip below it. And a rewriting
// may not be shown equal to the target.
func (j job) certify(ctx context.Context, r Request, first candidate) (candidate, error) {
	built, err := j.certifyOrNote(ctx, r, first)
	if err != nil || built.certified != nil || first.Hints == nil || j.goal.IsCopy() {
		return built, err
	}
	roomy, typed := r, r
	roomy.RoomyLanes = true
	resorts := []Request{roomy}
	if first.Rewritten {
		typed.Skip |= spec.Rewrites | spec.Distillation
		resorts = append(resorts, typed)
	}
	for _, r := range resorts {
		again, err := j.run(ctx, r)
		if err == nil {
			again, err = j.certifyOrNote(ctx, r, again)
		}
		if err == nil && again.certified != nil {
			return again, nil
		}
	}
	return built, ctx.Err()
}

// certifyOrNote gives a network its certificate, and a claim that covers the checker's bounds as well as the
// builder's. Where that passes eps it builds a more accurate one, or raises an eps that the builder chose.
// If neither will do, the first goes without a certificate, and with a note of why.
func (j job) certifyOrNote(ctx context.Context, r Request, first candidate) (candidate, error) {
	if first.Hints == nil || j.goal.IsCopy() {
		return first, nil
	}
	eps, isAuto, isOwnEps := first.Claim.Eps, r.Type == 0, r.Eps == spec.AnyEps
	r.Eps, r.Tolerance, r.Type = eps, first.Claim.Tolerance, first.Claim.Type
	if !r.Tolerance.IsZero() {
		r.Eps = 0
		return j.certifyBands(ctx, r, first)
	}
	for built, rebuilds := first, 0; ; rebuilds++ {
		covered, err := j.cover(ctx, built, eps)
		if err != nil {
			return first.without(err), ctx.Err()
		}
		reached := covered.Claim.Covered()
		if isAuto && !isOwnEps {
			reached = covered.inputBound
		}
		switch {
		case reached < eps || reached == built.Claim.Covered():
			return covered, nil
		case rebuilds == maxRebuilds || !(reached < hopefulExcess*eps):
			return first.without(fmt.Errorf("its steps add up to %.3g", reached)), nil
		case isOwnEps:
			covered.Claim.Eps = reached
			return covered, nil
		}
		r.Eps = min(r.Eps, built.Claim.Covered()/rebuildMargin) * (rebuildMargin * eps / reached)
		if built, err = j.inType(ctx, r); err != nil || built.Hints == nil {
			return first.without(fmt.Errorf("its steps add up to %.3g, and no network is more accurate", reached)), ctx.Err()
		}
		built.typeChoice = first.typeChoice
	}
}

// certifyBands is [job.certifyOrNote] for a claim with a tolerance. Where the checker's proof leaves a band, it builds a
// network that spares more of it.
func (j job) certifyBands(ctx context.Context, r Request, first candidate) (candidate, error) {
	for built, rebuilds := first, 0; ; rebuilds++ {
		covered, err := j.cover(ctx, built, built.Claim.Eps)
		if err != nil {
			return first.without(err), ctx.Err()
		}
		c, used := covered.Claim, covered.certified.Used()
		if r.Tolerance.IsRelative() { // its eps only follows from its bound
			c.Eps = max(c.Eps, c.Covered())
		}
		if r.Tolerance.Holds(used) && c.Covered() <= c.Eps {
			return covered, nil
		}
		excess := c.Covered()/c.Eps - 1 // in half widths
		for k, own := range used {
			allowed := c.Band(k).Allowed()
			excess = max(excess, overhang(own, allowed)/allowed.Rad())
		}
		failure := fmt.Errorf("its steps pass the tolerance by %.3g%%", 100*excess)
		if rebuilds == maxRebuilds || !(1+excess < hopefulExcess) {
			return first.without(failure), nil
		}
		r.Spare = 1 - float64(min(1-built.spare, loadOf(built)/rebuildMargin)*(rebuildMargin/(1+excess)))
		built, err = j.inType(ctx, r)
		if err != nil || built.Hints == nil || first.meets(c.Eps) && !built.meets(c.Eps) {
			return first.without(fmt.Errorf("%w, and no network is more accurate", failure)), ctx.Err()
		}
		built.typeChoice = first.typeChoice
	}
}

// loadOf returns how far a builder's proof reaches from the middle of a band, where 1 is its edge.
func loadOf(built candidate) (load float64) {
	for k, used := range built.Used {
		allowed := built.Claim.Band(k).Allowed()
		load = max(load, 1+overhang(used, allowed)/allowed.Rad())
	}
	return load
}

// without notes why a network has no certificate.
func (c candidate) without(cause error) candidate {
	result := *c.Result
	result.Notes = append(slices.Clone(result.Notes), fmt.Sprint("the certificate is left out: ", cause))
	c.Result = &result
	return c
}

// cover checks a network's hints, and returns it with a claim for eps that covers both proofs. That may
// pass eps.
func (j job) cover(ctx context.Context, built candidate, eps float64) (candidate, error) {
	result, own := *built.Result, *built.Claim
	if list, err := netlist.New(result.Network, own.Box, result.Hints.Wires, result.Hints.Shifts...); err == nil { // else the checker says so
		result.Hints.Compact(list)
	}
	own.Eps, own.Certificate = eps, result.Hints.Encode()
	certified, err := verify.Certify(ctx, result.Network, &own, j.goal.Original)
	if err != nil {
		return built, err
	}
	approximation, rounding, failure := certified.Bounds()
	if failure != nil {
		return built, failure
	}
	own.ApproximationBound, own.RoundingBound = max(own.ApproximationBound, approximation), max(own.RoundingBound, rounding)
	total := interval.AddUp(own.ApproximationBound, own.RoundingBound)
	own.Bound = max(own.Bound, total)
	built.inputBound = max(built.inputBound, own.Bound) // the builder's proof of it stands
	result.Claim = &own
	built.Result, built.certified = &result, certified
	return built, nil
}
