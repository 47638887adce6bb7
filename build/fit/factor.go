package fit

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/build/internal/unary"
	"github.com/relu2onnx/relu2onnx/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// factor is the interpolant of values along one axis, and the way to compute it: a plan for
// a function within miss of it, or else a broken line.
type factor struct {
	axis   int
	values []float64

	plan *unary.Plan
	miss float64

	line  curve.Line
	group int     // how many of the line's hinges one sum can take without rounding too much
	noise float64 // about what rounding then adds
}

func (f *factor) String() string {
	if f.plan != nil {
		return f.plan.Description
	}
	return fmt.Sprintf("a broken line with %d kinks", len(f.line.Points)-2)
}

// weights returns the least number that the factor takes.
func (f *factor) weights() int {
	if f.plan != nil {
		return f.plan.Size.Nonzeros
	}
	return len(f.line.Points) - 2
}

// spent returns the part of its tolerance that the factor uses.
func (f *factor) spent() float64 {
	if f.plan != nil {
		return f.plan.Error + f.plan.Noise + f.miss
	}
	return f.line.Error + f.noise
}

// design chooses the smaller way to come within the tolerance, or else the closer. So many
// factors, this one included, may share their hinges.
func (f *factor) design(ctx context.Context, t fitter, tolerance float64, sharing int) error {
	size := largest(f.values)
	tolerance = min(max(tolerance, t.dtype.Roundoff()*size), 0x1p20*size)
	p, err := newProfile(t.Rule, t.Axes[f.axis], f.values, t.box[f.axis])
	if err != nil {
		return err
	}
	// A kink takes a weight and its part of a hinge. A plan takes fewPlanned at the very least.
	const fewPlanned = 40
	perKink, kinks := 1+2/float64(sharing), p.estimateKinks(tolerance)
	f.noise = math.Inf(1)
	draw := func() {
		if f.line, err = p.brokenLine(ctx, tolerance, sharing == 1); err == nil {
			kinks = float64(len(f.line.Points) - 2)
			f.group, f.noise = grouping(f.line, t.dtype, tolerance/2)
		}
	}
	// Drawing a spline takes samples, so that waits until it is known to have a chance.
	drawn := kinks*perKink <= fewPlanned
	if drawn {
		if draw(); err == nil && kinks*perKink <= fewPlanned && f.noise <= tolerance {
			return nil
		}
	}
	if err := f.findPlan(ctx, p, t.dtype, tolerance); err != nil {
		return err
	}
	meets := f.plan != nil && f.spent() <= tolerance
	smaller := func() bool { return float64(f.plan.Size.Nonzeros) < kinks*perKink }
	if !drawn && (!meets || !smaller()) {
		draw()
	}
	switch {
	case f.plan == nil:
		return err
	case meets && f.noise <= tolerance && !smaller(), !meets && tolerance+f.noise < f.spent():
		f.plan = nil
	}
	return ctx.Err()
}

// findPlan sets the plan if the factor is near enough to a smooth function. Where rounding
// puts the tolerance out of reach, it settles for what can be had.
func (f *factor) findPlan(ctx context.Context, p *profile, dtype network.Type, tolerance float64) error {
	smooth, miss := p.standIn(tolerance)
	if smooth == nil {
		return nil
	}
	options := unary.Options{Type: dtype, Tolerance: interval.SubDown(tolerance, miss)}
	const attempts = 4
	for range attempts {
		plan, err := unary.DesignFunc(ctx, smooth, p.side(), options)
		failure, ok := errors.AsType[*unary.UnreachableError](err)
		if !ok {
			f.plan, f.miss = plan, miss
			return err
		}
		if math.IsInf(failure.Best, 0) {
			break
		}
		options.Tolerance = max(failure.Best, 4*options.Tolerance)
	}
	return nil
}
