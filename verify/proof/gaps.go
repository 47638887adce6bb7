package proof

import (
	"cmp"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// This file holds heuristics, which decide how closely a [separator] encloses its sums, and not whether
// it does. Its constants are empirical.

// pays reports whether groups are worth separating. One search does better on the only group of several
// coordinates if the others are linear: it needs no cuts for those, and bounds both signs at once.
func pays(groups []*group) bool {
	bends := func(e *formula.Expr) bool {
		return slices.ContainsFunc(summands(e), func(s summand) bool { return !s.of.IsConstant() && s.of.Op() != formula.OpVar })
	}
	bent := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return !slices.ContainsFunc(g.targets, bends) })
	return len(bent) > 1 || len(bent) == 1 && len(bent[0].box) == 1
}

// goal says by how much the bound on a sum may exceed the largest value seen.
type goal struct {
	first, finest float64
	level         func(seen float64) float64 // the bound that will do
}

// next returns the gap for another search, or 0 if there is no need or no hope.
func (g goal) next(gap float64, sum extreme) float64 {
	level := g.level(sum.seen)
	if !(sum.bound > level) || gap <= g.finest {
		return 0
	}
	return max(min(level-sum.seen, gap)/2, g.finest)
}

// errorGoal is for one sign of one output's error, after others have shown some. It asks for a bound
// that is tight, and within the problem's limits unless the error is not.
func (s *separator) errorGoal(before float64) goal {
	const first, finest, tightness = 0x1p-9, 0x1p-16, 1.005
	p := s.problem
	return goal{first * p.Bound, finest * p.Bound, func(seen float64) float64 {
		seen = max(seen, before)
		level := float64(tightness * seen)
		for _, limit := range []float64{p.Bound - min(s.rounding, cmp.Or(p.Rounding, s.rounding)), orInfinity(p.MostError)} {
			if seen < limit {
				level = min(level, limit)
			}
		}
		return level
	}}
}

// laneGoal is for showing that a node stays on one side of a knot. It also sets by how much it need not.
func (s *separator) laneGoal(z *state, knot float64) goal {
	const ofBound, ofRadius, first, finest = 0x1p-6, 0x1p-12, 0x1p-8, 0x1p-10
	z.crossing = min(ofBound*s.problem.Bound, ofRadius*z.rad)
	return goal{first * z.rad, finest * z.crossing, func(seen float64) float64 {
		if seen > knot+z.crossing {
			return math.Inf(1)
		}
		return knot
	}}
}

// sideOf returns 1 if a sum is below a knot in the middle of the box, and otherwise -1.
func sideOf(knot, bias float64, addends []*addend) float64 {
	for _, a := range addends {
		bias += a.centre
	}
	return math.Copysign(1, knot-bias)
}

// inputAt returns about the input at which sign times a sum of addends was seen to be largest.
func (s *separator) inputAt(addends []*addend, sign float64) []float64 {
	whole, dtype := s.problem.Box, s.circuit.dtype
	x := make([]float64, len(whole))
	for _, a := range addends {
		at := a.extremeOf(sign).at
		for k, input := range a.inputs {
			side := whole[input]
			switch {
			case at == nil:
				x[input] = side.Mid()
			case a.weights == nil:
				x[input] = at[k]
			default: // on the diagonal along which the form rises
				x[input] = math.FMA((at[0]-a.box[0].Mid())/a.box[0].Rad(), math.Copysign(side.Rad(), a.weights[k].Lo), side.Mid())
			}
			x[input] = min(max(dtype.Round(x[input]), dtype.RoundUp(side.Lo)), dtype.RoundDown(side.Hi))
			x[input] = min(max(x[input], side.Lo), side.Hi)
		}
	}
	return x
}
