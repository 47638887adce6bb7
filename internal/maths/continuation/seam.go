package continuation

import (
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// This file removes steps, signs and comparisons. One that does not change on the box becomes a number. Otherwise,
// let u be what it tests. A formula that holds it is some f where u < 0 and some g where u > 0. If f, g and the
// formula itself agree at u = 0, then everywhere it equals
//
//	f(min(u,0)) + g(max(u,0)) - g(0),
//
// which is continuous across the seam, and reads each branch only on its own side.

func isJump(e expr) bool {
	return e.Op() == formula.OpStep || e.Op() == formula.OpSign || e.Op().IsComparison()
}

// tested returns the quantity whose sign decides a jump.
func tested(jump expr) expr {
	args := jump.Args()
	if len(args) == 1 {
		return args[0]
	}
	return formula.Apply(formula.OpSub, args...)
}

// seamOf returns a quantity with the same sign as the one that a jump tests. An earlier join may have left that as
// c*relu(w)+k. If c and k have opposite signs, then c*w+k equals it where w > 0, and has the sign of k elsewhere.
func (r *rewriter) seamOf(jump expr) expr {
	u := tested(jump)
	p := r.poly(u)
	if len(p) == 2 && len(p[0].Factors) == 0 && len(p[1].Factors) == 1 && p[0].C.Sign() != p[1].C.Sign() {
		if f := p[1].Factors[0]; f.Power == 1 && f.Expr.Op() == formula.OpRelu {
			return r.Add(p[:1], r.scaled(r.poly(f.Expr.Args()[0]), p[1].C)).Expr()
		}
	}
	return u
}

// valueFor returns the value of a jump whose quantity has the given sign.
func valueFor(jump expr, sign int) *big.Rat {
	value, _ := formula.Apply(jump.Op(), []expr{formula.Float(float64(sign)), zero}[:len(jump.Args())]...).Rat()
	return value
}

// decided returns a jump's value if enclosures give it only one, and otherwise the jump.
func (r *rewriter) decided(jump expr) expr {
	u := tested(jump)
	value := r.enclose(u).Meet(r.enclosePoly(r.poly(u)))
	least, most := valueFor(jump, signOf(value.Lo)), valueFor(jump, signOf(value.Hi))
	if _, rational := jump.Rat(); rational || least.Cmp(most) != 0 {
		return jump
	}
	return r.given(formula.Number(least), u)
}

func signOf(x float64) int { return big.NewFloat(x).Sign() }

// steadied is [rewriter.decided] with a search. The box is connected, so if nothing jumps then any point serves.
func (r *rewriter) steadied(jump expr) expr {
	if value := r.decided(jump); value != jump {
		return value
	}
	p := r.compile(jump)
	if _, rational := jump.Rat(); rational || p == nil {
		return jump
	}
	var seen []float64
	for _, x := range samples(r.box) {
		if value := p.Value(x); value.IsPoint() && !slices.Contains(seen, value.Lo) {
			seen = append(seen, value.Lo)
		}
	}
	if len(seen) != 1 || p.Check(r.ctx, r.box, formula.Continuous) != nil {
		return jump
	}
	return r.given(formula.Float(seen[0]), tested(jump))
}

// join removes a seam from a formula whose parts could not be rid of it.
func (r *rewriter) join(e expr, _ bool) expr {
	if e.Op().IsComparison() {
		return e
	}
	var seams []expr
	for _, jump := range r.traitsOf(e).jumps {
		// If abs(x) is tested, the branches may meet only as functions of x, on each side of 0.
		candidates := []expr{r.seamOf(jump)}
		for _, root := range r.roots(candidates[0]) {
			if root.Op() == formula.OpAbs {
				candidates = append(candidates, root.Args()[0])
			}
		}
		for _, u := range candidates {
			if slices.ContainsFunc(seams, func(v expr) bool { return r.multiple(u, v) != nil }) || !r.spend(64) {
				continue
			}
			seams = append(seams, u)
			if joined := r.joined(e, u); joined != nil {
				return r.rewrite(joined)
			}
		}
	}
	return e
}

// joined returns e without its seam at u = 0, or nil unless it is shown to be continuous across it.
func (r *rewriter) joined(e, u expr) expr {
	var sides [3]expr // where u is negative, 0 and positive
	for i := range sides {
		sides[i] = r.takeLimits(r.onSide(e, u, i-1))
	}
	var all []expr
	for _, v := range r.pivots(u) {
		if joined := r.joinedBy(v, u, sides); joined != nil {
			all = append(all, joined)
		}
	}
	return r.best(all)
}

func (r *rewriter) joinedBy(v pivot, u expr, sides [3]expr) expr {
	inOffset, atZero := r.inOffset(v), r.at(zero)
	f, on, g := inOffset(sides[0]), atZero(inOffset(sides[1])), inOffset(sides[2])
	f0, g0 := atZero(f), atZero(g)
	if !r.isZero(formula.Apply(formula.OpSub, f0, g0)) || !r.isZero(formula.Apply(formula.OpSub, on, g0)) || r.isUndefined(f0, on, g0) {
		return nil
	}
	if sides[0].Equal(sides[2]) { // only the seam itself has a branch of its own
		return r.given(sides[2], sides[0], on, g0, u)
	}
	below, above := r.clamped(f, u, formula.OpMin), r.clamped(g, u, formula.OpMax)
	switch {
	case !r.traitsOf(g).offset:
		return r.given(below, above, f0, on, u)
	case !r.traitsOf(f).offset:
		return r.given(above, below, on, g0, u)
	}
	return r.given(sub(add(below, above), g0), f0, on, g0, below, above, u)
}

// isUndefined reports whether one of some formulas, or of their needs, is plainly so.
func (r *rewriter) isUndefined(formulas ...expr) bool {
	return slices.ContainsFunc(append(r.allNeeds(formulas), formulas...), func(e expr) bool {
		return hasPart(e, func(part expr) bool {
			r.Work--
			return part.IsConstant() && !r.enclose(part).IsFinite() || part.Op() == formula.OpDiv && r.isZero(part.Args()[1])
		})
	})
}

// onSide returns what e is where u has the given sign.
func (r *rewriter) onSide(e, u expr, sign int) expr {
	return r.walk(nil, func(e expr, changed bool) expr {
		if isJump(e) {
			if c := r.multiple(r.seamOf(e), u); c != nil {
				return r.given(formula.Number(valueFor(e, sign*c.Sign())), tested(e))
			}
		} else if e.Op() == formula.OpAbs {
			if c := r.multiple(tested(e), u); c != nil {
				return r.given(mul(formula.Float(float64(sign*c.Sign())), tested(e)), tested(e))
			}
		}
		return r.tidy(e, changed)
	})(e)
}
