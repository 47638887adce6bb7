package reproducible

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/spec"
)

// Builder rewrites what another builder builds, and keeps its claim. Limits on depth and width hold
// for the rewritten network.
type Builder struct{ Original spec.Builder }

// Goal implements [spec.Builder].
func (b Builder) Goal() (spec.Goal, error) {
	if b.Original == nil {
		return spec.Goal{}, errors.New("the original builder is missing: give one")
	}
	return b.Original.Goal()
}

// Solve implements [spec.Builder]. Divisions and shared sums make long rows, which rewriting makes dear, so a
// small network for formulas is also built without them.
func (b Builder) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	const longRows = spec.RationalCells | spec.Quotients | spec.SharedSums
	const fewNonzeros = 256 // empirical: they save a larger network more than they cost
	ctx = cmp.Or(ctx, context.Background())
	goal, err := b.Goal()
	if err != nil {
		return nil, err
	}
	r.Preferences = r.Or(goal.Preferences)
	best, err := b.fit(ctx, goal, r)
	mayGain := err == nil && nonzeros(best) <= fewNonzeros || errors.As(err, new(*shapeError))
	if !mayGain || goal.Formulas == nil {
		return best, err
	}
	r.Skip |= longRows
	other, otherErr := b.fit(ctx, goal, r)
	if otherErr == nil && (err != nil || r.Minimize.Less(other.Network.Measures(), best.Network.Measures())) {
		return other, nil
	}
	return best, cmp.Or(ctx.Err(), err)
}

// fit looks for an original that is within the limits once it is rewritten. Rewriting deepens and widens, so where
// the first is not, a shallower or narrower one may be. For formulas a narrower one may also cost less, since wide
// rows over the inputs are the dearest.
func (b Builder) fit(ctx context.Context, goal spec.Goal, r spec.Request) (*spec.Result, error) {
	const attempts, usualGrowth, narrower, narrow = 8, 2.5, 0.75, 10 // empirical
	limits := r.Shape()
	r.MaxNonzeros = min(cmp.Or(r.MaxNonzeros, maxNonzeros), maxWeights(goal, limits))
	built, err := b.Original.Solve(ctx, r)
	if err != nil {
		return nil, err
	}
	best, refusal := rewriteResult(ctx, built, limits)
	affordable, err := usualGrowth*float64(nonzeros(built)), refusal
	for range attempts {
		missed, isMiss := errors.AsType[*shapeError](err)
		if err != nil && !isMiss || best != nil && (goal.Formulas == nil || float64(nonzeros(best)) <= affordable) {
			break
		}
		if m := built.Network.Measures(); isMiss && !limits.Allows(missed.least.Depth, 0) {
			r.MaxDepth = max(1, min(m.Depth-1, 1+m.Depth*limits.Depth/missed.least.Depth))
		} else if limits.Width > 0 && m.Width <= narrow { // one neuron more or less changes the whole design
			r.MaxWidth = max(1, m.Width-1)
		} else {
			r.MaxWidth = max(1, int(narrower*float64(m.Width)))
		}
		if built, err = b.Original.Solve(ctx, r); err != nil {
			break
		}
		var result *spec.Result
		if result, err = rewriteResult(ctx, built, limits); err == nil && (best == nil || nonzeros(result) < nonzeros(best)) {
			best, refusal = result, nil
		}
	}
	if err := cmp.Or(ctx.Err(), refusal); err != nil {
		return nil, err
	}
	return best, nil
}

// maxWeights returns a size past which an original cannot be rewritten within a limit on depth.
// Each of its weights lies on some path to an output, and d layers of rows with two terms have only
// 2^d paths.
func maxWeights(goal spec.Goal, limits spec.Shape) int {
	const small, deep = 1 << 16, 22
	outputs := len(goal.Formulas)
	if goal.Original != nil {
		outputs = goal.Original.Outputs()
	}
	if limits.Depth <= 0 || limits.Depth >= deep {
		return maxNonzeros
	}
	return int(min(max(int64(outputs)<<(limits.Depth+1), small), maxNonzeros))
}

func nonzeros(r *spec.Result) int { return r.Network.Measures().Nonzeros }

func rewriteResult(ctx context.Context, built *spec.Result, limits spec.Shape) (*spec.Result, error) {
	n, hints, err := rewrite(ctx, built.Network, hintsOf(built), limits)
	if err != nil {
		return nil, err
	}
	if n == built.Network {
		return built, nil
	}
	result, before := *built, nonzeros(built)
	note := fmt.Sprintf("rewritten to be reproducible, from %d nonzeros", before)
	if built.Reference != nil {
		note += "; the theorem's width and depth are waived"
		result.Reference = &spec.Reference{Name: built.Reference.Name, MaxWeight: built.Reference.MaxWeight}
	}
	result.Network, result.Hints, result.Notes = n, hints, append(slices.Clone(built.Notes), note)
	if built.Claim != nil && built.Claim.Certificate != "" {
		copied := *built.Claim
		if copied.Certificate, result.Claim = "", &copied; hints != nil {
			copied.Certificate = hints.Encode()
		}
	}
	return &result, nil
}
