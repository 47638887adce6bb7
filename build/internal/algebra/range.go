package algebra

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Range encloses the values of f on the box.
func (g *Graph) Range(f Form) interval.Interval {
	return natural(g.View(f), g.nodeRange)
}

// natural encloses f term by term.
func natural(f Form, of func(*Node) interval.Interval) interval.Interval {
	sum := f.Bias.Value()
	for _, t := range f.Terms {
		sum = sum.Add(of(t.Node).Mul(t.Coefficient.Value()))
	}
	return sum
}

// largestSearched is the size of a node past which [Graph.survey] takes over from searches. It is empirical.
const largestSearched = 400

// nodeRange applies the node's operation to its operands' ranges. That is tight
// unless they depend on one another, and then it searches the box.
func (g *Graph) nodeRange(n *Node) interval.Interval {
	if n.Kind == Input {
		return g.box[n.Index]
	}
	if n.bounds != nil {
		return *n.bounds
	}
	bounds, left := n.enclose(g.nodeRange), &g.searches
	if g.Hasty {
		left = &g.hastySearches
	}
	if !bounds.IsFinite() && n.size < maxSize || *left > 0 && n.size <= largestSearched && n.dependent() {
		*left--
		bounds = bounds.Meet(g.search(n))
	}
	n.bounds = &bounds
	return bounds
}

// enclose applies the operation of a node that is no input to ranges of its operands.
func (n *Node) enclose(of func(*Node) interval.Interval) interval.Interval {
	if n.Kind == Sum {
		return natural(n.Args[0], of)
	}
	program, operands := n.local()
	box := make(formula.Box, len(operands))
	for i, operand := range operands {
		box[i] = of(operand)
	}
	return program.Value(box)
}

// evidentRange is [Graph.Range] as far as a checker finds it unaided: deep in a loop, by intervals alone.
// A rewrite must rest on no more.
func (g *Graph) evidentRange(f Form) interval.Interval {
	if f = g.View(f); !f.isConstant() && f.Terms[0].Node.isLooped(largestSearched) {
		return natural(f, g.plainRange)
	}
	return g.Range(f)
}

func (g *Graph) plainRange(n *Node) interval.Interval {
	if n.Kind == Input {
		return g.box[n.Index]
	}
	if n.plain == nil {
		n.plain = new(n.enclose(g.plainRange))
	}
	return *n.plain
}

// search encloses n by subdividing the range of its source, or else the box.
func (g *Graph) search(n *Node) interval.Interval {
	if n.Source != n {
		if r := g.span(Expr(n, n.Source), []string{Variable}, formula.Box{g.nodeRange(n.Source)}); r.IsFinite() {
			return r
		}
	}
	return g.span(g.written(n), g.names, g.box)
}

// While the graph is [Graph.Hasty], a search of the box takes the first work, and up to the second until it
// has a finite range. They are empirical.
const hastyWork, maxHastyWork = 1 << 9, 1 << 13

func (g *Graph) span(e *formula.Expr, names []string, box formula.Box) interval.Interval {
	program, err := formula.Compile(names, e)
	if err != nil {
		return interval.Entire()
	}
	// A source's range may have room in which the formula is undefined.
	isHasty := g.Hasty && (len(names) > 1 || program.Enclose(box, make([]interval.Interval, 1)) == nil)
	for work := hastyWork; isHasty && work <= maxHastyWork; work *= 4 {
		if r := program.Rough(g.ctx, box, work); r.IsFinite() {
			return r
		}
	}
	r, err := program.Range(g.ctx, box, 0)
	if err != nil {
		return interval.Entire()
	}
	return r
}

// dependent reports whether two arguments or terms share an input.
func (n *Node) dependent() bool {
	if n.IsSquare() || n.isAbs() {
		return false
	}
	seen, shared := new(big.Int), new(big.Int)
	for operand := range n.Operands() {
		if shared.And(seen, operand.support).Sign() != 0 {
			return true
		}
		seen.Or(seen, operand.support)
	}
	return false
}

// Argument encloses the argument of a [Function] node. As the function is known to
// be defined, the result is cut to its domain, and kept from a pole by the function's
// own range.
func (g *Graph) Argument(n *Node) interval.Interval {
	within, value := interval.Entire(), g.nodeRange(n)
	switch n.Op {
	case formula.OpSqrt, formula.OpXLogX:
		within.Lo = 0
	case formula.OpAcosh:
		within.Lo = 1
	case formula.OpAtanh:
		within = interval.Tanh(value)
	case formula.OpAsin, formula.OpAcos:
		within = interval.Symmetric(1)
	case formula.OpDiv:
		within = interval.Point(1).Div(value)
	case formula.OpLog:
		within = interval.Exp(value)
	case formula.OpLog1p:
		within = interval.Expm1(value)
	case formula.OpLog2:
		within = interval.Pow(interval.Point(2), value)
	case formula.OpLog10:
		within = interval.Pow(interval.Point(10), value)
	case formula.OpPow:
		p := n.Parameters[0]
		if p.unit == nil && p.rat.IsInt() {
			break
		}
		within = interval.Interval{Hi: math.Inf(1)}
		if p.Value().Hi < 0 {
			within = within.Meet(interval.Pow(value, interval.Point(1).Div(p.Value())))
		}
	}
	return g.Range(n.Args[0]).Meet(within)
}

// local returns a program for n whose inputs are its distinct operands. The program
// is nil if a constant in it cannot be enclosed.
func (n *Node) local() (*formula.Program, []*Node) {
	operands := slices.Compact(slices.Collect(n.Operands()))
	if n.program == nil {
		names, vars := make([]string, len(operands)), make(map[*Node]*formula.Expr)
		for i, operand := range operands {
			names[i] = "a" + strconv.Itoa(i)
			vars[operand] = formula.Var(names[i])
		}
		if program, err := formula.Compile(names, n.write(func(m *Node) *formula.Expr { return vars[m] })); err == nil {
			n.program = program
		}
	}
	return n.program, operands
}

// Series returns Taylor enclosures of a node that is no input at some points, given
// those of its operands there, or nil if it has none.
func (n *Node) Series(of func(*Node) []interval.Series) []interval.Series {
	program, operands := n.local()
	if program == nil {
		return nil
	}
	columns := make([][]interval.Series, len(operands))
	for i, operand := range operands {
		if columns[i] = of(operand); columns[i] == nil {
			return nil
		}
	}
	out, args := make([]interval.Series, len(columns[0])), make([]interval.Series, len(operands))
	for k := range out {
		for i := range args {
			args[i] = columns[i][k]
		}
		out[k] = program.Series(args)[0]
	}
	return out
}
