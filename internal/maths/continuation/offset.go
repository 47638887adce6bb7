package continuation

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// offset is the variable that stands for a quantity u, at whose zero a formula is singular or has a seam.
// A formula is written in it so that giving it the value of u gives the formula back. Giving it 0 then gives
// the value "at the zero", as a formula of the same variables. No input can have its name.
var offset = formula.Var("<offset>")

// A pivot is one way to solve u = offset: the monomial equals the poly.
type pivot struct {
	monomial monomial
	equals   poly
}

// pivots lists a few ways to solve u = offset, for the latest atoms first.
func (r *rewriter) pivots(u expr) []pivot {
	const most = 6 // empirical
	var all []pivot
	p := r.poly(u)
	for i, t := range p {
		rising := slices.DeleteFunc(varying(t), func(f power) bool { return f.Power < 0 })
		choices := slices.Collect(slices.Chunk(rising, 1))
		if len(rising) > 1 {
			choices = append(choices, rising)
		}
		for _, m := range choices {
			factor, rest := r.over(t, m...), slices.Concat(p[:i], p[i+1:])
			mayBeZero := !every(factor, func(f power) bool { return f.Power < 0 || !r.mayVanish(f.Expr) })
			if !mayBeZero && !slices.ContainsFunc(rest, func(o term) bool { return divides(m, o) }) {
				all = append(all, pivot{m, r.product(r.Sub(r.poly(offset), rest), r.Power(factor, -1))})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b pivot) int { return cmp.Compare(b.monomial[0].ID, a.monomial[0].ID) })
	return all[:min(len(all), most)]
}

// inOffset returns a function that writes formulas in the offset.
func (r *rewriter) inOffset(v pivot) func(expr) expr {
	before := func(e expr) expr {
		if p, ok := r.solved(r.poly(e), v); ok && len(p) <= 2 && isPlain(p) {
			return r.given(r.writeSolved(p, v), e)
		}
		return nil
	}
	return r.walk(before, func(e expr, changed bool) expr {
		e = r.tidy(e, changed)
		if p, ok := r.solved(r.poly(e), v); ok {
			return r.given(r.writeSolved(p, v), e)
		}
		return e
	})
}

// solved replaces the pivot in p. If that is a root, such as abs(x), it replaces its square too.
func (r *rewriter) solved(p poly, v pivot) (_ poly, changed bool) {
	p, changed = r.replaced(p, v.monomial, v.equals)
	s := r.squares[v.monomial[0].Atom]
	if len(v.monomial) > 1 || v.monomial[0].Power > 1 || len(s) == 0 {
		return p, changed
	}
	top := lead(s)
	if len(top.Factors) == 0 || !every(poly{top}, func(f power) bool { return f.Power > 0 }) {
		return p, changed
	}
	leadIf := func(square poly) poly { return r.scaled(r.Sub(square, r.Sub(s, poly{top})), ratInv(top.C)) }
	if without, _ := r.replaced(p, top.Factors, leadIf(nil)); len(without) > len(p)-len(s) {
		return p, changed
	}
	return r.replaced(p, top.Factors, leadIf(r.product(v.equals, v.equals)))
}

// writeSolved is [ring.Poly.Expr], but keeps the offset as a factor, and the pivot's square as a square. Enclosures
// of those keep their signs.
func (r *rewriter) writeSolved(p poly, v pivot) expr {
	s := r.poly(offset)
	if c := r.ratio(p, r.product(v.equals, v.equals)); c != nil {
		return mul(formula.Number(c), square(v.equals.Expr()))
	}
	if len(p) > 1 && !slices.ContainsFunc(p, func(t term) bool { return !divides(s[0].Factors, t) }) {
		return mul(offset, r.product(p, r.Power(s, -1)).Expr())
	}
	return p.Expr()
}

// at returns a function that gives the offset a value.
func (r *rewriter) at(value expr) func(expr) expr { return r.substitution(offset.Name(), value) }

func (r *rewriter) substitution(name string, value expr) func(expr) expr {
	return r.walk(func(e expr) expr {
		if e.Name() == name {
			return value
		}
		return nil
	}, r.tidy)
}

// clamped gives the offset the value max(u,0) or min(u,0). It takes a plain sum b + c*offset as a whole,
// to the extremum of b + c*u and b, so that enclosures of it do not spill over b.
func (r *rewriter) clamped(e, u expr, op formula.Op) expr {
	s := r.poly(offset)[0].Monomial
	return r.walk(func(e expr) expr {
		p := r.poly(e)
		i := slices.IndexFunc(p, func(t term) bool { return t.Monomial == s })
		if i < 0 || slices.ContainsFunc(e.Args(), func(arg expr) bool { return r.traitsOf(arg).partial }) || !isTotal(e) {
			return nil
		}
		c, b := p[i].C, slices.Concat(p[:i], p[i+1:])
		if !isPlain(b) || r.traitsOf(b.Expr()).offset {
			return nil
		}
		whole := add(b.Expr(), mul(formula.Number(c), u))
		if q := r.poly(whole); isAffine(q) && isPlain(q) {
			whole = q.Expr()
		}
		return r.given(formula.Apply(extremumTimes(op, c), whole, b.Expr()), u)
	}, r.tidy)(e)
}

// extremumTimes returns what a maximum or a minimum becomes when it is multiplied by c.
func extremumTimes(op formula.Op, c *big.Rat) formula.Op {
	if (op == formula.OpMax) == (c.Sign() > 0) {
		return formula.OpMax
	}
	return formula.OpMin
}
