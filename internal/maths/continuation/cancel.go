package continuation

import (
	"math/big"
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// This file removes singularities from a product or a sum of quotients. It splits the formula into factors,
// splits the zeros off its divisors, and divides the other factors by them.

// A factor is |base|^power, times the sign of the base if it is odd.
type factor struct {
	base  expr
	power *big.Rat
	odd   bool
}

// A fraction splits one formula into factors.
type fraction struct {
	*rewriter
	// logRoot, unless nil, is the p by which a singular log(a) becomes xlogx(a^p)/(p*a^p).
	logRoot   *big.Rat
	needs     []expr
	splits    int  // left
	cancelled bool // a divisor that may vanish is gone
}

// Limits on one fraction. They are empirical.
const (
	maxSplits  = 32
	maxFactors = 64
)

// cancel returns a singular formula without its singularities, or else with fewer, or else as it is.
func (r *rewriter) cancel(e expr) expr {
	best := e
	for _, root := range []*big.Rat{nil, ratOne, ratHalf, big.NewRat(1, 4), big.NewRat(1, 16), big.NewRat(1, 256)} {
		f := &fraction{rewriter: r, logRoot: root, splits: maxSplits}
		factors := f.reduce(f.factors(e))
		result := r.given(f.write(factors), f.needs...)
		if r.isSingular(result) {
			if fewer := f.withoutPoles(factors); fewer != nil {
				result = r.given(f.write(fewer), f.needs...)
			}
		}
		switch {
		case !r.spend(1):
			return best
		case !r.isSingular(result):
			return result
		case root == nil && f.cancelled:
			best = result
		}
		if !hasPart(e, func(part expr) bool { r.Work--; return logarithms[part.Op()] != "" && r.isSingular(part) }) {
			break
		}
	}
	return best
}

func hasPart(e expr, test func(expr) bool) bool { return slices.ContainsFunc(formula.Parts(e), test) }

// logarithms holds each logarithm in terms of the natural one.
var logarithms = map[formula.Op]string{
	formula.OpLog: "log(a)", formula.OpLog1p: "log(1+a)", formula.OpLog2: "log(a)/log(2)", formula.OpLog10: "log(a)/log(10)",
}

// factors returns some whose product is e.
func (f *fraction) factors(e expr) []factor {
	f.needs = append(f.needs, f.rewriter.needs[e]...)
	whole, args := []factor{{e, ratOne, true}}, e.Args()
	if e.IsConstant() || !f.spend(4) {
		return whole
	}
	switch e.Op() {
	case formula.OpNeg:
		return append(f.factors(args[0]), factor{neg(one), ratOne, true})
	case formula.OpMul:
		return f.merged(f.factors(args[0]), f.factors(args[1]))
	case formula.OpDiv:
		return f.merged(f.factors(args[0]), f.raised(f.factors(args[1]), ratNeg(ratOne)))
	}
	singular := f.isSingular(e)
	if !singular && !f.mayVanish(e) {
		return whole
	}
	switch op := e.Op(); {
	case op == formula.OpAbs:
		return spread(f.factors(args[0]), ratOne, false)
	case op == formula.OpCbrt:
		return spread(f.factors(args[0]), big.NewRat(1, 3), true)
	case op == formula.OpSqrt:
		return f.raised(f.factors(args[0]), ratHalf)
	case op == formula.OpHypot:
		return spread(f.factors(add(square(args[0]), square(args[1]))), ratHalf, false)
	case op == formula.OpPow:
		if p, ok := args[1].Rat(); ok && p.Sign() != 0 {
			f.needs = append(f.needs, args[1])
			return f.raised(f.factors(args[0]), p)
		}
	case !singular:
	case op == formula.OpAdd || op == formula.OpSub:
		return f.overCommonDivisor(op, f.factors(args[0]), f.factors(args[1]))
	case op == formula.OpTan:
		return f.factors(fill("sin(a)/cos(a)", args[0]))
	case f.logRoot == nil || logarithms[op] == "":
	case op != formula.OpLog:
		return f.factors(fill(logarithms[op], args[0]))
	default:
		return f.logarithm(args[0])
	}
	return whole
}

// logarithm returns the factors of log(a), for an a that comes down to 0 or has no bound.
func (f *fraction) logarithm(a expr) []factor {
	scale := formula.Number(ratInv(f.logRoot))
	if f.isSingular(a) {
		a, scale = f.cancel(div(one, a)), neg(scale)
	}
	root := pow(a, f.logRoot)
	f.needs = append(f.needs, formula.Apply(formula.OpSqrt, a))
	return f.factors(div(mul(scale, formula.Apply(formula.OpXLogX, root)), root))
}

// spread returns the factors of |x|^p, times the sign of x if odd, given those of x.
func spread(factors []factor, p *big.Rat, odd bool) []factor {
	result := make([]factor, len(factors))
	for i, g := range factors {
		result[i] = factor{g.base, ratMul(g.power, p), g.odd && odd}
	}
	return result
}

// raised returns the factors of x^p, given those of x. It splits the zeros off what becomes a divisor.
func (f *fraction) raised(factors []factor, p *big.Rat) []factor {
	if !p.IsInt() { // x may not be negative
		signed := one
		for _, g := range factors {
			if g.odd {
				signed = mul(signed, g.base)
			}
		}
		f.needs = append(f.needs, formula.Apply(formula.OpSqrt, signed))
	}
	if p.Sign() < 0 {
		factors = f.splitZeros(factors)
	}
	return spread(factors, p, p.IsInt() && p.Num().Bit(0) == 1)
}

// splitZeros splits the factors of a divisor until each that may vanish is a simple quantity.
func (f *fraction) splitZeros(pending []factor) (done []factor) {
	for len(pending) > 0 {
		g := pending[0]
		pending = pending[1:]
		if g.power.Sign() <= 0 || !f.mayVanish(g.base) || f.isSingular(g.base) {
			done = append(done, g)
		} else if parts := f.split(g, f.zeros(g.base)); parts != nil {
			pending = append(pending, parts...)
		} else if done = append(done, g); !f.seldomVanishes(g.base) {
			f.needs = append(f.needs, div(one, g.base))
		}
	}
	return f.merged(done)
}

// split returns the factors of g, one of which is the first of some quantities that divides it, or nil.
func (f *fraction) split(g factor, quantities func(func(expr) bool)) []factor {
	for u := range quantities {
		if f.splits <= 0 || !f.spend(16) {
			break
		}
		if f.multiple(u, g.base) != nil || !f.mayVanish(u) {
			continue
		}
		if q := f.quotient(g.base, u); q != nil {
			f.splits--
			return spread(f.merged(f.factors(u), f.factors(q)), g.power, g.odd)
		}
	}
	return nil
}

// merged joins lists of factors, and those among them whose bases are multiples of each other.
func (f *fraction) merged(lists ...[]factor) (all []factor) {
	for _, g := range slices.Concat(lists...) {
		i, c := f.find(all, g.base)
		if i < 0 {
			all = append(all, g)
			continue
		}
		h := all[i]
		all[i] = factor{h.base, new(big.Rat).Add(h.power, g.power), h.odd != g.odd}
		f.needs = append(f.needs, h.base, g.base)
		f.cancelled = f.cancelled || (h.power.Sign() < 0 || g.power.Sign() < 0) && all[i].power.Sign() >= 0
		all = append(all, factor{formula.Number(c), g.power, g.odd})
	}
	return slices.DeleteFunc(all, func(g factor) bool { return g.power.Sign() == 0 && !g.odd || is(g.base, 1) })
}

// find returns the index of a factor that may vanish and of which e is c times the base, or -1.
func (f *fraction) find(factors []factor, e expr) (i int, c *big.Rat) {
	if e.IsConstant() || !f.mayVanish(e) || len(factors) > maxFactors {
		return -1, nil
	}
	for i, g := range factors {
		if c := f.multiple(e, g.base); c != nil && f.spend(1) {
			return i, c
		}
	}
	return -1, nil
}

func (f *fraction) isPole(g factor) bool { return g.power.Sign() < 0 && f.mayVanish(g.base) }

// overCommonDivisor returns the factors of a sum or a difference, given those of its terms.
func (f *fraction) overCommonDivisor(op formula.Op, a, b []factor) []factor {
	var divisor []factor
	for _, g := range slices.Concat(a, b) {
		if !f.isPole(g) {
			continue
		}
		if i, _ := f.find(divisor, g.base); i < 0 {
			divisor = append(divisor, g)
		} else if g.power.Cmp(divisor[i].power) < 0 {
			divisor[i] = g
		}
	}
	cleared, cancelled := spread(divisor, ratNeg(ratOne), true), f.cancelled
	above := formula.Apply(op, f.write(f.merged(a, cleared)), f.write(f.merged(b, cleared)))
	f.cancelled = cancelled
	return f.merged([]factor{{above, ratOne, true}}, divisor)
}

// reduce divides factors by the divisors that may vanish, for as long as it can.
func (f *fraction) reduce(factors []factor) []factor {
	for i := 0; i < len(factors); i++ {
		g := factors[i]
		if g.power.Sign() <= 0 || !f.mayVanish(g.base) || f.isSingular(g.base) {
			continue
		}
		if parts := f.split(g, slices.Values(f.quantities(g.base, factors))); parts != nil {
			factors, i = f.merged(factors[:i], factors[i+1:], parts), -1
		}
	}
	return factors
}

// withoutPoles returns equal factors that have none, by identities that no splitting of zeros finds, or else nil.
func (f *fraction) withoutPoles(factors []factor) []factor {
	for i, g := range factors {
		for _, replace := range slices.Concat(f.overSum(g), f.underExponential(g)) {
			trial := *f
			trial.needs = slices.Clip(f.needs)
			if all := trial.merged(factors[:i], factors[i+1:], replace(&trial)); !slices.ContainsFunc(all, f.isPole) {
				*f = trial
				return all
			}
		}
	}
	return nil
}

// A replacement returns factors whose product is some other factor.
type replacement func(*fraction) []factor

// overSum returns those of a divisor a+b whose terms are never negative:
//
//	1/(a+b) = prodsum(a,b)/(ab) = (a - prodsum(a,b))/a^2
//
// A root of the sum is left alone: that of prodsum would make too much of its errors.
func (f *fraction) overSum(g factor) (all []replacement) {
	if !f.isPole(g) || !g.power.IsInt() || g.base.Op() != formula.OpAdd {
		return nil
	}
	a, b := g.base.Args()[0], g.base.Args()[1]
	if f.enclose(a).Lo < 0 || f.enclose(b).Lo < 0 {
		return nil
	}
	both := formula.Apply(formula.OpProdSum, a, b)
	for _, q := range [][2]expr{{both, mul(a, b)}, {sub(a, both), mul(a, a)}, {sub(b, both), mul(b, b)}} {
		all = append(all, func(f *fraction) []factor {
			reciprocal := append(f.raised(f.factors(q[1]), ratNeg(ratOne)), factor{q[0], ratOne, true})
			return spread(reciprocal, ratNeg(g.power), g.odd)
		})
	}
	return all
}

// underExponential returns those of expinv(a), which vanishes faster than any power. Its logarithm is -1/a, so
//
//	expinv(a) = expinv(ka)^k = (-k a xlogx(expinv(ka)))^k
func (f *fraction) underExponential(g factor) (all []replacement) {
	const maxPower = 4
	if g.base.Op() != formula.OpExpInv || g.power.Sign() <= 0 {
		return nil
	}
	for k := int64(1); k <= maxPower; k++ {
		all = append(all, func(f *fraction) []factor {
			power := big.NewRat(k, 1)
			scaled := mul(formula.Number(power), g.base.Args()[0])
			root := append(f.factors(scaled), factor{fill("-xlogx(expinv(a))", scaled), ratOne, true})
			return spread(spread(root, power, k%2 == 1), g.power, g.odd)
		})
	}
	return all
}

// quantities returns those that it would help to divide e by: the divisors, and their roots within e.
func (f *fraction) quantities(e expr, factors []factor) (helpful []expr) {
	poles := slices.DeleteFunc(slices.Clone(factors), func(g factor) bool { return !f.isPole(g) })
	for _, g := range poles {
		helpful = append(helpful, g.base)
	}
	if len(poles) == 0 {
		return nil
	}
	for _, root := range f.roots(e) {
		trial := fraction{rewriter: f.rewriter}
		if slices.ContainsFunc(trial.factors(root), func(g factor) bool { i, _ := f.find(poles, g.base); return i >= 0 }) {
			helpful = append(helpful, root)
		}
	}
	return helpful
}

// write returns the product. Factors of the same variables are kept together, so that they can be one function.
func (f *fraction) write(factors []factor) expr {
	type group struct {
		key          string
		above, below expr
	}
	groups := []group{{"", one, one}}
	for _, g := range factors {
		key := strings.Join(f.variables(g.base), ",")
		i := slices.IndexFunc(groups, func(o group) bool { return o.key == key })
		if i < 0 {
			i, groups = len(groups), append(groups, group{key, one, one})
		}
		if g.power.Sign() < 0 {
			groups[i].below = times(groups[i].below, f.writeFactor(g.base, ratNeg(g.power), g.odd))
		} else {
			groups[i].above = times(groups[i].above, f.writeFactor(g.base, g.power, g.odd))
		}
		f.needs = append(f.needs, f.rewriter.needs[g.base]...)
	}
	product := one
	for _, g := range groups {
		product = times(product, div(g.above, g.below))
	}
	return product
}

// times is [mul], but keeps the other factor beside a 0: that has yet to be shown to be defined.
func times(a, b expr) expr {
	if is(a, 0) || is(b, 0) {
		return formula.Apply(formula.OpMul, a, b)
	}
	return mul(a, b)
}

// writeFactor writes a factor whose power is not negative. If that is 0, the base is not.
func (f *fraction) writeFactor(base expr, p *big.Rat, odd bool) expr {
	size := formula.Apply(formula.OpAbs, base)
	switch {
	case p.IsInt() && odd == (p.Num().Bit(0) == 1) || f.enclose(base).Lo >= 0:
		return pow(base, p)
	case !odd:
		return pow(size, p)
	case p.Cmp(ratOne) > 0:
		return mul(base, pow(size, new(big.Rat).Sub(p, ratOne)))
	}
	return mul(formula.Apply(formula.OpSign, base), pow(size, p))
}
