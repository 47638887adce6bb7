package unary

import (
	"math"
)

// Empirical: a shape whose estimated cost is over these multiples of the cost to beat is dropped at
// the first, the later and the last stage of tuning. Larger ones take time, and seldom find more.
const earlyMargin, laterMargin, lastMargin = 1.4, 1.2, 1.15

// With more than so many cells, a table that is likely to fail is not worth tuning. It is empirical.
const manyCells = 64

// recipeFor returns the best recipe of a degree, if it is promising. It judges by an estimate, since
// fitting is much quicker than wiring.
func (s *search) recipeFor(v *view, kind shape, bound float64) (recipe, bool) {
	// Empirical: the squares' share of the tolerance while tuning, at most, and for a single cell.
	const firstShare, maxShare, oneCellShare = 0.2, 0.9, 0.98
	degree := kind.degree
	t := tuner{search: s, bound: bound, least: math.Inf(1)}
	t.best = recipe{view: v, shape: kind, noise: s.Tolerance * firstNoise}
	if s.Goal.Flat {
		t.best.layout.pivot = firstKnot
	}
	if degree == 1 {
		return t.best, true
	}
	t.best.share = firstShare
	scale := math.Sqrt(max(v.bulge(), s.Tolerance)) // G's, since f is about G^2
	squares := float64(float64(degree-1) * s.squareCost())
	switch {
	case kind.isRational():
		t.tuneRational()
		squares = s.squareCost()
	case degree == 2:
		t.tuneQuadratic()
	case degree == 3:
		t.tuneCubic(scale)
	default:
		t.tuneQuartic(scale)
	}
	// Cells cost in proportion to band^(-1/(degree+1)), and squares to the logarithm of their share.
	t.best.share = min(squares/math.FMA(t.count, s.knotCost(degree)/float64(degree+1), squares), maxShare)
	if t.count <= 1 {
		t.best.share = oneCellShare
	}
	return t.best, t.promising(lastMargin)
}

// tuner looks for the sign and the lever of a shape.
type tuner struct {
	*search
	bound float64 // the cost to beat
	tries int

	best         recipe
	least, count float64 // its estimated cost, and its count of cells
	fixed        float64 // the part of that cost that is not the knots'
	step         float64 // half the range of its innermost line
}

func (t *tuner) promising(margin float64) bool {
	if t.isHasty() {
		margin = 1 + (margin-1)/2
	}
	return !math.IsInf(t.least, 0) && t.least <= margin*t.bound
}

// try reports whether the shape had a gate.
func (t *tuner) try(sign, lever float64) (gated bool) {
	if t.tries > 1 && (t.fitBudgetSpent() || t.count > manyCells && t.isRuined(t.bound)) {
		return false
	}
	t.tries++
	r := t.best
	r.shape.sign, r.shape.lever = sign, lever
	const keptPart = 0.8 // empirical: the squares of another lever cost at least this much of the best's
	fit, count := t.fit(r, min(t.bound, math.FMA(-keptPart, t.fixed, t.least)))
	if fit == nil {
		return false
	}
	fixed := t.estimate(fit, 1/(8*r.share*t.Tolerance)) + float64(t.Goal.Cost(r.view.overhead, r.view.layers))
	if cost := math.FMA(count, t.knotCost(r.shape.degree), fixed); cost < t.least {
		t.best, t.least, t.count, t.fixed = r, cost, count, fixed
		if q := fit.quotient(); q != nil {
			t.step = q.ratio().Rad()
		} else if parts := fit.parts(); fit.countSquares() > 0 {
			t.step = parts[len(parts)-1].values().Rad()
		}
	}
	return fit.gated != nil
}

// estimate returns about what a skeleton's squares cost, if one of width 1 needs sqrt(demand) cells.
func (t *tuner) estimate(s *skeleton, demand float64) float64 {
	if s.gated != nil {
		const dearer, nonzeros, relus = 1.1, 10, 2 // empirical: a gate adds a lane, and neurons of its own
		return math.FMA(dearer, t.estimate(s.gated, demand), t.Goal.Cost(nonzeros, relus))
	}
	cost := 0.0
	for _, square := range s.squares {
		values := square.inner.values()
		if square.over != nil {
			const dearer = 1.2 // empirical: for the divisor's lane
			width := square.ratio().Width()
			cost = math.FMA(dearer*t.squareCost(), logarithm(demand*square.over.values().Hi*width*width), cost)
			continue
		}
		cost = math.FMA(t.squareCost(), logarithm(demand*values.Width()*values.Width()), cost)
		cost += t.estimate(square.inner, 2*demand*values.Mag())
		// Large values round so coarsely that the fit must pay for it.
		cost *= math.FMA(4*values.Mag()*values.Mag(), t.Type.Roundoff()/t.Tolerance, 1)
	}
	return cost
}

// trySigns lets each cell choose its sign, and if they disagree, tries without the gate.
func (t *tuner) trySigns(lever float64) {
	gated := t.try(0, lever)
	if gated && t.promising(earlyMargin) {
		t.try(1, lever)
		t.try(-1, lever)
	}
}

// tuneQuadratic fits without a limit on the steps of P, and then with tighter ones.
func (t *tuner) tuneQuadratic() {
	limits := []float64{0.9, 0.8, 0.7, 0.55} // empirical, as parts of the free step
	t.trySigns(math.Inf(1))
	if free := t.step; t.promising(laterMargin) && t.count > 1 && free > 0 {
		for _, limit := range limits {
			t.try(t.best.shape.sign, limit*free)
		}
	}
}

// tuneRational tightens the limit on the steps of P/W for as long as that pays. Its cells are so accurate
// that the limit often sets their number.
func (t *tuner) tuneRational() {
	const tighter, patience, maxTries = 0.75, 2, 16 // empirical
	const gentleDecay = 0.12                        // a W that varies less makes the square cheaper
	t.trySigns(math.Inf(1))
	limit := t.step
	for i, idle := 0, 0; i < maxTries && idle < patience && limit > 0 && t.promising(earlyMargin); i++ {
		before := t.least
		limit *= tighter
		if t.try(t.best.shape.sign, limit); t.least < before {
			idle = 0
		} else {
			idle++
		}
	}
	if steep, least := t.best.shape, t.least; t.promising(laterMargin) {
		t.best.shape.decay = gentleDecay
		if t.try(steep.sign, steep.lever); t.least == least {
			t.best.shape = steep
		}
	}
}

// tuneCubic scans the values at which G may start, and then closes in on the best.
func (t *tuner) tuneCubic(scale float64) {
	// Empirical: multiples of the scale, with the likeliest first, after which a poor shape is dropped.
	const likeliest = 3
	starts, halvings := []float64{-4, -2, 1, -1, -8, -3, -0.5, 0, 0.5, 2, -16}, 5
	if t.isHasty() { // only a G that starts far from 0 can follow every piece of a jagged spline
		starts, halvings = []float64{-16, -6}, 0
	}
	for i, start := range starts {
		if i == likeliest && !math.IsInf(t.bound, 0) && !t.promising(earlyMargin) {
			return
		}
		t.try(1, start*scale)
		t.try(-1, start*scale)
	}
	step := max(math.Abs(t.best.shape.lever), scale) / 4
	for i := 0; i < halvings && t.promising(laterMargin); i++ {
		from := t.best.shape
		t.try(from.sign, from.lever-step)
		t.try(from.sign, from.lever+step)
		step = float64(step / 2)
	}
}

// tuneQuartic tries three limits on the steps of G.
func (t *tuner) tuneQuartic(scale float64) {
	const usual, loose, tight = 1.0 / 8, 1.0 / 2, 1.0 / 32 // empirical, as parts of the scale
	t.trySigns(usual * scale)
	for _, limit := range []float64{loose, tight} {
		if t.promising(laterMargin) {
			t.try(t.best.shape.sign, limit*scale)
		}
	}
}
