package spline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// AnyEps is the eps that accepts whatever bound a [Besov] with Terms can prove. The
// claim's eps is then its bound.
const AnyEps = spec.AnyEps

// Besov builds the network of a function's adaptive approximation. For a formula, the
// claim bounds the largest distance from it, which is large across a jump. A Go
// function cannot be enclosed, so its claim's target is the spline.
type Besov struct {
	Function
	Space

	// Terms is the most terms N. If it is 0, the function must be a formula, and a small
	// N is found whose proved bound meets eps.
	Terms int

	// Tolerance is the most that the network may differ from the spline. If it is 0, a
	// search for N gives the network what the spline leaves of eps. With Terms the aim is
	// then N^(-S/d) times the function's size, as in the theorem, or 1e-4 if that is less.
	Tolerance float64

	// Relax lets float32 settle for the closest network that can be proved where rounding
	// puts that aim out of reach. float64 always does.
	Relax bool
}

// Result is a network with all that is known of its error.
type Result struct {
	*spec.Result
	Spline *Spline
	Terms  int // N, as given or found

	// NetworkDistance is a proved bound on the distance from the network to the spline,
	// rounding included.
	NetworkDistance float64
	// SplineDistance encloses the largest distance from the spline to a formula. It is
	// [0, +Inf] for a Go function.
	SplineDistance interval.Interval
	// EstimatedError estimates the L^R distance from the spline to the function.
	EstimatedError float64
}

// Goal implements [spec.Builder].
func (b Besov) Goal() (spec.Goal, error) {
	goal := spec.Goal{Domain: b.Domain}
	if b.Formula != nil {
		goal.Formulas = []*formula.Expr{b.Formula}
	}
	return goal, b.validate()
}

// Build is [Besov.Solve] for a type and a tolerance.
func (b Besov) Build(ctx context.Context, t network.Type, eps float64) (*spec.Result, error) {
	return b.Solve(ctx, spec.Request{Type: t, Eps: eps})
}

// Solve implements [spec.Builder].
func (b Besov) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	result, err := b.construct(ctx, r)
	if err != nil {
		return nil, err
	}
	return result.Result, nil
}

// Construct is [Besov.Build] with the spline and its errors.
func (b Besov) Construct(ctx context.Context, t network.Type, eps float64) (*Result, error) {
	return b.construct(ctx, spec.Request{Type: t, Eps: eps})
}

func (b Besov) construct(ctx context.Context, request spec.Request) (*Result, error) {
	if err := block.CheckDirect(request); err != nil {
		return nil, err
	}
	t, eps := request.Type, request.Eps
	ctx = cmp.Or(ctx, context.Background())
	e, err := b.expand(ctx, t, b.Space, eps)
	if err != nil {
		return nil, err
	}
	e.problem.MaxWeights = min(e.problem.MaxWeights, cmp.Or(request.MaxNonzeros, math.MaxInt))
	r, err := b.approximate(ctx, e)
	if err != nil {
		return nil, err
	}
	distance := 0.0 // from the spline to the claim's target
	if b.Formula != nil {
		distance = r.SplineDistance.Hi
	}
	room := interval.SubDown(e.problem.Limit(), distance)
	if !(room > 0) {
		return nil, fmt.Errorf("the spline of %d terms is proved only within %s of the formula: raise the terms or eps", r.Terms, above(distance))
	}
	if r.Result, err = b.network(ctx, r.Spline, room); err != nil {
		return nil, err
	}
	own, hints := r.Claim, r.Hints
	r.Hints = nil // as in [Spline.Network]
	r.NetworkDistance = interval.AddUp(own.ApproximationBound, own.RoundingBound)
	if b.Formula != nil {
		// |network - formula| <= |network - spline| + |spline - formula|
		r.Result = e.problem.Claim(block.Proved{
			Network: r.Network, Approximation: interval.AddUp(own.ApproximationBound, distance), Rounding: own.RoundingBound,
		})
		r.Hints = aimedAt(hints, own.ApproximationBound, distance)
	}
	r.Claim.Eps = eps
	if eps == AnyEps {
		r.Claim.Eps = max(r.Claim.Bound, t.Tiny()) // eps is never 0
	}
	if r.EstimatedError, err = r.Spline.EstimateError(ctx, b.R); err != nil {
		return nil, err
	}
	r.Notes = b.notes(r)
	return r, nil
}

// aimedAt adds the spline's distance from its formula to the hints of a network that errs by so much. Where
// that is far more, the blocks need not be checked closely.
func aimedAt(hints *certificate.Certificate, networkError, distance float64) *certificate.Certificate {
	const share, most = 0x1p-8, 1 << 10 // empirical
	hints.Program.Nodes[len(hints.Program.Nodes)-1].Distance += distance
	for _, step := range hints.Steps {
		if step.Block != nil && networkError > 0 {
			step.Block.Error = certificate.ShortAbove(step.Block.Error * min(1+float64(share*distance)/networkError, most))
		}
	}
	return hints
}

// approximate chooses the spline and bounds its distance from a formula.
func (b Besov) approximate(ctx context.Context, e *expansion) (r *Result, err error) {
	if b.Terms == 0 {
		if b.Formula == nil || e.problem.Eps == AnyEps {
			return nil, errors.New("the number of terms is missing: give it, or give a formula and an eps")
		}
		return e.search(ctx)
	}
	r = &Result{Terms: b.Terms, SplineDistance: interval.Interval{Hi: math.Inf(1)}}
	if r.Spline, err = e.adaptive(ctx, b.Terms); err == nil && b.Formula != nil {
		r.SplineDistance, err = r.Spline.Distance(ctx)
	}
	return r, err
}

// network builds the spline's network, which must come within room of it.
func (b Besov) network(ctx context.Context, s *Spline, room float64) (*spec.Result, error) {
	aimed := b.Tolerance == 0 && b.Terms > 0
	tolerance := min(cmp.Or(b.Tolerance, room), room)
	if aimed {
		rate := interval.Pow(interval.Point(float64(b.Terms)), interval.Point(-b.S/float64(s.source.Dims))).Mid()
		size := cmp.Or(s.size, 1)
		const loosest, finest = 1e-4, 0x1p-36 // the second is empirical: a part of the size that float64 reaches
		tolerance = min(room, max(min(loosest, rate*size), size*finest))
	}
	target := b.Formula // for which Construct makes another claim
	if target == nil {
		target = s.Formula()
	}
	result, err := s.network(ctx, tolerance, target)
	unreachable, ok := errors.AsType[*spec.UnreachableError](err)
	switch {
	case !ok:
		return result, err
	case tolerance < room && aimed && b.settles(unreachable.Type):
		// Best is the total of a network that aimed too finely. A looser one rounds less, so twice
		// that leaves it as much again for its own error, and less may do.
		result, err = s.network(ctx, min(2*unreachable.Best, room), target)
		if unreachable, ok = errors.AsType[*spec.UnreachableError](err); !ok {
			return result, err
		}
	case tolerance < room:
		return nil, fmt.Errorf("the network cannot come within the tolerance of the spline: %w", err)
	}
	// The network can count on only the share of eps that a search leaves it.
	const margin = 1.1 // empirical: another eps gives another spline, which may round more
	eps := s.source.problem.Eps
	best := max(unreachable.Best*margin/networkShare, eps+unreachable.Best)
	return nil, &spec.UnreachableError{Eps: eps, Best: best, Type: unreachable.Type, Estimated: true}
}

// settles reports whether the best bound will do where rounding puts the aim out of reach.
func (b Besov) settles(t network.Type) bool { return b.Relax || t == network.Float64 }

func (b Besov) notes(r *Result) []string {
	s := r.Spline
	method := "point samples"
	if !b.hasPointValues(s.source.Dims) {
		method = "least squares, as s <= d/p"
	}
	finest := 0
	for c := range s.sum.Coefficients {
		finest = max(finest, c.Level)
	}
	notes := []string{
		fmt.Sprintf("the spline has %d terms (N = %d) up to level %d, from %s; the sequence quasi-norm is about %.3g",
			len(s.sum.Coefficients), r.Terms, finest, method, s.QuasiNorm),
		fmt.Sprintf("network to spline: at most %s, proved, rounding included", above(r.NetworkDistance)),
	}
	if b.Formula != nil {
		notes = append(notes, fmt.Sprintf("spline to formula: at most %s, proved; the largest seen is %.2e",
			above(r.SplineDistance.Hi), r.SplineDistance.Lo))
	} else {
		notes = append(notes, "a Go function cannot be enclosed, so the claim's target is the spline")
	}
	notes = append(notes, fmt.Sprintf("L^%s error of the spline: about %.2e, an estimate", exponent(b.R), r.EstimatedError))
	if s.SearchedFrom > 0 {
		notes = append(notes, fmt.Sprintf("levels from %d on have over %d terms, and were searched only under large coefficients",
			s.SearchedFrom, fullRanking))
	}
	if s.Cut {
		notes = append(notes, fmt.Sprintf("the theorem's levels go on past %d, the finest that float64 resolves on this box", len(s.sum.Levels)-1))
	}
	return notes
}

func exponent(p float64) string {
	if math.IsInf(p, 1) {
		return "inf"
	}
	return fmt.Sprintf("%.6g", p)
}

// above prints a bound. Three digits rounded to nearest lose under 0.5%.
func above(bound float64) string { return fmt.Sprintf("%.2e", bound*1.005) }
