package reproducible

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/network"
)

// Limited is a builder whose user may have limited the network's depth and width.
type Limited interface {
	block.Builder
	// Limits returns those limits; zero means none.
	Limits() (depth, width int)
	// Within returns the same builder with other limits.
	Within(depth, width int) block.Builder
}

// Builder rewrites what another builder builds, and keeps its claim. If that builder is
// [Limited], the limits hold for the rewritten network.
type Builder struct{ Original block.Builder }

// Build implements [block.Builder].
func (b Builder) Build(ctx context.Context, t network.Type, eps float64) (*block.Result, error) {
	built, err := b.Original.Build(ctx, t, eps)
	if err != nil {
		return nil, err
	}
	limited, ok := b.Original.(Limited)
	if !ok {
		return rewriteResult(ctx, built, Limits{})
	}
	var limits Limits
	limits.Depth, limits.Width = limited.Limits()
	best, refusal := rewriteResult(ctx, built, limits)

	// Rewriting deepens and widens, so a shallower or narrower original may still fit. A
	// narrower one may also cost less, since wide rows over the inputs are the dearest.
	const attempts = 8
	affordable, tighter, err := 5*nonzeros(built)/2, limits, refusal
	for range attempts {
		missed, isMiss := errors.AsType[*LimitError](err)
		if err != nil && !isMiss || best != nil && nonzeros(best) <= affordable {
			break
		}
		if m := built.Network.Measures(); isMiss && !limits.allow(missed.Least.Depth, 0) {
			tighter.Depth = max(1, min(m.Depth-1, 1+m.Depth*limits.Depth/missed.Least.Depth))
		} else {
			tighter.Width = max(1, m.Width*3/4)
		}
		if built, err = limited.Within(tighter.Depth, tighter.Width).Build(ctx, t, eps); err != nil {
			break
		}
		var result *block.Result
		if result, err = rewriteResult(ctx, built, limits); err == nil && (best == nil || nonzeros(result) < nonzeros(best)) {
			best, refusal = result, nil
		}
	}
	if err := cmp.Or(ctx.Err(), refusal); err != nil {
		return nil, err
	}
	return best, nil
}

func nonzeros(r *block.Result) int { return r.Network.Measures().Nonzeros }

func rewriteResult(ctx context.Context, built *block.Result, limits Limits) (*block.Result, error) {
	n, err := Rewrite(ctx, built.Network, limits)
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
		result.Reference = &block.Reference{Name: built.Reference.Name, MaxWeight: built.Reference.MaxWeight}
	}
	result.Network, result.Notes = n, append(slices.Clone(built.Notes), note)
	return &result, nil
}
