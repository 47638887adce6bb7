package algebra

import (
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// PowerShare returns the share of the nodes that are exponentials, logarithms, roots or reciprocals.
func (g *Graph) PowerShare() float64 {
	count := 0
	for _, n := range g.nodes {
		switch n.Op {
		case formula.OpExp, formula.OpLog, formula.OpSoftplus, formula.OpPow, formula.OpSqrt, formula.OpDiv:
			count++
		default:
		}
	}
	return float64(count) / float64(len(g.nodes))
}

// apply returns a function of a form that may be constant. The function must be defined there.
func (g *Graph) apply(op formula.Op, arg Form) Form {
	f, _ := g.call(op, arg) // a constant that cannot be enclosed is still exact
	return f
}

// exponential returns the u for which f is a positive multiple of exp(u) plus its bias.
func (f Form) exponential() (Form, bool) {
	if len(f.Terms) != 1 || f.Terms[0].Node.Op != formula.OpExp || !f.Terms[0].Coefficient.isPositive() {
		return Form{}, false
	}
	return f.Terms[0].Node.Args[0].flat(), true
}

// logistic returns the u for which f = b (1 + exp(u)), if its bias b is positive.
func (g *Graph) logistic(f Form) (Form, bool) {
	u, ok := f.exponential()
	if !ok || !f.Bias.isPositive() {
		return Form{}, false
	}
	return u.Add(g.log(Form{Bias: f.Terms[0].Coefficient.div(f.Bias)})), true
}

// log returns the logarithm of a positive form.
func (g *Graph) log(f Form) Form {
	if u, ok := g.logistic(f); ok {
		return g.apply(formula.OpSoftplus, u).Add(g.log(Form{Bias: f.Bias}))
	}
	if u, ok := f.exponential(); ok && f.Bias.isZero() {
		return u.Add(g.log(Form{Bias: f.Terms[0].Coefficient}))
	}
	return g.apply(formula.OpLog, f)
}

// raise returns f^p, which must be defined.
func (g *Graph) raise(f Form, p Scalar) Form {
	if f.isConstant() {
		value, _ := f.Bias.pow(p)
		return Form{Bias: value}
	}
	if u, ok := f.exponential(); ok && f.Bias.isZero() {
		return g.apply(formula.OpExp, u.Times(p)).Times(g.raise(Form{Bias: f.Terms[0].Coefficient}, p).Bias)
	}
	if u, ok := g.logistic(f); ok && p.neg().isPositive() {
		return g.raise(g.apply(formula.OpSigmoid, u.neg()).over(f.Bias), p.neg())
	}
	if t := f.Terms[0]; len(f.Terms) == 1 && f.Bias.isZero() && t.Node.Op == formula.OpDiv && p.isInteger() && !p.isPositive() {
		return g.raise(t.Node.Args[0].flat().over(t.Coefficient), p.neg())
	}
	return g.constantPower(f, p)
}

// logAddExp returns log(exp(a) + exp(b)), which is b + softplus(a - b).
func (g *Graph) logAddExp(a, b Form) Form { return b.Add(g.apply(formula.OpSoftplus, a.sub(b))) }
