package unary

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/square"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// MaxKnots limits the table of a plan.
const MaxKnots = 1 << 17

// Options say what [Design] must achieve.
type Options struct {
	Type        network.Type
	For         claim.Purpose
	UnitWeights bool

	// Tolerance bounds the plan's Error plus its Noise.
	Tolerance float64
	Goal      square.Goal

	// InputTerms is the number of neurons in the signal that the plan will read.
	// Zero means one.
	InputTerms int

	// Effort limits the work of enclosing the function to about what a smooth table of so
	// many knots takes, and the knots to four times as many. Zero means MaxKnots.
	Effort int

	// MaxWeights limits the weights of the plan. Zero means the usual limit.
	MaxWeights int

	// Rival, if positive, is the cost in the Goal of a block that the caller has already. If no table is
	// cheaper, the search fails. It is hasty too, which suits a jagged spline: its
	// knots make most of the cost, so tuning gains little, and refinement nothing.
	Rival float64

	// Skip holds the passes to leave out.
	Skip spec.Passes

	afterCut bool // the interval is one side of a cut, and is not halved again
}

// Plan is a way to compute one function on one interval. It is immutable.
//
// Its figures were measured on a network that holds nothing else. A signal that brings
// rounding of its own can change them slightly, and what [Plan.Wire] returns is what holds.
type Plan struct {
	// Error bounds the distance from the function to the ideal circuit.
	Error float64
	// Noise is what rounding adds to that: of the weights, and of a run unless the purpose is exact.
	Noise float64
	// Size has a Depth that counts the output layer.
	Size network.Measures
	// Description names the method in one line.
	Description string

	x, values interval.Interval // the interval, and the function's range on it
	wiring    wiring
	shared    int // the neurons of Size that are a running sum which other blocks share
}

// Wire returns the function at the ideal value of z, which the caller vouches lies in the
// plan's interval. Its stored and run values need not.
func (p *Plan) Wire(c *block.Circuit, z block.Signal) block.Signal {
	y := p.wiring(c, z.Retarget(0).Narrow(p.x), block.Signal{})
	return y.Narrow(p.values.Widen(y.Error()))
}

// UnreachableError says that no plan meets the tolerance in the type and the limits.
type UnreachableError struct {
	Tolerance float64

	// Best estimates the least tolerance that rounding allows. It is infinite if every plan
	// overflowed or was over the limits.
	Best float64
	// Limited says that the limits on depth, width or knots stood in the way, not rounding.
	Limited bool
}

func (e *UnreachableError) Error() string {
	switch {
	case e.Limited:
		return fmt.Sprintf("no network within %.3g fits the limits on depth, width and knots: raise the tolerance or the limits", e.Tolerance)
	case math.IsInf(e.Best, 0):
		return fmt.Sprintf("%v: rescale the function or use a wider type", block.ErrOverflow)
	}
	return fmt.Sprintf("rounding keeps the error above %.3g: raise the tolerance to about %.1e or use a wider type", e.Tolerance, e.Best)
}

// Design returns the smallest plan that it finds for f on x, or an [*UnreachableError]. The
// formula has one variable and has been checked to be continuous on x.
func Design(ctx context.Context, f *formula.Expr, x interval.Interval, options Options) (*Plan, error) {
	if !options.Type.Valid() || !(options.Tolerance >= 0) || !x.IsFinite() || len(f.Variables()) > 1 {
		return nil, fmt.Errorf("cannot design %v on %v within %g in %v: give one variable, a bounded interval, a tolerance and a type",
			f, x, options.Tolerance, options.Type)
	}
	series, err := compile(f)
	if err != nil {
		return nil, err
	}
	return design(ctx, series, x, options, func(s *search, whole *view) error { return s.tryPeriod(f, whole) })
}

// DesignFunc is [Design] for a continuous function that is no formula, so that no period is
// looked for. The interval must be bounded, and the options valid.
func DesignFunc(ctx context.Context, f interval.Func, x interval.Interval, options Options) (*Plan, error) {
	return design(ctx, f, x, options, (*search).tryViews)
}

// design encloses the range of f, and then runs the given search if there is any hope for it.
func design(ctx context.Context, f interval.Func, x interval.Interval, options Options, try func(*search, *view) error) (*Plan, error) {
	// Empirical: the range only narrows signals and sets scales, so a rough one will do.
	roughly := interval.ExtentOptions{Rel: 0x1p-12, MaxCells: 1 << 8, Order: 3}
	values, err := interval.Extent(ctx, f, x, roughly)
	if err != nil {
		return nil, err
	}
	const loosest = 0x1p1000 // keeps multiples of the tolerance finite
	s := search{Options: options, x: x, values: values.Proved, rival: math.Inf(1), leastTotal: math.Inf(1)}
	s.Tolerance = min(s.Tolerance, loosest)
	s.spread = math.Abs(values.Max.Value.Mid() - values.Min.Value.Mid())
	s.ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	whole := &view{f: s.metered(f), x: x, unfold: func(w wiring) wiring { return w }}
	if s.proveConstant(whole) {
		return s.best, nil
	}
	// No output can be trusted beyond its own last place.
	floor := max(options.Type.Roundoff()*max(values.Min.Value.Mig(), values.Max.Value.Mig()), options.Type.Tiny())
	if floor > options.Type.Roundoff()*options.Type.Max() || math.IsInf(2*x.Mag(), 0) {
		return nil, &UnreachableError{Tolerance: options.Tolerance, Best: math.Inf(1)}
	}
	if s.Tolerance < floor/2 || x.IsPoint() {
		return nil, &UnreachableError{Tolerance: options.Tolerance, Best: typicalRoundings * floor}
	}
	s.rival = cmp.Or(s.Rival, s.rival)
	err = try(&s, whole)
	s.limited = s.limited || s.Rival > 0 && !s.hasMissed()
	if err == nil && s.best == nil && !s.limited {
		err = s.trySplit(whole)
	}
	switch exhausted := s.ctx.Err() != nil; {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && !exhausted:
		return nil, err
	case s.best != nil:
		return s.best, nil
	case exhausted:
		s.limited = true
	}
	return nil, s.failure(floor)
}

func compile(f *formula.Expr) (interval.Func, error) {
	program, err := formula.Compile(append(f.Variables(), "x")[:1], f)
	if err != nil {
		return nil, err
	}
	return program.Func(), nil
}
