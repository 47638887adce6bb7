package relative

import (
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
	"github.com/relu2onnx/relu2onnx/network"
)

// part is one output, split by a route.
type part struct {
	band.Parts
	certificate.Head
	draft draft
}

// hasOuter reports whether the outer function is more than the identity.
func (p part) hasOuter() bool { return p.Function.Formula.Name() == "" }

func (p part) isExponential() bool { return p.Route >= certificate.Logarithm }

// These are empirical.
const (
	// An inner network takes about so many more ReLUs for each input, when its error falls by a factor of e.
	relusPerInput = 6
	// The inner network gets at most this share of the band. Where rounding defeats it, its share grows by this factor at least.
	maxInnerShare, minInnerStep = 0.85, 2
	// Heads allow for so many times its bounds, as the checker's may be larger.
	checkerMargin = 1.0625
)

var errWeights = errors.New("no network that meets the relative tolerance was found within the limit on weights: raise the limit, or rescale the target")

// headed builds a network that ends in heads. An exponential gets a deep one where that is smaller, unless
// the limits or rounding stand in its way.
func (c *contest) headed(parts []part) (*spec.Result, error) {
	progress.Start(c.ctx, "fitting in the band", 0)
	if c.Problem.For == claim.ForVerifier { // the folds of a deep head would loosen its bounds
		if flat, err := c.sketch(parts, false); err == nil {
			if found, err := c.complete(flat); err == nil {
				return found, nil
			}
		}
	}
	deep, err := c.sketch(parts, true)
	if err != nil {
		return nil, err
	}
	found, err := c.complete(deep)
	if err == nil || !slices.ContainsFunc(deep, func(p part) bool { return p.Between > 0 }) {
		return found, err
	}
	flat, flatErr := c.sketch(parts, false)
	if flatErr == nil {
		found, flatErr = c.complete(flat)
	}
	if flatErr == nil || remoteness(flatErr) < remoteness(err) && !errors.Is(flatErr, curve.ErrTooManyKnots) {
		return found, flatErr
	}
	return nil, err
}

// sketch returns the parts with their drafts.
func (c *contest) sketch(parts []part, mayBeDeep bool) ([]part, error) {
	parts = slices.Clone(parts)
	for k := range parts {
		p := &parts[k]
		var deep draft
		if f := c.fitter(k, *p); mayBeDeep && p.isExponential() && f.band.Rel > 0 && !p.IsConstant() {
			f.geometric = true
			deep, _ = f.sketch(c.ctx) // a flat head says why there is none
		}
		f := c.fitter(k, *p)
		if deep.Layers != nil {
			f.maxKnots = min(f.maxKnots, c.knotLimit(deep.Size()))
		} else if c.best != nil {
			f.maxKnots = min(f.maxKnots, c.knotLimit(c.best.Network.Measures()))
		}
		flat, err := f.sketch(c.ctx)
		switch {
		case deep.Layers != nil && (err != nil || c.Problem.Minimize.Less(deep.Size(), flat.Size())):
			p.draft, p.Between = deep, len(deep.Layers)-1
		case err != nil:
			return nil, err
		default:
			p.draft = flat
		}
	}
	return parts, nil
}

// knotLimit returns a number past which a flat head is larger than a rival.
func (c *contest) knotLimit(rival network.Measures) int {
	if c.Problem.Minimize.CountsRelus() {
		return rival.Relus + 1
	}
	return rival.Nonzeros/2 + 1
}

// fitter returns that of an output.
func (c *contest) fitter(output int, p part) *fitter {
	b := c.Problem.Asked.Band(output)
	allowed := b.Allowed()
	goal := interval.Point(allowed.Mid()).Widen(interval.MulDown(allowed.Rad(), 1-c.Request.Spare)).Meet(allowed)
	return &fitter{Outer: p.Outer, band: b, goal: goal, dtype: c.Problem.Type, exact: c.Problem.For.IsExact(), maxKnots: maxPieces, minimize: c.Problem.Minimize, geometric: p.Between > 0}
}

// complete builds the network of some drafts. If rounding defeats the inner one, it gets more of each band.
func (c *contest) complete(parts []part) (found *spec.Result, err error) {
	if c.isDirect(parts) {
		return c.finish(parts, nil)
	}
	// A head grows like (1 - share)^(-1/2), or the root of that if it is deep, and the inner network like log(1/share).
	shares, inner := make([]float64, len(parts)), float64(relusPerInput*len(c.Problem.Box))/float64(len(parts))
	for k, p := range parts {
		shares[k] = min(inner/(inner+float64(p.draft.Size().Relus)/float64(2+p.Between)), maxInnerShare)
	}
	for {
		if found, err = c.withInner(parts, shares); !errors.As(err, new(*spec.UnreachableError)) || slices.Min(shares) == maxInnerShare {
			return found, err
		}
		factor := max(remoteness(err), minInnerStep)
		for k, share := range shares {
			shares[k] = min(share*factor, maxInnerShare)
		}
	}
}

// withInner builds the inner network for a share of each band, and then the heads. The inner functions are
// scaled so that one eps serves them all.
func (c *contest) withInner(parts []part, shares []float64) (*spec.Result, error) {
	allowed := func(k int) float64 {
		d := parts[k].draft
		return min(shares[k]*(1-d.noise)/(checkerMargin*caution*d.sensitivity), parts[k].Domain.Width())
	}
	r := c.Request
	r.Eps, r.Tolerance, r.Spare = math.MaxFloat64, claim.Tolerance{}, 0
	for k, p := range parts {
		if !p.IsConstant() {
			r.Eps = min(r.Eps, allowed(k))
		}
	}
	if !(r.Eps > 0) {
		return nil, &spec.UnreachableError{Eps: 1, Best: math.Inf(1), Type: r.Type}
	}
	parts = slices.Clone(parts)
	var formulas []*formula.Expr
	headLayers := 0
	for k := range parts {
		if p := &parts[k]; !p.IsConstant() {
			p.Scale, p.Shift = -block.ShortBelow(-r.Eps/allowed(k)), block.ShortBelow(p.Domain.Lo)
			if p.Domain.Lo-p.Shift > p.Domain.Width() {
				p.Shift = p.Domain.Lo
			}
			var err error
			if p.Parts, err = p.Moved(c.ctx, p.Scale, p.Shift); err != nil {
				return nil, err
			}
			formulas, headLayers = append(formulas, p.Inner), max(headLayers, 2+p.Between)
		}
	}
	inner, err := c.buildInner(r, formulas, headLayers)
	if err != nil {
		return nil, err
	}
	return c.finish(parts, inner)
}

// buildInner builds on the problem's very box, and leaves so many layers for the heads.
func (c *contest) buildInner(r spec.Request, formulas []*formula.Expr, headLayers int) (*spec.Result, error) {
	shape := c.Problem.Shape()
	if !shape.Allows(headLayers+1, 0) {
		return nil, &spec.LimitError{Asked: shape}
	}
	r.MaxDepth = max(shape.Depth-headLayers, 0)
	var sides []formula.Side
	for i, side := range c.Problem.Box {
		sides = append(sides, formula.Side{Name: c.Problem.Variables[i], Lo: formula.Float(side.Lo), Hi: formula.Float(side.Hi)})
	}
	domain, err := formula.NewDomain(sides...)
	if err != nil {
		return nil, err
	}
	inner, err := c.Inner(formulas, domain).Solve(c.ctx, r)
	switch {
	case errors.As(err, new(*spec.LimitError)):
		return nil, &spec.LimitError{Asked: shape}
	case err == nil && !slices.Equal(inner.Claim.Box, c.Problem.Box):
		return nil, errors.New("the inner function is not defined on all of the box")
	}
	return inner, err
}

// finish proves the heads, and puts them after the inner network, which may be nil.
func (c *contest) finish(parts []part, inner *spec.Result) (*spec.Result, error) {
	hints, bounds := certificate.Certificate{}, certificate.Heads{}
	var before *network.Network
	if inner != nil {
		before, hints = inner.Network, *inner.Hints
		bounds.Approximation, bounds.Rounding = certificate.ShortAbove(inner.Claim.ApproximationBound), certificate.ShortAbove(inner.Claim.RoundingBound)
	}
	argument := band.Bounds{Approximation: checkerMargin * bounds.Approximation, Rounding: checkerMargin * bounds.Rounding}
	var proved block.Proved
	heads, columns, count := make([]band.Head, len(parts)), make([]int, len(parts)), 0
	for k, p := range parts {
		head, proof, err := c.proveHead(k, p, argument)
		if err != nil {
			return nil, err
		}
		if heads[k], columns[k] = head, count; !p.IsConstant() {
			if count++; inner == nil {
				columns[k] = slices.Index(c.Problem.Variables, p.Inner.Name())
				hints.Program.Outputs = append(hints.Program.Outputs, columns[k])
			}
		}
		bounds.Outputs, proved.Used = append(bounds.Outputs, p.Head), append(proved.Used, proof.Used)
		proved.Approximation, proved.Rounding = max(proved.Approximation, proof.Approximation), max(proved.Rounding, proof.Rounding)
	}
	n, wires, err := join(before, c.Problem.Box, heads, columns, c.Problem.Shape().Width)
	if err == nil {
		err = c.checkLimits(n)
	}
	if err != nil {
		return nil, err
	}
	proved.Network, hints.Wires, hints.Heads = n, slices.Concat(hints.Wires, wires), &bounds
	found := c.Problem.Claim(proved)
	if found.Claim.Clamped, found.Hints = c.Problem.Clamp, &hints; c.Problem.Explain {
		found.Steps = c.explain(found, inner, parts, heads)
	}
	return found, nil
}

// proveHead returns the head of one output. It has hinges unless that is constant, as the checker finds its
// argument by them.
func (c *contest) proveHead(output int, p part, argument band.Bounds) (band.Head, band.Proof, error) {
	f := c.fitter(output, p)
	d, err := f.sketch(c.ctx)
	if err != nil {
		return band.Head{}, band.Proof{}, err
	}
	head, proof, err := f.prove(c.ctx, d, argument)
	if err == nil && len(head.Hinges) == 0 != p.IsConstant() {
		err = errors.New("a constant is near enough to one output, and cannot be a head")
	}
	return head, proof, err
}

// checkLimits refuses a network, or the nil that stands for one too wide, that is past the problem's limits.
func (c *contest) checkLimits(n *network.Network) error {
	switch p := c.Problem; {
	case n == nil || !p.Shape().Holds(n.Measures()):
		return &spec.LimitError{Asked: p.Shape()}
	case p.MaxWeight > 0 && n.Measures().MaxWeight > p.MaxWeight:
		return errWeights
	}
	return limits.SizeOf(n).Check(c.Problem.Type, c.Problem.MaxWeights)
}
