package unary

import (
	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/build/internal/square"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// wiring returns base plus some function of z, which is its target. z has no error.
type wiring func(c *block.Circuit, z, base block.Signal) block.Signal

// wiring returns the skeleton's, whose squares together err by at most the tolerance. flipped
// says that [flip] will read the result.
func (s *skeleton) wiring(t hingeLayout, tolerance float64, goal square.Goal, flipped bool) wiring {
	knots, parts := s.knots(), s.parts()
	hinges := len(knots) - 1
	var lines []curve.Line
	for _, part := range parts {
		lines = append(lines, part.line)
	}
	return func(c *block.Circuit, z, base block.Signal) block.Signal {
		grouping, layers := t.grouping(hinges, len(lines), beside(goal, min(base.Terms(), 1)).MaxWidth)
		spare := goal.MaxDepth - layers
		storingSaves := (z.Terms()-1)*hinges > z.Terms()+1+goal.Carried
		if storingSaves && !goal.Relus && (goal.MaxDepth == 0 || spare > 2*s.nesting()) {
			z, spare = c.Store(z), spare-1
		}
		w := wirer{c, map[*skeleton]block.Signal{}, goal, t.careful}
		pivot := knots[t.centre(knots)]
		if goal.Flat && hinges > 1 {
			pivot = block.FarBelow(interval.Interval{Lo: knots[0], Hi: knots[hinges]})
		}
		for i, value := range curve.WireLines(c, z, pivot, grouping, lines...) {
			w.lines[parts[i]] = value
		}
		if s.gated != nil {
			spare--
		}
		if goal.MaxDepth > 0 {
			w.goal.MaxDepth = max(spare/max(s.nesting(), 1), 1)
		}
		if flipped || s.gated != nil {
			w.goal.Rereads = 1
		}
		if flipped || s.gated != nil || t.careful {
			w.goal.Addends = 0
		}
		y := w.wire(s, base, tolerance)
		if flipped {
			y = w.gather(y)
		}
		return y
	}
}

// nesting returns how many squares must run one after another.
func (s *skeleton) nesting() int {
	if s.gated != nil {
		return s.gated.nesting()
	}
	deepest := 0
	for _, square := range s.squares {
		deepest = max(deepest, 1+square.inner.nesting())
	}
	return deepest
}

// countSquares returns how many squares the skeleton has in all.
func (s *skeleton) countSquares() int {
	if s.gated != nil {
		return s.gated.countSquares()
	}
	count := 0
	for _, square := range s.squares {
		count += 1 + square.inner.countSquares()
	}
	return count
}

// wirer puts the squares on top of a table's lines.
type wirer struct {
	circuit *block.Circuit
	lines   map[*skeleton]block.Signal
	goal    square.Goal
	careful bool // rounding matters
}

// gather prepares a signal for [flip], which reads it twice.
func (w wirer) gather(y block.Signal) block.Signal {
	const storeCost = 3 // the weights that read the new neuron, and its bias
	storingSaves := y.Terms() > storeCost+w.goal.Carried
	if w.careful || storingSaves && !w.goal.Relus && w.goal.MaxDepth == 0 {
		return w.circuit.Store(y)
	}
	return y
}

// beside returns the wirer for what runs while so many more neurons of each layer are taken.
func (w wirer) beside(neurons int) wirer {
	w.goal = beside(w.goal, neurons)
	return w
}

func beside(goal square.Goal, neurons int) square.Goal {
	goal.Carried += neurons
	if goal.MaxWidth > 0 {
		goal.MaxWidth = max(goal.MaxWidth-neurons, 1)
	}
	return goal
}

// wire returns base plus the skeleton.
func (w wirer) wire(s *skeleton, base block.Signal, tolerance float64) block.Signal {
	if w.careful && (base.Terms() > 0 || s.squares != nil && w.lines[s].Terms() > 0) {
		// Copies are exact, so whatever is large waits for the last row.
		rest := w.beside(1)
		if base.Terms() > 0 {
			return w.circuit.Store(base).Add(rest.wire(s, block.Signal{}, tolerance))
		}
		return w.circuit.Store(w.lines[s]).Add(w.circuit.Store(rest.addSquares(s, block.Signal{}, tolerance))).Add(base)
	}
	sum := w.circuit.Accumulate(base, w.lines[s])
	if s.gated != nil {
		return flip(w.circuit, sum, w.gather(w.beside(1).wire(s.gated, block.Signal{}, tolerance)), block.Signal{})
	}
	return w.addSquares(s, sum, tolerance)
}

// addSquares returns sum plus the skeleton's squares. Each costs about the same for a factor of
// accuracy, so they get equal parts of the tolerance, and what one leaves passes on.
func (w wirer) addSquares(s *skeleton, sum block.Signal, tolerance float64) block.Signal {
	if len(s.squares) > 1 && w.goal.MaxWidth > 0 {
		w.goal.MaxWidth = max(w.goal.MaxWidth/2, 1) + 1
	}
	left := s.countSquares()
	for _, term := range s.squares {
		share := (tolerance - sum.Error()) / float64(left)
		if term.over != nil {
			squared := []square.Term{{Z: w.lines[term.inner], Weight: interval.Point(term.sign), Ratio: term.ratio()}}
			return square.Quotient(w.circuit, sum, squared, w.lines[term.over], share*roundingRoom, w.goal)
		}
		inside := term.inner.countSquares()
		inner := w.beside(1)
		inner.goal.Rereads, inner.goal.Addends = 0, 0
		z := inner.wire(term.inner, block.Signal{}, share*float64(inside)/(2*term.inner.values().Mag()))
		if inside > 0 {
			share = float64(share*float64(inside+1)) - block.ProductError(z, z)
		}
		sum = square.Sum(w.circuit, sum, []square.Term{{Z: z, Weight: interval.Point(term.sign)}}, share*roundingRoom, w.goal)
		left -= inside + 1
	}
	return sum
}

// roundingRoom shrinks a share of a tolerance, so that the shares add up to less when rounded upward.
const roundingRoom = 1 - 0x1p-20

// flip returns base - y + 2 relu(y - cut), in one more layer. Where cut is 0 that is base + |y|,
// and where cut >= y it is base - y. Its slopes are 1 in base and y, and 2 in cut.
func flip(c *block.Circuit, base, y, cut block.Signal) block.Signal {
	lemma := block.Lemma{
		Range:     base.Range().Add(y.Range().Abs().Hull(y.Range().Neg())).Add(cut.Range().Neg().Relu().Scale(2)),
		Error:     block.Sum(base, y, cut.Scale(2)).Error(),
		Lipschitz: []float64{1, 1, 2},
	}
	return block.Apply(lemma, func(in ...block.Signal) block.Signal {
		base, y, cut := c.Store(in[0]), in[1], in[2]
		return c.Store(base.Sub(y)).Add(c.Relu(y.Sub(cut)).Scale(2))
	}, base, y, cut)
}

// horner returns the wiring of a polynomial of degree 2 or more. Its first step is a square.
func horner(p curve.Polynomial, tolerance float64, goal square.Goal) wiring {
	a, degree := p.Coefficients, len(p.Coefficients)-1
	goal = beside(goal, 1)
	if goal.Addends = 0; goal.MaxDepth > 0 {
		goal.MaxDepth = max((goal.MaxDepth-1)/(degree-1), 1)
	}
	return func(c *block.Circuit, z, base block.Signal) block.Signal {
		t := c.Store(z.Shift(-p.Centre).Times(interval.Point(1).Div(interval.Point(p.Radius))))
		// Squares are counted: one in the first step, and two in each product.
		linear := t.Times(a[degree-1]).Plus(a[degree-2])
		sum := square.Sum(c, linear, []square.Term{{Z: t, Weight: a[degree]}}, tolerance/float64(2*degree-3), goal)
		for i := degree - 3; i >= 0; i-- {
			share := (tolerance - sum.Error()) / float64(i+1) * roundingRoom
			sum = square.Product(c, t, sum, share, goal).Plus(a[i])
		}
		return c.Accumulate(base, sum)
	}
}
