package unary

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Empirical constants of the whole search.
const (
	// firstNoise is the part of the tolerance that is set aside for rounding before any is measured,
	// and noiseMargin allows for it to grow when a plan is fitted again. More saves refits, and costs knots.
	firstNoise, noiseMargin = 0x1p-12, 1.06

	// fineSlack is the part of a tolerance by which a sketch may be wrong, or an enclosure loose.
	// Less takes longer, and more costs knots.
	fineSlack = 1.0 / 256

	// besidesRounding is the part of a tolerance that goes to approximation where there is no second try.
	besidesRounding = 15.0 / 16

	// typicalRoundings is about how many roundoffs of its output a plan errs by. It serves advice alone.
	typicalRoundings = 64

	// fitBudget is the number of fitted cells after which fine tuning no longer repays its time.
	fitBudget = 30_000
)

// search keeps the smallest proved plan so far. Its choices affect the size of the result,
// never the truth of its bound.
type search struct {
	Options
	ctx       context.Context
	stop      context.CancelFunc
	x, values interval.Interval // the interval, and an enclosure of the function on it
	spread    float64           // between the values that were seen

	best    *Plan
	rival   float64 // the cost that any but a constant must beat
	marches marchMemo

	products, fitted int // the work so far, in products of Taylor coefficients and in cells

	// Why plans failed: by their error, the least of which is kept, the limits, or overflow.
	leastTotal          float64
	limited, overflowed bool
}

func (s *search) cost(p *Plan) float64 {
	if p == nil {
		return math.Inf(1)
	}
	lanes := s.Goal.Carried * (p.Size.Depth - 1)
	others := 1 - 1/float64(max(s.Goal.Addends, 1))
	return math.FMA(-others, s.Goal.Cost(p.shared, p.shared), s.Goal.Cost(p.Size.Nonzeros+lanes, p.Size.Relus+lanes))
}

func (s *search) effort() int { return min(cmp.Or(s.Effort, MaxKnots), MaxKnots) }

// maxWeights returns the size at which a plan is given up. Squares that are short of layers take millions
// of weights, which are not worth wiring beside a rival of the given cost.
func (s *search) maxWeights(rival float64) (most int, setByRival bool) {
	const margin, fewWeights = 4, 1 << 10 // empirical: a circuit also counts neurons that it will drop
	most = cmp.Or(s.MaxWeights, limits.Weights)
	if hopeless := math.FMA(margin, rival, fewWeights); !s.Goal.Relus && hopeless < float64(most) {
		return int(hopeless), true
	}
	return most, false
}

// metered returns f, made to stop the search when its effort is spent. Work is counted
// and not timed, so that the result is the same on every machine.
func (s *search) metered(f interval.Func) interval.Func {
	const perKnot = 1 << 10 // empirical: the products that one knot of a smooth table takes
	most := perKnot * s.effort()
	return func(x interval.Series) interval.Series {
		s.products += len(x) * len(x)
		if s.products > most {
			s.stop()
		}
		return f(x)
	}
}

func (s *search) isHasty() bool { return s.Rival > 0 }

func (s *search) fitBudgetSpent() bool { return s.fitted > fitBudget }

// hasMissed reports whether some plan was measured, and was over the tolerance.
func (s *search) hasMissed() bool { return !math.IsInf(s.leastTotal, 0) }

// isRuined reports whether rounding has put every table so far well over the tolerance.
func (s *search) isRuined(bound float64) bool {
	return math.IsInf(bound, 0) && s.hasMissed() && s.leastTotal > 2*s.Tolerance
}

// failure says why no plan was found. floor is one roundoff of the function's values.
func (s *search) failure(floor float64) *UnreachableError {
	failure := &UnreachableError{Tolerance: s.Tolerance, Best: s.leastTotal, Limited: s.limited && !s.hasMissed()}
	if !s.limited && !s.overflowed && !s.hasMissed() { // no table was worth wiring
		const minRaise = 4 // empirical: advice that is too near fails again
		failure.Best = max(typicalRoundings*floor, minRaise*s.Tolerance)
	}
	return failure
}

func (s *search) bestCost() float64 { return min(s.cost(s.best), s.rival) }

// knotCost is what a knot adds to a table of the given degree.
func (s *search) knotCost(degree int) float64 { return s.Goal.Cost(2+degree, 1) }

// squareCost is about what a square pays for a factor e of accuracy.
func (s *search) squareCost() float64 {
	const nonzeros, relus, factors = 50, 18, 10 // empirical: measured over ten such factors
	return s.Goal.Cost(nonzeros, relus) / factors
}

// logarithm returns log x, or 0 below 1.
func logarithm(x float64) float64 { return interval.Log(interval.Point(max(x, 1))).Mid() }

// tryPeriod searches half a period if f has one, and the whole interval unless that is far longer.
func (s *search) tryPeriod(f *formula.Expr, whole *view) error {
	p, ok := findPeriod(f, s.x)
	if !ok || s.Skip.Has(spec.Folding) {
		return s.tryViews(whole)
	}
	folded, err := compile(p.Folded)
	if err != nil {
		return err
	}
	half := p.view(p.stepsFor(s.Goal))
	half.f = s.metered(folded)
	if _, fits := half.goal(s.Goal); fits {
		if err := s.tryViews(&half); err != nil {
			return err
		}
	}
	// A table of the whole interval has a knot in each half period, and rounds more than the folded one.
	const fewHalves = 24 // empirical: up to here the whole interval is always worth its time
	hopeless := s.bestCost() < s.knotCost(1)*p.halves || s.best == nil && s.hasMissed()
	if p.halves > fewHalves && hopeless {
		return nil
	}
	return s.tryViews(whole)
}

// tryViews searches a view and all that reflections fold it onto.
func (s *search) tryViews(v *view) error {
	if step := v.endStep(); s.Tolerance < step/4 { // no proof could get below half of it
		s.leastTotal = min(s.leastTotal, step/2)
		return nil
	}
	var err error
	v.sketch, err = curve.NewSketch(s.ctx, v.f, v.x, s.Tolerance*fineSlack)
	if errors.Is(err, curve.ErrTooRough) {
		return s.proveBrokenLine(v)
	}
	if err != nil {
		return err
	}
	if slope, ok := s.findMultiple(v); ok {
		if err := s.proveMultiple(v, slope); err != nil {
			return err
		}
	}
	if s.For == claim.ForMILP && s.Goal.MaxDepth == 1 {
		if accepted, err := s.tryFewestPieces(v); accepted || err != nil {
			return err
		}
	}
	views := []*view{v}
	if s.Goal.MaxDepth != 1 && !s.Skip.Has(spec.Folding) {
		if views, err = reflections(s.ctx, v, s.Tolerance); err != nil {
			return err
		}
	}
	if err := s.tryTables(views); err != nil {
		return err
	}
	if !s.Skip.Has(spec.Polynomials) {
		for _, v := range views {
			if err := s.tryPolynomial(v); err != nil {
				return err
			}
		}
	}
	return s.ctx.Err()
}

// findMultiple returns a slope for which a line through the origin stays near the sketch.
func (s *search) findMultiple(v *view) (slope interval.Interval, ok bool) {
	least, most := math.Inf(-1), math.Inf(1)
	for _, x := range v.probePoints(v.x) {
		if y := v.sketch.At(x); x != 0 {
			a, b := (y-s.Tolerance)/x, (y+s.Tolerance)/x
			least, most = max(least, min(a, b)), min(most, max(a, b))
		}
	}
	slope = interval.Point(s.Type.Round((least + most) / 2))
	return slope, least <= most && slope.IsFinite()
}
