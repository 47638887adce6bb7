package continuation

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

// limit applies the rules other than that for seams to a formula whose parts have had them.
func (r *rewriter) limit(e expr) expr {
	op, args := e.Op(), e.Args()
	switch {
	case isJump(e):
		return r.steadied(e)
	case e.IsConstant() || op == formula.OpVar || !r.spend(1):
		return e
	case op == formula.OpAtan2:
		return r.angle(e)
	case op == formula.OpPow && !args[1].IsConstant():
		if r.isSingular(args[1]) || r.mayVanish(args[0]) && r.enclose(args[1]).Lo <= 0 {
			if log := r.cancel(fill("b*log(a)", args...)); !r.isSingular(log) {
				return r.given(formula.Apply(formula.OpExp, log), r.needs[e]...)
			}
		}
	case isRoot(e) && op != formula.OpAbs && op != formula.OpCbrt && op != formula.OpHypot && r.enclose(args[0]).Lo < 0:
		if squares := r.sumOfSquares(args[0]); squares != nil {
			args[0] = squares
			e = formula.Apply(op, args...)
		}
	case atInfinity[op].above != "" && r.isSingular(args[0]):
		return r.saturated(e)
	}
	if isArithmetic(e) && r.isSingular(e) {
		return r.desingularised(e)
	}
	return e
}

// desingularised is [rewriter.cancel], on pieces of the box where that serves better. Dividing by all the zeros of
// a wave at once would double the formula for each. And a form that holds about one zero may fail far from it.
func (r *rewriter) desingularised(e expr) expr {
	if e.Op() != formula.OpDiv {
		return r.cancel(e)
	}
	divisor := e.Args()[1]
	if hasPart(divisor, func(part expr) bool { return part.Op() == formula.OpSin || part.Op() == formula.OpCos }) {
		if pieces := r.inPieces(e, r.cuts(divisor, false)); pieces != nil {
			return pieces
		}
	}
	whole := r.cancel(e)
	if whole != e && r.cost(whole) >= unbounded {
		if pieces := r.inPieces(e, r.cuts(divisor, true)); pieces != nil && r.isContinuous(pieces) {
			return pieces
		}
	}
	return whole
}

func isArithmetic(e expr) bool {
	op := e.Op()
	return formula.OpNeg <= op && op <= formula.OpDiv || op == formula.OpPow && e.Args()[1].IsConstant() || isRoot(e) && op != formula.OpPow
}

// isSingular reports whether e may have a pole or a logarithm of 0, other than within a function.
func (r *rewriter) isSingular(e expr) bool {
	singular, known := r.singular[e]
	if known || e.IsConstant() {
		return singular
	}
	args := e.Args()
	switch {
	case (isArithmetic(e) || logarithms[e.Op()] != "") && slices.ContainsFunc(args, r.isSingular):
		singular = true
	case e.Op() == formula.OpDiv && r.mayVanish(args[1]),
		!r.enclose(e).IsFinite() && (e.Op() == formula.OpPow || e.Op() == formula.OpTan || logarithms[e.Op()] != ""):
		singular = true
		if p := r.compile(e); p != nil {
			if value, err := p.Range(r.ctx, r.box, 0); err == nil {
				singular, r.ranges[e] = false, value
			}
		}
	}
	r.singular[e] = singular
	return singular
}

// atInfinity holds functions f that level off. For a > 0, above is f(1/a) in a form that is continuous at 0, and
// f(-1/a) is mirror less that. The exponential has a limit only below, so it stands for exp(-x).
var atInfinity = map[formula.Op]struct {
	above  string
	mirror float64
}{
	formula.OpExp:     {above: "expinv(a)"},
	formula.OpAtan:    {"pi/2-atan(a)", 0},
	formula.OpTanh:    {"2/(1+expinv(a/2))-1", 0},
	formula.OpSigmoid: {"1/(1+expinv(a))", 1},
	formula.OpErf:     {"1-erfcrecip(a)", 0},
	formula.OpErfc:    {"erfcrecip(a)", 2},
	formula.OpNormCDF: {"1-erfcrecip(sqrt(2)*a)/2", 1},
}

// saturated rewrites such a function of an argument that runs off to infinity on one side.
func (r *rewriter) saturated(e expr) expr {
	inverse := r.cancel(div(one, e.Args()[0]))
	if r.isSingular(inverse) {
		return e
	}
	f, isExp := atInfinity[e.Op()], e.Op() == formula.OpExp
	isBelow := isExp || r.enclose(inverse).Hi <= 0
	if isBelow {
		inverse = neg(inverse)
	}
	result := fill(f.above, inverse)
	if isBelow && !isExp {
		result = sub(formula.Float(f.mirror), result)
	}
	return r.given(result, formula.Apply(formula.OpSqrt, inverse))
}

// angle writes atan2 by atan, if it is continuous. Each form holds where its divisor is positive, and
// the last two also where the points keep to one side of the cut.
func (r *rewriter) angle(e expr) expr {
	const steepest = 16 // empirical: a larger quotient costs more than hypot does
	if !r.isContinuous(e) {
		return e
	}
	args := e.Args()
	y, x := r.enclose(args[0]), r.enclose(args[1])
	flat, upright := y.Div(x).Mag() <= steepest && !x.Contains(0), x.Div(y).Mag() <= steepest && !y.Contains(0)
	upright = upright && (!flat || x.Div(y).Mag() < y.Div(x).Mag())
	template := "2*atan(a/(hypot(a,b)+b))"
	switch {
	case upright && y.Lo > 0:
		template = "pi/2-atan(b/a)"
	case upright:
		template = "-pi/2-atan(b/a)"
	case flat && x.Lo > 0:
		template = "atan(a/b)"
	case flat && y.Lo >= 0:
		template = "pi+atan(a/b)"
	case flat && y.Hi < 0:
		template = "atan(a/b)-pi"
	case y.Lo >= 0:
		template = "pi/2-2*atan(b/(hypot(a,b)+a))"
	case y.Hi < 0:
		template = "-pi/2+2*atan(b/(hypot(a,b)-a))"
	}
	return fill(template, args...)
}

// sumOfSquares completes squares in e, and returns their sum if what is left is not negative either.
// That shows the law of cosines not to be.
func (r *rewriter) sumOfSquares(e expr) expr {
	rest, total := r.poly(e), zero
	for range maxTerms {
		i, pivot := squareIn(rest)
		if i < 0 {
			break
		}
		// With t = c*m^2, the terms t + m*b are c*(m + b/2c)^2 less a remainder.
		t, m := rest[i], slices.Clone(rest[i].Factors)
		for k := range m {
			m[k].Power /= 2
		}
		root := r.OfFactors(m...)
		for _, o := range rest {
			if exponent(o.Factors, pivot) == exponent(m, pivot) && divides(m, o) {
				root = r.Add(root, r.scaled(r.over(o, m...), ratMul(ratHalf, ratInv(t.C))))
			}
		}
		rest = r.Sub(rest, r.scaled(r.product(root, root), t.C))
		total = add(total, mul(formula.Number(t.C), square(root.Expr())))
	}
	left := r.byCosine(rest)
	if is(total, 0) || r.enclose(left).Lo < 0 {
		return nil
	}
	return r.given(add(total, left), e)
}

// byCosine writes p, as t*cos(a)^2 if it is t - t*sin(a)^2.
func (r *rewriter) byCosine(p poly) expr {
	for i, t := range p {
		for _, f := range t.Factors {
			if len(p) == 2 && f.Expr.Op() == formula.OpSin {
				if e := mul(p[1-i:][:1].Expr(), fill("cos(a)^2", f.Expr.Args()[0])); r.identical(r.poly(e), p) {
					return e
				}
			}
		}
	}
	return p.Expr()
}

// squareIn finds a term that is a square, and an atom of which no other term has so high a power.
func squareIn(p poly) (int, *ring.Atom) {
	for i, t := range p {
		if t.C.Sign() < 0 || slices.ContainsFunc(t.Factors, func(f power) bool { return f.Power < 0 || f.Power%2 != 0 }) {
			continue
		}
		for _, f := range t.Factors {
			if !slices.ContainsFunc(slices.Concat(p[:i], p[i+1:]), func(o term) bool { return exponent(o.Factors, f.Atom) >= f.Power }) {
				return i, f.Atom
			}
		}
	}
	return -1, nil
}

// seldomVanishes reports whether the zeros of e are shown to fill no open part of the box. That holds for an
// analytic function that is not 0 everywhere. So a quotient by e has points near each of them to take a limit from.
func (r *rewriter) seldomVanishes(e expr) bool {
	p := r.compile(e)
	return p != nil && !hasPart(e, r.mayKink) && slices.ContainsFunc(samples(r.box), func(x formula.Box) bool { return !p.Value(x).Contains(0) })
}

var kinkedOps = []formula.Op{
	formula.OpMin, formula.OpMax, formula.OpRelu, formula.OpClip, formula.OpWhere, formula.OpAtan2, formula.OpExpInv,
	formula.OpErfcRecip, formula.OpProdSum, formula.OpSawtooth, formula.OpBSpline, formula.OpWeierstrass,
}

// mayKink reports whether the operation of e may fail to be analytic inside the region where it is defined.
// An affine argument reaches the edge of a domain only on the edge of that region.
func (r *rewriter) mayKink(e expr) bool {
	op := e.Op()
	if e.IsConstant() || op == formula.OpVar {
		return false
	}
	affine := isAffine(r.poly(e.Args()[0])) && isPlain(r.poly(e.Args()[0]))
	switch {
	case op == formula.OpAsin || op == formula.OpAcos || op == formula.OpAcosh || op == formula.OpXLogX:
		return !affine
	case isRoot(e):
		return r.mayVanish(e) && (!affine || op != formula.OpSqrt && op != formula.OpPow)
	}
	return isJump(e) || slices.Contains(kinkedOps, op)
}
