package proof

import (
	"math"
	"slices"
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
		if other.from != own.from || other.bent != own.bent || r.hurried() {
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
		gap := r.basis.values(r.enclose(difference)).Widen(loss)
		if gap.Rad() < 0x1p-20*math.Abs(slope)*twin.rad {
			form.bias, form.edges = gap.Mid(), []edge{{from: id, anchor: twin.mid, slope: slope}}
			return gap.Rad()
		}
	}
	return 0
}

// lead is the coefficient by which two forms are compared. It is a kink if they have one,
// since slopes change with the sides on which the kinks are kept.
type lead struct {
	from   int // negative for a constant
	weight float64
	bent   bool
}

func leadOf(form node) lead {
	found := lead{from: -1}
	for _, e := range slices.Backward(form.edges) {
		if len(e.kinks) > 0 {
			return lead{e.from, e.kinks[0].weight, true}
		}
		found = lead{from: e.from, weight: e.slope}
	}
	return found
}
