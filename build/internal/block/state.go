package block

import (
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// A construction that is wired directly has no program. This file lets it state one as it goes, for its
// certificate. Like all hints, that affects no guarantee.
//
// Each State method returns its signal as the new node's value. An input has its own, and a signal keeps
// it through [Circuit.Store], [Signal.Narrow] and [Signal.Retarget].

// Value returns the value of the stated program that s was last named for.
func (s Signal) Value() int { return int(s.value) }

// Term returns a multiple of the signal's value.
func (s Signal) Term(weight certificate.Number) certificate.ExactTerm {
	return certificate.ExactTerm{Value: s.Value(), Weight: weight}
}

// Once is the weight 1.
var Once = certificate.Number{Float: 1}

// Exactly returns a constant formula as a number of a stated program.
func Exactly(e *formula.Expr) certificate.Number {
	if value, err := formula.Constant(e); err == nil && value.IsPoint() {
		return certificate.Number{Float: value.Lo}
	}
	return certificate.Number{Formula: e.String()}
}

// Variable is the argument in the formula of a node's function.
var Variable = formula.Var(certificate.Variable)

// Function returns the node that applies a formula of [Variable].
func Function(f *formula.Expr) certificate.Node { return certificate.Node{Function: f.String()} }

func (c *Circuit) state(n certificate.Node, out Signal) Signal {
	c.stated = append(c.stated, n)
	return out.Named(c.inputs + len(c.stated) - 1)
}

// StateSum says that a signal is an affine node.
func (c *Circuit) StateSum(n certificate.Node, out Signal) Signal {
	if !c.isNoting() {
		return out
	}
	n.Op = program.Sum
	return c.state(n, out)
}

// StateTotal says that out is a running sum plus a term, and notes its form. A checker then need not go
// back through the earlier terms.
func (c *Circuit) StateTotal(sum, term, out Signal) Signal {
	out = c.StateSum(certificate.Node{Terms: []certificate.ExactTerm{sum.Term(Once), term.Term(Once)}}, out)
	c.NoteTotal(out.Value(), out)
	return out
}

// StateApply says that out is a node's function of x, but for its own error. The neurons between the
// two must have been wired in [Circuit.Opaque].
func (c *Circuit) StateApply(n certificate.Node, hint certificate.Block, x, out Signal) Signal {
	if !c.isNoting() {
		return out
	}
	n.Op, n.Args = program.Apply, []int{x.Value()}
	out = c.state(n, out)
	hint.Node = out.Value()
	c.NoteBlock(hint, out.ownOnly(hint.Error), x)
	return out
}

// StateFunction wires one block for a formula of [Variable], on an x that has no error.
func (c *Circuit) StateFunction(f *formula.Expr, x Signal, wire func() Signal) Signal {
	out := c.Opaque(wire)
	return c.StateApply(Function(f), certificate.Block{Error: out.err}, x, out)
}

// stateProduct wires one block for x*y. wire also returns the block's own error.
func (c *Circuit) stateProduct(x, y Signal, wire func() (Signal, float64)) Signal {
	var own float64
	out := c.Opaque(func() (out Signal) {
		out, own = wire()
		return out
	})
	if !c.isNoting() {
		return out
	}
	product := certificate.Product{A: x.Value(), B: y.Value(), Weight: Once}
	out = c.state(certificate.Node{Op: program.Sum, Products: []certificate.Product{product}}, out)
	// The factors are stated as the block scales them, into [-1, 1].
	factor := func(s Signal) (certificate.Form, Signal, float64) {
		r, _ := normaliser(s)
		return certificate.Form{Terms: []certificate.Term{{Index: s.Value(), Weight: r}}}, s.Scale(r), r
	}
	first, u, p := factor(x)
	second, v, q := factor(y)
	c.NoteBlock(certificate.Block{Node: out.Value(), Weight: 1 / p / q, Factors: []certificate.Form{first, second}}, out.ownOnly(own), u, v)
	c.NoteTotal(out.Value(), out)
	return out
}

// ownOnly returns s with about its block's own error. Its drift is mostly that of the block's arguments.
func (s Signal) ownOnly(err float64) Signal {
	const roundedShare = 0x1p-8 // empirical
	s.err, s.drift = err, drift{stored: min(s.drift.stored, err*roundedShare)}
	return s
}
