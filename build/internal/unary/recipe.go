package unary

import (
	"cmp"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/spec"
)

// recipe says how to fit and wire a table.
type recipe struct {
	view   *view
	shape  shape
	layout hingeLayout
	share  float64 // the squares' part of what the tolerance leaves
	noise  float64 // the part of the tolerance that is set aside for rounding
}

// draft is a recipe carried out. Its plan takes on trust that the fit kept to its band.
type draft struct {
	recipe
	fit  *skeleton
	plan *Plan
}

// tryTables drafts each kind of table on each view, improves those that come near the smallest,
// and proves them in order of size until one holds.
func (s *search) tryTables(views []*view) error {
	var drafts []draft
	var nearest recipe // of those that missed
	bound := s.bestCost()
	for _, v := range views {
		for _, kind := range s.shapes(v, bound) {
			r, ok := s.recipeFor(v, kind, bound)
			if !ok {
				continue
			}
			before := s.leastTotal
			if d, ok := s.draft(r, bound); ok {
				drafts, bound = append(drafts, d), min(bound, s.cost(d.plan))
			} else if s.leastTotal < before && kind.degree > 1 {
				nearest = r
			}
		}
	}
	if math.IsInf(bound, 0) && nearest.view != nil {
		if d, ok := s.rescue(nearest); ok {
			drafts, bound = append(drafts, d), s.cost(d.plan)
		}
	}
	s.sortByCost(drafts)
	if !s.Skip.Has(spec.Refinement) && !s.isHasty() {
		s.refineBest(drafts, bound)
		s.sortByCost(drafts)
	}
	if !s.Skip.Has(spec.Teeth) && !s.isHasty() {
		drafts = append(drafts, s.toothedDrafts(drafts)...)
		s.sortByCost(drafts)
	}
	for _, d := range drafts {
		if s.cost(d.plan) >= s.bestCost() {
			break
		}
		if err := s.submit(d); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) sortByCost(drafts []draft) {
	slices.SortStableFunc(drafts, func(a, b draft) int { return cmp.Compare(s.cost(a.plan), s.cost(b.plan)) })
}

// shapes returns those that the options allow, the likeliest first, since it bounds the rest.
func (s *search) shapes(v *view, bound float64) []shape {
	const fine = 1e5 // empirical: cubics mostly beat quadratics where the function bulges by so many tolerances
	line, quadratic, cubic, quartic, rational := shape{degree: 1}, shape{degree: 2}, shape{degree: 3}, shape{degree: 4}, shape{degree: 3, decay: usualDecay}
	shapes := []shape{rational, quadratic, line, cubic, quartic}
	if v.bulge() > fine*s.Tolerance {
		shapes = []shape{rational, cubic, quartic, quadratic, line}
	}
	if s.isHasty() { // a cubic spline's own pieces nearly always win
		shapes = []shape{cubic, quadratic, line}
	}
	if s.isRuined(bound) { // the high degrees are not worth tuning again
		shapes = []shape{quadratic, line}
	}
	passes := map[shape]spec.Passes{cubic: spec.CubicCells, quartic: spec.QuarticCells, rational: spec.RationalCells}
	layers := map[shape]int{line: 1, quadratic: 2, rational: 2, cubic: 3, quartic: 3}
	goal, ok := v.goal(s.Goal)
	return slices.DeleteFunc(shapes, func(kind shape) bool {
		return !ok || s.Skip.Has(passes[kind]) || goal.MaxDepth > 0 && layers[kind] > goal.MaxDepth
	})
}

// budget returns the part of the tolerance that the fit and the squares share.
func (s *search) budget(r recipe) float64 { return s.Tolerance - r.noise - r.view.defect }

// proofSlack is the part of a fit's tolerance that is left for the slack of its proof. It is
// empirical: the sketch and the enclosure take a fineSlack each.
const proofSlack = 0x1p-7

// band returns how far the recipe's fit may stray from the sketch.
func (s *search) band(r recipe) float64 { return s.budget(r) * (1 - r.share) * (1 - proofSlack) }

// march returns the recipe's cells and their count, or none if their knots alone would cost
// more than the bound.
func (s *search) march(r recipe, bound float64) ([]cell, float64) {
	// Empirical: smaller values save time, but may pass over a table that would have won.
	const (
		treeGain   = 64   // a sum of n terms rounds about n times, and a tree of sums is not this much better
		perRoot    = 3    // nor better than so many roundings for each of the root of n
		costMargin = 1.05 // over the bound
	)
	roundings := s.Tolerance / s.spread / s.Type.Roundoff()
	resolved := math.FMA(roundings, min(treeGain, roundings/(perRoot*perRoot)), treeGain)
	worthwhile := min(math.FMA(bound, costMargin/s.knotCost(r.shape.degree), 2), resolved)
	allowed := float64(min(4*s.effort(), MaxKnots))
	most := min(worthwhile, allowed)
	cells, count := []cell(nil), math.Inf(1)
	if !(r.view.fewestCells(r.shape.degree, s.band(r)) > most) {
		m := march{r.view.sketch, r.view.x, grid{r.view.origin, s.Type}, r.shape, s.band(r)}
		cells, count = s.marches.run(s.ctx, m, int(most))
	}
	s.fitted += int(min(count, most))
	if cells == nil && worthwhile > allowed {
		s.limited = true
	}
	return cells, count
}

// fit is march, with the cells as a skeleton.
func (s *search) fit(r recipe, bound float64) (*skeleton, float64) {
	cells, count := s.march(r, bound)
	if cells == nil {
		return nil, count
	}
	return lift(cells, r.shape, r.layout), count
}

// draft carries out a recipe. Rounding is known only afterwards, so where it is large the
// recipe is tried again with shorter sums, or with more set aside.
func (s *search) draft(r recipe, bound float64) (draft, bool) {
	// Empirical. All but the first are parts of the tolerance.
	const (
		maxTries  = 4
		noisy     = 1.0 / 4  // more rounding than this calls for a careful layout,
		minGain   = 1.0 / 8  // which is kept if it saves so much
		minBudget = 1.0 / 16 // a fit that gets less is not worth its knots
	)
	for range maxTries {
		cells, _ := s.march(r, bound)
		if cells == nil {
			break
		}
		fit := lift(cells, r.shape, r.layout)
		fit.snap(r.layout, s.Type)
		// Cells that their lever keeps short leave some of the band to the squares.
		miss := s.budget(r) * (1 - r.share)
		if r.shape.isRational() {
			miss = min(miss, math.FMA(s.Tolerance, proofSlack, largestMiss(cells)))
		}
		plan := s.wire(r, fit, miss, bound)
		if plan != nil && plan.Noise > max(r.noise, s.Tolerance*noisy) && !r.layout.careful {
			careful := r
			careful.layout.careful = true
			other := s.wire(careful, fit, miss, bound)
			if other != nil && other.Noise < plan.Noise-float64(s.Tolerance*minGain) {
				r, plan = careful, other
			}
		}
		if plan == nil {
			break
		}
		if s.meets(plan) {
			return draft{r, fit, plan}, true
		}
		r.noise = max(plan.Noise, r.noise) * noiseMargin
		if !(s.budget(r) > s.Tolerance*minBudget) {
			break
		}
	}
	return draft{}, false
}

func largestMiss(cells []cell) float64 {
	return slices.MaxFunc(cells, func(a, b cell) int { return cmp.Compare(a.miss, b.miss) }).miss
}

// submit hands a draft to the proof. If the samples missed something, the squares may make up for
// it, or else a narrower band.
func (s *search) submit(d draft) error {
	margins := []float64{0.99, 0.99, 0.99} // empirical: a fit that misses twice seldom holds later,
	if s.isHasty() {
		margins = []float64{0.98, 0.95, 0.9, 0.8, 0.8} // but a jagged one misses somewhere else each time
	}
	for _, margin := range margins {
		band := float64(s.budget(d.recipe) * (1 - d.share))
		miss, accepted, err := s.proveTable(d, band*fineSlack)
		if err != nil || accepted || miss > 2*band || d.shape.teeth {
			return err
		}
		r := d.recipe
		r.share = math.FMA(r.share-1, min(band/miss, 1)*margin, 1)
		var ok bool
		if d, ok = s.draft(r, s.bestCost()); !ok {
			break
		}
	}
	return nil
}
