package algebra

import (
	"context"
	"iter"
	"math/big"
	"slices"
	"strconv"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Graph holds the nodes of some formulas on a box. It is not safe for concurrent use.
type Graph struct {
	// Outputs holds a form for each formula.
	Outputs []Form
	// Hasty settles for looser ranges of new nodes, where many are made and few are kept.
	Hasty bool

	ctx   context.Context
	names []string
	box   formula.Box
	nodes map[string]*Node
	lines map[[2]*Node]line

	keepsOrder bool

	// Work left for tight ranges and for broken lines, so that huge formulas stay quick.
	searches, hastySearches, pieces int
}

// Kind is the operation of a node.
type Kind uint8

// The kinds of node. Only a Sum has an argument of more than one term.
const (
	Input    Kind = iota
	Sum           // Args[0], which has no bias, and whose largest coefficient is 1
	Max           // the greater of two arguments; also abs, min, relu and clip
	Product       // of two arguments
	Hypot         // of two arguments
	Power         // Args[0]^Args[1], where the base may come down to 0
	ProdSum       // of two arguments, which may come down to 0 together
	Function      // Op of Parameters and Args[0]; OpDiv is the reciprocal and OpPow a constant power
)

// Node is an input, or an operation on forms of earlier nodes.
type Node struct {
	Kind       Kind
	Args       []Form
	Index      int // of an Input
	Op         formula.Op
	Parameters []Scalar

	// Via is the nearest node of which this one is a function alone, or nil.
	// Source is the last node on that chain, which may be this one.
	Via, Source *Node
	// Links is the length of that chain.
	Links int

	// Degree is that of the node as a polynomial in its source, or 0 if it is none.
	Degree int
	// Straight says that the node is piecewise linear in its source.
	Straight bool
	// Uses counts the outputs and their nodes that read this one.
	Uses int
	// Typed is a part of the formulas that equals the node, if it is one that [Graph.Near] takes.
	Typed *formula.Expr

	id      int
	rounds  int      // the most blocks in a row from the inputs, if each function of one quantity is one
	size    int      // operations when written out, up to a limit
	support *big.Int // the set of inputs that it depends on
	expr    *formula.Expr
	program *formula.Program
	bounds  *interval.Interval
	plain   *interval.Interval // by intervals alone
}

// maxSize is the limit of a node's size.
const maxSize = 1 << 20

// IsLooped reports whether n is deep in a loop.
func (n *Node) IsLooped() bool { return n.isLooped(largestSearched) }

// isLooped reports whether n, written out, has more than so many operations, most of which are copies.
func (n *Node) isLooped(operations int) bool { return n.size > max(operations, 2*n.id) }

// Operands yields the nodes that the arguments read.
func (n *Node) Operands() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for _, arg := range n.Args {
			for _, t := range arg.Terms {
				if !yield(t.Node) {
					return
				}
			}
		}
	}
}

// View returns f as a form of at most one term.
func (g *Graph) View(f Form) Form {
	if len(f.Terms) < 2 {
		return f
	}
	coefficients := make([]Scalar, len(f.Terms))
	for i, t := range f.Terms {
		coefficients[i] = t.Coefficient
	}
	scale := largest(coefficients...)
	sum := g.intern(&Node{Kind: Sum, Args: []Form{Form{Terms: f.Terms}.over(scale)}})
	return Form{[]Term{{sum, scale}}, f.Bias}
}

// source returns the quantity of which f is a function alone, or nil if f is constant.
func (g *Graph) source(f Form) *Node {
	if f.isConstant() {
		return nil
	}
	return g.View(f).Terms[0].Node.Source
}

func (f Form) rounds() int {
	most := 0
	for _, t := range f.Terms {
		most = max(most, t.Node.rounds)
	}
	return most
}

// Select returns the outputs of a spelling, or those as typed if it is nil, and counts the [Node.Uses] for them.
// The products of a spelling keep their order.
func (g *Graph) Select(spelled []Form) []Form {
	outputs := slices.Clone(spelled)
	if g.keepsOrder = spelled != nil; !g.keepsOrder {
		outputs = slices.Clone(g.Outputs)
	}
	for _, n := range g.nodes {
		n.Uses = 0
	}
	for _, f := range outputs {
		countUses((&Node{Args: []Form{f}}).Operands())
	}
	return outputs
}

// Size returns the number of nodes so far.
func (g *Graph) Size() int { return len(g.nodes) }

// intern returns the node equal to n, adding n if there is none.
func (g *Graph) intern(n *Node) *Node {
	key := strconv.Itoa(int(n.Kind)) + n.Op.String() + strconv.Itoa(n.Index)
	for _, p := range n.Parameters {
		key += ";" + p.key()
	}
	for _, arg := range n.Args {
		key += "|" + arg.key()
	}
	if known, ok := g.nodes[key]; ok {
		return known
	}
	n.id, g.nodes[key] = len(g.nodes), n
	n.size, n.support = 1, new(big.Int)
	if n.Kind == Input {
		n.support.SetBit(n.support, n.Index, 1)
	}
	operands := slices.Collect(n.Operands())
	for i, operand := range operands {
		n.rounds = max(n.rounds, operand.rounds)
		n.size = min(n.size+operand.size, maxSize)
		n.support.Or(n.support, operand.support)
		if i == 0 {
			n.Via = operand
		}
		n.Via = common(n.Via, operand)
	}
	n.Source, n.Degree, n.Straight = n, 1, true
	if n.Via != nil {
		n.Source, n.Links = n.Via.Source, n.Via.Links+1
		n.classify(operands)
		n.rounds = n.Source.rounds
	}
	if n.Via != nil || n.Kind != Sum && n.Kind != Input {
		n.rounds++
	}
	return n
}

// common returns the nearest node of which both a and b are functions, or nil.
func common(a, b *Node) *Node {
	for a != nil && b != nil && a != b {
		if a.id < b.id {
			a, b = b, a
		}
		a = a.Via
	}
	if a != b {
		return nil
	}
	return a
}

// classify sets Degree and Straight from those of the operands.
func (n *Node) classify(operands []*Node) {
	polynomial := n.Kind == Sum || n.Kind == Product
	n.Straight = n.Kind == Sum || n.Kind == Max || n.Op == formula.OpSawtooth
	n.Degree = 0
	for _, operand := range operands {
		n.Straight = n.Straight && operand.Straight
		polynomial = polynomial && operand.Degree > 0
		if n.Kind == Product {
			n.Degree += operand.Degree
		}
		n.Degree = max(n.Degree, operand.Degree)
	}
	if !polynomial || n.Degree > 1<<20 {
		n.Degree = 0
	}
}

// countUses adds the reads of f, and of the nodes that it is the first to reach.
func countUses(operands iter.Seq[*Node]) {
	var last *Node
	for n := range operands {
		if n == last {
			continue
		}
		last = n
		if n.Uses++; n.Uses == 1 {
			countUses(n.Operands())
		}
	}
}
