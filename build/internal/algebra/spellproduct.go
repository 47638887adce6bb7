package algebra

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// The options for [Logarithms], in a product. Under a logarithm the first and the last change places.
const (
	noLogarithms       = iota
	logarithmsOfTables // for the factors that take a block of their own in any case
	allLogarithms
	logarithmOptions
)

// A group holds the factors of a product that are functions of one quantity, so that one table can serve them all.
type group struct {
	summand
	value Form
}

// product writes s as a product of groups, of which some may be the exponential of a sum of logarithms.
func (w *speller) product(s summand) Form {
	if len(s.powers) == 0 {
		return Form{Bias: s.weight}
	}
	return w.once("product "+s.key(), func() Form {
		key := s.key()
		groups, exponent := w.groups(w.bundled(summand{one, s.powers}))
		logged, rest := w.partition(key, groups, len(exponent) > 0, false)
		if len(logged) == 1 && len(exponent) == 0 && !logged[0].value.isConstant() {
			logged, rest = nil, append(rest, logged[0])
		}
		var factors []Form
		for _, g := range rest {
			factors = append(factors, g.value)
		}
		return w.multiply(key, append(factors, w.graph.apply(formula.OpExp, w.sumOfLogs(logged, exponent))))
	}).Times(s.weight)
}

// log writes the logarithm of an s that is positive.
func (w *speller) log(s summand) Form {
	s = w.pivoted(s)
	key := "log " + s.key()
	groups, exponent := w.groups(s)
	logged, rest := w.partition(key, groups, false, true)
	// The groups that are logged are positive, so the rest is too.
	factors := []Form{{Bias: s.weight}}
	for _, g := range rest {
		factors = append(factors, g.value)
	}
	return w.sumOfLogs(logged, exponent).Add(w.graph.log(w.multiply(key, factors)))
}

// groups returns those of s, and the exponent of the exponentials that are in none. A group has no value
// if it can be had only by its logarithm.
func (w *speller) groups(s summand) (groups []group, exponent expansion) {
	index := map[*Node]int{}
	add := func(p power, value Form) {
		source := w.graph.source(value)
		i, known := index[source]
		if !known || source == nil {
			index[source], groups = len(groups), append(groups, group{p.raised(p.exponent), value})
			return
		}
		groups[i] = group{groups[i].times(p.raised(p.exponent)), w.graph.product(groups[i].value, value)}
	}
	for _, p := range s.powers {
		switch {
		case p.kind == expBase:
		case p.exponent.isOne() || !p.isSoft():
			add(p, w.power(p))
		case len(p.args[0][0].powers) == 0: // a constant and the exponential of the rest, which one table takes
			rest := w.graph.apply(formula.OpExp, w.logSum(p.args[0][1:]))
			add(p, w.graph.raise(rest.Add(Form{Bias: p.args[0][0].weight}), p.exponent))
		default:
			add(p, w.graph.apply(formula.OpExp, w.logSum(p.args[0]).Times(p.exponent)))
		}
	}
	for _, p := range s.powers {
		if p.kind != expBase {
			continue
		}
		if _, known := index[p.input]; known && p.input != nil {
			add(p, w.plainPower(p))
		} else {
			exponent = append(exponent, p.args[0][0].scaled(p.exponent))
		}
	}
	return groups, total(exponent)
}

// power writes one whose base is no exponential. Option 1 makes a negative one the reciprocal of a positive one.
func (w *speller) power(p power) Form {
	g := w.graph
	var value Form
	if w.isLength(p) {
		sides := make([]Form, len(p.args[0]))
		for i, s := range p.args[0] {
			sides[i] = w.product(s.root())
		}
		value, p.exponent = balanced(sides, g.hypot), p.exponent.add(p.exponent)
	} else {
		value = w.value(p.base)
	}
	opposite := p.exponent.neg()
	if opposite.isPositive() && !opposite.isOne() && w.choose(Divisors, p.raised(p.exponent).key(), 2) == 1 {
		return g.raise(g.raise(value, opposite), one.neg())
	}
	return g.raise(value, p.exponent)
}

// isLength reports whether a power of a sum of squares is taken as one of the length of a vector. Option 0 does
// that for a root, and option 1 for an integer power.
func (w *speller) isLength(p power) bool {
	isNoSquare := func(s summand) bool { return !s.weight.isPositive() || !s.hasEvenPowers() }
	if p.kind != sumBase || !p.positive || p.input != nil || len(p.args[0]) < 2 || slices.ContainsFunc(p.args[0], isNoSquare) {
		return false
	}
	return (w.choose(Lengths, p.raised(p.exponent).key(), 2) == 1) == p.exponent.isInteger()
}

// partition splits groups into those that go through their logarithms, and the rest.
func (w *speller) partition(key string, groups []group, hasExponent, underLog bool) (logged, rest []group) {
	able := 0
	for _, g := range groups {
		if g.isPositive() {
			able++
		}
	}
	option := noLogarithms
	switch {
	case underLog && len(groups) > 1:
		option = allLogarithms - w.choose(Logarithms, key, logarithmOptions)
		if _, own := w.spelling[Site{Logarithms, key}]; !own {
			option = allLogarithms
		}
	case underLog:
		option = allLogarithms
	case able > 1 || able == 1 && hasExponent:
		option = w.choose(Logarithms, key, logarithmOptions)
	}
	for _, g := range groups {
		view := w.graph.View(g.value)
		_, isExp := g.value.exponential()
		isTable := !view.isConstant() && view.Terms[0].Node.Source != view.Terms[0].Node
		isLogged := isExp || option == allLogarithms || option == logarithmsOfTables && isTable
		if isLogged && g.isPositive() {
			logged = append(logged, g)
		} else {
			rest = append(rest, g)
		}
	}
	return logged, rest
}

// sumOfLogs returns the exponent plus the logarithms of some positive groups.
func (w *speller) sumOfLogs(groups []group, exponent expansion) Form {
	parts := []Form{w.sum(exponent)}
	for _, g := range groups {
		for _, p := range g.powers {
			parts = append(parts, w.logOfBase(p.base).Times(p.exponent))
		}
	}
	return Total(parts...)
}

func (w *speller) logOfBase(b *base) Form {
	return w.once("log "+b.raised(one).key(), func() Form {
		switch {
		case b.kind == expBase:
			return w.sum(b.args[0])
		case b.kind == sumBase && len(b.args[0]) == 1 || b.isSoft():
			return w.logSum(b.args[0])
		}
		return w.graph.log(w.value(b))
	})
}

// isSoft reports whether b is a positive sum with an exponential, which is taken through the logarithms of its summands.
func (b *base) isSoft() bool {
	hasExp := func(s summand) bool {
		return slices.ContainsFunc(s.powers, func(p power) bool { return p.kind == expBase })
	}
	return b.kind == sumBase && len(b.args[0]) > 1 && b.input == nil && b.args[0].isPositive() && slices.ContainsFunc(b.args[0], hasExp)
}

// logSum writes the logarithm of a sum of positive summands as a tree of softplus. A constant comes last, so
// that the result is a function of the logarithm of the rest.
func (w *speller) logSum(e expansion) Form {
	logs := make([]Form, len(e))
	for i, s := range e {
		logs[i] = w.log(s)
	}
	if len(e) > 1 && len(e[0].powers) == 0 {
		return w.graph.logAddExp(balanced(logs[1:], w.graph.logAddExp), logs[0])
	}
	return balanced(logs, w.graph.logAddExp)
}

// bundled returns s with some of its factors as a power of one base. Option 0 leaves it as it is.
func (w *speller) bundled(s summand) summand {
	type bundle struct {
		inner    summand
		exponent Scalar
	}
	var bundles []bundle
	seen := map[string]bool{}
	offer := func(inner summand, exponent Scalar) {
		_, isValid := inner.raise(exponent)
		if key := inner.key(); len(inner.powers) > 1 && isValid && !seen[key] && key != s.key() {
			seen[key], bundles = true, append(bundles, bundle{inner, exponent})
		}
	}
	// A product that is formed within a factor can serve again outside it.
	for inner := range s.innerProducts {
		if p := inner.powers[0]; !s.exponentOf(p.base).isZero() {
			exponent := s.exponentOf(p.base).div(p.exponent)
			raised, ok := inner.raise(exponent)
			if ok && len(s.over(raised).powers) <= len(s.powers) && (inner.isPositive() || exponent.isOne() && (expansion{s, inner}).commonFactor().key() == inner.key()) {
				offer(inner, exponent)
			}
		}
	}
	for _, p := range s.powers {
		if p.kind == expBase || p.exponent.isOne() {
			continue
		}
		for _, isWanted := range []func(Scalar) bool{Scalar.isInteger, Scalar.isOne} {
			inner := s.only(func(q power) bool {
				ratio := q.exponent.div(p.exponent)
				return q.kind != expBase && isWanted(ratio) && (q.positive || ratio.isPositive() && p.exponent.isInteger())
			})
			for i, q := range inner.powers {
				inner.powers[i].exponent = q.exponent.div(p.exponent)
			}
			offer(inner, p.exponent)
		}
	}
	key := s.key()
	option := w.choose(Bundles, key, len(bundles)+1)
	if option == 0 || w.open["bundle "+key] {
		return s
	}
	b := bundles[option-1]
	w.open["bundle "+key] = true
	raised, _ := b.inner.raise(b.exponent)
	inner := expansion{b.inner}
	return s.over(raised).times(w.intern(base{kind: sumBase, args: []expansion{inner}, positive: inner.isPositive()}).raised(b.exponent))
}

// innerProducts yields the products that are summands of the arguments of the bases of s.
func (s summand) innerProducts(yield func(summand) bool) {
	for _, p := range s.powers {
		for _, t := range slices.Concat(p.args...) {
			if len(t.powers) > 1 && !yield(summand{one, t.powers}) {
				return
			}
		}
	}
}

// multiply writes a product of forms. Functions of one quantity go together. Option 0 then always joins the two
// factors that are ready first, and each other option keeps one factor for the end.
func (w *speller) multiply(key string, forms []Form) Form {
	g, scale := w.graph, Form{Bias: one}
	var factors []Form
	for _, f := range forms {
		source := g.source(f)
		switch i := slices.IndexFunc(factors, func(h Form) bool { return g.source(h) == source }); {
		case source == nil:
			scale = g.product(scale, f)
		case i >= 0:
			factors[i] = g.product(factors[i], f)
		default:
			factors = append(factors, f)
		}
	}
	for i, f := range factors {
		if len(factors) > 1 && g.isInvertible(f) && w.choose(Inverses, key+"/"+f.key(), 2) == 1 {
			factors[i] = g.function(formula.OpDiv, g.raise(f, one.neg()))
		}
	}
	if len(factors) > 2 {
		if last := w.choose(Orders, key, len(factors)+1) - 1; last >= 0 {
			scale = g.product(scale, factors[last])
			factors = slices.Delete(factors, last, last+1)
		}
	}
	for len(factors) > 1 {
		slices.SortStableFunc(factors, func(a, b Form) int { return a.rounds() - b.rounds() })
		factors = append(factors[2:], g.product(factors[0], factors[1]))
	}
	if len(factors) == 0 {
		return scale
	}
	return g.product(factors[0], scale)
}

// isInvertible reports whether a factor is nowhere 0, and takes a table that might as well be its reciprocal's.
func (g *Graph) isInvertible(f Form) bool {
	n := g.View(f).Terms[0].Node
	return n.Source != n && n.Degree != 2 && n.Op != formula.OpDiv && g.evidentRange(f).Mig() > 0
}
