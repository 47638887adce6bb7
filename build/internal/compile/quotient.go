package compile

import (
	"iter"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/square"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A program writes ab/c as three nodes: a*b, 1/c and their product. Squares over c give it in one block,
// which reads a, b and c. The first two nodes then stay unwired: their values are exactly their operations
// on what they read, so they pass errors on like any other and add none.

// findQuotients marks the nodes that stay unwired: each reciprocal that is asked to and only ever multiplies
// something else, and the sums of products that only such a one multiplies.
func (p *Plan) findQuotients() {
	if p.Unranged || p.Textbook {
		return
	}
	divides := func(v int) bool { return p.methods[v].Divides }
	otherReads := make([]int, len(p.Nodes)) // than as one factor beside another that does not divide
	for _, v := range p.Outputs {
		otherReads[v]++
	}
	for v := range p.needed {
		for arg := range p.Nodes[v].Reads() {
			otherReads[arg]++
		}
		for _, q := range p.Nodes[v].Products {
			if divides(q.A) && !divides(q.B) {
				otherReads[q.A]--
			} else if divides(q.B) && !divides(q.A) {
				otherReads[q.B]--
			}
		}
	}
	for v := range p.needed {
		p.places[v].unwired = divides(v) && otherReads[v] == 0
		for _, q := range p.Nodes[v].Products {
			if above, _, ok := p.quotientOf(q); ok && otherReads[above] == 1 {
				n := &p.Nodes[above]
				p.places[above].unwired = len(n.Products) > 0 && len(n.Terms) == 0 && n.Bias.Mag() == 0 && !slices.ContainsFunc(n.Products, p.isQuotient)
			}
		}
	}
}

// quotientOf returns the numerator and the reciprocal of a product, if it has an unwired one.
func (p *Plan) quotientOf(q program.Product) (numerator, reciprocal int, ok bool) {
	divides := func(v int) bool { return p.places[v].unwired && p.Nodes[v].Op == program.Apply }
	if divides(q.A) {
		return q.B, q.A, true
	}
	return q.A, q.B, divides(q.B)
}

func (p *Plan) isQuotient(q program.Product) bool {
	_, _, ok := p.quotientOf(q)
	return ok
}

// wiredOperands yields the values that a node's block reads.
func (p *Plan) wiredOperands(n *program.Node) iter.Seq[int] {
	return func(yield func(int) bool) {
		for v := range n.Operands() {
			behind := slices.Values([]int{v})
			if p.places[v].unwired {
				behind = p.Nodes[v].Operands()
			}
			for v := range behind {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// unwired returns a signal without neurons that has the range and the drift of an unwired node, and for a
// reciprocal an interval that holds its argument's target and ideal values.
func (w *wirer) unwired(v int) (out block.Signal, x interval.Interval, err error) {
	n := &w.Nodes[v]
	w.records[v].method = "part of a quotient"
	var lemma block.Lemma
	var inputs []block.Signal
	if n.Op == program.Apply {
		z := w.signals[n.Args[0]]
		x = z.Reach().Hull(n.Domain)
		if x.Contains(0) {
			return out, x, block.ErrOverflow
		}
		inputs, lemma.Range = append(inputs, z), interval.Point(1).Div(z.Range())
		lemma.Lipschitz = []float64{interval.Point(1).Div(x.Sqr()).Hi}
	} else {
		lemma.Range = n.Enclose(func(v int) interval.Interval { return w.signals[v].Range() })
		for _, q := range n.Products {
			a, b := w.signals[q.A], w.signals[q.B]
			inputs, lemma.Lipschitz = append(inputs, a, b), append(lemma.Lipschitz, b.Reach().Mul(q.Weight).Mag(), a.Reach().Mul(q.Weight).Mag())
		}
	}
	return block.Apply(lemma, func(...block.Signal) block.Signal { return block.Constant(lemma.Range) }, inputs...), x, nil
}

// quotient is a sum of squares over a positive signal.
type quotient struct {
	terms   []square.Term
	divisor block.Signal
}

// quotient returns the squares for one product of a node, from signals that are read after the given level.
// A numerator that is wired is its own product with 1. For any p and q but 0,
//
//	xy/c = ((px + qy)^2 - (px - qy)^2)/(4pq c)
//
// and the squares are smallest when 1/p and 1/q are the radii of x/c and y/c.
func (w *wirer) quotient(v int, of program.Product, level int) quotient {
	above, reciprocal, _ := w.quotientOf(of)
	c := w.carry(w.Nodes[reciprocal].Args[0], level)
	divisor, sign := c, 1.0
	if c.Range().Hi < 0 {
		divisor, sign = c.Neg(), -1
	}
	var terms []square.Term
	add := func(z block.Signal, weight interval.Interval, factor certificate.Form) {
		note := func(z, square block.Signal) {
			factors := []certificate.Form{factor, factor, {Terms: []certificate.Term{{Index: reciprocal, Weight: 1}}}}
			w.circuit.NoteBlock(certificate.Block{Node: v, Weight: weight.Mid(), Factors: factors}, square.Times(weight.Scale(sign)), z, c)
		}
		terms = append(terms, square.Term{Z: z, Weight: weight.Scale(sign), Ratio: z.Reach().Div(divisor.Reach()), Note: note})
	}
	addProduct := func(x, y block.Signal, weight interval.Interval, factor func(p, q float64) certificate.Form) {
		p, q := block.ShortBelow(1/radius(x.Range().Div(c.Range()))), block.ShortBelow(1/radius(y.Range().Div(c.Range())))
		weight = weight.Div(interval.Point(p).Scale(q).Scale(4))
		add(x.Scale(p).Add(y.Scale(q)), weight, factor(p, q))
		add(x.Scale(p).Add(y.Scale(-q)), weight.Neg(), factor(p, -q))
	}
	if !w.places[above].unwired {
		addProduct(w.carry(above, level), block.Constant(interval.Point(1)), of.Weight, func(p, q float64) certificate.Form {
			return certificate.Form{Terms: []certificate.Term{{Index: above, Weight: p}}, Bias: q}
		})
		return quotient{terms, divisor}
	}
	for _, t := range w.Nodes[above].Products {
		x, y, weight := w.carry(t.A, level), w.carry(t.B, level), t.Weight.Mul(of.Weight)
		if t.A == t.B {
			add(x, weight, factorOf(t.A, 1, 0, t.B, 0, 0))
		} else {
			addProduct(x, y, weight, func(p, q float64) certificate.Form { return factorOf(t.A, p, 0, t.B, q, 0) })
		}
	}
	return quotient{terms, divisor}
}

// countSquares returns how many a product takes.
func (p *Plan) countSquares(q program.Product) int {
	above, _, ok := p.quotientOf(q)
	switch {
	case ok && p.places[above].unwired:
		count := 0
		for _, t := range p.Nodes[above].Products {
			count += p.countSquares(t)
		}
		return count
	case q.A == q.B:
		return 1
	}
	return 2
}
