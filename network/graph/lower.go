package graph

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A formula such as relu(relu(x)/sqrt(2) - 1) is piecewise linear, but its knots are
// irrational, so it has no [exactLine]. This file takes it apart into plain ReLUs, whose
// forms can hold such constants.

// madeOfKinks reports whether e is built from lines, sums, relu, abs, min and max alone.
func madeOfKinks(e *formula.Expr, known map[*formula.Expr]bool) bool {
	if e.IsConstant() || e.Op() == formula.OpVar || known[e] {
		return true
	}
	_, operand := topLine(e)
	kinks := []formula.Op{formula.OpAdd, formula.OpSub, formula.OpRelu, formula.OpAbs, formula.OpMin, formula.OpMax}
	known[e] = (operand != nil || slices.Contains(kinks, e.Op())) &&
		!slices.ContainsFunc(e.Args(), func(arg *formula.Expr) bool { return !madeOfKinks(arg, known) })
	return known[e]
}

// lower returns the form of e, which is made of kinks, at the form x.
func (r *rewriter) lower(e *formula.Expr, x form, done map[*formula.Expr]form) form {
	if e.Op() == formula.OpVar {
		return x
	}
	if f, known := done[e]; known {
		return f
	}
	if e.IsConstant() {
		return form{Bias: valueOf(e)}
	}
	if l, operand := topLine(e); operand != nil {
		done[e] = r.through(l, r.lower(operand, x, done))
		return done[e]
	}
	a := r.lower(e.Args()[0], x, done)
	if e.Op() == formula.OpRelu {
		a = r.rectified(a)
	} else if e.Op() == formula.OpAbs {
		a = r.plus(r.plus(form{}, -1, a), 2, r.rectified(a))
	}
	for _, arg := range e.Args()[1:] {
		switch b := r.lower(arg, x, done); e.Op() {
		case formula.OpAdd:
			a = r.plus(a, 1, b)
		case formula.OpSub:
			a = r.plus(a, -1, b)
		default:
			a = r.choose(e.Op() == formula.OpMax, a, b)
		}
	}
	done[e] = a
	return a
}

// choose returns the form of the greater or the lesser of two forms, as one of them and a relu.
func (r *rewriter) choose(greater bool, a, b form) form {
	// The one outside the relu cancels against it, so that must not be one with a mask.
	if greater && isMasked(b, a) || !greater && isMasked(a, b) {
		a, b = b, a
	}
	excess := r.rectified(r.plus(a, -1, b))
	if greater {
		return r.plus(b, 1, excess)
	}
	return r.plus(a, -1, excess)
}

func isMasked(f, other form) bool {
	const maskRatio = 1 << 10
	return f.Bias.Mag() > maskRatio*max(1, other.Bias.Mag())
}

func (r *rewriter) plus(a form, factor float64, b form) form {
	r.sum.add(interval.Point(1), a)
	r.sum.add(interval.Point(factor), b)
	return r.sum.take(interval.Interval{})
}

func (r *rewriter) rectified(a form) form { return r.neuronOf(relu, a) }

func (r *rewriter) neuronOf(f *formula.Expr, a form) form {
	return identity.of(r.neuron(a, r.activation(f)))
}
