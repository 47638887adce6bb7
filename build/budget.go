package build

import (
	"math"
	"slices"
)

// leastShare keeps a part of the tolerance from underflowing to 0.
const leastShare = 0x1p-1000

// allowance is a step's part of the tolerance.
type allowance struct {
	total float64 // for the step's Error, with what its arguments bring
	own   float64 // planned for its own block
}

// allowsConstant reports whether a constant is close enough to an approximated quantity.
func (a allowance) allowsConstant(s *step) bool { return s.inexact && s.bounds.Rad() <= a.total }

// budget shares a tolerance among the steps, from the outputs back.
//
// The total size is least when each block's effect on the output is in proportion to its
// marginal cost, the nonzeros that it would save were its tolerance e times as large.
// Those costs depend on the tolerances, so the shares are worked out twice.
func (p *plan) budget(tolerance float64) map[*step]allowance {
	var shares map[*step]allowance
	for round := range 2 {
		own, all := map[*step]float64{}, map[*step]float64{}
		for _, s := range p.steps {
			at := tolerance
			if round > 0 && shares[s].own > 0 {
				at = shares[s].own
			}
			own[s] = s.price.steps + float64(cellCost/4.0*s.price.cells)/fourthRoot(at)
			all[s] = (own[s] + s.argumentCost(all)) / float64(s.readers)
		}
		shares = p.share(tolerance, own, all)
	}
	return shares
}

// hinges estimates the neurons that the plan takes if each block is a broken line, given
// those of each step at a tolerance of 1.
func (p *plan) hinges(tolerance float64, of func(*step) float64) float64 {
	hinges, budget := 0.0, p.budget(tolerance)
	for _, s := range p.steps {
		if own := budget[s].own; own > 0 {
			hinges += of(s) / math.Sqrt(own)
		}
	}
	return hinges
}

// argumentCost adds up the costs of a step's arguments.
func (s *step) argumentCost(costs map[*step]float64) float64 {
	sum := 0.0
	for _, arg := range s.args {
		sum += costs[arg]
	}
	return sum
}

// share hands out the tolerance, given the marginal cost of each step's own block, and the
// part that each reader bears of all blocks up to it. Of its readers' demands, a step
// meets the strictest.
func (p *plan) share(tolerance float64, own, all map[*step]float64) map[*step]allowance {
	shares := map[*step]allowance{}
	demand := func(s *step, total float64) {
		if a, ok := shares[s]; !ok || total < a.total {
			shares[s] = allowance{total: total}
		}
	}
	for _, s := range p.outputs {
		demand(s, tolerance)
	}
	for _, s := range slices.Backward(p.steps) {
		if !s.inexact {
			continue
		}
		total, cost := shares[s].total, own[s]+s.argumentCost(all)
		shares[s] = allowance{total, total * (own[s] / cost)}
		_, either := s.op.(maximum) // only the larger error passes
		for i, arg := range s.args {
			switch {
			case either:
				demand(arg, total)
			case arg.inexact:
				demand(arg, max(s.op.allow(i, max(total*(all[arg]/cost), leastShare)), leastShare))
			}
		}
	}
	return shares
}

// tolerance returns what is left for a step's own block once its arguments have spent
// their part, so that what they leave unused is handed on.
func (w *wirer) tolerance(s *step, a allowance, spent float64) float64 {
	left := a.total - spent
	if !(left > a.own/2) {
		left = max(a.own/2, spent/16) // overspent, so accuracy here would be wasted
	}
	return max(left, resolution(w.problem.Type, s.bounds.Rad()))
}
