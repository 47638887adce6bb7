package meaning

import (
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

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

func writingOf(p poly) writing { return writing{p.Expr(), ring.Size(p)} }

// compile returns nil if a formula is larger than the given size, or there is no work left.
func (r *algebra) compile(w writing, variables []string, largest int) *formula.Program {
	if w.size > largest || r.searching < 0 || r.Err != nil {
		return nil
	}
	r.searching -= w.size + len(variables)
	compiled, _ := formula.Compile(variables, w.Expr) // nil if a constant in it cannot be enclosed
	return compiled
}

// bound encloses p, and searches the box if that might bring it inside the goal.
func (r *algebra) bound(p poly, goal interval.Interval, largest int) interval.Interval {
	bounds := p.Enclose()
	if _, meet := goal.Intersect(bounds); goal.Encloses(bounds) || !meet {
		return bounds
	}
	if compiled := r.compile(writingOf(p), r.variables, largest); compiled != nil {
		bounds = bounds.Meet(compiled.Narrow(r.ctx, r.box, goal, usualEffort, &r.searching))
	}
	return bounds
}

// span encloses p, as tightly as it can if p is small.
func (r *algebra) span(p poly) interval.Interval {
	if compiled := r.compile(writingOf(p), r.variables, maxSearched); compiled != nil {
		return p.Enclose().Meet(compiled.Tight(r.ctx, r.box, &r.searching))
	}
	return p.Enclose()
}

// sign returns 1 if p is shown to be never negative, -1 if never positive, and else 0.
func (r *algebra) sign(p poly) int {
	if c := p.Rat(); c != nil {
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

// remember keeps a sum as a formula has it.
func (r *algebra) remember(sum poly) {
	if p, _ := sum.Varying(); len(p) > 1 && r.Spend(ring.Length(p)) {
		if shape := p.Shape(); r.typed[shape] == nil {
			r.typed[shape] = p
		}
	}
}

// asTyped returns p, as a multiple of a sum in a formula if it is one. A program's own sums are written for
// few products, and mostly enclose worse.
func (r *algebra) asTyped(p poly) poly {
	if len(p) > 0 {
		if typed := r.typed[p.Shape()]; typed != nil {
			if scale := r.Ratio(p, typed); scale != nil {
				return r.Distribute(typed, scale)
			}
		}
	}
	return p
}

// learn narrows an atom's enclosure, if p lies within the bounds and is c times that atom plus a constant.
func (r *algebra) learn(p poly, bounds interval.Interval) {
	varying, constant := p.Varying()
	if len(varying) != 1 {
		return
	}
	m, scale := r.Split(varying[0], ring.Varies)
	if f := m[0].Factors[0]; len(m[0].Factors) == 1 && f.Power == 1 && scale.Enclose().Mig() > 0 {
		f.Value = f.Value.Meet(bounds.Sub(constant.Enclose()).Div(scale.Enclose()))
	}
}

// A fact says where a poly lies. A formula that is defined has the argument of each function in that
// function's domain, which an enclosure may never show.
type fact struct {
	poly
	within interval.Interval
}

func (r *algebra) note(p poly, within interval.Interval) {
	key := p.Fingerprint()[0]
	r.facts[key] = append(r.facts[key], fact{p, within})
}

// known returns where the facts put p.
func (r *algebra) known(p poly) interval.Interval {
	within := interval.Entire()
	for _, f := range r.facts[p.Fingerprint()[0]] {
		if r.Spend(1) && !f.within.Encloses(within) && r.Equal(p, f.poly) {
			within = within.Meet(f.within)
		}
	}
	return within
}
