package algebra

import "github.com/relu2onnx/relu2onnx/internal/maths/formula"

// Variable is the name of the one variable in the formulas that this package writes.
const Variable = "t"

// Expr writes n as a formula of the quantity, which is n or a node on its Via chain.
func Expr(n, quantity *Node) *formula.Expr {
	done := map[*Node]*formula.Expr{quantity: formula.Var(Variable)}
	var of func(*Node) *formula.Expr
	of = func(m *Node) *formula.Expr {
		if done[m] == nil {
			done[m] = m.write(of)
		}
		return done[m]
	}
	return of(n)
}

// Primitive writes a [Function] node as a formula of its argument.
func (n *Node) Primitive() *formula.Expr { return n.call(formula.Var(Variable)) }

// written returns n as a formula of the inputs.
func (g *Graph) written(n *Node) *formula.Expr {
	if n.Kind == Input {
		return formula.Var(g.names[n.Index])
	}
	if n.expr == nil {
		n.expr = n.write(g.written)
	}
	return n.expr
}

// write returns the node's operation on the given formulas for its operands.
func (n *Node) write(of func(*Node) *formula.Expr) *formula.Expr {
	a := n.Args[0].expr(of)
	switch {
	case n.Kind == Sum:
		return a
	case n.Kind == Function:
		return n.call(a)
	case n.isAbs():
		return formula.Apply(formula.OpAbs, a)
	case n.IsSquare():
		return formula.Apply(formula.OpPow, a, formula.Float(2))
	}
	ops := [...]formula.Op{Max: formula.OpMax, Product: formula.OpMul, Hypot: formula.OpHypot, Power: formula.OpPow, ProdSum: formula.OpProdSum}
	return formula.Apply(ops[n.Kind], a, n.Args[1].expr(of))
}

func (n *Node) call(arg *formula.Expr) *formula.Expr {
	switch n.Op {
	case formula.OpDiv:
		return formula.Apply(n.Op, formula.Float(1), arg)
	case formula.OpPow:
		return formula.Apply(n.Op, arg, n.Parameters[0].Expr())
	}
	var args []*formula.Expr
	for _, p := range n.Parameters {
		args = append(args, p.Expr())
	}
	return formula.Apply(n.Op, append(args, arg)...)
}

func (n *Node) isAbs() bool { return n.Kind == Max && n.Args[0].Equal(n.Args[1].neg()) }
