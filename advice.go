package relu2onnx

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// Builders fail fast. What a refusal advises is found here, by asking them again, so it is known to
// work. The numbers are empirical, and trade how good the advice is against the wait for it.

// These are the sizes of a network that is quick to build: near the limit that rounding sets, and elsewhere.
const quickNonzeros, modestNonzeros = 1 << 13, 1 << 15

// With so few activations to design, a model is quick to convert too.
const fewActivations = 8

// advise returns a builder's refusal with a remedy that has been tried.
func (j job) advise(ctx context.Context, r Request, refusal error) error {
	if !j.advises {
		return refusal
	}
	r.Skip |= spec.Stretching | spec.Alternatives // these only go on from a network that meets the request
	unreachable, isUnreachable := errors.AsType[*UnreachableError](refusal)
	isShape := errors.As(refusal, new(*LimitError)) || limits.IsTooLarge(refusal)
	if asked := r.Shape(); asked != (spec.Shape{}) && (isUnreachable || isShape) {
		progress.Start(ctx, "looking for limits that can be met", 0)
		free := r
		free.MaxDepth, free.MaxWidth = spec.Unlimited, spec.Unlimited
		built, err := j.attempt(ctx, rough(free))
		if err == nil {
			return cmp.Or[error](ctx.Err(), &LimitError{Asked: asked, Enough: j.enough(ctx, r, built.Network.Measures())})
		}
		refusal, r.MaxNonzeros = err, 32*modestNonzeros // limits on shape make small tolerances dear
		if unreachable, isUnreachable = errors.AsType[*UnreachableError](err); isUnreachable {
			unreachable.Estimated = true // for a request with limits
		}
	}
	if !isUnreachable || errors.Unwrap(refusal) != nil { // a wrapped one is about another tolerance than eps
		return refusal
	}
	progress.Start(ctx, "looking for an eps that can be met", 0)
	advised := *unreachable
	if advised.Eps = levelOf(r); !r.Tolerance.IsZero() { // the builder's figures are on a scale of its own
		advised.Best, advised.Estimated = unreachable.Best/cmp.Or(unreachable.Eps, 1), true
	}
	if wide := r; r.Type == Float32 {
		wide.Type = Float64
		advised.Float64Meets = j.builds(ctx, wide) != nil
	}
	if overflows := math.IsInf(advised.Best, 0); (advised.Estimated || overflows) && !j.isSmoothModel() {
		guess := levelOf(r) // a looser one may leave out what overflows
		if !overflows {
			guess, r.MaxNonzeros = max(advised.Best, guess), cmp.Or(r.MaxNonzeros, quickNonzeros)
		}
		r.Type = cmp.Or(r.Type, Float64)
		if best, found := j.bestEps(ctx, r, guess); found {
			advised.Best, advised.Estimated = best, false
		}
	}
	if !r.Tolerance.IsZero() {
		advised.Tolerance, advised.BestTolerance = r.Asked(), atLevel(r, max(advised.Best, 1)).Tolerance
		if !advised.Estimated {
			advised.BestTolerance = j.restoreOutputs(ctx, r, advised.BestTolerance)
		}
	}
	return cmp.Or[error](ctx.Err(), &advised)
}

// levelOf returns the one number by which advice loosens a request: its eps, or for any other tolerance a factor.
func levelOf(r Request) float64 {
	if r.Tolerance.IsZero() {
		return r.Eps
	}
	return 1
}

// atLevel returns a request with another level. The widths of a tolerance then have two digits.
func atLevel(r Request, level float64) Request {
	if r.Tolerance.IsZero() {
		r.Eps = level
		return r
	}
	scaled := func(widths []float64) (loosened []float64) {
		for _, width := range widths {
			if width > 0 {
				width = spec.RoundUp(level * width * (1 - 0x1p-50))
			}
			loosened = append(loosened, width)
		}
		return loosened
	}
	t := r.Asked()
	r.Eps, r.Tolerance = 0, Tolerance{Abs: scaled(t.Abs), Rel: scaled(t.Rel), Side: t.Side}
	return r
}

// restoreOutputs takes a tolerance that is met, and gives back the absolute part that was asked for to each
// output that can have it.
func (j job) restoreOutputs(ctx context.Context, r Request, met Tolerance) Tolerance {
	const fewOutputs = 8
	asked := r.Asked().Abs
	for k := 0; k < len(asked) && 1 < len(asked) && len(asked) <= fewOutputs; k++ {
		r.Eps, r.Tolerance = 0, met
		r.Tolerance.Abs = slices.Clone(met.Abs)
		if r.Tolerance.Abs[k] = asked[k]; !r.Tolerance.IsPlain() && j.builds(ctx, r) != nil {
			met = r.Tolerance
		}
	}
	return met
}

// isSmoothModel reports whether the goal is a model that takes seconds to convert near the limit of rounding.
func (j job) isSmoothModel() bool {
	model, ok := j.goal.Original.(*graph.Graph)
	if !ok {
		return false
	}
	outline, err := model.Outline()
	return err == nil && outline.Smooth > fewActivations
}

// builds returns the result of a request, or nil if it is refused.
func (j job) builds(ctx context.Context, r Request) *spec.Result {
	if ctx.Err() != nil {
		return nil
	}
	built, err := j.attempt(ctx, r)
	if err != nil {
		return nil
	}
	return built.Result
}

// attempt is [job.construct] for a request whose network is not kept. One that leaves the type open is met if float64 meets it.
func (j job) attempt(ctx context.Context, r Request) (candidate, error) {
	if r.Type != 0 {
		return j.inType(ctx, r)
	}
	r.Type = Float64
	return j.forEveryInput(ctx, r)
}

// rough returns a request without the passes that take most of the time to save the last few weights.
func rough(r Request) Request {
	r.Skip |= spec.Teeth | spec.Refinement
	return r
}

// bestEps climbs from a guess to a tolerance that is met, and then comes down.
func (j job) bestEps(ctx context.Context, r Request, guess float64) (best float64, found bool) {
	const pastEstimate, credible = 1.1, 6 // a refusal's estimate is believed up to so many times its eps
	missed, estimate := levelOf(r), 0.0
	for _, factor := range []float64{pastEstimate, 2, 8, 0x1p6, 0x1p10, 0x1p15, 0x1p20, 0x1p26, 0x1p33, 0x1p40} {
		level := spec.RoundUp(max(factor*guess, pastEstimate*estimate))
		built, err := j.construct(ctx, atLevel(r, level))
		if err == nil {
			if estimate > factor*guess { // the estimate has proved good
				missed = estimate
			}
			return j.descend(ctx, r, missed, level, built.Result), true
		}
		if limits.IsTooLarge(err) || ctx.Err() != nil {
			break
		}
		missed, estimate = level, 0
		if unreachable, ok := errors.AsType[*UnreachableError](err); ok && r.Tolerance.IsZero() && unreachable.Best < credible*level {
			estimate = unreachable.Best
		}
	}
	return 0, false
}

// descend takes a few steps from a tolerance that was met toward one that was missed, or toward the network's rounding.
func (j job) descend(ctx context.Context, r Request, missed, best float64, built *spec.Result) float64 {
	const stepsDown, worthAStep, pastRounding, longestStep = 3, 1.5, 1.7, 16
	const pastBound = 1.03 // a network that errs by far less than its eps is likely to be found again
	for steps := 0; steps < stepsDown; {
		level := max(math.Sqrt(missed)*math.Sqrt(best), best/longestStep)
		if r.Tolerance.IsZero() {
			level = max(level, worthAStep*built.Claim.RoundingBound)
			if reached := pastBound * built.Claim.Bound; reached > missed {
				level = min(level, reached)
			}
		}
		level = spec.RoundUp(level)
		if lower := spec.RoundUp(best / pastRounding); r.Type == Float32 && lower > worthAStep*missed {
			level = min(level, lower) // such attempts are quick, and often round less than the last
		}
		if worthAStep*level > best {
			break
		}
		tighter := j.builds(ctx, atLevel(r, level))
		if tighter == nil || level > 2*best/longestStep { // a long step that succeeds only makes up for a wild guess
			steps++
		}
		if tighter != nil {
			best, built = level, tighter
		} else {
			missed = level
		}
	}
	return best
}

// enough returns limits within which a network was built, or none. It raises those that were asked
// for by ever longer steps, up to the measures of a network that had none, and then beyond.
func (j job) enough(ctx context.Context, r Request, free network.Measures) spec.Shape {
	const stepsUpTo, stepsBeyond, firstShare, nonzerosPerStride = 6, 2, 8, 1 << 11
	// Limits that only a huge network meets are poor advice, and slow to try.
	r.MaxNonzeros = max(modestNonzeros, 4*free.Nonzeros)
	asked := r.Shape()
	tried := asked
	// The larger the network, the longer a trial takes, and the fewer there are.
	stride := min(1+free.Nonzeros/nonzerosPerStride, stepsUpTo+1)
	for step := range stepsUpTo + 1 + stepsBeyond {
		if step < stepsUpTo && (step+1)%stride != 0 {
			continue
		}
		raise := func(limit, needed int) int {
			switch {
			case limit == 0:
				return 0
			case step >= stepsUpTo:
				return max(limit, needed<<(step-stepsUpTo))
			}
			return max(limit, min(limit+max(1, limit/firstShare)<<step, needed))
		}
		next := spec.Shape{Depth: raise(asked.Depth, free.Depth), Width: raise(asked.Width, free.Width)}
		r.MaxDepth, r.MaxWidth = next.Depth, next.Width
		if next != tried && j.builds(ctx, rough(r)) != nil && j.builds(ctx, r) != nil {
			return next
		}
		tried = next
	}
	return spec.Shape{}
}
