package unary

import (
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/square"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// period is one whose w lies in [0, halves], and fills a whole period.
type period struct {
	program.Period
	halves float64
}

// findPeriod looks for one of which f has more than two on x.
func findPeriod(f *formula.Expr, x interval.Interval) (period, bool) {
	p, ok := program.FindPeriod(f, x)
	w := p.Rate.Mul(x).Add(p.Phase)
	const maxHalves = 0x1p48 // whole numbers up to here, and the knots made of them, are exact
	if !ok || !(w.Mag() < maxHalves && p.Rate.Mig()*x.Width() > 4) {
		return period{}, false
	}
	shift := -2 * math.Floor(w.Lo/2)
	p.Phase = p.Phase.Shift(shift)
	return period{p, math.Ceil(w.Shift(shift).Hi)}, true
}

// view returns the view of half a period, without its function. Each fold takes w to its
// distance from the nearest even multiple of a whole number, which cos(pi w) cannot tell from w.
func (p period) view(steps []float64) view {
	v := view{x: interval.Interval{Hi: 1}, layers: len(steps), overhead: periodOverhead * len(steps)}
	v.folds = []string{fmt.Sprintf("%.0f half periods", p.halves)}
	v.unfold = func(inner wiring) wiring {
		return func(c *block.Circuit, z, base block.Signal) block.Signal {
			w := z.Times(p.Rate).Plus(p.Phase).Narrow(interval.Interval{Hi: p.halves})
			for _, step := range steps {
				hinges, weights := []block.Hinge{{}}, []float64{1}
				for knot, weight := step, -2.0; knot < w.Range().Hi; knot, weight = knot+step, -weight {
					hinges, weights = append(hinges, block.Hinge{Knot: knot}), append(weights, weight)
				}
				folded := c.Hinges(w, hinges...).Combine(weights...).Narrow(interval.Interval{Hi: step})
				c.NoteFold(p.Phase.Mid(), step, w, folded)
				w = folded
			}
			return inner(c, w, base)
		}
	}
	return v
}

// stepsFor returns the steps of the least whole radix that leaves most of a goal's depth to the table.
func (p period) stepsFor(goal square.Goal) []float64 {
	// Empirical: a larger radix saves layers, and costs a hinge more in each.
	const depthShares, maxRadix, growth = 3, 1 << 12, 1.0 / 8
	radix := 2.0
	for goal.MaxDepth > 0 && len(p.steps(radix)) > max(goal.MaxDepth/depthShares, 1) && radix < maxRadix {
		radix += math.Ceil(radix * growth)
	}
	return p.steps(radix)
}

// steps returns the powers of the radix below the range of w, the largest first.
func (p period) steps(radix float64) []float64 {
	var steps []float64
	for step := 1.0; step < p.halves; step *= radix {
		steps = append(steps, step)
	}
	slices.Reverse(steps)
	return steps
}
