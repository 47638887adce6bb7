package relu2onnx

import (
	"cmp"
	"context"
	"errors"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
)

// StepsError reports a program whose loop takes more steps than can be had, and says how many can.
type StepsError = spec.StepsError

// produceLoop is [produce] for a builder that may have a loop. The remedy for its refusal is fewer steps,
// where that is one.
func produceLoop(ctx context.Context, builder Builder, options Options) (job, candidate, error) {
	refusal := &StepsError{}
	loop, ok := builder.(spec.Looped)
	if ok {
		refusal.Line, refusal.Asked = loop.Loop()
	}
	if refusal.Asked < 2 {
		return produce(ctx, builder, options, true)
	}
	j, built, err := produce(ctx, builder, options, false)
	if err == nil || ctx.Err() != nil {
		return j, built, err
	}
	// Limits on shape and on the default file, and a table's grid, have remedies of their own.
	if !errors.As(err, new(*LimitError)) && !errors.As(err, new(*OversizeError)) && !errors.Is(err, composite.ErrOutsideGrid) {
		refusal.Cause = err
		refusal.Most, refusal.MayBeMore = maxSteps(ctx, loop, refusal.Asked, options)
	}
	if refusal.Most == 0 {
		return produce(ctx, builder, options, true)
	}
	return j, built, cmp.Or[error](ctx.Err(), refusal)
}

// maxSteps doubles the steps for as long as a network is built and certified, and then bisects, until one
// more is refused. It stops early where the tries that are left would take long.
func maxSteps(ctx context.Context, loop spec.Looped, asked int, options Options) (met int, early bool) {
	// A try takes about as much work as the last network has nonzeros. These are empirical.
	const (
		workPerStep = 16 // many steps are slow even for a small network
		slowWork    = quickNonzeros / 2
		maxWork     = 4 * quickNonzeros
		nearlyDone  = 4 // so wide a gap takes two more tries
	)
	options.Type = cmp.Or(options.Type, Float64)
	for missed, work, spent := asked, 0, 0; missed-met > 1; spent += work {
		if ctx.Err() != nil || spent+work > maxWork || work >= slowWork && missed-met > nearlyDone {
			return met, true
		}
		progress.Start(ctx, "looking for the most steps that can be had", 0)
		steps := min(max(1, 2*met), (met+missed)/2)
		var built candidate
		short, err := loop.Shortened(steps)
		if err == nil {
			_, built, err = produce(ctx, short, options, false)
		}
		if err != nil || built.certified == nil {
			missed = steps
		} else {
			met, work = steps, max(built.Network.Measures().Nonzeros, workPerStep*steps)
		}
	}
	return met, false
}
