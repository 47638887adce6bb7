package compile

import (
	"context"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/densetime"
)

// A dense runtime pays for each layer, and for the product of two widths in a row. Blocks are told of the first, and
// the second is met by trial.

// fastest has a front end choose among deep blocks and among flat ones, and keeps the faster network.
func (c *Compiler) fastest(ctx context.Context, choose func(*Compiler) (*Outcome, error)) (*Outcome, error) {
	deep, err := choose(c)
	if err != nil || deep.Measures.Depth <= 2 {
		return deep, err
	}
	deep = deep.shallower(ctx)
	const margin = 1.5 // hinges are only estimated; empirical
	flat := *c
	flat.maxHinges = margin * densetime.Hinges(deep.Network)
	if found, err := choose(&flat); err == nil && c.problem.Prefers(found.Proved, deep.Proved) {
		return found, nil
	}
	return deep, nil
}

// shallower allows a plan ever fewer layers, until that is far slower, and returns the fastest network.
func (o *Outcome) shallower(ctx context.Context) *Outcome {
	const maxTries, maxBlocks, shortSteps, farSlower = 8, 16, 6, 1.25 // empirical
	best, j, l := o, o.job, o.layout
	l.layers = o.Measures.Depth - 1
	for range maxTries {
		if l.layers -= max(l.layers/shortSteps, 1); l.layers < max(j.LeastDepth(j.Plan)-1, 2) || j.blocks == 0 || j.blocks > maxBlocks {
			break
		}
		found, err := o.again(ctx, l)
		if err != nil || densetime.Row(found.Network) > farSlower*densetime.Row(o.Network) {
			break
		}
		if j.problem.Shape().Holds(found.Measures) && j.problem.Prefers(found.Proved, best.Proved) {
			best = found
		}
	}
	return best
}

// inTurn runs ever fewer blocks side by side, for as long as that is faster.
func (j *job) inTurn(ctx context.Context, best *Outcome, shape spec.Shape) (*Outcome, error) {
	const narrowest = 16 // a vector's lanes
	for room := best.Measures.Width / 2; room >= narrowest && j.blocks > 1; room /= 2 {
		narrow, err := j.solve(ctx, layout{room: room}, best.Tolerance)
		if err != nil || !shape.Holds(narrow.Measures) || !j.problem.Prefers(narrow.Proved, best.Proved) {
			break
		}
		best = narrow
	}
	return best, ctx.Err()
}

// isSlowToRead reports whether a block's result is so long a sum that a layer for it costs less than its readers would.
func (w *wirer) isSlowToRead(v int, out block.Signal) bool {
	const longSum = 32 // empirical
	return w.problem.Minimize == spec.Time && w.layers == 0 && w.places[v].layersAfter > 0 && out.Terms() >= longSum
}
