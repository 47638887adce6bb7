package certificate

import (
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Program is a [program.Program] with exact numbers, and without its inputs.
type Program struct {
	Nodes   []Node
	Outputs []int // values
	// Tables has a program for each table that the formulas call, in the order of the claim's sources.
	Tables []Table
}

// Table is the program of one that is called. Its inputs are the arguments.
type Table struct {
	Nodes   []Node
	Outputs []int
}

// Node is one operation on earlier values.
type Node struct {
	Op program.Op

	// Of a Sum.
	Bias     Number
	Terms    []ExactTerm
	Products []Product

	// Of the others.
	Args []int
	// An Apply has a formula of [Variable], or else the values that it interpolates at the grid points of
	// its argument, which is an input. With neither, it is the output Column of a table of one input.
	Function string
	Values   []float64
	Column   int

	// Range is said to enclose the node's target, and Domain that of an Apply's argument. Either is nil
	// where interval arithmetic on the node's operation gives as much.
	Range, Domain *interval.Interval

	// Of a Sum. Target, unless empty, is a formula of the inputs that the node stands for, though it is
	// only near it. If that is a power x^y, the sum may be (x + Shift)^y.
	Target string
	Shift  float64
	// Distance is about how far the node is from its Target, or else an output from its formula. It says
	// when a search for that bound may stop, and is 0 if none is needed. For a model or a table, it marks a surrogate.
	Distance float64
}

// Enclose returns the node's operation, bias, terms and products, with the given enclosure for each number.
// It checks nothing.
func (n Node) Enclose(enclose func(Number) interval.Interval) program.Node {
	enclosed := program.Node{Op: n.Op, Form: program.Form{Bias: enclose(n.Bias)}}
	for _, t := range n.Terms {
		enclosed.Terms = append(enclosed.Terms, program.Term{Value: t.Value, Weight: enclose(t.Weight)})
	}
	for _, q := range n.Products {
		enclosed.Products = append(enclosed.Products, program.Product{A: q.A, B: q.B, Weight: enclose(q.Weight)})
	}
	return enclosed
}

// RepeatsTerm reports whether two of the node's terms have the same value.
func (n Node) RepeatsTerm() bool {
	values := map[int]bool{}
	for _, t := range n.Terms {
		values[t.Value] = true
	}
	return len(values) < len(n.Terms)
}

// Variable is the name of the argument in a node's Function.
const Variable = "t"

// Number is the value of a constant formula, or Float if that is empty.
type Number struct {
	Formula string
	Float   float64
}

// ExactTerm is a multiple of a value.
type ExactTerm struct {
	Value  int
	Weight Number
}

// Product is a multiple of the product of two values, which may be the same.
type Product struct {
	A, B   int
	Weight Number
}
