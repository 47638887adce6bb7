package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/maths/continuation"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// Options replace parts of a file's claim. A field's zero value keeps that part; a file
// with no claim needs a target or a source, a domain and eps.
type Options struct {
	// Target has one formula for each output.
	Target []*formula.Expr
	// Against is the path of the model or table that the claim names as its source. Original is
	// that source, if it has been read already. For a file with no claim, either is the target.
	Against  string
	Original claim.Original
	// Sources are further ones, for a program that calls several. Their order does not matter.
	Sources []Given
	// Domain has one side for each input, or one unnamed side for all. Unnamed sides take
	// the claim's names, or else [formula.DefaultNames].
	Domain formula.Domain
	// Eps is the tolerance to check, in place of the claim's bound.
	Eps float64
	// Tolerance is checked likewise, with Eps for its absolute part if it has none. It replaces all of the
	// claim's, unless it has only a side: that keeps the claim's widths.
	Tolerance claim.Tolerance
	// For says in which arithmetic the tolerance is to hold. Left out, that is every runtime's if the options
	// have widths of their own, and otherwise the claim's.
	For claim.Purpose
	// Runtimes run the inputs, and must agree. The default is gorgonia alone.
	Runtimes []Runtime

	// Budget limits the prover's work, in cells. Zero means the default of package proof.
	Budget int64
	// Certified stands in for the check of the file's certificate, if it is about the very same network,
	// box and target.
	Certified *Certified
	// SkipProof only samples, so that the verdict cannot be [Proved].
	SkipProof bool
	// Exhaustive also runs every float32 in the box, for a float32 network with one input.
	Exhaustive bool
}

// resolve applies the options to a claim, which may be nil. Formulas that it returns are
// proved to be defined on the statement's box; a source gives no enclosure where it may not be.
func (o Options) resolve(ctx context.Context, n *network.Network, c *claim.Claim) (Statement, claim.Target, error) {
	var s Statement
	switch {
	case !(o.Eps >= 0 && o.Eps <= math.MaxFloat64):
		return s, nil, fmt.Errorf("eps is %v, and must be positive and finite", o.Eps)
	case o.Eps != 0 && len(o.Tolerance.Abs) > 0:
		return s, nil, errors.New("the absolute tolerance is given twice: set either Eps or Tolerance.Abs")
	case o.For.Validate() != nil:
		return s, nil, o.For.Validate()
	case c != nil:
		s = Stated(c)
	case len(o.Target) == 0 && !o.wantsSource(s) || o.Domain.Len() == 0 || !o.hasWidth():
		return s, nil, errors.New("the file has no claim: give a target, a domain and eps")
	}
	err := s.replaceVariables(o, n)
	if err != nil {
		return s, nil, err
	}
	var target claim.Target
	if o.wantsSource(s) {
		target, err = s.findSource(ctx, o, n)
	} else {
		target, err = s.replaceTarget(o, n)
	}
	if err != nil {
		return s, nil, err
	}
	if target, err = s.replaceBox(ctx, o.Domain, target, n.Type()); err != nil {
		return s, nil, err
	}
	err = s.replaceTolerance(o, target)
	return s, target, err
}

func (o Options) hasWidth() bool { return o.Eps != 0 || len(o.Tolerance.Abs)+len(o.Tolerance.Rel) > 0 }

// hasTolerance reports whether the outputs are held to the options' tolerance, in place of the claim's bounds.
func (o Options) hasTolerance() bool { return o.hasWidth() || o.Tolerance.Side != "" || o.For != "" }

// replaceTolerance settles the tolerance, and an Eps that follows from it.
func (s *Statement) replaceTolerance(o Options, target claim.Target) error {
	if o.hasTolerance() {
		t := o.Tolerance.WithEps(o.Eps)
		if !o.hasWidth() {
			if t = s.Tolerance; t.IsZero() {
				t.Abs = []float64{s.Eps}
			}
			t.Side = cmp.Or(o.Tolerance.Side, t.Side)
		}
		if o.hasWidth() || o.For != "" {
			s.For = o.For.Stated()
		}
		if err := t.Validate(); err != nil {
			return err
		}
		s.Tolerance, s.Eps = t, t.LargestAbs()
	}
	if err := s.Tolerance.Fits(target.Outputs()); err != nil {
		return err
	}
	if s.Tolerance.IsRelative() && (o.hasTolerance() || s.Bound == nil) { // the claim's eps came from its bound
		s.Eps = s.widestBand(target)
	}
	if o.hasTolerance() && s.Tolerance.IsPlain() {
		s.Tolerance = claim.Tolerance{}
	}
	if s.Bound != nil && (*s.ApproximationBound > s.Eps || *s.Bound > s.Eps && !s.For.IsExact()) {
		s.dropAccuracy()
	}
	return nil
}

// replaceVariables settles the names of the inputs, on which the meaning of formulas depends.
func (s *Statement) replaceVariables(o Options, n *network.Network) error {
	if _, err := o.Domain.For(n.Inputs()); err != nil && o.Domain.Len() != 0 {
		return fmt.Errorf("the network reads %d inputs but %w", n.Inputs(), err)
	}
	switch {
	case o.Domain.Named() && !slices.Equal(s.Variables, o.Domain.Names()):
		if s.Variables = o.Domain.Names(); s.Source == nil {
			s.dropAccuracy()
		}
	case s.Variables == nil:
		s.Variables = formula.DefaultNames(n.Inputs())
	}
	return nil
}

// replaceTarget settles the formulas.
func (s *Statement) replaceTarget(o Options, n *network.Network) (*formula.Program, error) {
	if len(s.Sources) > 0 { // a target has been given, and none can be the same
		s.Target, s.Program, s.Sources = nil, "", nil
	}
	stated, err := (&claim.Claim{Target: s.Target, Program: s.Program}).Formulas(nil)
	if err != nil {
		return nil, err
	}
	if len(o.Target) == 0 {
		return formula.Compile(s.Variables, stated...)
	}
	if len(o.Target) != n.Outputs() {
		return nil, fmt.Errorf("%d targets were given but the network has %d: give one for each output", len(o.Target), n.Outputs())
	}
	target, err := formula.Compile(s.Variables, o.Target...)
	if err != nil || slices.EqualFunc(stated, o.Target, (*formula.Expr).Equal) {
		return target, err
	}
	s.dropAccuracy()
	s.Target, s.Program, s.Source = make([]string, len(o.Target)), "", nil
	for i, e := range o.Target {
		s.Target[i] = e.String()
	}
	return target, nil
}

// replaceBox settles the box, and returns the target in a form that is defined on it. Every bound holds on a part
// of the claim's box, and none beyond it.
func (s *Statement) replaceBox(ctx context.Context, d formula.Domain, target claim.Target, t network.Type) (claim.Target, error) {
	program, _ := target.(*formula.Program)
	calls, _ := target.(*composite.Program)
	switch {
	case d.Len() == 0 && calls != nil:
		return calls.OrDefined(ctx, s.Box)
	case d.Len() == 0 && program == nil:
		return target, nil
	case d.Len() == 0:
		return continuation.OrDefined(ctx, program, s.Box)
	}
	d, err := d.For(target.Inputs())
	if err != nil {
		return nil, err
	}
	box, err := d.Box(nil, t.Bits())
	if program != nil {
		target, box, err = continuation.OrDefinedOnDomain(ctx, program, d, t.Bits())
	} else if calls != nil {
		if box, err = calls.Box(d, t.Bits()); err == nil {
			target, err = calls.OrDefined(ctx, box)
		}
	}
	if err != nil {
		return nil, err
	}
	if !s.Box.Encloses(box) {
		s.dropAccuracy()
		s.RoundingBound, s.BoundSource = nil, ""
	} else if program != nil { // the certificate is about the form that the claim's box gives
		if continued, err := continuation.On(ctx, program, s.Box); err == nil {
			target = continued
		}
	}
	s.Box, s.Clamped = box, s.Clamped && slices.Equal(s.Box, box)
	return target, nil
}
