package block

import (
	"context"
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Search says how [Problem.Find] looks for a tolerance at which a wiring meets the problem. All of it
// is heuristic: it affects the size of the result and never the truth of its bound.
type Search struct {
	// Start is the first tolerance. Zero means all that the problem allows.
	Start float64
	// Exact says that the tolerance changes nothing.
	Exact bool
	// Stretch says that the error may be far below the tolerance, so that a larger one may do.
	Stretch bool

	// DryRun wires a large circuit without keeping it, and again only if it meets eps and the
	// limits. A refusal then takes little memory. It suits a wiring that is quick, gives the same
	// circuit each time, and does not finish it.
	DryRun bool
}

// These are empirical.
const (
	maxTightenings = 6
	maxLoosenings  = 2
	// A total of so many times the limit is not brought within it by a tighter tolerance. Rounding
	// that is bounded by way of the error makes 3.
	hopeless = 4
	// The tolerance falls to between these shares of itself at a step, and rises by up to the last.
	steepestCut, gentlestCut, longestStretch = 1.0 / 4, 0.96, 16
	// A total below this share of the limit is worth stretching, to the second share.
	slackTotal, stretchedTotal = 0.75, 0.97
)

// searcher is the state of one search.
type searcher struct {
	Search
	problem *Problem
	wire    Wiring
	limit   float64
	least   float64 // of the totals so far
	missed  float64 // the latest tolerance that did not meet the limit
}

// Find returns a network of the wiring whose total error meets the problem. Rounding is known only
// once a network is built, so that can take several.
func (p *Problem) Find(ctx context.Context, wire Wiring, options Search) (Proved, error) {
	s := searcher{Search: options, problem: p, wire: wire, limit: p.Limit(), least: math.Inf(1)}
	start := s.Start
	if start == 0 {
		start = s.limit * (1 - 0x1p-10)
	}
	first, err := s.try(ctx, start)
	proved := first
	for _, phase := range []func(context.Context, Proved) (Proved, error){s.tighten, s.loosen} {
		if err == nil && !s.meets(proved) && !s.Exact {
			proved, err = phase(ctx, first)
		}
	}
	switch {
	case err != nil:
		return Proved{}, err
	case !s.meets(proved):
		return Proved{}, &spec.UnreachableError{Eps: p.Eps, Best: interval.MulUp(s.least, boundMargin), Type: p.Type, Estimated: !s.Exact}
	case s.Stretch && !s.Exact:
		return s.stretch(ctx, proved), ctx.Err()
	}
	return proved, nil
}

func (s *searcher) meets(p Proved) bool { return p.Network != nil && p.Total() <= s.limit }

// tighten cuts the tolerance by what is in excess, and more boldly each time.
func (s *searcher) tighten(ctx context.Context, last Proved) (Proved, error) {
	var before Proved
	for round := range maxTightenings {
		total, noise := last.Total(), last.Total()-last.Ideal
		stuck := round > 0 && noise > 1.5*s.limit && total > gentlestCut*before.Total()
		if !(total < hopeless*s.limit) || last.Ideal == 0 || stuck {
			break
		}
		boldness := float64(9+4*round) / 8
		factor := 1 - float64(boldness*(total-s.limit)/min(max(last.Ideal, last.Tolerance), total))
		if round == 0 && noise > min(s.limit, 1.5*last.Ideal) { // so much rounding may well fall with the error
			factor = max(factor, float64(gentlestCut*s.limit)/total)
		}
		tolerance := last.Tolerance
		if round > 0 && last.Ideal == before.Ideal { // sizes come in steps, and the last cut fell short of one
			tolerance = min(tolerance, last.Ideal)
		}
		before = last
		var err error
		if last, err = s.try(ctx, tolerance*min(max(factor, steepestCut), gentlestCut)); err != nil || s.meets(last) {
			return last, err
		}
	}
	return last, nil
}

// loosen raises the tolerance of a wiring that errs by far less, or overflows. A smaller network rounds less.
func (s *searcher) loosen(ctx context.Context, last Proved) (Proved, error) {
	const step = 4
	for range maxLoosenings {
		hasRoom := last.Ideal > 0 && last.Ideal <= s.limit/2 && last.Total() <= step*hopeless*s.limit
		if !hasRoom && !math.IsInf(last.Total(), 0) {
			break
		}
		var err error
		if last, err = s.try(ctx, step*last.Tolerance); err != nil || s.meets(last) {
			return last, err
		}
	}
	return last, nil
}

// stretch spends the slack of a network that meets the limit on a smaller one.
func (s *searcher) stretch(ctx context.Context, best Proved) Proved {
	for range maxLoosenings {
		if best.Total() > slackTotal*s.limit {
			break
		}
		tolerance := best.Tolerance * min(stretchedTotal*s.limit/best.Total(), longestStretch)
		if s.missed > best.Tolerance {
			tolerance = min(tolerance, math.Sqrt(best.Tolerance)*math.Sqrt(s.missed))
		}
		proved, err := s.try(ctx, tolerance)
		if err != nil || !s.meets(proved) || !s.problem.Prefers(proved, best) {
			break
		}
		best = proved
	}
	return best
}

// try wires the construction once. If the wiring gives up on rounding, its estimate is the total,
// and an overflow counts as an infinite one.
func (s *searcher) try(ctx context.Context, tolerance float64) (Proved, error) {
	proved, err := s.problem.try(s.wire, tolerance, s.DryRun)
	if err == nil && proved.Network == nil && proved.Total() <= s.limit {
		proved, err = s.problem.try(s.wire, tolerance, false)
	}
	if unreachable, ok := errors.AsType[*spec.UnreachableError](err); ok {
		proved, err = Proved{Rounding: max(unreachable.Best, s.problem.Eps)}, nil
	} else if errors.Is(err, ErrOverflow) {
		proved, err = Proved{Rounding: math.Inf(1)}, nil
	}
	if ctx.Err() != nil {
		return Proved{}, ctx.Err()
	}
	if err == nil {
		proved.Tolerance, s.least = tolerance, min(s.least, proved.Total())
	}
	if !s.meets(proved) {
		s.missed = tolerance
	}
	return proved, err
}
