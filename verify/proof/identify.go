package proof

import (
	"math"
)

// identify rewrites a form as a line of an earlier node, if there is one that it all but
// equals. The kinks that read either then meet on that node, where they can cancel. It returns
// a bound on how far the form has moved.
//
// The choice of the node and of the slope is a heuristic, and the difference is enclosed.
func (r *reducer) identify(form *node) float64 {
	own := leadOf(*form)
	if len(form.edges) < 2 && !own.bent {
		return 0
	}
	r.work += int64(len(r.done) / 2)
	for _, id := range r.done {
		twin := &r.states[id]
		other := leadOf(twin.form)
		if other.from != own.from || other.bent != own.bent || r.overBudget() {
			continue
		}
		slope := own.weight / other.weight
		r.reset(form.bias)
		for _, e := range form.edges {
			r.addEdge(e, 1)
		}
		r.expand(twin, -slope)
		difference := r.node(form.id)
		loss := r.loss
		gap := r.basis.values(r.enclose(difference, false)).Widen(loss)
		if gap.Rad() < twinGap*math.Abs(slope)*twin.rad {
			form.bias, form.edges = gap.Mid(), []edge{{from: id, anchor: twin.mid, slope: slope}}
			return gap.Rad()
		}
	}
	return 0
}
