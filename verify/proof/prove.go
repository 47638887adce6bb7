package proof

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// DefaultBudget is some ten seconds of one core.
const DefaultBudget = 1_500_000

// Problem asks whether every runtime stays within a bound of a target.
type Problem struct {
	Network *network.Network
	// Target must be defined on all of Box. Make it [Smooth] if it can be.
	Target claim.Target
	Box    formula.Box
	// Bound is to hold for the error in exact arithmetic plus the rounding.
	Bound float64
	// MostError and MostRounding, unless nil, are to hold for those two on their own.
	MostError, MostRounding *float64
	// Clip, unless nil, is what [Clip] gives for Box. The rounding then also covers the step from
	// Box to Clip, so that the total holds outside Box too, against the target at its nearest point.
	Clip formula.Box
	// Budget limits the work, in cells. A cell of a large network counts as several. Zero
	// means [DefaultBudget].
	Budget int64

	// The rest only steers the work, and may be left out.

	// Suspects are inputs in the box at which the error is large.
	Suspects [][]float64
	// Rounding is the part of Bound that rounding is expected to need.
	Rounding float64
	// TargetCost is about the number of interval operations in one series of the target.
	TargetCost int64
}

// Result is what was proved. Its bounds are true whether or not they meet the problem's,
// and are the largest over the outputs. One that could not be found is +Inf.
type Result struct {
	// Error encloses the largest distance from the network to the target, in exact
	// arithmetic and over the real inputs in the box.
	Error interval.Interval
	// Witness is an input at which that distance is at least Error.Lo, or nil if Error.Lo is 0.
	Witness []float64
	// Rounding bounds the distance from the exact value to that of any runtime, in the
	// sense of [claim.Claim].
	Rounding float64
	// Resolution is about how far the prover's own rounding keeps Error.Hi above the error, however
	// small the cells. It tells how closely a limit on the error can be confirmed, and enters no bound.
	Resolution float64
	// Cells is the part of the budget that was spent.
	Cells int64
	// Open is about the share of the box that was still undecided when the work ended.
	Open float64
	// Starved says that the budget ended the work, and that a larger one may prove what was asked.
	Starved bool
	// GaveUp says that the work ended early, as at its pace the budget would not have sufficed.
	GaveUp bool
}

// Total bounds the distance from any runtime to the target.
func (r Result) Total() float64 { return interval.AddUp(r.Error.Hi, r.Rounding) }

// Confirms reports whether the error is at most the limit, as far as the prover can resolve it. A limit
// that the error attains, or one of a few units in the last place of float64, leaves no room for more.
func (r Result) Confirms(limit float64) bool {
	return r.Error.Lo <= limit && r.Error.Hi <= limit+r.Resolution
}

// Prove works until the bound is decided and the enclosure of the error is tight to 1%, or
// the budget is spent or is seen to be too small. It stops as soon as a witness is sure to break
// the bound in every runtime. It uses all cores, and its result does not depend on how many there are.
func Prove(ctx context.Context, p Problem) (Result, error) {
	ctx = cmp.Or(ctx, context.Background())
	if err := p.check(); err != nil {
		return Result{}, err
	}
	p.Budget = min(cmp.Or(p.Budget, DefaultBudget), math.MaxInt64/workPerCell)
	c, err := newCircuit(p.Network)
	if err != nil {
		return Result{Error: interval.Interval{Hi: math.Inf(1)}, Rounding: math.Inf(1)}, nil
	}
	progress.Start(ctx, "bounding the rounding", 0)
	b, limit := newBasis(len(p.Box)), p.Budget/oneCellOneIn*workPerCell
	rounding := newRoundingSearch(ctx, c, b, p.Box, p.Clip, limit)
	aim := min(p.Bound*negligibleRounding, cmp.Or(p.Rounding, p.Bound))
	if err := rounding.refine(ctx, aim, p.Bound, min(firstCutsAtMost*rounding.spent, p.Budget/firstCutsOneIn)); err != nil {
		return Result{}, err
	}
	stage := progress.Start(ctx, "proving the bound", 0)
	apart, err := p.separate(ctx, c, b, rounding.bound())
	if err != nil {
		return Result{}, err
	}
	if apart.suspect != nil {
		p.Suspects = append([][]float64{apart.suspect}, p.Suspects...)
	}
	c, p.Target = c.absorb(p.Target, p.Box)
	s := newSearch(ctx, &p, c, b, limit, rounding.bound())
	s.stage, s.spent, s.root.bound = stage, s.spent+apart.spent, min(s.root.bound, apart.bound)
	return p.decide(ctx, s, rounding)
}

// decide runs the searches on the two parts of the bound in turn. Wherever one stops, its bound holds.
func (p *Problem) decide(ctx context.Context, s *search, rounding *roundingSearch) (Result, error) {
	left := func() int64 { return p.Budget - s.spent - rounding.spent }
	expected := max(cmp.Or(p.Rounding, (p.Bound-s.best.error)/2), 0)
	if err := rounding.refine(ctx, expected+float64(p.Bound*negligibleRounding), p.Bound, left()/roundingOneIn); err != nil {
		return Result{}, err
	}
	t := thresholds{
		bound: p.Bound, goal: interval.SubDown(p.Bound, rounding.bound()), maxError: orInfinity(p.MostError),
		resolution: p.resolution(s, rounding), targetSlack: s.targetSlack, rounding: rounding,
	}
	refuting := interval.AddUp(p.Bound, rounding.bound())
	first, err := s.run(ctx, t.decisive, refuting, left())
	if err != nil {
		return Result{}, err
	}
	proved, unfinished := first.bound(), len(first.open) > 0
	// The rounding that is asked for comes before a tighter error, which is not.
	if most := orInfinity(p.MostRounding); proved < p.Bound && most < rounding.bound() {
		if err := rounding.refine(ctx, most, most, left()); err != nil {
			return Result{}, err
		}
	}
	if proved > max(t.tight(s.best.error), t.resolution) && !unfinished {
		second, err := s.run(ctx, t.tight, refuting, min(left(), p.Budget/reserveOneIn*(reserveOneIn-1)))
		if err != nil {
			return Result{}, err
		}
		proved, unfinished = min(proved, second.bound()), len(second.open) > 0
	}
	if rest := interval.SubDown(p.Bound, proved); proved < p.Bound && rest < rounding.bound() {
		err = rounding.refine(ctx, rest, rest, left())
	}
	r := Result{
		Error: interval.Interval{Lo: s.best.error, Hi: proved}, Witness: s.best.at, Rounding: rounding.bound(),
		Resolution: t.resolution, Cells: p.Budget - left(), Open: first.share(p.Box, t.strictest()), GaveUp: first.slow,
	}
	r.Starved = p.isStarved(r, unfinished, rounding)
	return r, err
}

func orInfinity(limit *float64) float64 {
	if limit == nil {
		return math.Inf(1)
	}
	return *limit
}

func (p *Problem) check() error {
	if err := checkBox(p.Network, p.Box); err != nil {
		return err
	}
	outside := func(x []float64) bool { return !slices.EqualFunc(p.Box, x, interval.Interval.Contains) }
	switch n := p.Network; {
	case p.Target == nil || p.Target.Inputs() != n.Inputs() || p.Target.Outputs() != n.Outputs():
		return fmt.Errorf("proof: the target must have the network's %d inputs and %d outputs", n.Inputs(), n.Outputs())
	case !(p.Bound >= 0) || p.Budget < 0:
		return fmt.Errorf("proof: neither the bound %v nor the budget %d may be negative", p.Bound, p.Budget)
	case p.Clip != nil && checkBox(n, p.Clip) != nil:
		return checkBox(n, p.Clip)
	case slices.ContainsFunc(p.Suspects, outside):
		return fmt.Errorf("proof: a suspect lies outside the box %v", p.Box)
	}
	return nil
}
