package meaning

import (
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/formula"
	"github.com/relu2onnx/relu2onnx/internal/interval"
)

// enclose encloses p term by term.
func (p poly) enclose() interval.Interval {
	return p.encloseBy(func(a *atom) interval.Interval { return a.value })
}

func (p poly) encloseBy(of func(*atom) interval.Interval) interval.Interval {
	var sum interval.Interval
	for _, t := range p {
		product := interval.FromRat(t.c)
		for _, f := range t.factors {
			product = product.Mul(interval.PowInt(of(f.atom), f.power))
		}
		sum = sum.Add(product)
	}
	return sum
}

// expr writes p as a formula of the inputs. Constants come first, where package formula looks for pi.
func (p poly) expr() *formula.Expr {
	var sum *formula.Expr
	join := func(op formula.Op, a, b *formula.Expr) *formula.Expr {
		if a == nil {
			return b
		}
		return formula.Apply(op, a, b)
	}
	for _, t := range p {
		var scale, varying *formula.Expr
		if len(t.factors) == 0 || t.c.Cmp(ratOne) != 0 {
			scale = formula.Number(t.c)
		}
		for _, f := range t.factors {
			e := f.expr
			if f.power != 1 {
				e = formula.Apply(formula.OpPow, e, formula.Number(big.NewRat(int64(f.power), 1)))
			}
			if f.constant {
				scale = join(formula.OpMul, scale, e)
			} else {
				varying = join(formula.OpMul, varying, e)
			}
		}
		if varying != nil {
			scale = join(formula.OpMul, scale, varying)
		}
		sum = join(formula.OpAdd, sum, scale)
	}
	if sum == nil {
		return formula.Float(0)
	}
	return sum
}

// maxSearched is the size of a poly past which a search is made only if much depends on it.
const maxSearched = 600

// usualEffort makes up for a goal that the builder found on another way of writing a formula. It is empirical.
const usualEffort = 4

// A writing is a formula with its rough size as a tree, which is at most maxSize. Its parts are shared, so
// one of that size may be far too large to walk.
type writing struct {
	*formula.Expr
	size int
}

func (p poly) writing() writing { return writing{p.expr(), size(p)} }

// compile returns nil if a formula is larger than the given size, or there is no work left.
func (r *ring) compile(w writing, variables []string, largest int) *formula.Program {
	if w.size > largest || r.searching < 0 || r.err != nil {
		return nil
	}
	r.searching -= w.size + len(variables)
	compiled, _ := formula.Compile(variables, w.Expr) // nil if a constant in it cannot be enclosed
	return compiled
}

// bound encloses p, and searches the box if that might bring it inside the goal.
func (r *ring) bound(p poly, goal interval.Interval, largest int) interval.Interval {
	bounds := p.enclose()
	if _, meet := goal.Intersect(bounds); goal.Encloses(bounds) || !meet {
		return bounds
	}
	if compiled := r.compile(p.writing(), r.variables, largest); compiled != nil {
		bounds = bounds.Meet(compiled.Narrow(r.ctx, r.box, goal, usualEffort, &r.searching))
	}
	return bounds
}

// span encloses p, as tightly as it can if p is small.
func (r *ring) span(p poly) interval.Interval {
	if compiled := r.compile(p.writing(), r.variables, maxSearched); compiled != nil {
		return p.enclose().Meet(compiled.Tight(r.ctx, r.box, &r.searching))
	}
	return p.enclose()
}

// sign returns 1 if p is shown to be never negative, -1 if never positive, and else 0.
func (r *ring) sign(p poly) int {
	if c := p.rat(); c != nil {
		return min(2*c.Sign()+1, 1)
	}
	switch {
	case r.bound(p, nonNegative, maxSearched).Lo >= 0:
		return 1
	case r.bound(p, nonNegative.Neg(), maxSearched).Hi <= 0:
		return -1
	}
	return 0
}

// varying returns p without its constant terms, and then those.
func (p poly) varying() (varying, constant poly) {
	for i, t := range p {
		if isConstant(p[i : i+1]) {
			constant = append(constant, t)
		} else {
			varying = append(varying, t)
		}
	}
	return varying, constant
}

// remember keeps a sum as a formula has it.
func (r *ring) remember(sum poly) {
	if p, _ := sum.varying(); len(p) > 1 && r.spend(length(p)) {
		if shape := p.shape(); r.typed[shape] == nil {
			r.typed[shape] = p
		}
	}
}

// asTyped returns p, as a multiple of a sum in a formula if it is one. A program's own sums are written for
// few products, and mostly enclose worse.
func (r *ring) asTyped(p poly) poly {
	if len(p) > 0 {
		if typed := r.typed[p.shape()]; typed != nil {
			if scale := r.ratio(p, typed); scale != nil {
				return r.distribute(typed, scale)
			}
		}
	}
	return p
}

// learn narrows an atom's enclosure, if p lies within the bounds and is c times that atom plus a constant.
func (r *ring) learn(p poly, bounds interval.Interval) {
	varying, constant := p.varying()
	if len(varying) != 1 {
		return
	}
	m, scale := r.split(varying[0], varies)
	if f := m[0].factors[0]; len(m[0].factors) == 1 && f.power == 1 && scale.enclose().Mig() > 0 {
		f.value = f.value.Meet(bounds.Sub(constant.enclose()).Div(scale.enclose()))
	}
}

// A fact says where a poly lies. A formula that is defined has the argument of each function in that
// function's domain, which an enclosure may never show.
type fact struct {
	poly
	within interval.Interval
}

func (r *ring) note(p poly, within interval.Interval) {
	key := p.fingerprint()[0]
	r.facts[key] = append(r.facts[key], fact{p, within})
}

// known returns where the facts put p.
func (r *ring) known(p poly) interval.Interval {
	within := interval.Entire()
	for _, f := range r.facts[p.fingerprint()[0]] {
		if r.spend(1) && !f.within.Encloses(within) && r.equal(p, f.poly) {
			within = within.Meet(f.within)
		}
	}
	return within
}
