package continuation

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

// Formulas with equal polys are equal wherever both are defined. Unlike the checker's, these polys are multiplied
// out, and their atoms may be undefined in places. So one stands for another only if they have the same terms.
type (
	poly     = ring.Poly
	term     = ring.Term
	power    = ring.Factor
	monomial = []power
)

// Past these a poly becomes an atom. They are empirical.
const (
	maxTerms    = 64
	maxExponent = 64
	maxBits     = 1 << 12
)

func bitsOf(p poly) (most int) {
	for _, t := range p {
		most = max(most, t.C.Num().BitLen()+t.C.Denom().BitLen())
	}
	return most
}

func exponent(m monomial, a *ring.Atom) int {
	if i := slices.IndexFunc(m, func(f power) bool { return f.Atom == a }); i >= 0 {
		return m[i].Power
	}
	return 0
}

// divides reports whether t has each of m's powers, which are positive.
func divides(m monomial, t term) bool {
	return !slices.ContainsFunc(m, func(f power) bool { return exponent(t.Factors, f.Atom) < f.Power })
}

// over returns t/m.
func (r *rewriter) over(t term, m ...power) poly {
	return r.Distribute(poly{t}, r.Power(r.OfFactors(m...), -1))
}

func (r *rewriter) scaled(p poly, c *big.Rat) poly { return r.Distribute(p, r.Rational(c)) }

// lead returns the term of p that comes last in the order of the atoms. There must be one.
func lead(p poly) term {
	return slices.MaxFunc(p, func(s, t term) int {
		return slices.CompareFunc(s.Factors, t.Factors, func(f, g power) int { return cmp.Or(f.ID-g.ID, f.Power-g.Power) })
	})
}

func (r *rewriter) identical(p, q poly) bool { return len(r.Sub(p, q)) == 0 }

// ratio returns the number p/q, or nil if there is none or it is 0.
func (r *rewriter) ratio(p, q poly) *big.Rat {
	if len(p) == 0 || len(p) != len(q) || p[0].Monomial != q[0].Monomial {
		return nil
	}
	if c := ratMul(p[0].C, ratInv(q[0].C)); r.identical(p, r.scaled(q, c)) {
		return c
	}
	return nil
}

// multiple is [rewriter.ratio] for formulas.
func (r *rewriter) multiple(e, u expr) *big.Rat { return r.ratio(r.poly(e), r.poly(u)) }

// every reports whether every power in p passes a test.
func every(p poly, test func(power) bool) bool {
	for f := range p.Factors {
		if !test(f) {
			return false
		}
	}
	return true
}

// isAffine reports whether no term has more than one atom that varies, or a power of one.
func isAffine(p poly) bool {
	return !slices.ContainsFunc(p, func(t term) bool {
		m := varying(t)
		return len(m) > 1 || len(m) == 1 && m[0].Power != 1
	})
}

// isPlain reports whether p is made of variables and constants.
func isPlain(p poly) bool {
	return every(p, func(f power) bool { return f.Expr.Op() == formula.OpVar || f.Constant })
}

func varying(t term) monomial {
	return slices.DeleteFunc(slices.Clone(t.Factors), func(f power) bool { return f.Constant })
}

// enclosePoly holds the values of p wherever its atoms are defined.
func (r *rewriter) enclosePoly(p poly) interval.Interval {
	return p.EncloseBy(func(a *ring.Atom) interval.Interval { return r.enclose(a.Expr) })
}

// unique returns an atom that equals no other.
func (r *rewriter) unique(e expr) poly {
	return r.NewAtom(&ring.Atom{Expr: e, Value: interval.Entire()})
}

// product multiplies out, and replaces the squares that are known.
func (r *rewriter) product(p, q poly) poly {
	if len(p)*len(q) > maxTerms && min(len(p), len(q)) > 1 {
		p, q = r.grouped(p), r.grouped(q)
	}
	var parts []poly
	for _, t := range r.Distribute(p, q) {
		part := poly{t}
		if i := slices.IndexFunc(t.Factors, func(f power) bool { return f.Power > 1 && r.squares[f.Atom] != nil }); i >= 0 {
			root := t.Factors[i].Atom
			part = r.product(r.over(t, power{Atom: root, Power: 2}), r.squares[root])
		}
		parts = append(parts, part)
	}
	return r.Add(parts...)
}

// grouped returns p as at most one term.
func (r *rewriter) grouped(p poly) poly {
	if len(p) < 2 {
		return p
	}
	unit := []poly{r.scaled(p, ratInv(p[0].C))}
	return r.scaled(r.Once(formula.OpAdd, unit, r.identical, func() poly {
		return r.NewAtom(&ring.Atom{Op: formula.OpAdd, Args: unit, Expr: unit[0].Expr(), Value: interval.Entire()})
	}), p[0].C)
}

// raised returns p to the power n. If that is negative, p is not 0.
func (r *rewriter) raised(p poly, n int) poly {
	if n < 0 {
		p, n = r.Power(r.grouped(p), -1), -n
	}
	result := r.Float(1)
	for range n {
		result = r.product(result, p)
	}
	return result
}

// replaced returns p with the monomial m, in as many terms as it can, replaced by a poly.
func (r *rewriter) replaced(p poly, m monomial, by poly) (_ poly, changed bool) {
	for range maxExponent {
		var kept, quotient poly
		for _, t := range p {
			if divides(m, t) {
				quotient = append(quotient, r.over(t, m...)...)
			} else {
				kept = append(kept, t)
			}
		}
		if quotient == nil || len(p) > 4*maxTerms || bitsOf(p) > 2*maxBits || !r.spend(len(p)) {
			break
		}
		p, changed = r.Add(kept, r.product(r.Add(quotient), by)), true
	}
	return p, changed
}

// vanishes reports whether p is shown to be 0 wherever it is defined. It multiplies by each divisor, which is
// not 0 there, and then spells out the sums.
func (r *rewriter) vanishes(p poly) bool {
	const rounds = 8 // empirical
	for range rounds {
		var latest power // with the least exponent that it has
		for f := range p.Factors {
			isOpen := f.Op == formula.OpAdd || r.squares[f.Atom] != nil && f.Power < 0
			if isOpen && (latest.Atom == nil || f.ID > latest.ID || f.ID == latest.ID && f.Power < latest.Power) {
				latest = f
			}
		}
		if latest.Atom == nil {
			break
		}
		p = r.product(p, r.Power(r.OfFactors(power{Atom: latest.Atom, Power: 1}), max(-latest.Power, 0)))
		if latest.Op == formula.OpAdd {
			p, _ = r.replaced(p, monomial{{Atom: latest.Atom, Power: 1}}, latest.Args[0])
		}
	}
	return len(p) == 0
}
