package build

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/algebra"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// candidate is a program for the formulas, and how it came about.
type candidate struct {
	*compile.Plan
	decisions []decision       // equal for equal programs
	uses      map[int]tableUse // of tables, by value
	standIns  map[int]*algebra.Node
	methods   map[int]compile.Method
}

// decision is how one node was lowered.
type decision struct {
	tableKey
	method method
	parts  int
}

// tableUse is a table that was chosen by its estimate.
type tableUse struct {
	tableKey
	estimate float64
}

// lowerer turns the graph into a program. It keeps the first error.
type lowerer struct {
	*chooser
	candidate
	program *program.Program
	origins map[int]origin
	done    map[*algebra.Node]int
	divided map[*algebra.Node]bool // the reciprocals and the numerators of quotients
	err     error
}

func (f *frontEnd) lower(c *compile.Compiler, s strategy) (*candidate, error) {
	outputs := f.graph.Select(s.spelled)
	if s.ridges {
		for i, output := range outputs {
			outputs[i] = f.graph.Ridges(output, s.shallow)
		}
	}
	first, err := f.newChooser(s, outputs, nil).lower(outputs)
	if err != nil || len(first.standIns) == 0 {
		return first, err
	}
	// How near a stand-in must be is known only from the budget of a program that has one.
	allowed, allowances := map[*algebra.Node]float64{}, c.Allowances(f.ctx, first.Plan)
	for v, n := range first.standIns {
		allowed[n] = allowances[v]
	}
	return f.newChooser(s, outputs, allowed).lower(outputs)
}

func (c *chooser) lower(outputs []algebra.Form) (*candidate, error) {
	l := lowerer{
		chooser: c, candidate: candidate{uses: map[int]tableUse{}, standIns: map[int]*algebra.Node{}, methods: map[int]compile.Method{}},
		program: program.New(c.problem.Box), origins: map[int]origin{}, done: map[*algebra.Node]int{},
		divided: map[*algebra.Node]bool{},
	}
	for _, f := range outputs {
		l.program.Outputs = append(l.program.Outputs, l.form(f))
	}
	if err := cmp.Or(c.ctx.Err(), l.err); err != nil {
		return nil, err
	}
	hasProducts := slices.ContainsFunc(l.program.Nodes, func(n program.Node) bool { return n.Products != nil })
	l.Plan = compile.NewPlan(l.program, compile.Style{Textbook: c.textbook && hasProducts}, l.methods)
	l.Exact = l.state
	return &l.candidate, nil
}

// form returns a value for f. Forms that differ only in scale and shift share their work.
func (l *lowerer) form(f algebra.Form) int {
	view := l.graph.View(f)
	if len(view.Terms) == 1 && view.Equal(view.Terms[0].Node.Form()) {
		return l.node(view.Terms[0].Node)
	}
	return l.affine(view)
}

// affine adds a node for f.
func (l *lowerer) affine(f algebra.Form) int {
	v := l.program.AddSum(l.linear(f))
	l.origins[v] = origin{linear: f}
	return v
}

// linear returns f with none of its terms merged.
func (l *lowerer) linear(f algebra.Form) program.Form {
	linear := program.Form{Bias: f.Bias.Value()}
	for _, t := range f.Terms {
		linear.Terms = append(linear.Terms, program.Term{Value: l.node(t.Node), Weight: t.Coefficient.Value()})
	}
	return linear
}

func (l *lowerer) node(n *algebra.Node) int {
	if n.Kind == algebra.Input || l.ctx.Err() != nil || l.err != nil {
		return n.Index
	}
	if _, done := l.done[n]; !done {
		v := l.operation(n)
		l.program.Nodes[v].Range, l.done[n] = l.graph.Range(n.Form()), v
	}
	return l.done[n]
}

// operation adds a node that computes n.
func (l *lowerer) operation(n *algebra.Node) int {
	choice := l.choose(n)
	if l.divided[n] && n.Kind == algebra.Function {
		choice.method, choice.quantity = byDivision, nil
	}
	key := tableKey{n, choice.quantity}
	l.decisions = append(l.decisions, decision{key, choice.method, len(choice.parts)})
	ofQuantity := func(f *program.Function, m compile.Method) int {
		return l.apply(f, m, l.node(key.quantity), l.graph.Range(key.quantity.Form()))
	}
	switch choice.method {
	case byLine: // it is the node on the quantity's range, where the target lies
		v := ofQuantity(program.FromLine(l.graph.Line(n, key.quantity), nil), compile.Method{})
		l.origins[v] = origin{line: key}
		return v
	case byTable:
		estimate := l.estimates.table(n, key.quantity)
		v := ofQuantity(l.table(key), compile.Method{Price: estimate.price, Estimate: estimate.cost(), Rival: l.first.rivalOf(key)})
		l.uses[v] = tableUse{key, estimate.cost()}
		return v
	case bySeries:
		return l.near(n)
	case byDivision:
		v := l.primitive(n)
		l.methods[v] = compile.Method{Divides: true}
		return v
	}
	switch n.Kind {
	case algebra.Sum:
		return l.sum(n)
	case algebra.Product:
		return l.polynomial(algebra.Form{}, []algebra.Pair{l.pair(n, algebra.Float(1))})
	case algebra.Max:
		return l.program.Add(program.Node{Op: program.Max, Args: []int{l.form(n.Args[0]), l.form(n.Args[1])}})
	case algebra.Hypot:
		return l.program.Add(program.Node{Op: program.Hypot, Args: []int{l.form(n.Args[0]), l.form(n.Args[1])}})
	case algebra.Power, algebra.ProdSum:
		return l.near(n)
	}
	return l.primitive(n)
}

// pair returns weight times a Product node, as a quotient if the strategy asks for that.
func (l *lowerer) pair(n *algebra.Node, weight algebra.Scalar) algebra.Pair {
	if l.divided[n] {
		return n.Pair(weight)
	}
	if !l.quotients {
		return l.graph.Pair(n, weight)
	}
	p, numerator, ok := l.graph.Quotient(n, weight)
	if !ok {
		return l.graph.Pair(n, weight)
	}
	l.divided[p.B.Terms[0].Node], l.divided[numerator] = true, true
	return p
}

func (l *lowerer) apply(f *program.Function, m compile.Method, arg int, domain interval.Interval) int {
	v := l.program.Add(program.Node{Op: program.Apply, Function: f, Args: []int{arg}, Domain: domain})
	l.methods[v] = m
	return v
}

// near lowers a node's stand-in, which is at a proved distance from it.
func (l *lowerer) near(n *algebra.Node) int {
	standIn := l.standIn(n)
	copied := program.Form{Terms: []program.Term{{Value: l.form(standIn.Form), Weight: interval.Point(1)}}}
	v := l.program.Add(program.Node{Op: program.Sum, Form: copied, Distance: standIn.Distance})
	l.standIns[v], l.origins[v] = n, origin{shift: standIn.Shift}
	return v
}

// primitive applies a node's function to its whole argument.
func (l *lowerer) primitive(n *algebra.Node) int {
	arg, e, x := l.form(n.Args[0]), n.Primitive(), l.graph.Argument(n)
	f, method := l.function(e), compile.Method{}
	if g, ok := l.gadget(n); ok {
		method = g.method()
	} else {
		f = l.continuous(e, x)
	}
	if f == nil {
		l.err = cmp.Or(l.err, fmt.Errorf("the argument t of %v is known only to lie in %v, where that is not bounded: shrink the box", e, x))
	}
	return l.apply(f, method, arg, x)
}

// sum lowers a Sum node. Terms of one source merge where that is cheaper, and the
// products that nothing else reads are pooled, to share one accumulator.
func (l *lowerer) sum(n *algebra.Node) int {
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
			pairs = append(pairs, l.pair(t.Node, t.Coefficient))
		default:
			linear = append(linear, t)
		}
	}
	for _, group := range n.Args[0].Groups() {
		add(l.graph.View(group).Terms[0])
	}
	return l.polynomial(algebra.Total(algebra.Form{Terms: linear}), pairs)
}

// polynomial returns a value for linear plus the pairs, with the fewest squares.
func (l *lowerer) polynomial(linear algebra.Form, pairs []algebra.Pair) int {
	pairs, rest := l.graph.Factor(pairs)
	linear = linear.Add(rest)
	factor := l.form
	if squares, rest, ok := l.graph.Diagonalise(pairs); ok {
		pairs, linear = squares, linear.Add(rest)
		factor = l.affine
	}
	form := l.linear(linear)
	var products []program.Product
	for _, p := range pairs {
		a := factor(p.A)
		b := a
		if !p.A.Equal(p.B) {
			b = factor(p.B)
		}
		products = append(products, program.Product{A: a, B: b, Weight: p.Weight.Value()})
	}
	v := l.program.AddSum(form, products...)
	l.origins[v] = origin{linear: linear, pairs: pairs}
	return v
}
