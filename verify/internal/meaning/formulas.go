package meaning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

// Formulas returns the stated program, with proved ranges, domains and distances, and with the given
// formulas for its outputs' targets. It proves that they are continuous on the box.
//
// An output that is not shown to equal its formula gets a node of its own, after the stated ones: a copy
// with a Distance, which may be large. A range may be wider than its hint.
func Formulas(ctx context.Context, variables []string, targets []*formula.Expr, box formula.Box, stated certificate.Program) (*program.Program, error) {
	if err := cmp.Or(validate(box, stated), checkNames(variables, stated)); err != nil {
		return nil, err
	}
	targets = formula.Bind(variables, targets)
	if len(stated.Outputs) != len(targets) {
		return nil, fmt.Errorf("the program has %d outputs, and the claim has %d formulas", len(stated.Outputs), len(targets))
	}
	if err := checkContinuous(ctx, variables, box, targets...); err != nil {
		return nil, err
	}
	m := &matcher{
		stated: stated.Nodes, algebra: newAlgebra(ctx, variables, box), program: program.New(box),
		functions: map[string]*function{}, lines: newAlgebra(ctx, nil, nil),
	}
	for v, name := range variables {
		m.values = append(m.values, value{poly: m.inputs[name], source: v, ofSource: variable, ofInputs: writing{formula.Var(name), 1}})
	}
	wanted, translator := make([]poly, len(targets)), m.translator(m.inputs, targets...)
	for i, e := range targets {
		if wanted[i] = translator.poly(e); m.Err != nil {
			return nil, fmt.Errorf("formula %d: %w", i+1, m.Err)
		}
	}
	for i, n := range stated.Nodes {
		if err := m.node(n); cmp.Or(m.Err, err) != nil {
			return nil, atValue(len(box)+i, cmp.Or(m.Err, err))
		}
	}
	for i, v := range stated.Outputs {
		goal := 0.0
		if v >= len(box) {
			goal = stated.Nodes[v-len(box)].Distance
		}
		if err := m.output(v, targets[i], wanted[i], goal); cmp.Or(m.Err, err) != nil {
			return nil, fmt.Errorf("output %d of the program: %w", i+1, cmp.Or(m.Err, err))
		}
	}
	return m.program, nil
}

// checkNames refuses the constant e in a weight or a function, if an input has that name. Searches compile those
// into formulas of the inputs, where it would be read as the input.
func checkNames(variables []string, stated certificate.Program) error {
	if !slices.Contains(variables, formula.OpE.String()) {
		return nil
	}
	texts := map[string]bool{}
	for _, n := range stated.Nodes {
		texts[n.Function], texts[n.Bias.Formula] = true, true
		for _, t := range n.Terms {
			texts[t.Weight.Formula] = true
		}
		for _, q := range n.Products {
			texts[q.Weight.Formula] = true
		}
	}
	for text := range texts {
		if e, err := formula.ParsePrinted(text); err == nil && formula.Bind(variables, []*formula.Expr{e})[0] != e {
			return errors.New("an input is named e, so the program must write exp(1) for the constant")
		}
	}
	return nil
}

func checkContinuous(ctx context.Context, variables []string, box formula.Box, formulas ...*formula.Expr) error {
	compiled, err := formula.Compile(variables, formulas...)
	if err != nil {
		return err
	}
	return compiled.Check(ctx, box, formula.Continuous)
}

// A matcher makes a program node by node, and keeps each value's target as a poly.
type matcher struct {
	*algebra
	program *program.Program
	values  []value
	stated  []certificate.Node
	ranges  []interval.Interval // by value, of a survey; nil until one is needed

	normal *normaliser // nil until it is needed

	functions map[string]*function // by text
	lines     *algebra             // for the numbers of broken lines, whose failure is not the matcher's
}

type value struct {
	poly
	source             int // the earliest value of which it is a function alone: maybe itself, or none for a constant
	ofSource, ofInputs writing
	cost               int // of its own operation, roughly
}

const none = -1

var variable = writing{formula.Var(certificate.Variable), 1}

func (m *matcher) node(stated certificate.Node) error {
	n, err := enclosed(stated)
	if err != nil {
		return err
	}
	var target poly
	switch n.Op {
	case program.Sum:
		target = m.sum(stated)
	case program.Max:
		target = m.apply(formula.OpMax, m.values[n.Args[0]].poly, m.values[n.Args[1]].poly)
	case program.Hypot:
		target = m.apply(formula.OpHypot, m.values[n.Args[0]].poly, m.values[n.Args[1]].poly)
	default:
		if n.Function, n.Domain, err = m.function(stated); err != nil {
			return err
		}
		target = m.translate(n.Function.Formula, map[string]poly{certificate.Variable: m.values[n.Args[0]].poly})
	}
	n.Range = m.program.Enclose(&n)
	v := m.program.Add(n)
	m.values = append(m.values, m.place(v, stated, target))
	if f := m.functions[stated.Function]; n.Op == program.Apply && f.Line != nil { // a line's knots may be rounded
		m.meet(v, f.compiled.Func()(interval.Variable(n.Domain, 0))[0])
	}
	if stated.Target != "" {
		if err := m.near(v, stated); err != nil {
			return err
		}
	}
	if stated.Range != nil {
		m.narrow(v, *stated.Range, loosened(*stated.Range))
	}
	m.Spend(ring.Length(m.values[v].poly))
	m.learn(m.values[v].poly, m.program.Nodes[v].Range)
	return nil
}

func (m *matcher) sum(stated certificate.Node) poly {
	parts := []poly{m.number(stated.Bias)}
	for _, t := range stated.Terms {
		parts = append(parts, m.Mul(m.values[t.Value].poly, m.number(t.Weight)))
	}
	named := func(v int) poly {
		p := m.values[v].poly
		if !ring.IsConstant(m.values[v].poly) {
			p = m.Single(p)
			m.learn(p, m.program.Nodes[v].Range)
		}
		return p
	}
	for _, q := range stated.Products {
		if !m.Spend((len(m.values[q.A].poly) + len(m.values[q.B].poly)) / 16) {
			return nil
		}
		product, ok := m.windowed(q)
		if !ok {
			product = m.Mul(named(q.A), named(q.B))
		}
		parts = append(parts, m.Mul(product, m.number(q.Weight)))
	}
	return m.Add(parts...)
}

// number returns a number that [enclosed] has accepted, and so has shown to be defined.
func (m *matcher) number(x certificate.Number) poly {
	if x.Formula == "" {
		return m.Float(x.Float)
	}
	return m.translate(written(x), nil)
}

// written is [matcher.number] as a formula.
func written(x certificate.Number) *formula.Expr {
	if x.Formula == "" {
		return formula.Float(x.Float)
	}
	e, _ := formula.ParsePrinted(x.Formula) // it has been read before
	return e
}

// output makes the next output, from a value that should be the wanted one.
func (m *matcher) output(v int, e *formula.Expr, wanted poly, goal float64) error {
	distance := m.distance(e, wanted, v, goal)
	if !interval.Symmetric(distance).IsFinite() {
		return errors.New("it is not shown to equal its formula, and their difference has no bound")
	}
	if distance > 0 {
		v = m.program.Add(program.Node{
			Op: program.Sum, Form: program.Form{Terms: []program.Term{{Value: v, Weight: interval.Point(1)}}},
			Range: m.program.Nodes[v].Range.Widen(distance).Meet(wanted.Enclose()), Distance: distance,
		})
	}
	m.program.Outputs = append(m.program.Outputs, v)
	return nil
}
