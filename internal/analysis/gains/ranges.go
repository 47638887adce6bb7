package gains

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Ranges encloses the nodes' operations on the box, with no local errors. It serves where interval
// arithmetic has lost track of them, as along a loop.
//
// aim is given each node's range at some samples, and returns one to be shown. Its ends may be infinite.
// The result holds in any case, and is nil if nothing is aimed at.
func Ranges(ctx context.Context, p *program.Program, work int, aim func(v int, sampled interval.Interval) interval.Interval) ([]interval.Interval, error) {
	const sampleCount, tileHalvings = 256, 9 // empirical
	a := New(p, Options{Work: work})
	samples, err := a.Sample(ctx, sampleCount)
	if err != nil {
		return nil, err
	}
	goals, isAimed := make([]interval.Interval, len(p.Nodes)), false
	for v, sampled := range samples.Ranges {
		if goals[v] = interval.Entire(); sampled.IsFinite() {
			goals[v] = aim(v, sampled)
		}
		isAimed = isAimed || goals[v] != interval.Entire()
	}
	if !isAimed {
		return nil, nil
	}
	for v, n := range p.Nodes {
		if n.Op == program.Apply {
			a.finest[v] = max(a.finest[v], interval.ExponentAbove(min(samples.Ranges[n.Args[0]].Width(), 1))-tileHalvings)
		}
	}
	found, err := a.newCover(ctx).refine(ctx, a.budget, func(c cell) (excess float64) {
		for v, r := range c.ranges {
			if !goals[v].Encloses(r) {
				excess = max(excess, 2+min(r.Width(), math.MaxFloat64)/max(samples.Ranges[v].Width(), math.SmallestNonzeroFloat64))
			}
		}
		return excess
	})
	return found.Ranges, err
}
