package ring

import (
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Equal reports whether p and q are shown to be the same once multiplied out.
func (r *Ring) Equal(p, q Poly) bool {
	difference := r.Sub(p, q)
	if len(difference) > 0 && difference.Fingerprint() == (Fingerprint{}) {
		difference = r.flatten(difference)
	}
	return len(difference) == 0 && r.Err == nil
}

// flatten returns a poly without named ones that is 0 everywhere only if p is. It multiplies out the
// latest first, so that whatever two sides have in common cancels before its turn comes.
func (r *Ring) flatten(p Poly) Poly {
	return r.try(p, func(p Poly) (Poly, bool) {
		p = r.withoutCommonFactor(r.unnested(p))
		latest := LatestNamed(p)
		return r.Expand(p, latest), latest != nil
	})
}

// unnested multiplies out names while only one term has any, as in Horner's rule. The other terms wait
// aside, so that this takes linear work.
func (r *Ring) unnested(p Poly) Poly {
	var plain Poly
	for r.Spend(len(p) / 4) {
		var named Poly
		for i := range p {
			if LatestNamed(p[i:i+1]) == nil {
				plain = append(plain, p[i])
			} else {
				named = append(named, p[i])
			}
		}
		if len(named) != 1 {
			return r.Add(plain, named)
		}
		p = r.Expand(named, LatestNamed(named))
	}
	return nil
}

// try rewrites p for as long as there is more to do, and returns p itself if that takes too much work.
// The rewriting must make no atoms, for those would outlast its failure.
func (r *Ring) try(p Poly, rewrite func(Poly) (_ Poly, more bool)) Poly {
	if r.Err != nil {
		return p
	}
	kept := max(r.Work-MaxWork/8, 0)
	r.Work -= kept
	q := p
	for more := true; more && r.Err == nil; {
		q, more = rewrite(q)
	}
	if r.Work += kept; r.Err != nil {
		r.Err, q = nil, p
	}
	r.Spend(0)
	return q
}

// withoutCommonFactor returns the q for which p = m q, where the monomial m has each atom's least power
// in p. A power in m is negative only if one in p is, and none in q is negative.
func (r *Ring) withoutCommonFactor(p Poly) Poly {
	return r.Distribute(p, r.Power(r.CommonFactor(p, func(*Atom) bool { return true }), -1))
}

// CommonFactor returns that m, for the atoms that are wanted.
func (r *Ring) CommonFactor(p Poly, wanted func(*Atom) bool) Poly {
	type least struct{ power, terms int }
	seen := map[*Atom]least{}
	for f := range p.Factors {
		known, ok := seen[f.Atom]
		if !ok {
			known.power = f.Power
		}
		seen[f.Atom] = least{min(known.power, f.Power), known.terms + 1}
	}
	var common []Factor
	for a, known := range seen {
		if (known.power < 0 || known.terms == len(p)) && wanted(a) {
			common = append(common, Factor{a, known.power})
		}
	}
	slices.SortFunc(common, func(f, g Factor) int { return f.ID - g.ID })
	return r.OfFactors(common...)
}

// LatestNamed returns the latest named poly that has a positive power in the polys, or nil.
func LatestNamed(polys ...Poly) (latest *Atom) {
	for _, p := range polys {
		for f := range p.Factors {
			if f.Op == formula.OpAdd && f.Power > 0 && (latest == nil || f.ID > latest.ID) {
				latest = f.Atom
			}
		}
	}
	return latest
}

// Expand multiplies out the positive powers of a named poly in p, unless that is nil.
func (r *Ring) Expand(p Poly, named *Atom) Poly {
	if named == nil {
		return p
	}
	isIt := func(f Factor) bool { return f.Atom == named && f.Power > 0 }
	parts, powers := make([]Poly, len(p)), []Poly{named.Args[0]}
	for i, t := range p {
		parts[i] = p[i : i+1]
		if at := slices.IndexFunc(t.Factors, isIt); at >= 0 {
			for len(powers) < t.Factors[at].Power {
				if powers = append(powers, r.Distribute(powers[len(powers)-1], powers[0])); r.Err != nil {
					return nil
				}
			}
			_, rest := r.Split(t, isIt)
			parts[i] = r.Distribute(powers[t.Factors[at].Power-1], rest)
		}
	}
	return r.Add(parts...)
}

// Single returns p as at most one term, by naming it. Multiples of one poly get one name, however they
// are written. So the two sides of a nest meet again at each level.
func (r *Ring) Single(p Poly) Poly {
	if len(p) < 2 {
		return p
	}
	if !r.Spend(Length(p)) {
		return nil
	}
	if varying, coefficients := r.collect(p); len(varying) == 1 && varying[0] != r.unit {
		return r.Distribute(r.Single(coefficients[varying[0]]), Poly{{varying[0], ratOne}})
	}
	shape := p.Shape()
	if known := r.Recognise(p, shape); known != nil {
		return known
	}
	named := &Atom{Op: formula.OpAdd, Args: []Poly{p}, Expr: p.Expr(), Value: p.Enclose()}
	r.named[shape] = append(r.named[shape], named)
	return r.NewAtom(named)
}

// Recognise returns p as a constant times a named poly, or nil.
func (r *Ring) Recognise(p Poly, shape uint64) Poly {
	for _, named := range r.named[shape] {
		if scale := r.Ratio(p, named.Args[0]); scale != nil {
			return r.Distribute(scale, r.OfFactors(Factor{named, 1}))
		}
	}
	return nil
}

// collect returns the monomials in what varies of which p is a sum, and the constant that multiplies each.
func (r *Ring) collect(p Poly) ([]*Monomial, map[*Monomial]Poly) {
	var all []*Monomial
	coefficients := map[*Monomial]Poly{}
	for _, t := range p {
		varying, scale := r.Split(t, Varies)
		m := varying[0].Monomial
		if coefficients[m] == nil {
			all = append(all, m)
		}
		coefficients[m] = append(coefficients[m], scale...)
	}
	for _, m := range all {
		coefficients[m] = r.Add(coefficients[m])
	}
	return all, coefficients
}

// Ratio returns a constant term c for which p = c q, or nil if it finds none. It tries the ratios of
// like terms, and multiplies out until there are some.
func (r *Ring) Ratio(p, q Poly) Poly {
	if !r.Spend(16 + Length(p, q)/4) {
		return nil
	}
	printP, printQ := p.Fingerprint()[0], q.Fingerprint()[0]
	fits := func(c Poly) bool {
		return len(c) == 1 && mulMod(c.Fingerprint()[0], printQ) == printP && r.Equal(p, r.Distribute(q, c))
	}
	if IsConstant(p) || IsConstant(q) {
		if c := r.Rational(new(big.Rat).Quo(p[0].C, q[0].C)); fits(c) {
			return c
		}
		return nil
	}
	for r.Spend(len(p) + len(q)) {
		varying, above := r.collect(p)
		_, below := r.collect(q)
		for _, m := range varying {
			if divisor := below[m]; divisor.Enclose().Mig() > 0 {
				if c := r.Distribute(r.Single(above[m]), r.Power(divisor, -1)); fits(c) {
					return c
				}
			}
		}
		latest := LatestNamed(p, q)
		if latest == nil || len(p)+len(q) > MaxExpanded {
			break
		}
		expand := func(p Poly) (Poly, bool) { return r.Expand(p, latest), false }
		if p, q = r.try(p, expand), r.try(q, expand); LatestNamed(p, q) == latest {
			break
		}
	}
	return nil
}

// MaxExpanded is the number of terms at which multiplying out is given up, where it is only a try.
const MaxExpanded = 1 << 13

type callKey struct {
	op   formula.Op
	args uint64 // a hash
}

type call struct {
	args   []Poly
	result Poly
}

// Once returns the result of an operation: the one that it had for equal arguments, or else a new one. Only those
// that [Ring.Equal] might accept are compared.
func (r *Ring) Once(op formula.Op, args []Poly, equal func(p, q Poly) bool, result func() Poly) Poly {
	if !r.Spend(8 + Length(args...)) {
		return nil
	}
	key := callKey{op: op}
	for _, arg := range args {
		key.args = scramble(key.args + arg.Fingerprint()[0])
	}
	for _, known := range r.calls[key] {
		if slices.EqualFunc(args, known.args, equal) {
			return known.result
		}
	}
	p := result()
	r.calls[key] = append(r.calls[key], call{args, p})
	return p
}
