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
	result, refusal := rewriteResult(ctx, built, limits)

	// Rewriting deepens and widens, so a shallower or narrower original may still fit.
	const attempts = 8
	tighter, err := limits, refusal
	for range attempts {
		missed, ok := errors.AsType[*LimitError](err)
		if !ok {
			break
		}
		tighter = tighter.tightened(built.Network.Measures(), missed)
		if built, err = limited.Within(tighter.Depth, tighter.Width).Build(ctx, t, eps); err != nil {
			break
		}
		if result, err = rewriteResult(ctx, built, limits); err == nil {
			return result, nil
		}
	}
	return result, cmp.Or(ctx.Err(), refusal)
}

// tightened returns the limits for the next original, after one of size m has missed.
func (l Limits) tightened(m network.Measures, missed *LimitError) Limits {
	if missed.Limits.allow(missed.Least.Depth, 0) {
		l.Width = max(1, m.Width*3/4)
	} else {
		l.Depth = max(1, min(m.Depth-1, 1+m.Depth*missed.Limits.Depth/missed.Least.Depth))
	}
	return l
}

func rewriteResult(ctx context.Context, built *block.Result, limits Limits) (*block.Result, error) {
	n, err := Rewrite(ctx, built.Network, limits)
	if err != nil {
		return nil, err
	}
	if n == built.Network {
		return built, nil
	}
	result, before := *built, built.Network.Measures().Nonzeros
	note := fmt.Sprintf("rewritten to be reproducible, from %d nonzeros", before)
	if built.Reference != nil {
		note += "; the theorem's width and depth are waived"
		result.Reference = &block.Reference{Name: built.Reference.Name, MaxWeight: built.Reference.MaxWeight}
	}
	result.Network, result.Notes = n, append(slices.Clone(built.Notes), note)
	return &result, nil
}
