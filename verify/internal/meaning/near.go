package meaning

import (
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// near gives the latest value, which is a sum, its stated Target for a target.
func (m *matcher) near(v int, stated certificate.Node) error {
	e, err := formula.ParsePrinted(stated.Target)
	if err != nil {
		return err
	}
	e = formula.Bind(m.variables, []*formula.Expr{e})[0]
	compiled, err := formula.Compile(m.variables, e)
	if err == nil {
		err = m.check(compiled, m.box)
	}
	if err != nil {
		return err
	}
	sum, target, args := m.values[v].poly, m.translate(e, m.inputs), e.Args()
	arg := func(i int) poly { return m.translate(args[i], m.inputs) }
	distance, ok := 0.0, false
	switch {
	case e.Op() == formula.OpWeierstrass:
		distance, ok = m.tail(arg(0), arg(1), arg(2), sum)
	case e.Op() == formula.OpPow && !args[1].IsConstant():
		distance, ok = m.shiftedPower(arg(0), arg(1), stated.Shift, sum)
	case e.Op() == formula.OpProdSum:
		distance, ok = m.shiftedProdSum(arg(0), arg(1), stated.Shift, sum)
	}
	if !ok {
		distance = m.distance(e, target, v, stated.Distance)
	}
	if !interval.Symmetric(distance).IsFinite() {
		return errors.New("its distance from its target has no bound")
	}
	n := &m.program.Nodes[v]
	n.Distance, n.Range = distance, n.Range.Widen(distance).Meet(target.Enclose())
	m.values[v] = value{target, v, variable, writingOf(target), m.values[v].cost}
	return nil
}

// tail finds the k for which sum is the first k terms p^j cos(a^j pi x) of a Weierstrass function, which
// has 0 < p < 1. The others add up to at most p^k/(1-p).
func (r *algebra) tail(p, a, x, sum poly) (float64, bool) {
	const maxTerms = 256
	gap, wanted := p.Enclose().Neg().Shift(1), sum.Fingerprint()
	amplitude, frequency := r.Float(1), r.apply(formula.OpPi)
	var first poly
	for range maxTerms + 1 {
		if first.Fingerprint() == wanted && r.Equal(first, sum) {
			return amplitude.Enclose().Div(gap).Mag(), gap.Lo > 0
		}
		first = r.Add(first, r.Mul(amplitude, r.apply(formula.OpCos, r.Mul(frequency, x))))
		amplitude, frequency = r.Mul(amplitude, p), r.Mul(frequency, a)
	}
	return 0, false
}

// shiftedPower bounds the distance from x^y, where x >= 0, to a sum that is (x + d)^y with 0 < d <= 1.
// For y in [least, most], with least > 0, and for x + 1 <= top,
//
//	y <= 1:  0 <= (x + d)^y - x^y <= d^y <= d^least                    as the power is concave
//	y >= 1:  0 <= (x + d)^y - x^y <= y (x + d)^(y-1) d <= most top^most d
func (r *algebra) shiftedPower(x, y poly, d float64, sum poly) (float64, bool) {
	if !(d > 0 && d <= 1) || !r.Equal(sum, r.expLog(r.Add(r.apply(formula.OpRelu, x), r.Float(d)), y)) {
		return 0, false
	}
	exponents, top := r.span(y), r.span(x).Relu().Shift(1)
	least, most := interval.Point(exponents.Lo), interval.Point(exponents.Hi)
	if exponents.Lo <= 0 {
		return 0, false
	}
	return max(interval.Pow(interval.Point(d), least).Hi, interval.Pow(top, most).Mul(most).Scale(d).Hi), true
}

// shiftedProdSum bounds the distance from prodsum(a, b) to a sum that is xy/(x + y + d), for their positive parts
// x and y and some d > 0. Both are 0 where s = x + y is, and elsewhere, as 4xy <= s^2,
//
//	0 <= xy/s - xy/(s + d) = d (xy/s^2) s/(s + d) <= d/4
func (r *algebra) shiftedProdSum(a, b poly, d float64, sum poly) (float64, bool) {
	if !(d > 0 && d <= math.MaxFloat64) {
		return 0, false
	}
	x, y := r.apply(formula.OpRelu, a), r.apply(formula.OpRelu, b)
	return interval.DivUp(d, 4), r.Equal(sum, r.Div(r.Mul(x, y), r.Add(x, y, r.Float(d))))
}

// distance bounds that from a formula, which equals the poly, to a value's target. A search may stop at
// the goal.
func (m *matcher) distance(e *formula.Expr, p poly, v int, goal float64) float64 {
	if m.same(p, m.values[v].poly) {
		return 0
	}
	rest := m.Sub(p, m.values[v].poly)
	bound := rest.Enclose().Mag()
	if bound <= goal || m.Err != nil {
		return bound
	}
	if !(goal > 0) { // this search gains from what has cancelled
		bound = m.span(rest).Mag()
	}
	// This one follows the program, whose values are narrowed one by one.
	const effort = 1 << 8 // empirical
	difference := formula.Apply(formula.OpSub, e, m.values[v].ofInputs.Expr)
	size := formula.Operations(difference)
	m.Spend(size / 4)
	size = int(min(int64(size)*int64(len(m.box)), maxSearching)) // the work of one cell, which has all the slopes
	compiled := m.compile(writing{difference, size}, m.variables, maxSearching-1)
	if compiled != nil && goal > 0 {
		bound = min(bound, compiled.Narrow(m.ctx, m.box, interval.Symmetric(goal), effort, &m.searching).Mag())
	}
	if compiled != nil && !(bound <= goal) {
		bound = min(bound, compiled.Tight(m.ctx, m.box, &m.searching).Mag())
	}
	return bound
}
