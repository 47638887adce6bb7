package unary

import (
	"math"
)

// recipes returns the promising ones of a degree. It judges them by an estimate, since fitting is
// much quicker than wiring.
func (s *search) recipes(v *view, degree int, bound float64) []recipe {
	t := tuner{search: s, bound: bound, least: math.Inf(1)}
	t.best = recipe{view: v, shape: shape{degree: degree}, noise: s.Tolerance * 0x1p-12}
	if degree == 1 {
		return []recipe{t.best}
	}
	t.best.share = 0.2
	scale := math.Sqrt(max(v.bulge(), s.Tolerance)) // G's, since f is about G^2
	switch degree {
	case 2:
		t.trySigns(math.Inf(1))
		if t.promising(1.2) && t.count > 1 && t.step > 0 {
			for _, lever := range []float64{0.9 * t.step, 0.8 * t.step, 0.7 * t.step, 0.55 * t.step} {
				t.try(t.best.shape.sign, lever)
			}
		}
	case 3:
		t.tuneCubic(scale)
	case 4:
		t.trySigns(scale / 8)
		for _, lever := range []float64{scale / 2, scale / 32} {
			if t.promising(1.2) {
				t.try(t.best.shape.sign, lever)
			}
		}
	}
	if !t.promising(1.15) {
		return nil
	}
	// Cells cost in proportion to band^(-1/(degree+1)), and squares to the logarithm of their share.
	squares := float64(float64(degree-1) * s.foldCost())
	t.best.share = min(squares/math.FMA(t.count, s.knotCost(degree)/float64(degree+1), squares), 0.9)
	if t.count <= 1 {
		t.best.share = 0.98
	}
	return []recipe{t.best}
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
	return !math.IsInf(t.least, 0) && t.least <= margin*t.bound
}

// try reports whether the shape had a gate.
func (t *tuner) try(sign, lever float64) (gated bool) {
	if t.weary() && t.tries > 1 {
		return false
	}
	t.tries++
	r := t.best
	r.shape.sign, r.shape.lever = sign, lever
	fit, count := t.fit(r, min(t.bound, math.FMA(-0.8, t.fixed, t.least)))
	if fit == nil {
		return false
	}
	fixed := t.estimate(fit, 1/(8*r.share*t.Tolerance)) + float64(t.Goal.Cost(r.view.overhead, r.view.layers))
	if cost := math.FMA(count, t.knotCost(r.shape.degree), fixed); cost < t.least {
		t.best, t.least, t.count, t.fixed = r, cost, count, fixed
		if parts := fit.parts(); fit.countSquares() > 0 {
			t.step = parts[len(parts)-1].values().Rad()
		}
	}
	return fit.gated != nil
}

// estimate returns about what a skeleton's squares cost, if one of width 1 needs sqrt(demand) cells.
func (t *tuner) estimate(s *skeleton, demand float64) float64 {
	if s.gated != nil {
		return math.FMA(1.1, t.estimate(s.gated, demand), t.Goal.Cost(10, 2))
	}
	cost := 0.0
	for _, square := range s.squares {
		values := square.inner.values()
		cost = math.FMA(t.foldCost(), logarithm(demand*values.Width()*values.Width()), cost)
		cost += t.estimate(square.inner, 2*demand*values.Mag())
		// Large values round so coarsely that the fit must pay for it.
		cost *= math.FMA(4*values.Mag()*values.Mag(), t.Type.Roundoff()/t.Tolerance, 1)
	}
	return cost
}

// trySigns lets each cell choose its sign, and if they disagree, tries without the gate.
func (t *tuner) trySigns(lever float64) {
	if t.try(0, lever) && t.promising(1.4) {
		t.try(1, lever)
		t.try(-1, lever)
	}
}

// tuneCubic scans the values at which G may start, and then closes in on the best.
func (t *tuner) tuneCubic(scale float64) {
	for i, start := range []float64{-4, -2, 1, -1, -8, -3, -0.5, 0, 0.5, 2, -16} {
		if i == 3 && !math.IsInf(t.bound, 0) && !t.promising(1.4) {
			return
		}
		t.try(1, start*scale)
		t.try(-1, start*scale)
	}
	step := max(math.Abs(t.best.shape.lever), scale) / 4
	for i := 0; i < 5 && t.promising(1.2); i, step = i+1, float64(step/2) {
		from := t.best.shape
		t.try(from.sign, from.lever-step)
		t.try(from.sign, from.lever+step)
	}
}
