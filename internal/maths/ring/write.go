package ring

import (
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Enclose encloses p term by term.
func (p Poly) Enclose() interval.Interval {
	return p.EncloseBy(func(a *Atom) interval.Interval { return a.Value })
}

// EncloseBy is [Poly.Enclose] for other enclosures of the atoms.
func (p Poly) EncloseBy(of func(*Atom) interval.Interval) interval.Interval {
	var sum interval.Interval
	for _, t := range p {
		product := interval.FromRat(t.C)
		for _, f := range t.Factors {
			product = product.Mul(interval.PowInt(of(f.Atom), f.Power))
		}
		sum = sum.Add(product)
	}
	return sum
}

// Expr writes p as a formula of the inputs, with its rational term last.
func (p Poly) Expr() *formula.Expr {
	var sum *formula.Expr
	for _, t := range slices.Backward(p) {
		switch size := t.magnitude(); {
		case t.C.Sign() > 0:
			sum = joined(formula.OpAdd, sum, size)
		case sum == nil:
			sum = formula.Apply(formula.OpNeg, size)
		default:
			sum = formula.Apply(formula.OpSub, sum, size)
		}
	}
	if sum == nil {
		return formula.Float(0)
	}
	return sum
}

// magnitude writes t without the sign of its number. Constants come first, where package formula looks for pi.
func (t Term) magnitude() *formula.Expr {
	var scale, varying, below *formula.Expr
	c := new(big.Rat).Abs(t.C)
	if c.Cmp(ratOne) != 0 || !slices.ContainsFunc(t.Factors, func(f Factor) bool { return f.Power > 0 }) {
		scale = formula.Number(c)
	}
	for _, f := range t.Factors {
		e := f.Expr
		if n := max(f.Power, -f.Power); n > 1 {
			e = formula.Apply(formula.OpPow, e, formula.Float(float64(n)))
		}
		switch {
		case f.Power < 0:
			below = joined(formula.OpMul, below, e)
		case f.Constant:
			scale = joined(formula.OpMul, scale, e)
		default:
			varying = joined(formula.OpMul, varying, e)
		}
	}
	return joined(formula.OpDiv, joined(formula.OpMul, scale, varying), below)
}

// joined applies an operation, unless one of its arguments is missing.
func joined(op formula.Op, a, b *formula.Expr) *formula.Expr {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return formula.Apply(op, a, b)
}
