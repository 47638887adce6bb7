package algebra

import (
	"maps"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Choice is a kind of decision in writing an expansion out. Each has options, of which 0 is the usual one.
type Choice uint8

// The choices. The functions that make them describe their options.
const (
	Logarithms Choice = iota // which factors of a product go through a sum of logarithms
	Pivots                   // by what a sum that is a factor is divided through
	Bundles                  // which factors are multiplied before they are raised to a power
	Factors                  // which common factor is taken out of a sum first
	Identities               // whether a product becomes a sum
	Divisors                 // whether a negative power is a reciprocal, by which a block can divide
	Lengths                  // whether a sum of squares is the square of a length
	Inverses                 // whether a product divides by the reciprocal of a factor, as one block gives a*b/c
	Orders                   // in which order factors are multiplied
)

// Site is where a choice is made. One with only a Choice stands for all those of its kind.
type Site struct {
	Choice
	at string
}

// Fork is a site, with the number of its options and the one that was taken.
type Fork struct {
	Site
	Options, Taken int
}

// Spelling holds the options for some sites. It is immutable.
type Spelling map[Site]int

// Styles yields spellings that make each choice alike throughout, from the most useful.
func Styles(yield func(Spelling) bool) {
	for _, pivots := range []int{absorbIfEven, absorbIfFewer, splitSquares, pivotOnSummand, pivotOnSummand + 1} {
		for _, others := range []Spelling{nil, {Site{Choice: Bundles}: 1}, {Site{Choice: Divisors}: 1}} {
			for logarithms := range logarithmOptions {
				if !yield(others.With(Site{Choice: Pivots}, pivots).With(Site{Choice: Logarithms}, logarithms)) {
					return
				}
			}
		}
	}
}

// With returns the spelling with one option changed.
func (s Spelling) With(site Site, option int) Spelling {
	changed := Spelling{}
	maps.Copy(changed, s)
	changed[site] = option
	return changed
}

// Spell returns forms that equal the outputs, whatever the spelling, and the forks that it passed.
func (r *Rewriter) Spell(s Spelling) ([]Form, []Fork) {
	w := speller{Rewriter: r, spelling: s, forms: map[string]Form{}, open: map[string]bool{}, passed: map[Site]bool{}}
	outputs := make([]Form, len(r.outputs))
	for i, e := range r.outputs {
		outputs[i] = w.sum(e)
	}
	return outputs, w.forks
}

// A speller writes expansions as forms.
type speller struct {
	*Rewriter
	spelling Spelling
	forks    []Fork
	passed   map[Site]bool

	forms map[string]Form
	open  map[string]bool // summands that are being written by an identity, which must not lead back to them
}

func (w *speller) choose(c Choice, at string, options int) int {
	site := Site{c, at}
	option, ok := w.spelling[site]
	if !ok {
		option = w.spelling[Site{Choice: c}]
	}
	if option >= options {
		option = 0
	}
	if !w.passed[site] && options > 1 {
		w.passed[site], w.forks = true, append(w.forks, Fork{site, options, option})
	}
	return option
}

func (w *speller) once(key string, write func() Form) Form {
	f, ok := w.forms[key]
	if !ok {
		f = write()
		w.forms[key] = f
	}
	return f
}

// sum writes e by Horner's rule in several variables. Option 0 takes out the most frequent factor, 1 none, and
// the others each another.
func (w *speller) sum(e expansion) Form {
	var parts []Form
	for len(e) > 1 {
		shared := e.sharedPowers()
		option := w.choose(Factors, e.key(), min(2*len(shared), len(shared)+1))
		if len(shared) == 0 || option == 1 {
			break
		}
		var with, without expansion
		for _, s := range e {
			if s.hasShared(shared[max(option-1, 0)]) {
				with = append(with, s)
			} else {
				without = append(without, s)
			}
		}
		common := with.commonFactor()
		parts, e = append(parts, w.product(common.times(w.whole(with.over(common))))), without
	}
	for _, s := range e {
		parts = append(parts, w.summand(s))
	}
	return Total(parts...)
}

// hasShared reports whether taking a power like p out of s leaves one product fewer to form.
func (s summand) hasShared(p power) bool {
	own := s.exponentOf(p.base)
	return !own.isZero() && own.isPositive() == p.exponent.isPositive() && p.kind != expBase && len(s.powers) > 1 && (expansion{s}).input() == nil
}

// sharedPowers returns those that several summands have, from the most frequent.
func (e expansion) sharedPowers() []power {
	type side struct {
		*base
		above bool
	}
	var shared []power
	counts := map[side]int{}
	for _, s := range e {
		for _, p := range s.powers {
			if at := (side{p.base, p.exponent.isPositive()}); s.hasShared(p) {
				if counts[at]++; counts[at] == 2 {
					shared = append(shared, p)
				}
			}
		}
	}
	count := func(p power) int { return counts[side{p.base, p.exponent.isPositive()}] }
	slices.SortStableFunc(shared, func(p, q power) int { return count(q) - count(p) })
	return shared
}

// summand writes s as a product, which is option 0, or as one of the sums that equal it.
func (w *speller) summand(s summand) Form {
	unit, key := summand{one, s.powers}, s.key()
	if len(s.powers) > 1 && !w.open[key] {
		w.open[key] = true
		defer delete(w.open, key)
		if ways := w.asSums(unit); len(ways) > 0 {
			if option := w.choose(Identities, key, len(ways)+1); option > 0 {
				return ways[option-1]().Times(s.weight)
			}
		}
	}
	return w.product(w.pivoted(s))
}

// asSums returns the ways in which a product can become a sum: by dividing one of its sums by another, by
// turning two waves into their beats, and by multiplying a sum out.
func (w *speller) asSums(s summand) (ways []func() Form) {
	const maxSummands = 6
	isShort := func(p power) bool { return p.kind == sumBase && len(p.args[0]) <= maxSummands }
	for i, p := range s.powers {
		if !p.exponent.isOne() {
			continue
		}
		rest := s.over(p.raised(one))
		for j, q := range s.powers {
			if j > i && p.isWave() && q.isWave() && q.exponent.isOne() {
				ways = append(ways, func() Form { return w.beats(p.base, q.base, rest.over(q.raised(one))) })
			}
			if !isShort(p) || !isShort(q) || !q.exponent.neg().isOne() {
				continue
			}
			for _, leading := range q.args[0] {
				if quotient, remainder := p.args[0].divide(q.args[0], leading); quotient != nil {
					ways = append(ways, func() Form {
						fraction := w.factored(remainder).times(q.raised(q.exponent))
						return w.product(w.pivoted(rest.times(q.raised(one))).times(w.whole(total(quotient, expansion{fraction}))))
					})
				}
			}
		}
		if isShort(p) && p.input == nil {
			ways = append(ways, func() Form {
				var parts []Form
				for _, t := range p.args[0].times(rest) {
					parts = append(parts, w.summand(t))
				}
				return Total(parts...)
			})
		}
	}
	return ways
}

// divide returns q and r for which e = q d + r. The quotient holds the multiples in e of one summand of d.
func (e expansion) divide(d expansion, leading summand) (q, r expansion) {
	if len(leading.powers) == 0 || leading.weight.Value().Mig() == 0 {
		return nil, e
	}
	parts := []expansion{e}
	for _, s := range e {
		if len(s.powers) == 0 || (expansion{s, leading}).commonFactor().key() != leading.key() {
			continue
		}
		q = append(q, s.over(leading))
		parts = append(parts, d.times(s.over(leading).scaled(one.neg())))
	}
	return q, total(parts...)
}

func (b *base) isWave() bool {
	return b.node != nil && (b.node.Op == formula.OpSin || b.node.Op == formula.OpCos)
}

func (w *speller) beats(a, b *base, rest summand) Form {
	waves := []Form{w.value(a).Times(a.sign()), w.value(b).Times(b.sign())}
	if !waves[0].isConstant() && !waves[1].isConstant() {
		if sum, ok := w.graph.beats(waves); ok {
			return w.graph.product(sum.Times(a.sign().mul(b.sign())), w.summand(rest))
		}
	}
	return w.product(rest.times(a.raised(one)).times(b.raised(one)))
}

// The options for [Pivots]. Those from pivotOnSummand on divide a sum by each of its summands.
const (
	absorbIfFewer = iota // move a factor of the product into the sum, if it then occurs less often
	absorbIfEven         // also if it occurs as often, or the product has a whole summand to cancel
	keepPolynomial
	splitSquares // a^2 - b^2 = (a - b)(a + b)
	pivotOnSummand
)

// pivoted returns s with factors moved into its sums or out of them: S^p = m^p (S/m)^p.
func (w *speller) pivoted(s summand) summand {
	const maxPivots = 4
	key := s.key()
	for _, p := range s.powers {
		if p.kind != sumBase || p.input != nil || !s.exponentOf(p.base).sub(p.exponent).isZero() {
			continue
		}
		e := p.args[0]
		pivot := summand{weight: one}
		var equal summand
		switch option := w.choose(Pivots, key+"/"+p.raised(one).key(), pivotOnSummand+min(len(e), maxPivots)); {
		case option >= pivotOnSummand:
			pivot = e[option-pivotOnSummand].only(func(q power) bool { return q.positive })
		case option == splitSquares && e.isDifferenceOfSquares():
			a, b := e[0].root(), e[1].root()
			equal = w.whole(total(expansion{a, b})).times(w.whole(total(expansion{a, b.scaled(one.neg())})))
			if !e[0].weight.isPositive() {
				equal = equal.scaled(one.neg())
			}
		case option != keepPolynomial:
			pivot = s.absorbable(p, option == absorbIfEven)
		}
		if len(pivot.powers) > 0 {
			equal = w.whole(e.over(pivot))
		}
		outer, okOuter := pivot.raise(p.exponent)
		if inner, ok := equal.raise(p.exponent); ok && okOuter {
			s = s.over(summand{one, []power{p}}).times(outer).times(inner)
		}
	}
	return s
}

// absorbable returns the m for which m^p cancels those factors of s that are better placed within its sum S^p.
func (s summand) absorbable(sum power, ifEven bool) summand {
	e, pivot := sum.args[0], summand{weight: one}
	for _, p := range s.powers {
		inside := p.exponent.div(sum.exponent)
		// b^q S^p = (b^(q/p) S)^p for integers, if b^(q/p) is defined.
		isValid := p.positive || sum.exponent.isInteger() && inside.isInteger() && (inside.isPositive() || !p.exponent.isPositive())
		if p.base == sum.base || !isValid {
			continue
		}
		saved := 1
		for _, t := range e {
			switch own := t.exponentOf(p.base); {
			case own.isZero():
				saved--
			case own.add(inside).isZero():
				saved++
			}
		}
		if saved > 0 || ifEven && (saved == 0 || p.kind == expBase && saved > 1-len(e)) {
			pivot.powers = append(pivot.powers, power{p.base, inside.neg()})
		}
	}
	return pivot
}

func (e expansion) isDifferenceOfSquares() bool {
	return len(e) == 2 && e[0].weight.mul(e[1].weight).neg().isPositive() && e[0].hasEvenPowers() && e[1].hasEvenPowers()
}

func (s summand) hasEvenPowers() bool {
	return !slices.ContainsFunc(s.powers, func(p power) bool { return !p.exponent.mul(half).isInteger() })
}

// root returns a summand whose square is s or -s. The exponents of s must be even, and its sign known.
func (s summand) root() summand {
	if !s.weight.isPositive() {
		s = s.scaled(one.neg())
	}
	root := summand{powers: slices.Clone(s.powers)}
	root.weight, _ = s.weight.pow(half)
	for i, p := range s.powers {
		root.powers[i].exponent = p.exponent.mul(half)
	}
	return root
}

// value writes a base that is no exponential.
func (w *speller) value(b *base) Form {
	if b.kind == leafBase || b.input != nil {
		return w.plainPower(power{b, one})
	}
	return w.once("value "+b.raised(one).key(), func() Form {
		switch b.kind {
		case logBase:
			return w.log(b.args[0][0]).Times(b.sign())
		case callBase:
			args := make([]Form, len(b.args))
			for i, e := range b.args {
				args[i] = w.sum(e)
			}
			return w.graph.reapply(b.node, args).Times(b.sign())
		default:
		}
		if len(b.args[0]) == 1 {
			return w.product(b.args[0][0])
		}
		return w.sum(b.args[0])
	})
}
