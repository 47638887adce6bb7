package algebra

import (
	"maps"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/gains"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// These are empirical. A checker must confirm the ranges on a program that is written differently, so
// it is left a margin, and more work.
const (
	surveyWork = 1 << 27
	// A survey starts once some range is so many times what the samples show.
	looseRange = 4
	// It aims for the samples' range and this share of its width, and adds as much again.
	surveyMargin = 1.0 / 16
)

// survey narrows the ranges of the nodes that are too large to search. Interval arithmetic widens those at
// each step of a loop, while zonotopes on cells keep track of how they depend on one another.
func (g *Graph) survey() error {
	for _, f := range g.Outputs {
		g.View(f)
	}
	nodes := slices.SortedFunc(maps.Values(g.nodes), func(a, b *Node) int { return a.id - b.id })
	if !slices.ContainsFunc(nodes, func(n *Node) bool { return n.size > largestSearched && n.dependent() }) {
		return nil
	}
	p, of := g.plainProgram(nodes)
	if p == nil {
		return nil
	}
	isLoose := false
	ranges, err := gains.Ranges(g.ctx, p, surveyWork, func(v int, sampled interval.Interval) interval.Interval {
		n := of[v]
		if n == nil || n.size <= largestSearched {
			return interval.Entire()
		}
		sampled = roomy(sampled)
		if isLoose = isLoose || n.Kind == Sum && g.nodeRange(n).Width() > looseRange*sampled.Width(); !isLoose {
			return interval.Entire()
		}
		return sampled
	})
	for v, r := range ranges {
		if n := of[v]; n != nil && n.size > largestSearched {
			n.bounds = nil
			n.bounds = new(g.nodeRange(n).Meet(roomy(r)))
		}
	}
	return err
}

// roomy widens a range by the margin, and by some rounding if it is all but a point.
func roomy(x interval.Interval) interval.Interval {
	return x.Widen(max(surveyMargin*x.Width(), 0x1p-30*x.Mag()))
}

// plainProgram computes each node by its own operation, and says which node each value is, if any. It returns
// nil if one of them can only be approximated.
func (g *Graph) plainProgram(nodes []*Node) (*program.Program, map[int]*Node) {
	p, values, of := program.New(g.box), map[*Node]int{}, map[int]*Node{}
	add := func(n program.Node) int {
		n.Range, n.Domain = interval.Entire(), interval.Entire()
		return p.Add(n)
	}
	linear := func(f Form) program.Node {
		sum := program.Node{Op: program.Sum, Form: program.Form{Bias: f.Bias.Value()}}
		for _, t := range f.Terms {
			sum.Terms = append(sum.Terms, program.Term{Value: values[t.Node], Weight: t.Coefficient.Value()})
		}
		return sum
	}
	arg := func(n *Node, i int) int { return add(linear(n.Args[i])) }
	one, zero := interval.Point(1), []interval.Interval{{}}
	relu := program.FromLine(polyline.New(zero, zero, []interval.Interval{{}, one}), nil)
	functions := map[string]*program.Function{}
	for _, n := range nodes {
		v := n.Index
		switch {
		case n.Kind == Input:
		case n.Kind == Sum:
			v = arg(n, 0)
		case n.Kind == Product:
			v = add(program.Node{Op: program.Sum, Products: []program.Product{{A: arg(n, 0), B: arg(n, 1), Weight: one}}})
		case n.Kind == Max && n.Via != nil: // max(a, b) = b + relu(a - b)
			sum, gap := linear(n.Args[1]), add(linear(n.Args[0].sub(n.Args[1])))
			sum.Terms = append(sum.Terms, program.Term{Value: add(program.Node{Op: program.Apply, Function: relu, Args: []int{gap}}), Weight: one})
			v = add(sum)
		case n.Kind == Max:
			v = add(program.Node{Op: program.Max, Args: []int{arg(n, 0), arg(n, 1)}})
		case n.Kind == Hypot:
			v = add(program.Node{Op: program.Hypot, Args: []int{arg(n, 0), arg(n, 1)}})
		case n.Kind != Function || n.Op == formula.OpWeierstrass:
			return nil, nil
		default:
			e := n.Primitive()
			text := e.String()
			if functions[text] == nil {
				var err error
				if functions[text], err = program.FromFormula(e, Variable); err != nil {
					return nil, nil
				}
			}
			v = add(program.Node{Op: program.Apply, Function: functions[text], Args: []int{arg(n, 0)}})
		}
		values[n], of[v] = v, n
	}
	return p, of
}
