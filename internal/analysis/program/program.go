package program

import (
	"iter"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Program computes some outputs on a box. A value is named by the index of its node.
type Program struct {
	Box     formula.Box
	Nodes   []Node // the inputs first
	Outputs []int
}

// Op is the operation of a node.
type Op uint8

// The operations.
const (
	Input Op = iota
	Sum      // Form plus Products
	Apply    // Function of Args[0]
	Max      // the greater of two Args
	Hypot    // the length of the vector of two Args
)

// Node is one operation.
type Node struct {
	Op Op
	Form
	Products []Product
	Args     []int
	Function *Function
	Argument string // what a message may call an Apply's argument, such as a model's denominator

	// Range encloses the target on the box. It is the whole line if the front end does not know it.
	Range interval.Interval
	// Domain encloses the target of an Apply's argument, and Function is continuous on it. It may be
	// narrower than that argument's Range, and is the whole line where Range is.
	Domain interval.Interval
	// Distance bounds that from the target to the operation on the arguments' targets.
	Distance float64

	// Junction marks one of a few nodes through which the rest are joined, such as a call's arguments and
	// results. It only steers a survey.
	Junction bool
}

// Product is Weight times two values, which may be the same.
type Product struct {
	A, B   int
	Weight interval.Interval
}

// New returns a program that has only its inputs.
func New(box formula.Box) *Program {
	p := &Program{Box: box}
	for _, side := range box {
		p.Add(Node{Op: Input, Range: side})
	}
	return p
}

// Add appends a node, and returns its value.
func (p *Program) Add(n Node) int {
	p.Nodes = append(p.Nodes, n)
	return len(p.Nodes) - 1
}

// AddSum appends a sum, with the range that interval arithmetic gives it.
func (p *Program) AddSum(f Form, products ...Product) int {
	n := Node{Op: Sum, Form: f, Products: products}
	n.Range = p.Enclose(&n)
	return p.Add(n)
}

// Enclose returns what interval arithmetic gives for a node's operation, from the ranges of what it
// reads, or from its Domain. It leaves out the node's Distance.
func (p *Program) Enclose(n *Node) interval.Interval {
	switch n.Op {
	case Input:
		return n.Range
	case Apply:
		return n.Function.Series(interval.Variable(n.Domain, 0))[0]
	default:
		return n.Enclose(func(v int) interval.Interval { return p.Nodes[v].Range })
	}
}

// Enclose returns the range of a sum, a maximum or a length, given those of the values.
func (n *Node) Enclose(within func(v int) interval.Interval) interval.Interval {
	switch n.Op {
	case Max:
		return within(n.Args[0]).Max(within(n.Args[1]))
	case Hypot:
		return interval.Hypot(within(n.Args[0]), within(n.Args[1]))
	default:
	}
	bounds := n.Bias
	for _, t := range n.Terms {
		bounds = bounds.Add(within(t.Value).Mul(t.Weight))
	}
	for _, q := range n.Products {
		product := within(q.A).Mul(within(q.B))
		if q.A == q.B {
			product = within(q.A).Sqr()
		}
		bounds = bounds.Add(product.Mul(q.Weight))
	}
	return bounds
}

// Reads yields the values that the node reads, as often as it reads them.
func (n *Node) Reads() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, t := range n.Terms {
			if !yield(t.Value) {
				return
			}
		}
		for v := range n.Operands() {
			if !yield(v) {
				return
			}
		}
	}
}

// Operands yields the values that the node's nonlinear part reads: all but its terms.
func (n *Node) Operands() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, q := range n.Products {
			if !yield(q.A) || !yield(q.B) {
				return
			}
		}
		for _, v := range n.Args {
			if !yield(v) {
				return
			}
		}
	}
}

// IsAffine reports whether the node is an input, or a sum without products.
func (n *Node) IsAffine() bool { return n.Op == Input || n.Op == Sum && len(n.Products) == 0 }

// Weights counts the nodes and all that they read.
func (p *Program) Weights() int {
	count := len(p.Nodes)
	for i := range p.Nodes {
		n := &p.Nodes[i]
		count += len(n.Terms) + 2*len(n.Products) + len(n.Args)
	}
	return count
}

// Joint bounds how far a maximum or a length moves, given how far its two arguments do. For a length
// that is the triangle inequality.
func (n *Node) Joint(first, second float64) float64 {
	switch {
	case n.Op == Max:
		return max(first, second)
	case first+second > math.MaxFloat64:
		return math.Inf(1)
	}
	return interval.Hypot(interval.Point(first), interval.Point(second)).Hi
}

// Propagate bounds how far a sum, a maximum or a length moves when each value moves by at most the given
// amount, within the given range. For a product, |ab - AB| <= |a| |b - B| + |B| |a - A|.
func (n *Node) Propagate(moved func(v int) float64, within func(v int) interval.Interval) float64 {
	if n.Op == Max || n.Op == Hypot {
		return n.Joint(moved(n.Args[0]), moved(n.Args[1]))
	}
	sum := 0.0
	for _, t := range n.Terms {
		if distance := moved(t.Value); distance != 0 {
			sum = interval.AddProductUp(sum, t.Weight.Mag(), distance)
		}
	}
	for _, q := range n.Products {
		miss := interval.AddProductUp(interval.MulUp(within(q.A).Mag(), moved(q.B)), within(q.B).Mag(), moved(q.A))
		sum = interval.AddProductUp(sum, q.Weight.Mag(), miss)
	}
	return sum
}
