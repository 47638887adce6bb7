package spline

import (
	"context"
	"errors"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/dyadic"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// The limits of an approximation.
const (
	MaxDims   = dyadic.MaxDims
	MaxDegree = dyadic.MaxDegree
	MaxTerms  = 100_000

	// fullRanking is the size up to which a level's terms are all computed and ranked.
	// A larger level is searched only under the large terms of the level before.
	fullRanking = 20_000
)

// maxSize, about 1e270, limits widths and values, so that no level or product overflows.
const maxSize = 0x1p900

// Function is a function on a box, given by Formula or by Func but not both.
type Function struct {
	// Formula may have cusps and jumps, but must be defined on all of the box.
	Formula *formula.Expr
	// Func is called only inside the domain, and by several goroutines if several
	// approximations run at once. It must not keep x.
	Func func(x []float64) float64

	Domain formula.Domain
}

// source is a function on the box that a network's type rounds its domain to.
type source struct {
	Function
	problem *block.Problem
	*dyadic.Frame
	inside formula.Box // where samples are taken
}

func (f Function) validate() error {
	if (f.Formula == nil) == (f.Func == nil) {
		return errors.New("give the function either as a formula or as a Go function")
	}
	if dims := f.Domain.Len(); dims < 1 || dims > MaxDims {
		return fmt.Errorf("the domain has %d sides: give from 1 to %d, such as x=0:1", dims, MaxDims)
	}
	return nil
}

func (f Function) source(ctx context.Context, t network.Type, eps float64) (*source, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	dims := f.Domain.Len()
	target := f.Formula
	if target == nil {
		target = formula.Float(0)
	}
	problem, err := block.NewProblem(ctx, spec.Request{Type: t, Eps: eps}, f.Domain, formula.Defined, target)
	if err != nil {
		return nil, err
	}
	s := &source{f, problem, dyadic.NewFrame(problem.Program, problem.Box), make(formula.Box, dims)}
	for i, side := range f.Domain.Sides() {
		lo, loErr := formula.Constant(side.Lo)
		hi, hiErr := formula.Constant(side.Hi)
		if err := errors.Join(loErr, hiErr); err != nil {
			return nil, err
		}
		box := problem.Box[i]
		inside := interval.Interval{Lo: max(box.Lo, lo.Hi), Hi: min(box.Hi, hi.Lo)}
		if width := box.Width(); !(inside.Lo < inside.Hi && 1/maxSize < width && width < maxSize) {
			return nil, fmt.Errorf("the side %v is too narrow or too wide: give it a width from 1e-270 to 1e270 that float64 can resolve", side)
		}
		if f.Formula != nil {
			inside = box // on all of which it is defined
		}
		s.inside[i] = inside
	}
	return s, nil
}
