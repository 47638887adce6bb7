package proof

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/relu2onnx/relu2onnx/formula"
)

// This file holds heuristics, which decide when a search is given up and not what it proves.

// leastTrial is the number of cells, about a fifth of a second, after which it pays to ask whether
// work is in vain.
const leastTrial = 1 << 15

// lags reports whether a search has decided less than t^2 of the box, after a share t >= 1/8 of its
// budget. The worst cells come first, so one that will finish may well lag behind t.
func (o outcome) lags(whole formula.Box, above float64, budget int64) bool {
	t := float64(o.spent) / float64(budget)
	return o.spent >= leastTrial && t >= 0.125 && 1-o.share(whole, above) < t*t
}

// firstReview is the work after which [search.outOfReach] adds little to it.
func (s *search) firstReview() int64 { return max(leastTrial/2, 64*s.root.cost) }

// outOfReach reports whether it would take far more than the budget to bring the open cells down to a goal.
//
// On average a [search.sounding] is that work. Capped at 4 budgets, it is less. If the budget does
// suffice, its variance is then at most 3 squared budgets. So a mean of n that exceeds the
// budget by 8/sqrt(n) of it would be 4.6 standard deviations too high.
func (s *search) outOfReach(ctx context.Context, open []cell, goal float64, budget int64) (bool, error) {
	const batch, mostSoundings = 16, 128
	total, most := 0.0, 4*float64(budget)
	for n := batch; n <= mostSoundings; n += batch {
		var works [batch]float64
		err := s.crew.each(ctx, batch, func(e *examiner, i int) {
			works[i] = s.sounding(e, rand.New(rand.NewPCG(uint64(n), uint64(i))), open, goal, most)
		})
		for _, work := range works {
			total += work
		}
		mean := total / float64(n) / float64(budget)
		if err != nil || mean < 1.5 || mean > 1+8/math.Sqrt(float64(n)) {
			return mean >= 1.5, err
		}
	}
	return false, nil
}

// sounding follows a random point of the box, from the open cell that holds it down to one that meets
// the goal. It counts each cell on the way as often as such cells would fill the box, which is Knuth's
// estimate of the size of a tree. It leaves the search as it was.
func (s *search) sounding(e *examiner, random *rand.Rand, open []cell, goal, most float64) (work float64) {
	at := random.Float64()
	for _, c := range open {
		if at -= volume(c.box, s.root.box); at >= 0 {
			continue
		}
		for e.best = s.best; c.bound > goal && c.cut.axis >= 0 && work < most; {
			halves := c.cut.split(c.box)
			half := halves[0]
			if random.Float64() >= volume(half, c.box) {
				half = halves[1]
			}
			c = e.examine(c, half)
			work += float64(c.cost) / volume(half, s.root.box)
		}
		break
	}
	return min(work, most)
}

// share returns about what part of the whole box the open cells above a bound make up.
func (o outcome) share(whole formula.Box, above float64) float64 {
	total := 0.0
	for _, c := range o.open {
		if c.bound > above {
			total += volume(c.box, whole)
		}
	}
	return min(total, 1)
}

// volume returns about what share of the whole box a part of it is.
func volume(part, whole formula.Box) float64 {
	share := 1.0
	for i, side := range part {
		if !whole[i].IsPoint() {
			share *= side.Rad() / whole[i].Rad()
		}
	}
	return float64(share)
}
