package compile

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/gains"
)

// LeastRelus estimates the ReLUs of an unranged plan from its gains at a few points, in a small part of the time that
// compiling takes. It is meant to be low, and is 0 if the points tell nothing.
func (c *Compiler) LeastRelus(ctx context.Context, p *Plan) int {
	// A block takes its hinges, or squares in place of more than so many. The constants are empirical.
	const points, maxEach = 24, 14
	if p.surveyed() > rangingWork/points {
		return 0
	}
	j := c.newJob(ctx, p)
	samples, err := gains.New(j.Program, gains.Options{Gains: true, Work: rangingWork, Weights: j.outputWeights()}).Sample(ctx, points)
	if err != nil || !samples.IsBounded() {
		return 0
	}
	j.assess(ctx, samples.Ranges)
	relus := 0.0
	for v, share := range j.newBudget(j.problem.Limit(), &samples).planned {
		if hinges := j.prices[v].Hinges / math.Sqrt(share); j.places[v].approximates && hinges > 0 {
			relus += min(hinges, maxEach)
		}
	}
	return int(relus)
}
