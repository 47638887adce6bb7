package unary

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// A plan is measured on a circuit that holds nothing else. Each function below that accepts one has
// first enclosed the distance between the function and what the plan's wiring is a block for.

// measure wires a network for a view, from a wiring whose target lies within miss of the view's
// function. It returns nil if the network overflows or breaks a limit.
func (s *search) measure(v *view, w wiring, miss float64, method string) *Plan {
	return s.measureAgainst(s.bestCost(), v, w, miss, method)
}

// measureAgainst is measure, but also returns nil as soon as the network is far dearer than a rival.
func (s *search) measureAgainst(rival float64, v *view, w wiring, miss float64, method string) *Plan {
	p := &Plan{x: s.x, values: s.values, Description: method}
	if len(v.folds) > 0 {
		p.Description += ", folded: " + strings.Join(v.folds, ", ")
	}
	p.wiring = v.unfold(func(c *block.Circuit, z, base block.Signal) block.Signal {
		y := w(c, z, base)
		y = y.Retarget(interval.AddUp(y.Error(), miss))
		return y.Narrow(base.Range().Add(s.values).Widen(y.Error()))
	})
	// Further terms of the input count as weights, and are 0.
	const maxTerms = 64 // empirical: a longer input is stored first, so more terms change no choice
	box := make([]interval.Interval, min(max(s.InputTerms, 1), maxTerms))
	box[0] = s.x
	most, setByRival := s.maxWeights(rival)
	c, inputs := block.NewCircuit(box, block.Options{Type: s.Type, For: s.For, UnitWeights: s.UnitWeights, MaxWeights: most})
	y := p.Wire(c, block.Sum(inputs...))
	if s.Goal.Addends > 0 {
		before, _ := c.Counts()
		y = c.Gather(y)
		after, _ := c.Counts()
		p.shared = after - before
	}
	proved, err := c.Finish(y)
	if limits.IsTooLarge(err) {
		s.limited = s.limited || !setByRival
		return nil
	}
	if err != nil {
		s.overflowed = true
		return nil
	}
	p.Error, p.Noise, p.Size = proved.Ideal, interval.SubUp(proved.Total(), proved.Ideal), proved.Network.Measures()
	if s.Goal.Switching {
		p.Size.Relus, p.shared = proved.Switching, 0
	}
	width := 0
	for _, layer := range proved.Network.Layers() {
		width = max(width, layer.Outputs())
	}
	// Squares that the limits hold back miss the tolerance without any rounding.
	squaresMiss := p.Error > s.Tolerance && miss+v.defect < s.Tolerance && p.Noise < s.Tolerance
	heldBack := squaresMiss && s.Goal.MaxDepth+s.Goal.MaxWidth > 0
	tooDeep := s.Goal.MaxDepth > 0 && y.Level() > s.Goal.MaxDepth
	tooWide := s.Goal.MaxWidth > 0 && width > s.Goal.MaxWidth
	if heldBack || tooDeep || tooWide {
		s.limited = true
		return nil
	}
	return p
}

// meets reports whether a plan is within the tolerance, and remembers how near it came if not.
func (s *search) meets(p *Plan) bool {
	total := interval.AddUp(p.Error, p.Noise)
	if total > s.Tolerance {
		s.leastTotal = min(s.leastTotal, total)
	}
	return total <= s.Tolerance
}

// accept reports whether a plan, which may be nil but must be proved, is within the tolerance.
// It keeps the plan if none was smaller.
func (s *search) accept(p *Plan) bool {
	if p == nil || !s.meets(p) {
		return false
	}
	if s.cost(p) < s.bestCost() {
		s.best = p
	}
	return true
}

// proveConstant reports whether a constant will do.
func (s *search) proveConstant(v *view) bool {
	for _, level := range []float64{0, s.Type.Round(s.values.Mid())} {
		constant := func(_ *block.Circuit, _, base block.Signal) block.Signal { return base.Shift(level) }
		miss := s.values.Shift(-level).Mag()
		if miss <= s.Tolerance && s.accept(s.measure(v, constant, miss, "a constant")) {
			return true
		}
	}
	return false
}

// proveBrokenLine considers a broken line for a function that is too detailed to sketch.
func (s *search) proveBrokenLine(v *view) error {
	goal, _ := v.goal(s.Goal)
	band := (s.Tolerance - v.defect) * besidesRounding
	line, err := curve.FitLine(s.ctx, v.f, v.x, curve.LineOptions{Tolerance: band, MaxKnots: MaxKnots, Knots: network.Float64})
	if errors.Is(err, curve.ErrTooManyKnots) {
		s.limited = true
		return nil
	}
	if err == nil {
		fit := &skeleton{line: line}
		s.accept(s.measure(v, fit.wiring(hingeLayout{}, 0, goal, false), line.Error, fit.String()))
	}
	return err
}

// proveMultiple considers a multiple of the argument, which is a line without its bias.
func (s *search) proveMultiple(v *view, slope interval.Interval) error {
	const order = 3
	difference := func(x interval.Series) interval.Series { return v.f(x).Sub(x.Scale(slope)) }
	miss, err := extent(s.ctx, difference, v.x, order, s.Tolerance*fineSlack)
	if err == nil && miss.Mag() <= s.Tolerance {
		multiple := func(_ *block.Circuit, z, base block.Signal) block.Signal { return base.Add(z.Times(slope)) }
		s.accept(s.measure(v, multiple, miss.Mag(), "a multiple"))
	}
	return err
}

// provePolynomial considers a polynomial whose error on the view is proved, and whose products may
// add the given room to that. It returns the plan, and whether it was accepted.
func (s *search) provePolynomial(v *view, p curve.Polynomial, room float64) (*Plan, bool) {
	goal, _ := v.goal(s.Goal)
	plan := s.measure(v, horner(p, room, goal), p.Error, fmt.Sprintf("a polynomial of degree %d", len(p.Coefficients)-1))
	return plan, s.accept(plan)
}

// proveSplit considers a plan for each side of a cut c:
//
//	f(x) = f(min(x, c)) + f(max(x, c)) - f(c)
func (s *search) proveSplit(whole *view, cut float64, below, above *Plan) {
	level := block.Constant(curve.Enclosure(whole.f, cut))
	both := func(c *block.Circuit, z, base block.Signal) block.Signal {
		past := z.Shift(-cut)
		left := below.Wire(c, c.Relu(past.Neg()).Neg().Shift(cut))
		right := above.Wire(c, c.Relu(past).Shift(cut))
		return c.Accumulate(base, left, right, level.Neg())
	}
	s.accept(s.measure(whole, both, 0, fmt.Sprintf("below %.6g %s; above it %s", cut, below.Description, above.Description)))
}

// proveTable encloses the distance of a draft's fit from the function, to within the given slack, and
// wires it again for that. It returns the distance, and whether the plan was accepted.
func (s *search) proveTable(d draft, slack float64) (miss float64, accepted bool, err error) {
	miss, err = d.fit.distance(s.ctx, d.view.f, d.shape.degree, slack)
	if err != nil {
		return 0, false, err
	}
	return miss, s.accept(s.wire(d.recipe, d.fit, miss, math.Inf(1))), nil
}

// wire returns the plan for a fit that lies within miss of the view's function, as [search.measureAgainst] does.
func (s *search) wire(r recipe, fit *skeleton, miss, rival float64) *Plan {
	goal, _ := r.view.goal(s.Goal)
	return s.measureAgainst(rival, r.view, fit.wiring(r.layout, s.budget(r)-miss, goal, r.view.gated), miss, fit.String())
}
