package unary

import (
	"cmp"
	"math"
	"slices"
)

// recipe says how to fit and wire a table.
type recipe struct {
	view  *view
	shape shape
	table table
	share float64 // the squares' part of what the tolerance leaves
	noise float64 // the part of the tolerance that is set aside for rounding
}

// draft is a recipe carried out. Its plan takes on trust that the fit kept to its band.
type draft struct {
	recipe
	fit  *skeleton
	plan *Plan
}

// tryTables drafts each kind of table on each view, refines those that come near the smallest,
// and proves them in order of size until one holds.
func (s *search) tryTables(views []*view) error {
	var drafts []draft
	bound := s.bestCost()
	near := func(cost float64) bool { return cost <= math.FMA(bound, 1.1, s.Goal.Cost(6, 2)) }
	for _, v := range views {
		for _, degree := range s.degrees(v, bound) {
			for _, r := range s.recipes(v, degree, bound) {
				if d, ok := s.draft(r, bound); ok {
					drafts, bound = append(drafts, d), min(bound, s.cost(d.plan))
				}
			}
		}
	}
	byCost := func(a, b draft) int { return cmp.Compare(s.cost(a.plan), s.cost(b.plan)) }
	slices.SortStableFunc(drafts, byCost)
	const mostRefined = 3
	for i, d := range drafts {
		if plain := d.shape.degree == 1 && d.view.layers == 0; near(s.cost(d.plan)) && (i < mostRefined || plain) {
			drafts[i] = s.refine(d)
		}
	}
	slices.SortStableFunc(drafts, byCost)
	// Teeth save at most half a weight a knot, and a little of the square.
	for _, d := range drafts {
		saving := s.Goal.Cost(len(d.fit.knots())/2+4, 1)
		if d.shape.degree == 2 && s.cost(d.plan)-saving < s.cost(drafts[0].plan) && !s.weary() {
			if toothed, ok := s.tryTeeth(d); ok {
				drafts = append(drafts, toothed)
			}
		}
	}
	slices.SortStableFunc(drafts, byCost)
	for _, d := range drafts {
		if s.cost(d.plan) >= s.bestCost() {
			break
		}
		if err := s.prove(d); err != nil {
			return err
		}
	}
	return nil
}

// degrees returns those that the depth allows, the likeliest first, since it bounds the rest.
func (s *search) degrees(v *view, bound float64) []int {
	degrees := []int{2, 1, 3, 4}
	if v.bulge() > 1e5*s.Tolerance {
		degrees = []int{3, 4, 2, 1}
	}
	// If rounding has ruined every table so far, the high degrees are not worth tuning again.
	if math.IsInf(bound, 0) && s.leastTotal > 2*s.Tolerance && !math.IsInf(s.leastTotal, 0) {
		degrees = []int{2, 1}
	}
	goal, ok := v.goal(s.Goal)
	return slices.DeleteFunc(degrees, func(degree int) bool {
		return !ok || goal.MaxDepth > 0 && min(degree, 3) > goal.MaxDepth || s.MaxDegree > 0 && degree > s.MaxDegree
	})
}

// budget returns the part of the tolerance that the fit and the squares share.
func (s *search) budget(r recipe) float64 { return s.Tolerance - r.noise - r.view.defect }

// proofSlack is the part of a fit's tolerance that is left for the slack of its proof.
const proofSlack = 0x1p-7

// band returns how far the recipe's fit may stray from the sketch.
func (s *search) band(r recipe) float64 { return s.budget(r) * (1 - r.share) * (1 - proofSlack) }

// march returns the recipe's cells and their count, or none if their knots alone would cost
// more than the bound.
func (s *search) march(r recipe, bound float64) ([]cell, float64) {
	// A sum of n terms rounds about n times, and a tree of sums is not 64 times better.
	resolved := math.FMA(64/s.Type.Roundoff(), s.Tolerance/s.spread, 64)
	most := min(math.FMA(bound, 1.05/s.knotCost(r.shape.degree), 2), resolved)
	limit := float64(min(4*s.effort(), MaxKnots))
	cells, count := []cell(nil), math.Inf(1)
	if !(r.view.fewestCells(r.shape.degree, s.band(r)) > min(most, limit)) {
		cells, count = s.marches.run(s.ctx, march{r.view.sketch, r.view.x, grid{r.view.origin, s.Type}, r.shape, s.band(r)}, int(min(most, limit)))
	}
	s.fitted += int(min(count, most, limit))
	s.limited = s.limited || cells == nil && most > limit
	return cells, count
}

// fit is march, with the cells as a skeleton.
func (s *search) fit(r recipe, bound float64) (*skeleton, float64) {
	cells, count := s.march(r, bound)
	if cells == nil {
		return nil, count
	}
	return lift(cells, r.shape, r.table), count
}

// wire returns the plan for a fit that lies within miss of the view's function.
func (s *search) wire(r recipe, fit *skeleton, miss float64) *Plan {
	goal, _ := r.view.goal(s.Goal)
	return s.measure(r.view, fit.wiring(r.table, s.budget(r)-miss, goal, r.view.gated), miss, fit.String())
}

// draft carries out a recipe. Rounding is known only afterwards, so where it is large the
// recipe is tried again with shorter sums, or with more set aside.
func (s *search) draft(r recipe, bound float64) (draft, bool) {
	for range 4 {
		fit, _ := s.fit(r, bound)
		if fit == nil {
			break
		}
		fit.snap(r.table, s.Type)
		miss := s.budget(r) * (1 - r.share)
		plan := s.wire(r, fit, miss)
		if plan != nil && plan.Noise > max(r.noise, s.Tolerance/4) && !r.table.careful {
			careful := r
			careful.table.careful = true
			if other := s.wire(careful, fit, miss); other != nil && other.Noise < plan.Noise-float64(s.Tolerance/8) {
				r, plan = careful, other
			}
		}
		if plan == nil {
			break
		}
		if s.meets(plan) {
			return draft{r, fit, plan}, true
		}
		if r.noise = max(plan.Noise, r.noise) * noiseMargin; !(s.budget(r) > s.Tolerance/16) {
			break
		}
	}
	return draft{}, false
}

// refine returns the smallest draft among some variations. Sizes come in steps, so it pays to
// try several that the estimates cannot tell apart.
func (s *search) refine(d draft) draft {
	try := func(r recipe) {
		if s.weary() {
			return
		}
		if other, ok := s.draft(r, s.cost(d.plan)); ok && s.cost(other.plan) < s.cost(d.plan) {
			d = other
		}
	}
	tryPivots := func() {
		r := d.recipe
		for _, r.table.pivot = range pivots {
			try(r)
		}
	}
	tryPivots()
	if d.fit.countSquares() == 0 {
		return d
	}
	// Multiples of two irrational numbers spread the trials evenly over shares and levers.
	first := d.recipe
	for i := range min(16, 4+200/len(d.fit.knots())) {
		_, u := math.Modf(float64(float64(i) * 0.7548776662))
		_, v := math.Modf(float64(float64(i) * 0.5698402910))
		r, odds := first, float64(first.share/(1-first.share)*math.FMA(1.5*u, u, 0.5))
		r.share = odds / (1 + odds)
		r.shape.lever *= math.FMA(v-0.5, 1.5*math.Abs(v-0.5), 1)
		try(s.filled(r))
	}
	tryPivots()
	return d
}

// filled returns the recipe with a band just wide enough for the nearest whole number of cells.
func (s *search) filled(r recipe) recipe {
	if s.weary() {
		return r
	}
	if cells, count := s.march(r, math.Inf(1)); len(cells) > 1 {
		band := 1 - r.share
		for range r.shape.degree + 1 {
			band *= count / (math.Round(count) - 0.04)
		}
		if band < 1 {
			r.share = 1 - float64(band)
		}
	}
	return r
}

// prove bounds the error of a draft's fit and submits the plan. If the samples missed something,
// the squares may make up for it, or else a narrower band.
func (s *search) prove(d draft) error {
	for range 3 {
		band := float64(s.budget(d.recipe) * (1 - d.share))
		miss, err := d.fit.distance(s.ctx, d.view.f, d.shape.degree, band/256)
		if err != nil {
			return err
		}
		if s.accept(s.wire(d.recipe, d.fit, miss)) || miss > 2*band || d.shape.teeth {
			break
		}
		r := d.recipe
		r.share = math.FMA(r.share-1, min(band/miss, 1)*0.99, 1)
		var ok bool
		if d, ok = s.draft(r, s.bestCost()); !ok {
			break
		}
	}
	return nil
}
