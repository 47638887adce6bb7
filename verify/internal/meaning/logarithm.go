package meaning

import (
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

// maxFactored is the number of terms past which a sum under a logarithm is left whole.
const maxFactored = 256

// log returns the logarithm of |p|, for a p that is nowhere 0. Then no factor of p is 0 anywhere, and
// log |a b| = log |a| + log |b|. It takes p apart as far as it can, so that equal products get equal sums.
func (n *normaliser) log(p poly) poly {
	if len(p) == 0 {
		n.Fail(ring.ErrTooLarge)
		return nil
	}
	if len(p) == 1 {
		return n.logOfTerm(p[0])
	}
	m, q := n.numerator(p, maxFactored)
	if ring.LatestNamed(q) != nil {
		return n.logOfWhole(p)
	}
	parts := []poly{n.log(m)}
	for i := 0; i < len(n.bases) && len(q) > 1; {
		if quotient := n.quotient(q, n.bases[i]); quotient != nil {
			parts, q = append(parts, n.call(formula.OpLog, n.bases[i])), quotient
		} else {
			i++
		}
	}
	if len(q) < 2 {
		return n.Add(append(parts, n.log(q))...)
	}
	if q = n.magnitude(q); len(q) > 1 {
		known := len(n.bases)
		n.bases = slices.DeleteFunc(n.bases, func(base poly) bool { return n.quotient(base, q) != nil })
		n.bases, n.stale = append(n.bases, q), n.stale || len(n.bases) < known
	}
	return n.Add(append(parts, n.call(formula.OpLog, q))...)
}

func (n *normaliser) logOfTerm(t ring.Term) poly {
	parts := []poly{n.logOfInteger(t.C.Num()), n.Neg(n.logOfInteger(t.C.Denom()))}
	for _, f := range t.Factors {
		var log poly
		switch f.Op {
		case formula.OpExp:
			log = f.Args[0]
		case formula.OpAdd:
			if log = n.logs[f.Atom]; log == nil {
				log = n.log(f.Args[0])
				n.logs[f.Atom] = log
			}
		default:
			log = n.logOfWhole(n.OfFactors(factor{Atom: f.Atom, Power: 1}))
		}
		parts = append(parts, n.Mul(log, n.Float(float64(f.Power))))
	}
	return n.Add(parts...)
}

func (n *normaliser) logOfWhole(p poly) poly { return n.unify(formula.OpLog, n.magnitude(p)) }

// magnitude returns |p|, for a p that is nowhere 0. It is continuous and the box is connected, so it has the
// sign that it has at any one point.
func (n *normaliser) magnitude(p poly) poly {
	switch value := n.sample(p); {
	case value.Lo >= 0:
		return p
	case value.Hi <= 0:
		return n.Neg(p)
	}
	return n.abs(p)
}

// logOfInteger returns log |k|, for a k that is not 0, by the logarithms of coprime integers.
func (n *normaliser) logOfInteger(k *big.Int) poly {
	k = new(big.Int).Abs(k)
	n.include(k)
	var parts []poly
	for _, divisor := range n.integers {
		for new(big.Int).Mod(k, divisor).Sign() == 0 && n.Spend(1+k.BitLen()/256) {
			parts, k = append(parts, n.call(formula.OpLog, n.Rational(new(big.Rat).SetInt(divisor)))), new(big.Int).Div(k, divisor)
		}
	}
	if k.BitLen() > 1 {
		n.Fail(ring.ErrTooLarge)
	}
	return n.Add(parts...)
}

// include makes a positive k a product of the integers, none of which is a square.
func (n *normaliser) include(k *big.Int) {
	for open := []*big.Int{k}; len(open) > 0 && n.Spend(len(n.integers)/4+k.BitLen()/16); {
		if k, open = open[len(open)-1], open[:len(open)-1]; k.BitLen() <= 1 {
			continue
		}
		common := new(big.Int)
		at := slices.IndexFunc(n.integers, func(known *big.Int) bool { return common.GCD(nil, nil, k, known).BitLen() > 1 })
		switch root := new(big.Int).Sqrt(k); {
		case new(big.Int).Mul(root, root).Cmp(k) == 0:
			open = append(open, root)
		case at < 0:
			n.integers = append(n.integers, k)
		case common.Cmp(n.integers[at]) == 0:
			open = append(open, new(big.Int).Div(k, common))
		default:
			open = append(open, k, new(big.Int).Div(n.integers[at], common), common)
			n.integers, n.stale = slices.Delete(n.integers, at, at+1), true
		}
	}
}

// quotient returns a q for which p = q d, or nil if long division finds none. It is exact whichever terms
// are taken to lead.
func (n *normaliser) quotient(p, d poly) poly {
	most := len(p) + len(d)
	if len(d) > len(p)+1 || !n.Spend(ring.Length(p, d)/4) {
		return nil
	}
	var q poly
	for inverse := n.Power(n.leading(d), -1); len(q) < most && len(p) <= most && n.Err == nil; {
		if len(p) == 0 {
			return q
		}
		// The leading term of d may be 0 in places, so a negative power must be shown to be defined.
		step := n.Distribute(n.leading(p), inverse)
		for f := range step.Factors {
			if f.Power < 0 && f.Op != formula.OpExp && f.Value.Mig() == 0 {
				return nil
			}
		}
		step = n.mergeExps(step)
		grown := n.Add(q, step)
		if len(grown) <= len(q) {
			return nil
		}
		q, p = grown, n.Sub(p, n.mergeExps(n.Distribute(step, d)))
	}
	return nil
}

// leading returns the term whose monomial is the largest at the sample. That order respects products.
func (n *normaliser) leading(p poly) poly {
	n.Spend(ring.Length(p))
	best, most := 0, 0.0
	for i, t := range p {
		size := 0.0
		for _, f := range t.Factors {
			if f.Op == formula.OpExp {
				size += float64(float64(f.Power) * n.sample(f.Args[0]).Mid())
			} else {
				size += float64(float64(f.Power) * interval.Log(interval.Point(n.sampleAtom(f.Atom).Mag())).Mid())
			}
		}
		if i == 0 || size > most {
			best, most = i, size
		}
	}
	return p[best : best+1]
}
