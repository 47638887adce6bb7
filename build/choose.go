package build

import (
	"cmp"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/algebra"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// strategy steers the choice of methods. Estimates are rough, so the plans of several
// strategies are built and compared.
type strategy struct {
	// spelled holds forms that equal the outputs, or is nil for those as they were typed.
	spelled []algebra.Form
	// tableBias scales the estimated cost of a table.
	tableBias float64
	// shallow takes the method with the fewest layers, whatever it costs.
	shallow bool
	// ridges turns the outputs' products into sums, where an identity allows.
	ridges bool
	// quotients divides by the arguments of reciprocals that are factors, in place of tabulating them.
	quotients bool
	// textbook takes the blocks of package book for products, sawtooths and B-splines. They
	// are mostly larger, but often exact where others round.
	textbook bool

	// tooHard lists tables that have proved so, and are to be cut up.
	tooHard []tableKey
	// first is the plan that was compiled first, if any. A table that it lacks is of no use unless it is
	// smaller than all of its network.
	first *entry
}

type method uint8

const (
	byOperation method = iota // the node's own operation, on its arguments
	byLine                    // exactly, by hinges on a quantity
	byTable                   // by one design of package unary on a quantity
	bySeries                  // as the first terms of its series
	byDivision                // not at all: it is a reciprocal, and its readers divide by its argument
)

// choice is how to compute a node.
type choice struct {
	method   method
	quantity *algebra.Node
	cost     float64        // estimated nonzeros from the node's source on
	parts    []algebra.Term // of a Sum by operation: terms that add up to it
}

// chooser picks a method for each function of one quantity, by dynamic programming
// over the places at which it can be cut.
type chooser struct {
	*frontEnd
	strategy
	chosen  map[*algebra.Node]choice
	guessed map[*algebra.Node]float64 // the costs of links in long chains
	needed  map[*algebra.Node]bool    // computed in any case, so free to build on

	allowed map[*algebra.Node]float64 // the error in a node that has a stand-in, if it is not eps
}

func (c *frontEnd) newChooser(s strategy, outputs []algebra.Form, allowed map[*algebra.Node]float64) *chooser {
	ch := &chooser{
		frontEnd: c, strategy: s, allowed: allowed,
		chosen: map[*algebra.Node]choice{}, guessed: map[*algebra.Node]float64{}, needed: map[*algebra.Node]bool{},
	}
	for _, f := range outputs {
		ch.markNeeded(f, false)
	}
	return ch
}

// markNeeded marks the nodes that f reads with no chance of merging them into others.
// A factor that nothing else reads may yet merge with another product's.
func (c *chooser) markNeeded(f algebra.Form, factor bool) {
	for _, group := range f.Groups() {
		source := group.Terms[0].Node.Source
		if !c.needed[source] {
			c.needed[source] = true
			for _, arg := range source.Args {
				c.markNeeded(arg, source.Kind == algebra.Product)
			}
		}
		if n := c.graph.View(group).Terms[0].Node; !factor || n.Uses > 1 {
			c.needed[n] = true
		}
	}
}

// cost returns what it costs to have n as an argument.
func (c *chooser) cost(n *algebra.Node) float64 {
	if c.needed[n] || n.Source == n {
		return 0
	}
	if n.Links <= longChain {
		return c.choose(n).cost
	}
	// Showing that each link has a table would take time in the square of the chain's length.
	if _, ok := c.guessed[n]; !ok {
		c.guessed[n] = slices.MinFunc(c.options(n), byCost).cost
	}
	return c.guessed[n]
}

// longChain is the number of nested functions of one quantity past which the search is cut short.
const longChain = 64

func byCost(a, b choice) int { return cmp.Compare(a.cost, b.cost) }

func (c *chooser) choose(n *algebra.Node) choice {
	if n.Source == n {
		return choice{}
	}
	if best, ok := c.chosen[n]; ok {
		return best
	}
	options := c.options(n)
	if !c.shallow {
		slices.SortStableFunc(options, byCost)
	}
	// A table is possible if its formula can be shown to be defined and it has not proved
	// too hard. The node's own operation always is.
	var best choice
	for _, best = range options {
		key := tableKey{n, best.quantity}
		if best.method != byTable || c.table(key) != nil && (c.shallow || !slices.Contains(c.tooHard, key)) {
			break
		}
	}
	c.chosen[n] = best
	return best
}

// options returns the ways to compute n, from the shallowest.
func (c *chooser) options(n *algebra.Node) []choice {
	if c.textbook && (n.Op == formula.OpSawtooth || n.Op == formula.OpBSpline) {
		return []choice{c.byOperation(n)}
	}
	var options []choice
	for _, quantity := range cuts(n) {
		if pieces := c.graph.Pieces(n, quantity); pieces > 0 {
			options = append(options, choice{method: byLine, quantity: quantity, cost: float64(compile.HingeCost*pieces) + c.cost(quantity)})
		} else if (!n.Straight || c.shallow) && n.Degree != 2 && n.Op != formula.OpWeierstrass {
			size := c.estimates.table(n, quantity).cost()
			options = append(options, choice{method: byTable, quantity: quantity, cost: math.FMA(c.tableBias, size, c.cost(quantity))})
		}
	}
	if n.Op == formula.OpWeierstrass {
		cost := 0.0
		for _, t := range c.graph.View(c.standIn(n).Form).Terms {
			cost = c.cost(t.Node)
		}
		options = append(options, choice{method: bySeries, cost: cost})
	}
	return append(options, c.byOperation(n))
}

// standIn returns a simpler form for a node, and its distance from it.
func (c *chooser) standIn(n *algebra.Node) algebra.StandIn {
	return c.graph.Near(n, max(cmp.Or(c.allowed[n], c.problem.Eps), compile.Resolution(c.problem.Type, 1))/6)
}

// cuts returns the source of n, and the nearest few quantities between the two.
func cuts(n *algebra.Node) []*algebra.Node {
	most := 4
	if n.Links > longChain {
		most = 1
	}
	var near []*algebra.Node
	for q := n.Via; q != n.Source && len(near) < most; q = q.Via {
		near = append(near, q)
	}
	near = append(near, n.Source)
	slices.Reverse(near)
	return near
}

func (c *chooser) byOperation(n *algebra.Node) choice {
	if n.Kind == algebra.Sum {
		return c.partition(n)
	}
	cost := c.operationCost(n)
	for _, operand := range slices.Compact(slices.Collect(n.Operands())) {
		cost += c.cost(operand)
	}
	return choice{cost: cost}
}

func (c *chooser) operationCost(n *algebra.Node) float64 {
	radius := func(arg int) float64 { return c.graph.Range(n.Args[arg]).Rad() }
	switch {
	case n.Kind == algebra.Max:
		return maxCost
	case n.IsSquare():
		return float64(compile.SquareHalving * c.estimates.halvings(radius(0)*radius(0)))
	case n.Kind == algebra.Product:
		return math.FMA(2*compile.SquareHalving, c.estimates.halvings(radius(0)*radius(1)), maxCost)
	case n.Kind == algebra.Hypot:
		return math.FMA(compile.HypotHalving, c.estimates.halvings(c.graph.Range(n.Form()).Hi), maxCost)
	case n.Op == formula.OpSawtooth:
		return float64(9 * n.Parameters[0].Value().Hi)
	}
	if g, ok := c.gadget(n); ok {
		return c.measure(g, n.Args[0])
	}
	// What is left is a fallback for a table whose formula cannot be shown to be defined.
	return 1e30
}

// partition splits a sum of functions of one source. Terms that add little to a table
// share one, and the others are computed apart.
func (c *chooser) partition(n *algebra.Node) choice {
	var tame, parts []algebra.Term
	for _, t := range n.Args[0].Terms {
		if c.estimates.table(t.Node, n.Source).variable <= c.cost(t.Node) || t.Node == n.Source {
			tame = append(tame, t)
		} else {
			parts = append(parts, t)
		}
	}
	if len(parts) > 0 {
		tame = c.graph.View(algebra.Form{Terms: tame}).Terms
	}
	own := choice{parts: append(parts, tame...)}
	for _, t := range own.parts {
		own.cost += c.cost(t.Node) + compile.HingeCost
	}
	return own
}
