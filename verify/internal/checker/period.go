package checker

import (
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// A fold has at most so many knots, all of them whole numbers that float64 holds.
const maxFoldKnots, maxHalves = 1 << 16, 0x1p50

var errNoPeriod = errors.New("its function is not shown to have a period that it can be folded by")

// periodic checks a block that folds a wave's phase w, and then applies the rest of the function.
//
// The function is g(w) for a g that is even and has period 2, so no fold changes it. The chain is
// measured from the network's value of the argument, which makes its error the node's local one.
func (c *checker) periodic(hint *certificate.Block) error {
	n := &c.Program.Nodes[hint.Node]
	if n.Op != program.Apply || n.Function.Formula == nil {
		return errNoPeriod
	}
	arg, err := c.value(n.Args[0])
	if err != nil {
		return err
	}
	f, domain := n.Function, arg.target.Meet(n.Domain)
	reach := arg.span.Hull(domain)
	if !reach.IsFinite() || f.CheckContinuous(c.ctx, reach) != nil {
		return errNoPeriod
	}
	period, ok := program.FindPeriod(f.Formula, reach)
	if !ok {
		return errNoPeriod
	}
	g, err := program.FromFormula(period.Folded, f.Formula.Variables()[0])
	if err != nil {
		return err
	}
	o, w, err := c.phase(n.Args[0], period, hint.Phase)
	for _, fold := range hint.Folds {
		if err != nil {
			return err
		}
		if w, err = c.fold(hint.Node, fold, o, w); err == nil {
			o = operand{besides: *w.form, span: w.span, between: w.between}
		}
	}
	if err != nil {
		return err
	}
	y, err := c.applyOn(hint, o, g, w)
	if err != nil {
		return err
	}
	modulus, _ := modulusOf(f, reach, arg.error.run)
	y.local, y.error = y.error, y.error.plus(arg.error.through(modulus))
	y.differ, y.target = interval.AddUp(y.between, modulus(arg.between)), f.Series(interval.Variable(domain, 0))[0]
	c.enter(hint.Node, y)
	return nil
}

// phase returns an operand near a value's w, plus the even number that the hint suggests. Its target is
// that w, so it must not be negative; the little by which it may be counts as error, as g is even.
func (c *checker) phase(v int, period program.Period, suggested float64) (operand, *value, error) {
	phase := period.Phase.Shift(2 * math.Round((suggested-period.Phase.Mid())/2))
	span := c.values[v].span
	w := span.Mul(period.Rate).Add(phase)
	if !interval.IsFinite(suggested) || !(w.Mag() < maxHalves) {
		return operand{}, nil, errNoPeriod
	}
	o, err := c.operand(certificate.Form{Terms: []certificate.Term{{Index: v, Weight: period.Rate.Mid()}}, Bias: phase.Mid()})
	rounded := interval.AddProductUp(phase.Rad(), period.Rate.Rad(), span.Mag())
	return o, &value{target: w.Abs(), error: both(interval.AddProductUp(rounded, 2, max(-w.Lo, 0))), between: o.between}, err
}

// fold returns the value of a fold's block. On w's target, which is not negative, the broken line is the
// distance to the nearest even multiple of the step.
func (c *checker) fold(node int, hint certificate.Fold, o operand, w *value) (*value, error) {
	step, reach := hint.Step, w.target.Hi
	if !(1 <= step && step < maxHalves && step == math.Floor(step) && w.target.Lo >= 0 && reach < min(maxFoldKnots*step, maxHalves)) {
		return nil, errNoPeriod
	}
	corners := []polyline.Point{{X: -step}, {}}
	for last := corners[1]; last.X < reach || len(corners) == 2; corners = append(corners, last) {
		last = polyline.Point{X: last.X + step, Y: step - last.Y}
	}
	c.spend(len(corners))
	block := &certificate.Block{Node: node, Args: []certificate.Form{hint.Arg}, Value: hint.Value}
	y, err := c.applyOn(block, o, program.FromLine(polyline.Through(corners), nil), w)
	if err == nil {
		y.target = y.target.Meet(interval.Interval{Hi: step})
	}
	return y, err
}

func (c *checker) applyOn(hint *certificate.Block, o operand, f *program.Function, arg *value) (*value, error) {
	b, err := c.blockOn(hint, o)
	if err != nil {
		return nil, err
	}
	return b.apply(f, arg, arg.target)
}
