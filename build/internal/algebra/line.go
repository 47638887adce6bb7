package algebra

import (
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// Pieces returns how many linear pieces n has as a function of the quantity. It returns 0
// unless they are moderate in number, and the order of their knots can be decided.
func (g *Graph) Pieces(n, quantity *Node) int { return len(g.line(n, quantity)) }

// Line returns a node that has [Graph.Pieces] as a function of the quantity, valid on that
// quantity's range.
func (g *Graph) Line(n, quantity *Node) polyline.Line {
	l := g.line(n, quantity)
	if len(l) == 1 { // it gets a knot at which it does not bend
		l = line{l[0], l[0]}
	}
	knots, values, slopes := []interval.Interval{}, []interval.Interval{}, []interval.Interval{l[0].slope.Value()}
	for _, p := range l[1:] {
		knots, values = append(knots, p.from.Value()), append(values, p.at(p.from).Value())
		slopes = append(slopes, p.slope.Value())
	}
	return polyline.New(knots, values, slopes)
}

// line is a continuous function given by ascending pieces. Nil means that it is not known.
type line []piece

// piece is slope*t + offset between two knots.
type piece struct{ from, to, slope, offset Scalar }

func (p piece) at(t Scalar) Scalar { return p.slope.mul(t).add(p.offset) }

const maxPieces = 4096

func (g *Graph) line(n, quantity *Node) line {
	key := [2]*Node{n, quantity}
	l, ok := g.lines[key]
	if !ok {
		if g.pieces > 0 {
			l = g.trace(n, quantity)
		}
		if g.pieces -= len(l); len(l) > maxPieces {
			l = nil
		}
		g.lines[key] = l
	}
	return l
}

func (g *Graph) trace(n, quantity *Node) line {
	x := g.nodeRange(quantity)
	if !x.IsFinite() || x.IsPoint() {
		return nil
	}
	affine := func(slope, offset Scalar) line { return line{{Float(x.Lo), Float(x.Hi), slope, offset}} }
	form := func(f Form) line {
		parts := []line{affine(Scalar{}, f.Bias)}
		for _, t := range f.Terms {
			parts = append(parts, g.line(t.Node, quantity).scaled(t.Coefficient, Scalar{}))
		}
		return balanced(parts, line.add)
	}
	switch {
	case n == quantity:
		return affine(one, Scalar{})
	case n.Kind == Sum:
		return form(n.Args[0])
	case n.Kind == Max:
		a, b := form(n.Args[0]), form(n.Args[1])
		return a.add(b.scaled(one.neg(), Scalar{})).relu().add(b)
	case n.Op == formula.OpSawtooth && n.Parameters[0].Value().Hi <= 12:
		l := form(n.Args[0])
		for range int(n.Parameters[0].Value().Hi) {
			// The hat is relu(2t - 2 relu(2t - 1)).
			l = l.scaled(Float(2), one.neg()).relu().scaled(Float(-2), Scalar{}).add(l.scaled(Float(2), Scalar{})).relu()
			if len(l) > maxPieces {
				return nil
			}
		}
		return l
	}
	return nil
}

// scaled returns c*l + shift.
func (l line) scaled(c, shift Scalar) line {
	var out line
	for _, p := range l {
		out = append(out, piece{p.from, p.to, p.slope.mul(c), p.offset.mul(c).add(shift)})
	}
	return out
}

// extend appends a piece, joining it to the last one if their slopes are equal.
func (l line) extend(p piece) line {
	if last := len(l) - 1; last >= 0 && l[last].slope.sub(p.slope).isZero() {
		l[last].to = p.to
		return l
	}
	return append(l, p)
}

// add returns the sum of two lines on one interval.
func (l line) add(m line) line {
	if l == nil || m == nil {
		return nil
	}
	var sum line
	for from := l[0].from; len(l) > 0 && len(m) > 0; {
		a, b := l[0], m[0]
		order, known := a.to.sub(b.to).sign()
		if !known {
			return nil
		}
		to := a.to
		if order <= 0 {
			l = l[1:]
		}
		if order >= 0 {
			to, m = b.to, m[1:]
		}
		sum, from = sum.extend(piece{from, to, a.slope.add(b.slope), a.offset.add(b.offset)}), to
	}
	return sum
}

func (l line) relu() line {
	var out line
	keep := func(p piece, positive bool) {
		if !positive {
			p.slope, p.offset = Scalar{}, Scalar{}
		}
		out = out.extend(p)
	}
	for _, p := range l {
		first, knownFirst := p.at(p.from).sign()
		last, knownLast := p.at(p.to).sign()
		switch {
		case !knownFirst || !knownLast:
			return nil
		case first*last >= 0:
			keep(p, first+last > 0)
		default:
			root := p.offset.neg().div(p.slope)
			keep(piece{p.from, root, p.slope, p.offset}, first > 0)
			keep(piece{root, p.to, p.slope, p.offset}, last > 0)
		}
	}
	return out
}
