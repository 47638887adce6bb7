package algebra

import (
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// function applies op to parameters and to an argument that is not constant.
func (g *Graph) function(op formula.Op, arg Form, parameters ...Scalar) Form {
	return g.intern(&Node{Kind: Function, Op: op, Args: []Form{g.View(arg)}, Parameters: parameters}).Form()
}

// reapply returns the operation of a function, a maximum or a length on arguments that equal its own.
func (g *Graph) reapply(n *Node, args []Form) Form {
	switch {
	case n.Kind == Max:
		return g.max(args[0], args[1])
	case allConstant(args):
		return n.Form()
	case n.Kind == Hypot:
		return g.hypot(args[0], args[1])
	}
	return g.function(n.Op, args[0], n.Parameters...)
}

// symmetric returns the node for an operation whose arguments may be exchanged.
func (g *Graph) symmetric(kind Kind, a, b Form) Form {
	a, b = g.View(a), g.View(b)
	if a.isConstant() || !b.isConstant() && a.Terms[0].Node.id > b.Terms[0].Node.id {
		a, b = b, a
	}
	return g.intern(&Node{Kind: kind, Args: []Form{a, b}}).Form()
}

func (g *Graph) max(a, b Form) Form {
	switch difference := g.evidentRange(a.sub(b)); {
	case difference.Lo >= 0:
		return a
	case difference.Hi <= 0:
		return b
	case a.isConstant() && b.isConstant():
		return Form{Bias: a.Bias.combine(formula.OpMax, b.Bias, a.Bias.Value().Max(b.Bias.Value()))}
	}
	return g.symmetric(Max, a, b)
}

func (g *Graph) min(a, b Form) Form { return g.max(a.neg(), b.neg()).neg() }

func (g *Graph) abs(a Form) Form {
	if a.isConstant() {
		return g.max(a, a.neg())
	}
	scale, unit := g.factor(a)
	if sign, _ := scale.sign(); sign < 0 {
		scale = scale.neg()
	}
	return g.max(unit.flat(), unit.flat().neg()).Times(scale)
}

// factor writes a form that is not constant as a scale times a view that all its
// multiples share.
func (g *Graph) factor(f Form) (Scalar, Form) {
	view := g.View(f)
	scale := largest(view.Terms[0].Coefficient, view.Bias)
	// Along a loop of products, the scales that are taken out would square at each step.
	const fewOperations, longest, extreme = 8, 64, 0x1p10 // empirical
	if size := scale.Value().Mag(); view.Terms[0].Node.isLooped(fewOperations) && (len(scale.key()) > longest || size > extreme || size < 1/extreme) {
		scale = one
	}
	return scale, view.over(scale)
}

func (g *Graph) product(a, b Form) Form {
	switch {
	case a.isConstant():
		return b.Times(a.Bias)
	case b.isConstant():
		return a.Times(b.Bias)
	}
	scaleA, a := g.factor(a)
	scaleB, b := g.factor(b)
	return g.symmetric(Product, a, b).Times(scaleA.mul(scaleB))
}

func (g *Graph) hypot(a, b Form) Form {
	switch {
	case a.isConstant() && a.Bias.isZero():
		return g.abs(b)
	case b.isConstant() && b.Bias.isZero():
		return g.abs(a)
	}
	return g.symmetric(Hypot, a, b)
}

// sqrt recognises the length of a vector, which needs no squares and has a finite slope.
func (g *Graph) sqrt(f Form) Form {
	var sides []Form
	for _, t := range f.Terms {
		root, ok := squareRoot(t.Coefficient)
		if !ok || !t.Node.IsSquare() {
			return g.function(formula.OpSqrt, f)
		}
		sides = append(sides, t.Node.Args[0].flat().Times(root))
	}
	root, ok := squareRoot(f.Bias)
	if !ok || len(f.Groups()) == 1 && (len(sides) > 1 || !root.isZero()) {
		return g.function(formula.OpSqrt, f)
	}
	if len(sides) == 1 || !root.isZero() {
		sides = append(sides, Form{Bias: root})
	}
	return balanced(sides, g.hypot)
}

func squareRoot(s Scalar) (Scalar, bool) {
	if sign, known := s.sign(); sign < 0 || !known {
		return Scalar{}, false
	}
	root, err := fold(formula.OpSqrt, s)
	return root, err == nil
}

// IsSquare reports whether n is the product of an argument with itself.
func (n *Node) IsSquare() bool { return n.Kind == Product && n.Args[0].Equal(n.Args[1]) }

// power returns base^exponent, where at most one of them is constant.
func (g *Graph) power(base, exponent Form) Form {
	if exponent.isConstant() {
		return g.constantPower(base, exponent.Bias)
	}
	if base.isConstant() {
		if base.Bias.isZero() {
			return Form{}
		}
		if log, err := fold(formula.OpLog, base.Bias); err == nil {
			return g.function(formula.OpExp, exponent.Times(log))
		}
	} else if g.Range(base).Lo > 0 {
		return g.expLog(base, exponent)
	}
	return g.intern(&Node{Kind: Power, Args: []Form{g.View(base), g.View(exponent)}}).Form()
}

func (g *Graph) expLog(base, exponent Form) Form {
	return g.function(formula.OpExp, g.product(exponent, g.function(formula.OpLog, base)))
}

func (g *Graph) constantPower(base Form, p Scalar) Form {
	switch {
	case p.isZero():
		return Form{Bias: one}
	case p.unit == nil && p.rat.Cmp(big.NewRat(1, 2)) == 0:
		return g.sqrt(base)
	case p.unit != nil || !p.rat.IsInt() || p.rat.Num().BitLen() > 12:
		return g.function(formula.OpPow, base, p)
	case p.rat.Sign() < 0:
		return g.constantPower(g.function(formula.OpDiv, base), p.neg())
	}
	n, power := p.rat.Num(), base
	for bit := n.BitLen() - 2; bit >= 0; bit-- {
		if power = g.product(power, power); n.Bit(bit) == 1 {
			power = g.product(power, base)
		}
	}
	return power
}
