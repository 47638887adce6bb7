package algebra

import (
	"math/big"
	"strconv"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// A Rewriter holds the outputs of a graph as expansions, and writes them in many ways: see [Rewriter.Spell].
type Rewriter struct {
	graph   *Graph
	outputs []expansion
	bases   map[string]*base
	read    map[*Node]expansion
}

// NewRewriter returns one for the formulas as they were typed.
func NewRewriter(g *Graph) *Rewriter {
	r := &Rewriter{graph: g, bases: map[string]*base{}, read: map[*Node]expansion{}}
	for _, f := range g.Outputs {
		r.outputs = append(r.outputs, r.form(f))
	}
	return r
}

func (r *Rewriter) form(f Form) expansion {
	parts := []expansion{{{weight: f.Bias}}}
	for _, t := range f.Terms {
		if _, known := r.read[t.Node]; !known {
			r.read[t.Node] = r.node(t.Node)
		}
		parts = append(parts, r.read[t.Node].times(summand{weight: t.Coefficient}))
	}
	return total(parts...)
}

func (r *Rewriter) node(n *Node) expansion {
	switch n.Kind {
	case Sum:
		return r.form(n.Args[0])
	case Product:
		return expansion{r.factored(r.form(n.Args[0])).times(r.factored(r.form(n.Args[1])))}
	case Function:
		if s, ok := r.function(n); ok {
			return expansion{s}
		}
	default:
	}
	b := base{kind: leafBase, node: n}
	if n.Source.Kind != Input && !n.hasStandIn() {
		b.kind = callBase
		for _, arg := range n.Args {
			b.args = append(b.args, r.form(arg))
		}
	}
	return expansion{r.ofNode(b)}
}

// function reads one that is a power, an exponential or a logarithm.
func (r *Rewriter) function(n *Node) (summand, bool) {
	arg, unit := func() expansion { return r.form(n.Args[0]) }, expansion{{weight: one}}
	log := func(e expansion, radix float64) (summand, bool) {
		scale := one
		if radix > 0 {
			scale, _ = fold(formula.OpLog, Float(radix))
		}
		plain := r.graph.intern(&Node{Kind: Function, Op: formula.OpLog, Args: n.Args})
		if n.Op == formula.OpLog1p || n.Op == formula.OpSoftplus {
			plain = n
		}
		return r.ofNode(base{kind: logBase, node: plain, args: []expansion{{r.factored(e)}}}).scaled(one.div(scale)), true
	}
	switch n.Op {
	case formula.OpDiv:
		return r.factored(arg()).raise(one.neg())
	case formula.OpSqrt:
		return r.factored(arg()).raise(half)
	case formula.OpCbrt:
		return r.factored(arg()).raise(scaled(big.NewRat(1, 3), nil))
	case formula.OpPow:
		return r.factored(arg()).raise(n.Parameters[0])
	case formula.OpExp:
		return r.exp(arg())
	case formula.OpSigmoid:
		if s, ok := r.exp(arg().times(summand{weight: one.neg()})); ok && n.Source.Kind != Input {
			return r.factored(total(unit, expansion{s})).raise(one.neg())
		}
	case formula.OpSoftplus:
		if s, ok := r.exp(arg()); ok {
			return log(total(unit, expansion{s}), 0)
		}
	case formula.OpLog:
		return log(arg(), 0)
	case formula.OpLog1p:
		return log(total(unit, arg()), 0)
	case formula.OpLog2:
		return log(arg(), 2)
	case formula.OpLog10:
		return log(arg(), 10)
	}
	return summand{}, false
}

// exp uses exp(a + b) = exp(a) exp(b), and exp(c log x) = x^c.
func (r *Rewriter) exp(e expansion) (summand, bool) {
	product := summand{weight: one}
	for _, s := range e {
		if len(s.powers) == 0 {
			value, err := fold(formula.OpExp, s.weight)
			if product = product.scaled(value); err != nil || !value.isPositive() {
				return product, false
			}
			continue
		}
		if p := s.powers[0]; len(s.powers) == 1 && p.kind == logBase && p.exponent.isOne() {
			if raised, ok := p.args[0][0].raise(s.weight.mul(p.sign())); ok {
				product = product.times(raised)
				continue
			}
		}
		arg := expansion{{one, s.powers}}
		product = product.times(r.intern(base{kind: expBase, args: []expansion{arg}, positive: true, input: arg.input()}).raised(s.weight))
	}
	return product, true
}

func (b *base) sign() Scalar {
	if b.negated {
		return one.neg()
	}
	return one
}

func (r *Rewriter) intern(b base) *base {
	key := strconv.Itoa(int(b.kind))
	if b.node != nil {
		key += " " + strconv.Itoa(b.node.id)
	} else {
		key += "|" + b.args[0].key()
	}
	if r.bases[key] == nil {
		b.id, r.bases[key] = len(r.bases), &b
	}
	return r.bases[key]
}

// ofNode returns the node of a base, as plus or minus that base.
func (r *Rewriter) ofNode(b base) summand {
	x := r.graph.evidentRange(b.node.Form())
	b.negated, b.positive = x.Hi < 0, x.Mig() > 0
	if b.node.Source.Kind == Input {
		b.input = b.node.Source
	}
	plain := b.node.Form().Times(b.sign())
	b.plain = &plain
	return r.intern(b).raised(one).scaled(b.sign())
}

// factored returns e as one summand, in which a sum has no common factor, and no denominators but other sums.
func (r *Rewriter) factored(e expansion) summand {
	const maxCleared = 16 // clearing the denominators of n summands can give each n factors
	outer := summand{weight: one}
	for len(e) > 1 && e.input() == nil {
		common := e.commonFactor()
		if len(common.powers) == 0 && len(e) <= maxCleared {
			common = e.denominator()
		}
		if len(common.powers) == 0 {
			break
		}
		outer, e = outer.times(common), e.over(common)
	}
	return outer.times(r.whole(e))
}

// whole returns e as one summand, in which a sum is a base that its multiples share.
func (r *Rewriter) whole(e expansion) summand {
	switch len(e) {
	case 0:
		return summand{}
	case 1:
		return e[0]
	}
	scale := Scalar{rat: e[0].weight.rat}
	e = e.over(summand{weight: scale})
	positive := e.isPositive()
	if !positive {
		x := r.graph.evidentRange(r.plainSum(e))
		if positive = x.Mig() > 0; x.Hi < 0 {
			scale, e = scale.neg(), e.times(summand{weight: one.neg()})
		}
	}
	return r.intern(base{kind: sumBase, args: []expansion{e}, positive: positive, input: e.input()}).raised(one).scaled(scale)
}

// plainSum writes e out, with no choices made.
func (r *Rewriter) plainSum(e expansion) Form {
	parts := make([]Form, len(e))
	for i, s := range e {
		factors := []Form{{Bias: s.weight}}
		for _, p := range s.powers {
			factors = append(factors, r.plainPower(p))
		}
		parts[i] = balanced(factors, r.graph.product)
	}
	return Total(parts...)
}

func (r *Rewriter) plainPower(p power) Form {
	if p.kind == expBase {
		return r.graph.apply(formula.OpExp, r.plainSum(p.args[0]).Times(p.exponent))
	}
	if p.plain == nil {
		plain := r.plainSum(p.args[0])
		p.plain = &plain
	}
	return r.graph.raise(*p.plain, p.exponent)
}
