package meaning

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

func (m *matcher) meet(v int, bounds interval.Interval) {
	m.program.Nodes[v].Range = m.program.Nodes[v].Range.Meet(bounds)
}

// narrow tries to bring a value's range inside a hint, by the cheapest means first. It searches only for
// the goal, which encloses the hint.
func (m *matcher) narrow(v int, hint, goal interval.Interval) {
	n, at := &m.program.Nodes[v], m.values[v]
	if hint.Encloses(n.Range) {
		return
	}
	search := func(w writing, variables []string, box formula.Box, isDefined bool) {
		if goal.Encloses(n.Range) {
			return
		}
		if compiled := m.compile(w, variables, ring.MaxSize-1); compiled != nil && (isDefined || m.check(compiled, box) == nil) {
			m.meet(v, compiled.Narrow(m.ctx, box, stillWanted(goal, n.Range), usualEffort, &m.searching))
		}
	}
	asTyped := m.asTyped(at.poly)
	m.meet(v, at.Enclose().Meet(asTyped.Enclose()))
	if at.ofInputs.size > maxSearched && !goal.Encloses(n.Range) {
		m.meet(v, m.surveyed(v))
	}
	t := []string{certificate.Variable}
	if n.Op == program.Apply {
		search(writing{n.Function.Formula, 1}, t, formula.Box{n.Domain}, true)
	}
	if at.source != none && at.source != v && (n.Op != program.Apply || n.Args[0] != at.source) {
		// A source's range may have room in which the formula is undefined.
		search(at.ofSource, t, formula.Box{m.program.Nodes[at.source].Range}, false)
	}
	const fewSides = 3         // empirical
	if len(m.box) > fewSides { // a search of the whole is likely to be in vain
		m.narrowByTerms(v, asTyped, goal)
	}
	search(writingOf(asTyped), m.variables, m.box, true)
	search(at.ofInputs, m.variables, m.box, true)
	if len(m.box) <= fewSides {
		m.narrowByTerms(v, asTyped, goal)
	}
}

// narrowByTerms searches each product of a sum by itself: those of the program if both factors have one
// source, and then those of the poly that equals it.
func (m *matcher) narrowByTerms(v int, p poly, goal interval.Interval) {
	n := &m.program.Nodes[v]
	if len(n.Products) == 0 || goal.Encloses(n.Range) {
		return
	}
	sum := m.program.Enclose(&program.Node{Op: program.Sum, Form: n.Form}).Widen(n.Distance)
	for _, q := range n.Products {
		product := m.program.Enclose(&program.Node{Op: program.Sum, Products: []program.Product{{A: q.A, B: q.B, Weight: interval.Point(1)}}})
		if a, b := m.values[q.A], m.values[q.B]; q.A != q.B && a.source == b.source && a.source != none {
			w := writing{formula.Apply(formula.OpMul, a.ofSource.Expr, b.ofSource.Expr), a.ofSource.size + b.ofSource.size}
			box := formula.Box{m.program.Nodes[a.source].Range}
			if compiled := m.compile(w, []string{certificate.Variable}, ring.MaxSize-1); compiled != nil && m.check(compiled, box) == nil {
				product = product.Meet(compiled.Tight(m.ctx, box, &m.searching))
			}
		}
		sum = sum.Add(product.Mul(q.Weight))
	}
	if m.meet(v, sum); len(p) < 2 || goal.Encloses(n.Range) {
		return
	}
	sum = interval.Interval{}
	for i, t := range p {
		if len(t.Factors) > 1 {
			sum = sum.Add(m.span(p[i : i+1]))
		} else {
			sum = sum.Add(p[i : i+1].Enclose())
		}
	}
	m.meet(v, sum)
}

// loosened allows for rounding, which differs from one way of writing a formula to another.
func loosened(hint interval.Interval) interval.Interval {
	slack := func(end float64) float64 {
		return max(interval.MulUp(math.Abs(end), 0x1p-44), interval.MulUp(min(hint.Mag(), 1), 0x1p-50))
	}
	return hint.Add(interval.Interval{Lo: -slack(hint.Lo), Hi: slack(hint.Hi)})
}

// stillWanted returns the goal without the ends that are met.
func stillWanted(goal, known interval.Interval) interval.Interval {
	if known.Lo >= goal.Lo {
		goal.Lo = interval.Entire().Lo
	}
	if known.Hi <= goal.Hi {
		goal.Hi = interval.Entire().Hi
	}
	return goal
}

// place returns the value for a node that has been added, with its source and its writings.
func (m *matcher) place(v int, stated certificate.Node, target poly) value {
	at := value{poly: target, source: v, ofSource: variable, cost: 1 + len(stated.Terms) + len(stated.Products) + len(stated.Function)/4}
	at.ofInputs = m.write(stated, func(v int) writing { return m.values[v].ofInputs })
	source := none
	for arg := range m.program.Nodes[v].Reads() {
		from := m.values[arg].source
		if from != source && from != none && source != none {
			return at
		}
		source = max(source, from)
	}
	if w := m.write(stated, func(v int) writing { return m.values[v].ofSource }); w.size < ring.MaxSize {
		at.source, at.ofSource = source, w
	}
	return at
}

// write returns a node's operation on the given writings of what it reads.
func (m *matcher) write(stated certificate.Node, of func(v int) writing) writing {
	size := 1
	read := func(v, times int) *formula.Expr {
		size = int(min(int64(size)+int64(times)*int64(of(v).size), ring.MaxSize))
		return of(v).Expr
	}
	var e *formula.Expr
	switch stated.Op {
	case program.Apply:
		f := m.functions[stated.Function]
		size += len(stated.Function) / 4
		e = f.Formula.Substitute(map[string]*formula.Expr{certificate.Variable: read(stated.Args[0], f.reads)})
	case program.Max:
		e = formula.Apply(formula.OpMax, read(stated.Args[0], 1), read(stated.Args[1], 1))
	case program.Hypot:
		e = formula.Apply(formula.OpHypot, read(stated.Args[0], 1), read(stated.Args[1], 1))
	default:
		e = written(stated.Bias)
		add := func(weight certificate.Number, part *formula.Expr) {
			size += len(weight.Formula) / 4
			if weight != (certificate.Number{Float: 1}) {
				part = formula.Apply(formula.OpMul, written(weight), part)
			}
			e = formula.Apply(formula.OpAdd, e, part)
		}
		for _, t := range stated.Terms {
			add(t.Weight, read(t.Value, 1))
		}
		for _, q := range stated.Products {
			add(q.Weight, formula.Apply(formula.OpMul, read(q.A, 1), read(q.B, 1)))
		}
	}
	return writing{e, min(size+len(stated.Bias.Formula)/4, ring.MaxSize)}
}
