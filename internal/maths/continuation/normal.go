package continuation

import (
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// This file turns formulas into polys. Each identity holds wherever the formula is defined on the box.

// poly returns the normal form of e.
func (r *rewriter) poly(e expr) poly {
	p, known := r.polys[e]
	if known {
		return p
	}
	if c, ok := e.Rat(); ok {
		p = r.Rational(c)
	} else if r.spend(1) {
		p = r.normalise(e)
	} else {
		p = r.unique(e)
	}
	isLong := func(t term) bool { return len(t.Factors) > maxTerms }
	if bitsOf(p) > maxBits || slices.ContainsFunc(p, isLong) || !every(p, func(f power) bool { return max(f.Power, -f.Power) <= maxExponent }) {
		p = r.unique(e)
	} else if len(p) > maxTerms {
		p = r.grouped(p)
	}
	r.polys[e] = p
	return p
}

// isZero reports whether e is shown to be 0 wherever it is defined.
func (r *rewriter) isZero(e expr) bool { return r.vanishes(r.poly(e)) }

// respelt holds functions that polys know by others.
var respelt = map[formula.Op]string{
	formula.OpE: "exp(1)", formula.OpExpm1: "exp(a)-1", formula.OpLog1p: "log(1+a)", formula.OpTan: "sin(a)/cos(a)",
	formula.OpSqrt: "a^(1/2)", formula.OpHypot: "(a^2+b^2)^(1/2)", formula.OpRelu: "max(a,0)", formula.OpClip: "min(max(a,b),h)",
	formula.OpAcos: "pi/2-asin(a)", formula.OpSoftplus: "log(1+exp(a))",
}

func (r *rewriter) normalise(e expr) poly {
	args := e.Args()
	if template, ok := respelt[e.Op()]; ok {
		return r.poly(fill(template, args...))
	}
	switch e.Op() {
	case formula.OpVar:
		if side, ok := r.sides[e.Name()]; ok && side.IsPoint() {
			return r.Float(side.Lo)
		}
		if r.inputs[e.Name()] == nil {
			r.inputs[e.Name()] = r.unique(formula.Var(e.Name()))
		}
		return r.inputs[e.Name()]
	case formula.OpNeg:
		return r.Neg(r.poly(args[0]))
	case formula.OpAdd:
		return r.Add(r.poly(args[0]), r.poly(args[1]))
	case formula.OpSub:
		return r.Sub(r.poly(args[0]), r.poly(args[1]))
	case formula.OpMul:
		return r.product(r.poly(args[0]), r.poly(args[1]))
	case formula.OpMax, formula.OpMin:
		p := r.poly(args[0])
		for _, arg := range args[1:] {
			p = r.extremum(e.Op(), p, r.poly(arg))
		}
		return p
	}
	if p, ok := r.identity(e.Op(), args); ok {
		return p
	}
	return r.call(e.Op(), nil, args...)
}

// call returns the atom for an operation, or the number that its enclosure shows it to be.
func (r *rewriter) call(op formula.Op, square poly, args ...expr) poly {
	args, polys := slices.Clone(args), make([]poly, len(args))
	for i, arg := range args {
		// An atom serves every formula with these polys, so it may not ask for more than they do.
		polys[i] = r.poly(arg)
		if t := r.traitsOf(arg); (t.partial || t.offset || polys[i].Rat() != nil) && !arg.Op().IsComparison() {
			args[i] = polys[i].Expr()
		}
	}
	return r.Once(op, polys, r.identical, func() poly {
		e := formula.Apply(op, args...)
		if c, ok := e.Rat(); ok {
			return r.Rational(c)
		}
		if value := r.enclose(e); value.IsPoint() && value.IsFinite() {
			return r.Float(value.Lo)
		}
		p := r.unique(e)
		r.squares[p[0].Factors[0].Atom] = square
		return p
	})
}

// extremum uses max(a,b) = b + relu(a-b) and min(a,b) = b - relu(b-a), with the simpler for b.
func (r *rewriter) extremum(op formula.Op, a, b poly) poly {
	if a.Rat() != nil || b.Rat() == nil && len(a) < len(b) {
		a, b = b, a
	}
	if op == formula.OpMin {
		return r.Sub(b, r.kink(formula.OpRelu, r.Sub(b, a)))
	}
	return r.Add(b, r.kink(formula.OpRelu, r.Sub(a, b)))
}

// kink returns relu(p) or abs(p). Multiples of p share an atom.
func (r *rewriter) kink(op formula.Op, p poly) poly {
	switch value := r.enclosePoly(p); {
	case value.Lo >= 0:
		return p
	case value.Hi <= 0 && op == formula.OpRelu:
		return nil
	case value.Hi <= 0:
		return r.Neg(p)
	}
	last := lead(p).C
	scale := new(big.Rat).Abs(last)
	if op == formula.OpRelu {
		return r.scaled(r.call(op, nil, r.scaled(p, ratInv(scale)).Expr()), scale)
	}
	p = r.scaled(p, ratInv(last))
	return r.scaled(r.call(op, r.product(p, p), p.Expr()), scale)
}

// roundAngles holds the n for which a function of a number is π/n.
var roundAngles = map[formula.Op]map[string]int64{formula.OpAsin: {"1": 2, "1/2": 6}, formula.OpAtan: {"1": 4}}

// identity reports false if it has no rule for these arguments.
func (r *rewriter) identity(op formula.Op, args []expr) (poly, bool) {
	if len(args) == 0 {
		return nil, false
	}
	first, x := r.poly(args[0]), args[len(args)-1]
	last := r.poly(x)
	switch op {
	case formula.OpDiv:
		if c := r.ratio(first, last); c != nil {
			return r.Rational(c), true
		} else if len(last) > 0 {
			return r.product(first, r.raised(last, -1)), true
		}
	case formula.OpPow:
		return r.power(args[0], last.Rat())
	case formula.OpAsin, formula.OpAtan:
		if c := last.Rat(); c != nil {
			if parts := roundAngles[op][new(big.Rat).Abs(c).RatString()]; parts != 0 {
				return r.scaled(r.poly(pi), big.NewRat(int64(c.Sign()), parts)), true
			}
		}
	case formula.OpCbrt:
		if root := exactPower(last.Rat(), big.NewRat(1, 3)); root.Sign() > 0 {
			return r.Rational(root), true
		}
	case formula.OpAbs:
		return r.kink(op, last), true
	case formula.OpSin, formula.OpCos:
		return r.wave(op, x), true
	case formula.OpExp, formula.OpLog:
		if n, ok := smallInt(last.Rat(), maxExponent); ok && op == formula.OpExp {
			return r.raised(r.call(op, nil, one), n), true
		}
		if c := last.Rat(); op == formula.OpLog && c != nil && c.Sign() > 0 {
			return r.Sub(r.logOfInteger(c.Num()), r.logOfInteger(c.Denom())), true
		}
		if inner := last.Expr(); inner.Op() != op && (inner.Op() == formula.OpExp || inner.Op() == formula.OpLog) {
			return r.poly(inner.Args()[0]), true
		}
	}
	// At a constant other than 0, a tail is its quotient.
	if at := last.Expr; isTail(op) && at().IsConstant() && !r.enclosePoly(last).Contains(0) {
		return r.poly(div(sub(tailBefore(op, args, at()), tailBefore(op, args, zero)), at())), true
	}
	return nil, false
}

// logOfInteger returns log(n) for n > 0, with the small prime factors split off.
func (r *rewriter) logOfInteger(n *big.Int) (p poly) {
	log := func(n *big.Int) poly { return r.call(formula.OpLog, nil, formula.Number(new(big.Rat).SetInt(n))) }
	for _, prime := range []int64{2, 3, 5, 7} {
		for factor := big.NewInt(prime); new(big.Int).Mod(n, factor).Sign() == 0 && r.spend(8); {
			n, p = new(big.Int).Div(n, factor), r.Add(p, log(factor))
		}
	}
	return r.Add(p, log(n))
}

// power returns base^p for a p that may be nil, as a whole power times one below 1.
func (r *rewriter) power(base expr, p *big.Rat) (poly, bool) {
	x := r.poly(base)
	if c := x.Rat(); c != nil && c.Cmp(ratOne) == 0 {
		return x, true
	}
	if p == nil {
		return nil, false
	}
	if len(x) == 0 && p.Sign() != 0 {
		return nil, p.Sign() > 0
	}
	n, ok := smallInt(floor(p), maxExponent)
	if !ok || max(n, -n)*bitsOf(x) > 2*maxBits {
		return nil, false
	} else if p.IsInt() {
		return r.raised(x, n), true
	}
	fraction := new(big.Rat).Sub(p, floor(p))
	var square poly
	if fraction.Cmp(ratHalf) == 0 {
		square = x
	}
	root := r.Rational(exactPower(x.Rat(), fraction))
	if root == nil {
		root = r.call(formula.OpPow, square, base, formula.Number(fraction))
	}
	return r.product(r.raised(x, n), root), true
}

// exactPower returns c^p for 0 < p < 1 if it finds that to be rational, and otherwise 0.
func exactPower(c, p *big.Rat) *big.Rat {
	degree := new(big.Rat).SetInt(p.Denom())
	if _, small := smallInt(degree, maxExponent); small && c != nil && c.Sign() > 0 {
		if near := interval.Pow(interval.FromRat(c), interval.FromRat(ratInv(degree))); near.IsFinite() {
			root := formula.Number(simplestIn(near))
			if back, ok := pow(root, degree).Rat(); ok && back.Cmp(c) == 0 {
				if value, ok := pow(root, ratMul(p, degree)).Rat(); ok {
					return value
				}
			}
		}
	}
	return new(big.Rat)
}

func simplestIn(a interval.Interval) *big.Rat {
	return simplest(new(big.Rat).SetFloat64(a.Lo), new(big.Rat).SetFloat64(a.Hi))
}

// wave returns a sine or a cosine. That of a multiple of π becomes a sine in the first quadrant.
func (r *rewriter) wave(op formula.Op, angle expr) poly {
	p := r.poly(angle)
	turns := r.multiple(angle, pi)
	switch {
	case turns == nil && len(p) > 0 && lead(p).C.Sign() < 0:
		if op == formula.OpSin {
			return r.Neg(r.wave(op, r.Neg(p).Expr()))
		}
		return r.wave(op, r.Neg(p).Expr())
	case turns == nil && op == formula.OpSin:
		return r.call(op, nil, angle)
	case turns == nil:
		return r.call(op, r.Sub(r.Float(1), r.raised(r.call(formula.OpSin, nil, angle), 2)), angle)
	case op == formula.OpCos:
		turns.Add(turns, ratHalf)
	}
	whole := floor(turns)
	if turns.Sub(turns, whole).Cmp(ratHalf) > 0 {
		turns.Sub(ratOne, turns)
	}
	sine := r.Rational(ratHalf)
	if turns.Cmp(big.NewRat(1, 6)) != 0 {
		sine = r.call(formula.OpSin, nil, mul(formula.Number(turns), pi))
	}
	if whole.Num().Bit(0) == 1 {
		return r.Neg(sine)
	}
	return sine
}

// tidy replaces a formula that has just been rebuilt by a simpler one, if its terms have cancelled.
func (r *rewriter) tidy(e expr, changed bool) expr {
	if !changed {
		return e
	}
	if isJump(e) {
		return r.decided(e)
	}
	p, args := r.poly(e), e.Args()
	isSum := e.Op() == formula.OpAdd || e.Op() == formula.OpSub
	if p.Rat() != nil || isSum && len(p) < max(len(r.poly(args[0])), 1)+max(len(r.poly(args[1])), 1) && (len(p) == 1 || isAffine(p)) {
		return r.given(p.Expr(), e)
	}
	return e
}
