package continuation

import (
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// These write formulas without terms of 0 and factors of 1. They may drop an argument, with its needs.

var (
	zero = formula.Float(0)
	one  = formula.Float(1)
	pi   = formula.Apply(formula.OpPi)

	ratOne  = big.NewRat(1, 1)
	ratHalf = big.NewRat(1, 2)
)

func is(e expr, n int64) bool {
	c, ok := e.Rat()
	return ok && c.Cmp(big.NewRat(n, 1)) == 0
}

func neg(a expr) expr {
	if c, ok := a.Rat(); ok {
		return formula.Number(c.Neg(c))
	}
	return formula.Apply(formula.OpNeg, a)
}

func add(a, b expr) expr {
	switch {
	case is(a, 0):
		return b
	case is(b, 0):
		return a
	case b.Op() == formula.OpNeg:
		return formula.Apply(formula.OpSub, a, b.Args()[0])
	}
	return formula.Apply(formula.OpAdd, a, b)
}

func sub(a, b expr) expr { return add(a, neg(b)) }

func mul(a, b expr) expr {
	switch {
	case is(a, 0) || is(b, 1):
		return a
	case is(b, 0) || is(a, 1):
		return b
	case is(a, -1):
		return neg(b)
	}
	return formula.Apply(formula.OpMul, a, b)
}

func div(a, b expr) expr {
	if is(b, 1) {
		return a
	}
	return formula.Apply(formula.OpDiv, a, b)
}

func pow(a expr, p *big.Rat) expr {
	switch {
	case p.Sign() == 0:
		return one
	case p.Cmp(ratOne) == 0:
		return a
	case p.Cmp(ratHalf) == 0:
		return formula.Apply(formula.OpSqrt, a)
	}
	return formula.Apply(formula.OpPow, a, formula.Number(p))
}

func square(a expr) expr { return pow(a, big.NewRat(2, 1)) }

// fill returns a template with the given formulas for a, b and h.
func fill(template string, values ...expr) expr {
	named := map[string]expr{}
	for i, value := range values {
		named["abh"[i:i+1]] = value
	}
	return formula.MustParse(template).Substitute(named)
}

func ratMul(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
func ratNeg(a *big.Rat) *big.Rat    { return new(big.Rat).Neg(a) }
func ratInv(a *big.Rat) *big.Rat    { return new(big.Rat).Inv(a) }

func floor(a *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(a.Num(), a.Denom())) }

// smallInt returns a if it is an integer of at most the given magnitude.
func smallInt(a *big.Rat, most int64) (int, bool) {
	if a == nil || !a.IsInt() || a.Num().CmpAbs(big.NewInt(most)) > 0 {
		return 0, false
	}
	return int(a.Num().Int64()), true
}

// simplest returns the fraction from lo to hi that has the least denominator.
func simplest(lo, hi *big.Rat) *big.Rat {
	whole := floor(lo)
	switch next := new(big.Rat).Add(whole, ratOne); {
	case hi.Sign() < 0:
		return ratNeg(simplest(ratNeg(hi), ratNeg(lo)))
	case lo.Sign() <= 0:
		return new(big.Rat)
	case lo.IsInt():
		return whole
	case next.Cmp(hi) <= 0:
		return next
	}
	rest := simplest(ratInv(new(big.Rat).Sub(hi, whole)), ratInv(new(big.Rat).Sub(lo, whole)))
	return whole.Add(whole, ratInv(rest))
}
