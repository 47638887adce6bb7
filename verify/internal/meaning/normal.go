package meaning

import (
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

// A normaliser shows polys of one ring to be equal, by the laws of exponentials, logarithms and waves. It
// maps them to a ring of its own, so that its failure spoils nothing. There a term has at most one
// exponential, a real power is an exponential too, and logarithms are those of logarithm.go.
type normaliser struct {
	*algebra
	from *algebra

	images  map[*atom]poly
	logs    map[*atom]poly // of named polys
	applied map[formula.Op][]application

	bases    []poly     // positive sums, multiplied out, of which none divides another
	integers []*big.Int // above 1, and coprime
	stale    bool       // a base or an integer has been factored since it was used
}

type application struct {
	args   []poly
	result poly
	size   interval.Interval // of the arguments' sum at the sample, which rules out most others at once
}

// same reports whether p and q are shown to be the same function on the box.
func (m *matcher) same(p, q poly) bool {
	const maxAttempts = 4
	if m.Equal(p, q) {
		return true
	}
	if !m.mayBeEqual(p, q) {
		return false
	}
	if m.normal == nil || m.normal.Err != nil && m.Spend(ring.MaxWork/maxAttempts) {
		m.normal = newNormaliser(m.algebra)
	}
	n := m.normal
	for range maxAttempts {
		if n.vanishes(n.Sub(n.image(p), n.image(q))) {
			return m.Err == nil
		}
		if !n.stale {
			break
		}
		n.stale = false
		clear(n.images)
		clear(n.logs)
		clear(n.applied)
	}
	return false
}

func newNormaliser(from *algebra) *normaliser {
	return &normaliser{
		algebra: newAlgebra(from.ctx, from.variables, from.box), from: from,
		images: map[*atom]poly{}, logs: map[*atom]poly{}, applied: map[formula.Op][]application{},
	}
}

// image returns a poly that equals one of the other ring.
func (n *normaliser) image(p poly) poly {
	parts := make([]poly, len(p))
	for i, t := range p {
		parts[i] = n.Rational(t.C)
		for _, f := range t.Factors {
			parts[i] = n.Mul(parts[i], n.Power(n.imageOf(f.Atom), f.Power))
		}
	}
	return n.mergeExps(n.Add(parts...))
}

func (n *normaliser) imageOf(a *atom) poly {
	p, known := n.images[a]
	if !known && n.Spend(1) {
		p = n.operation(a)
		n.images[a] = p
	}
	return p
}

var roots = map[formula.Op]int64{formula.OpSqrt: 2, formula.OpCbrt: 3}

func (n *normaliser) operation(a *atom) poly {
	args := make([]poly, len(a.Args))
	for i, arg := range a.Args {
		args[i] = n.image(arg)
	}
	if n.Err != nil {
		return nil
	}
	one := n.Float(1)
	switch a.Op {
	case formula.OpVar:
		return n.inputs[a.Expr.Name()]
	case formula.OpAdd:
		return args[0]
	case formula.OpE:
		return n.exp(one)
	case formula.OpExp:
		return n.exp(args[0])
	case formula.OpSigmoid:
		return n.Power(n.Add(one, n.exp(n.Neg(args[0]))), -1)
	case formula.OpSoftplus:
		return n.log(n.Add(one, n.exp(args[0])))
	case formula.OpLog:
		return n.log(args[0])
	case formula.OpLog1p:
		return n.log(n.Add(one, args[0]))
	case formula.OpLog2:
		return n.Div(n.log(args[0]), n.log(n.Float(2)))
	case formula.OpLog10:
		return n.Div(n.log(args[0]), n.log(n.Float(10)))
	case formula.OpSqrt, formula.OpCbrt, formula.OpPow: // x^y = exp(y log x), if x > 0
		if n.from.bound(a.Args[0], positive, maxSearched).Lo > 0 {
			y := args[len(args)-1]
			if degree, isRoot := roots[a.Op]; isRoot {
				y = n.Rational(big.NewRat(1, degree))
			}
			return n.exp(n.Mul(y, n.log(args[0])))
		}
	}
	return n.unify(a.Op, args...)
}

// unify applies an operation, and gives arguments that are shown equal the same result.
func (n *normaliser) unify(op formula.Op, args ...poly) poly {
	same := func(p, q poly) bool { return n.vanishes(n.Sub(p, q)) }
	size := n.sample(n.Add(args...)).Abs()
	for _, known := range n.applied[op] {
		switch _, meet := size.Intersect(known.size); {
		case n.Err != nil:
			return nil
		case !meet:
		case slices.EqualFunc(args, known.args, same),
			op == formula.OpMax && same(args[0], known.args[1]) && same(args[1], known.args[0]),
			(op == formula.OpCos || op == formula.OpAbs) && same(n.Neg(args[0]), known.args[0]):
			return known.result
		case op == formula.OpSin && same(n.Neg(args[0]), known.args[0]):
			return n.Neg(known.result)
		}
	}
	n.Spend(ring.Length(args...) + len(n.applied[op])/16)
	result := n.apply(op, args...)
	n.applied[op] = append(n.applied[op], application{args, result, size})
	return result
}

// exp returns the exponential of p as one term. It uses exp(k log x + u) = x^k exp(u) for an integer k, to
// leave each logarithm a coefficient in [0, 1).
func (n *normaliser) exp(p poly) poly {
	const integerBits = 12
	product, exponent := n.Float(1), []poly{p}
	for _, t := range p {
		if len(t.Factors) != 1 || t.Factors[0].Op != formula.OpLog || t.Factors[0].Power != 1 {
			continue
		}
		if k := new(big.Int).Div(t.C.Num(), t.C.Denom()); k.Sign() != 0 && k.BitLen() <= integerBits {
			product = n.Distribute(product, n.Power(n.Single(t.Factors[0].Args[0]), int(k.Int64())))
			exponent = append(exponent, poly{{Monomial: t.Monomial, C: new(big.Rat).SetInt(k.Neg(k))}})
		}
	}
	if p = n.Add(exponent...); len(p) == 0 {
		return product
	}
	return n.Distribute(product, n.unify(formula.OpExp, p))
}

// mergeExps leaves each term at most one exponential: exp(a)^j exp(b)^k = exp(j a + k b).
func (n *normaliser) mergeExps(p poly) poly {
	parts := make([]poly, len(p))
	for i, t := range p {
		parts[i] = p[i : i+1]
		exps, rest := n.Split(t, func(f factor) bool { return f.Op == formula.OpExp })
		if n.Err != nil {
			return nil
		}
		if f := exps[0].Factors; len(f) == 0 || len(f) == 1 && f[0].Power == 1 {
			continue
		}
		var exponents []poly
		for f := range exps.Factors {
			exponents = append(exponents, n.Mul(f.Args[0], n.Float(float64(f.Power))))
		}
		parts[i] = n.Distribute(rest, n.exp(n.Add(exponents...)))
	}
	return n.Add(parts...)
}

// numerator returns a term m and a poly q without named ones, for which p = m q. It gives up, and returns a
// q with names, once that has more than so many terms.
func (n *normaliser) numerator(p poly, most int) (m, q poly) {
	m = n.Float(1)
	for n.Spend(1) {
		p = n.mergeExps(p)
		common := n.CommonFactor(p, func(a *atom) bool { return a.Op != formula.OpExp })
		m, p = n.Distribute(m, common), n.Distribute(p, n.Power(common, -1))
		latest := ring.LatestNamed(p)
		if latest == nil || len(p) > most {
			break
		}
		p = n.Expand(p, latest)
	}
	return m, p
}

// vanishes reports whether p is shown to be 0.
func (n *normaliser) vanishes(p poly) bool {
	const maxMerged = 1 << 12
	if n.Equal(p, nil) {
		return true
	}
	_, q := n.numerator(p, ring.MaxExpanded)
	return len(q) <= maxMerged && n.Equal(n.mergeAllWaves(q), nil)
}
