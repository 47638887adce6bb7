package unary

import "math"

// refineBest refines the first few drafts and the plain broken line, if they cost little more than the bound.
func (s *search) refineBest(drafts []draft, bound float64) {
	// Empirical: refinement seldom gains more than a tenth and a few weights.
	const maxRefined, maxGain, fewNonzeros, fewRelus = 3, 1.1, 6, 2
	near := math.FMA(bound, maxGain, s.Goal.Cost(fewNonzeros, fewRelus))
	for i, d := range drafts {
		plain := d.shape.degree == 1 && d.view.layers == 0
		if s.cost(d.plan) <= near && (i < maxRefined || plain) {
			drafts[i] = s.refine(d)
		}
	}
}

// refine returns the smallest draft among some variations. Sizes come in steps, so it pays to
// try several that the estimates cannot tell apart.
func (s *search) refine(d draft) draft {
	try := func(r recipe) {
		if s.fitBudgetSpent() {
			return
		}
		if other, ok := s.draft(r, s.cost(d.plan)); ok && s.cost(other.plan) < s.cost(d.plan) {
			d = other
		}
	}
	tryPivots := func() {
		r := d.recipe
		for _, pivot := range pivots {
			r.layout.pivot = pivot
			try(r)
		}
	}
	if !s.Goal.Flat {
		tryPivots()
	}
	if d.fit.countSquares() == 0 {
		return d
	}
	// Empirical: more trials cost time and save a few weights, which matter most in a small table.
	const minTrials, maxTrials, trialKnots = 4, 16, 200
	first := d.recipe
	for i := range min(maxTrials, minTrials+trialKnots/len(d.fit.knots())) {
		try(s.filled(first.variation(i)))
	}
	tryPivots()
	return d
}

// variation returns the i-th of a sequence of recipes near this one.
func (r recipe) variation(i int) recipe {
	const spread = 1.5 // the odds of the share vary by 1/2 to 2, and the lever by 5/8 to 11/8; empirical
	// The R2 low-discrepancy sequence spreads them evenly over shares and levers.
	const uStep, vStep = 0.7548776662, 0.5698402910
	_, u := math.Modf(float64(float64(i) * uStep))
	_, v := math.Modf(float64(float64(i) * vStep))
	odds := float64(r.share / (1 - r.share) * math.FMA(spread*u, u, 0.5))
	r.share = odds / (1 + odds)
	r.shape.lever *= math.FMA(v-0.5, spread*math.Abs(v-0.5), 1)
	return r
}

// rescue tries variations of a recipe that rounding kept from the tolerance. That of a short table varies
// by a factor of two among them.
func (s *search) rescue(r recipe) (draft, bool) {
	const trials, nearMiss = 8, 2.5 // empirical
	if cells, _ := s.march(r, math.Inf(1)); len(cells) > manyCells || s.leastTotal > nearMiss*s.Tolerance {
		return draft{}, false
	}
	for i := range trials {
		if d, ok := s.draft(r.variation(i), math.Inf(1)); ok {
			return d, true
		}
	}
	return draft{}, false
}

// filled returns the recipe with a band just wide enough for the nearest whole number of cells.
func (s *search) filled(r recipe) recipe {
	if s.fitBudgetSpent() {
		return r
	}
	if cells, count := s.march(r, math.Inf(1)); len(cells) > 1 {
		const spare = 0.04                                            // of a cell; empirical: without it a sliver of a cell is often left over
		if r.shape.isRational() && largestMiss(cells) < s.band(r)/2 { // the lever sets their lengths
			r.shape.lever *= count / (math.Round(count) - spare)
			return r
		}
		band := 1 - r.share
		for range r.shape.degree + 1 {
			band *= count / (math.Round(count) - spare)
		}
		if band < 1 {
			r.share = 1 - float64(band)
		}
	}
	return r
}
