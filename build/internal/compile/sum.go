package compile

import (
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/square"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// product is one with the signals of its factors.
type product struct {
	program.Product
	x, y block.Signal
}

// sum wires a Sum node.
func (w *wirer) sum(v int) block.Signal {
	n := &w.Nodes[v]
	if len(n.Products) == 0 {
		terms := w.terms(n, w.latest(n.Reads()))
		if len(terms) == 1 && w.addends[v] == 0 { // a dense row is not worth copying
			return terms[0]
		}
		return w.total(v, terms)
	}
	level := 0
	for factor := range w.wiredOperands(n) {
		level = max(level, w.compactLevel(factor, termsForManyRows))
	}
	for factor := range w.wiredOperands(n) {
		if !w.isAtHand(factor) {
			w.carry(factor, level)
		}
	}
	// What is ready when the squares start rides on their accumulator.
	var early, late []block.Signal
	for _, term := range w.terms(n, level) {
		if term.Level() > level || w.addends[v] > 0 {
			late = append(late, term)
		} else {
			early = append(early, term)
		}
	}
	base, tolerance := w.hold(w.circuit.Accumulate(early...), level), w.budget.tolerance(v, 0)
	out := w.place(func() block.Signal {
		return w.products(v, base, level, tolerance)
	})
	noun := "product"
	if !slices.ContainsFunc(n.Products, func(q program.Product) bool { return !w.isQuotient(q) }) {
		noun = "quotient"
	}
	w.reached, w.records[v].method = max(w.reached, out.Level()), fmt.Sprint("squares for ", CountOf(len(n.Products), noun))
	// A lone product has a narrower range than its squares show a checker, so no lane may rely on that.
	isLater := func(term block.Signal) bool { return term.Level() > out.Level() }
	if len(n.Products) == 1 && n.Products[0].A != n.Products[0].B && base.Terms() == 0 && !w.Textbook && slices.ContainsFunc(late, isLater) {
		w.addends[v] = max(w.addends[v], 1)
	}
	out = w.total(v, append(late, out))
	w.circuit.NoteTotal(v, out)
	return out
}

// total adds up the parts of a Sum node.
func (w *wirer) total(v int, parts []block.Signal) block.Signal {
	if w.addends[v] > 0 {
		return w.circuit.Gather(block.Sum(parts...))
	}
	return w.circuit.Accumulate(parts...)
}

// products returns base plus those of a node, from signals that are read after the given level. Each square
// gets an equal part of the tolerance.
func (w *wirer) products(v int, base block.Signal, level int, tolerance float64) block.Signal {
	var plain []product
	var quotients []quotient
	squares := 0
	for _, q := range w.Nodes[v].Products {
		if squares += w.countSquares(q); w.isQuotient(q) {
			quotients = append(quotients, w.quotient(v, q, level))
		} else {
			plain = append(plain, product{q, w.carry(q.A, level), w.carry(q.B, level)})
		}
	}
	if w.Textbook {
		return multiplyEach(w.circuit, v, base, plain, tolerance)
	}
	var parts []block.Signal
	for _, q := range quotients {
		share := tolerance * float64(len(q.terms)) / float64(squares)
		part := square.Quotient(w.circuit, base, q.terms, q.divisor, share, w.goal(v, level))
		parts, base = append(parts, part), block.Signal{}
		tolerance, squares = max(tolerance-part.Error(), tolerance-share), squares-len(q.terms)
	}
	if plain != nil {
		parts = append(parts, sumSquares(w.circuit, v, base, plain, tolerance, w.goal(v, level)))
	}
	switch {
	case len(parts) == 1:
		return parts[0]
	case w.addends[v] > 0:
		return block.Sum(parts...)
	}
	return w.circuit.Accumulate(parts...)
}

// terms returns the bias and the terms of a sum that is read after the given level.
func (w *wirer) terms(n *program.Node, level int) []block.Signal {
	var terms []block.Signal
	inLanes := block.NewCombination(len(n.Terms))
	for _, t := range n.Terms {
		switch shared := w.sharesLane(n, t.Value); {
		case shared && n.Products == nil:
			carried := w.carry(t.Value, level)
			inLanes.Add(&carried, t.Weight)
		case shared || n.Products != nil && slices.Contains(slices.Collect(n.Operands()), t.Value):
			terms = append(terms, w.carry(t.Value, level).Times(t.Weight))
		default:
			terms = append(terms, w.signals[t.Value].Times(t.Weight))
		}
	}
	if terms == nil {
		return []block.Signal{inLanes.Sum().Plus(n.Bias)}
	}
	return append(slices.Insert(terms, 0, block.Constant(n.Bias)), inLanes.Sum()) // as one, they need no running sum
}

// multiplyEach returns base plus the products, with a block for each.
func multiplyEach(c *block.Circuit, node int, base block.Signal, products []product, tolerance float64) block.Signal {
	parts := []block.Signal{base}
	for _, p := range products {
		share := tolerance / float64(len(products)) / p.Weight.Mag()
		part := c.Opaque(func() block.Signal {
			if p.A == p.B && p.x.Reach().Lo >= 0 {
				return c.Square(p.x, share)
			}
			return c.Multiply(p.x, p.y, share)
		}).Times(p.Weight)
		factors := []certificate.Form{factorOf(p.A, 1, 0, p.B, 0, 0), factorOf(p.B, 1, 0, p.A, 0, 0)}
		c.NoteBlock(certificate.Block{Node: node, Weight: p.Weight.Mid(), Factors: factors}, part, p.x, p.y)
		parts = append(parts, part)
	}
	return c.Accumulate(parts...)
}

// sumSquares returns base plus the products, as squares on one accumulator.
//
// With x = m + u and y = n + v, and any p and q but 0,
//
//	xy = nu + my + uv,   uv = ((pu + qv)^2 - (pu - qv)^2)/(4pq)
//
// The squares are smallest when m and n are the centres, and 1/p and 1/q the radii. Where
// uv is far below the tolerance, it is left out and charged as error.
func sumSquares(c *block.Circuit, node int, base block.Signal, products []product, tolerance float64, goal square.Goal) block.Signal {
	linear, dropped := []block.Signal{base}, 0.0
	var terms []square.Term
	for _, product := range products {
		x, y, weight := product.x, product.y, product.Weight
		m, n := x.Range().Mid(), y.Range().Mid()
		u, v := x.Shift(-m), y.Shift(-n)
		tangent := u.Scale(n).Add(y.Scale(m)).Times(weight)
		p, q := 1/radius(x.Range()), 1/radius(y.Range())
		note := func(p, m, q, n float64, weight interval.Interval) square.Note {
			return noteSquare(c, node, weight, factorOf(product.A, p, m, product.B, q, n))
		}
		switch size := u.Range().Mul(v.Range()).Mul(weight).Mag(); {
		case size <= tolerance/float64(4*len(products)):
			linear, dropped = append(linear, tangent), interval.AddUp(dropped, size)
		case product.A == product.B:
			terms = append(terms, square.Term{Z: x, Weight: weight, Note: note(1, 0, 0, 0, weight)})
		case len(products) == 1 && base.Terms() == 0 && radius(x.Range()) == x.Range().Rad() && radius(y.Range()) == y.Range().Rad():
			scaled := func(p, q float64, own interval.Interval) square.Note { return note(p, 0, q, 0, own.Mul(weight)) }
			return base.Add(square.NotedProduct(c, x, y, tolerance/weight.Mag(), goal, scaled).Times(weight))
		default:
			linear, weight = append(linear, tangent), weight.Div(interval.Point(p).Scale(q).Scale(4))
			u, v = u.Scale(p), v.Scale(q)
			terms = append(terms,
				square.Term{Z: u.Add(v), Weight: weight, Note: note(p, m, q, n, weight)},
				square.Term{Z: u.Sub(v), Weight: weight.Neg(), Note: note(p, m, -q, n, weight.Neg())})
		}
	}
	sum := block.Sum(linear...)
	if len(terms) > 0 {
		sum = square.Sum(c, sum, terms, tolerance-dropped, goal)
	}
	return sum.Retarget(interval.AddUp(sum.Error(), dropped))
}

// radius returns that of a range, unless rounding would drown so small a one.
func radius(r interval.Interval) float64 { return max(r.Rad(), 0x1p-16*r.Mag(), 0x1p-500) }
