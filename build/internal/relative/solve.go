package relative

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/band"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// maxPieces limits those of one head.
const maxPieces = 1 << 16

// Job is a problem whose tolerance has a relative part, and the builders for absolute ones.
type Job struct {
	Request spec.Request
	Problem *block.Problem
	Target  claim.Target // continuous on the problem's box

	// Absolute builds the target. Inner builds other formulas of its variables, and may be nil.
	Absolute spec.Builder
	Inner    func(formulas []*formula.Expr, domain formula.Domain) spec.Builder
}

// contest keeps the smallest network, and the most useful reason why there is none.
type contest struct {
	Job
	ctx       context.Context
	narrowest band.Narrowest

	tried [][]part
	best  *spec.Result
	err   error
}

// Solve returns the smallest network that it finds.
func (j Job) Solve(ctx context.Context) (*spec.Result, error) {
	narrowest, err := band.NarrowestOn(ctx, j.Target, j.Problem.Box, j.Problem.Asked)
	if err != nil {
		return nil, err
	}
	c := contest{Job: j, ctx: ctx, narrowest: narrowest}
	c.enter(c.absolute())
	for _, route := range []certificate.Route{certificate.Source, certificate.Logarithm, certificate.LogSumExp} {
		if parts := c.split(route); parts != nil && (c.best == nil || !j.Problem.Skip.Has(spec.Alternatives)) {
			c.tried = append(c.tried, parts)
			c.enter(c.headed(parts))
		}
	}
	if c.best == nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), c.err)
	}
	return c.best, nil
}

func (c *contest) enter(found *spec.Result, err error) {
	switch {
	case errors.Is(err, curve.ErrTooManyKnots):
		c.enter(nil, &limits.TooLargeError{What: "pieces for a relative tolerance", Limit: maxPieces})
	case err != nil && (c.err == nil || remoteness(err) < remoteness(c.err)):
		c.err = err
	case err == nil && (c.best == nil || c.Problem.PrefersNetwork(found.Network, c.best.Network)):
		c.best = found
	}
}

// remoteness orders refusals by how little it would take to overcome them.
func remoteness(err error) float64 {
	unreachable, ok := errors.AsType[*spec.UnreachableError](err)
	switch {
	case ok:
		return min(unreachable.Best/unreachable.Eps, math.MaxFloat64)
	case errors.As(err, new(*spec.LimitError)), errors.Is(err, errWeights):
		return 0
	case limits.IsTooLarge(err):
		return 1
	}
	return math.Inf(1)
}

var errZero = errors.New("the target is not shown to stay away from 0, where a relative tolerance allows no error: add an absolute one")

// absolute builds for the band's narrowest width, which is wider elsewhere.
func (c *contest) absolute() (*spec.Result, error) {
	r, asked, narrowest := c.Request, c.Problem.Asked, c.narrowest
	if slices.Min(narrowest.Abs) == 0 {
		return nil, errZero
	}
	for k, values := range narrowest.Ranges {
		if lastPlace := float64(r.Type.Roundoff() * values.Mag()); lastPlace > 2*narrowest.Abs[k] {
			const roundings = 16 // empirical
			return nil, &spec.UnreachableError{Eps: 1, Best: roundings * lastPlace / narrowest.Abs[k], Type: r.Type, Estimated: true}
		}
	}
	if r.Eps, r.Tolerance = 0, narrowest.Tolerance; narrowest.IsPlain() {
		r.Eps, r.Tolerance, r.Spare = interval.MulDown(narrowest.Abs[0], 1-r.Spare), claim.Tolerance{}, 0
	}
	found, err := c.Absolute.Solve(c.ctx, r)
	if err != nil {
		return nil, err
	}
	if found.Used == nil {
		found.Used = slices.Repeat([]interval.Interval{interval.Symmetric(interval.DivUp(found.Claim.Covered(), narrowest.Abs[0]))}, len(narrowest.Abs))
	}
	found.Used = narrowest.Widened(found.Used)
	found.Claim.Tolerance, found.Claim.Eps = asked, max(asked.LargestAbs(), found.Claim.Covered(), math.SmallestNonzeroFloat64)
	return found, nil
}

// split returns the parts of all outputs, by the given route where that suits them. It returns nil if that
// would be nothing new.
func (c *contest) split(route certificate.Route) []part {
	const evenBand = 4 // one whose width varies less is not worth a head; empirical
	progress.Start(c.ctx, "splitting the target", 0)
	first := func(k int, routes ...certificate.Route) (part, bool) {
		for _, route := range routes {
			if p, err := band.Split(c.ctx, c.Target, c.Problem.Variables, c.Problem.Box, k, route); err == nil {
				return part{Parts: p, Head: certificate.Head{Route: route}}, true
			}
		}
		return part{}, false
	}
	parts := make([]part, c.Target.Outputs())
	for k := range parts {
		var ok bool
		if parts[k], ok = first(k, route, certificate.Source, certificate.Whole); !ok {
			return nil
		}
	}
	if !c.isDirect(parts) {
		for k, width := range c.narrowest.Abs {
			if c.narrowest.Widest[k] < evenBand*width {
				if whole, ok := first(k, certificate.Whole); ok {
					parts[k] = whole
				}
			}
		}
		if c.Inner == nil || !slices.ContainsFunc(parts, part.hasOuter) {
			return nil
		}
	}
	isSame := func(others []part) bool {
		return slices.EqualFunc(parts, others, func(p, q part) bool { return p.isExponential() == q.isExponential() && p.Inner.Equal(q.Inner) })
	}
	if slices.ContainsFunc(c.tried, isSame) || !slices.ContainsFunc(parts, func(p part) bool { return !p.IsConstant() }) {
		return nil
	}
	return parts
}

// isDirect reports whether all heads can read inputs.
func (c *contest) isDirect(parts []part) bool {
	return !c.Problem.Clamp && !slices.ContainsFunc(parts, func(p part) bool { return p.Inner.Name() == "" && !p.IsConstant() })
}
