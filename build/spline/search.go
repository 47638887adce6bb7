package spline

import (
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Empirical constants of the search.
const (
	// networkShare is the part of eps that a search keeps for the network. Terms cost
	// a power of their accuracy, and the network only a logarithm.
	networkShare = 1.0 / 8

	// closeEnough ends the bisection, when one in so many of the terms is left to gain.
	closeEnough = 16

	// The spline that is found is bounded until the network has this share of all that it could get, or
	// for so many cells a term.
	roomShare, cellsPerTerm = 0.75, 4

	// jumpTerms ends the search early for a formula that may jump. No spline comes
	// closer to one than half its height.
	jumpTerms = 4096
)

// search doubles the terms until the spline is proved close enough, and then bisects.
// The error does not always fall as terms are added, so the result is small, not least.
func (e *expansion) search(ctx context.Context) (*Result, error) {
	goal, most := e.problem.Limit()*(1-networkShare), MaxTerms
	jump := e.problem.Program.Check(ctx, e.problem.Box, formula.Continuous)
	if jump != nil {
		most = jumpTerms
	}
	var best *Result
	var last interval.Interval
	for failed, terms := 0, 1; ; {
		r, err := e.try(ctx, terms, goal)
		switch {
		case err != nil:
			return nil, err
		case r.SplineDistance.Hi <= goal:
			best = r
		default:
			failed, last = terms, r.SplineDistance
		}
		switch {
		case best != nil && best.Terms-failed <= max(1, best.Terms/closeEnough):
			return best, e.tighten(ctx, best)
		case best != nil:
			terms = (failed + best.Terms) / 2
		case terms < most:
			terms = min(2*terms, most)
		case jump != nil:
			return nil, fmt.Errorf("no spline of up to %d terms meets eps %g, and none can across a larger jump: give the terms in place of eps (%w)",
				most, e.problem.Eps, jump)
		default:
			remedy := fmt.Errorf("raise eps above %.1e, by which so many err, or lower s or raise r for finer levels", last.Lo)
			return nil, &limits.TooLargeError{What: "terms", Limit: int64(most), Remedy: remedy}
		}
	}
}

// tighten lowers the bound on the distance of the spline that was found, since the network gets what is left of eps.
func (e *expansion) tighten(ctx context.Context, r *Result) error {
	limit := e.problem.Limit()
	decided := func(d interval.Interval) bool { return limit-d.Hi >= roomShare*(limit-d.Lo) }
	d, err := r.Spline.distance(ctx, cellsPerTerm*r.Terms, decided)
	r.SplineDistance = r.SplineDistance.Meet(d)
	return err
}

// try encloses the distance of one spline just tightly enough to compare it with the goal.
func (e *expansion) try(ctx context.Context, terms int, goal float64) (r *Result, err error) {
	r = &Result{Terms: terms, SplineDistance: interval.Entire().Relu()}
	if !e.suffice(terms) {
		return r, nil
	}
	if r.Spline, err = e.adaptive(ctx, terms); err != nil {
		return nil, err
	}
	decided := func(d interval.Interval) bool { return d.Hi <= goal || d.Lo > goal }
	r.SplineDistance, err = r.Spline.distance(ctx, 0, decided)
	return r, err
}
