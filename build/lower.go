package build

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/algebra"
)

// lowerer turns the graph into a plan. It keeps the first error.
type lowerer struct {
	*chooser
	done    map[*algebra.Node]*step
	choices []byte
	err     error

	textbookProducts bool // the plan has some
}

func (c *compiler) lower(s strategy) (*plan, error) {
	outputs := slices.Clone(c.graph.Outputs)
	if s.ridges {
		for i, f := range outputs {
			outputs[i] = c.graph.Ridges(f, s.shallow)
		}
	}
	p, err := c.newChooser(s, outputs, nil).lower(outputs)
	if err != nil || !slices.ContainsFunc(p.steps, func(s *step) bool { _, ok := s.op.(near); return ok }) {
		return p, err
	}
	// How near a stand-in must be is known only from the budget of a plan that has one.
	allowed, budget := map[*algebra.Node]float64{}, p.budget(c.problem.Eps)
	for _, s := range p.steps {
		if op, ok := s.op.(near); ok && budget[s].total > 0 {
			allowed[op.node] = budget[s].total
		}
	}
	return c.newChooser(s, outputs, allowed).lower(outputs)
}

func (c *chooser) lower(outputs []algebra.Form) (*plan, error) {
	l := lowerer{chooser: c, done: map[*algebra.Node]*step{}}
	p := &plan{strategy: c.strategy}
	for _, f := range outputs {
		p.outputs = append(p.outputs, l.form(f))
	}
	p.choices = fmt.Sprint(string(l.choices), c.maxDegree, l.textbookProducts)
	p.finish()
	p.countCarried()
	return p, cmp.Or(c.ctx.Err(), l.err)
}

// form returns a step for f. Forms that differ only in scale and shift share their work.
func (l *lowerer) form(f algebra.Form) *step {
	view := l.graph.View(f)
	if len(view.Terms) == 1 && view.Equal(view.Terms[0].Node.Form()) {
		return l.node(view.Terms[0].Node)
	}
	return l.linear(view).step
}

func (l *lowerer) node(n *algebra.Node) *step {
	if l.done[n] == nil {
		s := l.operation(n)
		s.bounds = l.graph.Range(n.Form())
		l.done[n] = s
	}
	return l.done[n]
}

func (l *lowerer) operation(n *algebra.Node) *step {
	if l.ctx.Err() != nil {
		return &step{}
	}
	choice := l.choose(n)
	l.choices = fmt.Appendf(l.choices, "%p %d %d %p,", n, choice.method, len(choice.parts), choice.quantity)
	switch choice.method {
	case byLine:
		line := l.graph.Line(n, choice.quantity)
		return &step{op: hinges{gains{line.Steepest}, line}, args: []*step{l.node(choice.quantity)}, layers: 1}
	case byTable:
		estimate := l.estimates.table(n, choice.quantity)
		choice.table.estimate = estimate.cost()
		return &step{op: choice.table, args: []*step{l.node(choice.quantity)}, price: estimate.price, layers: 1}
	case bySeries:
		return l.near(n)
	case byHorner:
		return l.horner(n).step(l.node(choice.quantity))
	}
	switch n.Kind {
	case algebra.Input:
		return &step{op: input{index: n.Index}}
	case algebra.Sum:
		return l.sum(n)
	case algebra.Product:
		return l.polynomial(algebra.Form{}, []algebra.Pair{l.graph.Pair(n, algebra.Float(1))})
	case algebra.Max:
		return l.binary(n, &step{op: maximum{gains{1, 1}}, layers: 1})
	case algebra.Hypot:
		return l.binary(n, &step{op: hypot{gains{1, 1}}, price: hypotPrice(l.graph.Range(n.Form()).Hi), layers: 1})
	case algebra.Power:
		return l.near(n)
	}
	return l.function(n)
}

// near lowers a node's stand-in. The token price marks the step as inexact.
func (l *lowerer) near(n *algebra.Node) *step {
	f, distance := l.standIn(n)
	return &step{op: near{n, distance}, args: []*step{l.form(f)}, price: price{steps: 0x1p-10}}
}

func (l *lowerer) binary(n *algebra.Node, s *step) *step {
	s.args = []*step{l.form(n.Args[0]), l.form(n.Args[1])}
	return s
}

// function applies a node's function to its whole argument.
func (l *lowerer) function(n *algebra.Node) *step {
	arg := l.form(n.Args[0])
	if g, ok := l.gadget(n); ok {
		return g.step(arg)
	}
	f, x := n.Primitive(), l.graph.Argument(n)
	t, ok := newTable(l.ctx, f, x)
	if !ok {
		l.err = cmp.Or(l.err, fmt.Errorf("the argument t of %v is known only to lie in %v, where that is not bounded: shrink the box", f, x))
		return &step{}
	}
	return &step{op: t, args: []*step{arg}, price: primitivePrice(t.series, x), layers: 1}
}

// sum lowers a Sum node. Terms of one source merge where that is cheaper, and the
// products that nothing else reads are pooled, to share one accumulator.
func (l *lowerer) sum(n *algebra.Node) *step {
	var (
		linear []algebra.Term
		pairs  []algebra.Pair
		add    func(t algebra.Term)
	)
	add = func(t algebra.Term) {
		choice := l.choose(t.Node)
		switch own := choice.method == byOperation; {
		case own && t.Node.Kind == algebra.Sum && (t.Node == n || t.Node.Uses == 0):
			for _, part := range (algebra.Form{Terms: choice.parts}).Times(t.Coefficient).Terms {
				add(part)
			}
		case own && t.Node.Kind == algebra.Product && t.Node.Uses <= 1:
			pairs = append(pairs, l.graph.Pair(t.Node, t.Coefficient))
		default:
			linear = append(linear, t)
		}
	}
	for _, group := range n.Args[0].Groups() {
		add(l.graph.View(group).Terms[0])
	}
	return l.polynomial(algebra.Total(algebra.Form{Terms: linear}), pairs)
}

// polynomial returns a step for linear plus the pairs, with the fewest squares.
func (l *lowerer) polynomial(linear algebra.Form, pairs []algebra.Pair) *step {
	pairs, rest := l.graph.Factor(pairs)
	linear = linear.Add(rest)
	factor := l.form
	if squares, rest, ok := l.graph.Diagonalise(pairs); ok {
		pairs, linear = squares, linear.Add(rest)
		factor = func(f algebra.Form) *step { return l.linear(f).step }
	}
	sum := l.linear(linear)
	for _, p := range pairs {
		a := factor(p.A)
		b := a
		if !p.A.Equal(p.B) {
			b = factor(p.B)
		}
		sum.addProduct(a, b, p.Weight.Value())
		l.textbookProducts = l.textbook
	}
	return sum.step
}

// linear returns f with none of its terms merged.
func (l *lowerer) linear(f algebra.Form) *combination {
	sum := newCombination(f.Bias.Value())
	for _, t := range f.Terms {
		sum.addTerm(l.node(t.Node), t.Coefficient.Value())
	}
	return sum
}
