package graph

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// Variable is the name of the one variable in a graph's formulas.
const Variable = "x"

// Graph is a function from flat vectors to flat vectors. It is immutable, and
// safe for concurrent use.
type Graph struct {
	inputs   int
	formulas int // how many differ
	nodes    []*node
	outputs  []int
	live     []bool // for each value, whether an output depends on it

	plan func() (*plan, error) // made by the first evaluation
}

// A node gives consecutive values: the rows of a layer, or else one formula of
// each value that it reads.
type node struct {
	first     int
	reads     []int
	layer     network.Layer
	functions []*function
}

// A function is a formula of [Variable], compiled.
type function struct {
	formula *formula.Expr
	program *formula.Program
	isRelu  bool
}

func (n *node) size() int { return n.layer.Outputs() + len(n.functions) }

var (
	variable = formula.Var(Variable)
	relu     = formula.Apply(formula.OpRelu, variable)
)

// Inputs returns the dimension of the input.
func (g *Graph) Inputs() int { return g.inputs }

// Outputs returns the dimension of the output.
func (g *Graph) Outputs() int { return len(g.outputs) }

// Builder assembles a [Graph]. Values are numbered in the order of their making,
// from 0, and a method panics if it is given one that does not exist yet.
type Builder struct {
	inputs, values int
	nodes          []*node
	functions      map[*formula.Expr]*function
}

// NewBuilder returns a builder whose values so far are the inputs.
func NewBuilder(inputs int) *Builder {
	return &Builder{inputs: inputs, values: inputs, functions: map[*formula.Expr]*function{}}
}

// Values returns how many there are so far, which is the number of the next.
func (b *Builder) Values() int { return b.values }

// Affine adds the rows of l, whose inputs are the values in reads, and returns
// the number of the first row. The weights must be finite.
func (b *Builder) Affine(reads []int, l network.Layer) (first int) {
	if len(reads) != l.Inputs() {
		panic("graph: the layer needs one value for each of its inputs")
	}
	return b.add(&node{reads: reads, layer: l})
}

// Elementwise adds formulas[i] of the value reads[i] for each i, and returns the
// number of the first result. It fails if a formula has a variable other than
// [Variable] or an undefined constant.
func (b *Builder) Elementwise(reads []int, formulas []*formula.Expr) (first int, err error) {
	if len(reads) != len(formulas) {
		panic("graph: each formula needs one value")
	}
	functions := make([]*function, len(formulas))
	for i, f := range formulas {
		if b.functions[f] == nil {
			program, err := formula.Compile([]string{Variable}, f)
			if err != nil {
				return 0, err
			}
			b.functions[f] = &function{formula: f, program: program, isRelu: f.Equal(relu)}
		}
		functions[i] = b.functions[f]
	}
	return b.add(&node{reads: reads, functions: functions}), nil
}

func (b *Builder) add(n *node) int {
	n.first, n.reads = b.values, b.existing(n.reads)
	if n.size() > 0 {
		b.nodes = append(b.nodes, n)
		b.values += n.size()
	}
	return n.first
}

func (b *Builder) existing(values []int) []int {
	for _, v := range values {
		if v < 0 || v >= b.values {
			panic(fmt.Sprintf("graph: there is no value %d", v))
		}
	}
	return slices.Clone(values)
}

// Graph returns the function from the inputs to the given values.
func (b *Builder) Graph(outputs []int) (*Graph, error) {
	if b.inputs < 1 || len(outputs) < 1 {
		return nil, errors.New("graph: there must be at least one input and one output")
	}
	g := &Graph{inputs: b.inputs, formulas: len(b.functions), outputs: b.existing(outputs), live: make([]bool, b.values)}
	for _, v := range outputs {
		g.live[v] = true
	}
	for _, n := range slices.Backward(b.nodes) {
		if slices.Contains(g.live[n.first:][:n.size()], true) {
			g.markReads(n)
			g.nodes = append(g.nodes, n)
		}
	}
	slices.Reverse(g.nodes)
	g.plan = sync.OnceValues(g.newPlan)
	return g, nil
}

// markReads marks as live whatever the live values of n depend on.
func (g *Graph) markReads(n *node) {
	unmarked := len(n.reads) // lets a dense layer stop after one row
	seen := make([]bool, len(n.reads))
	mark := func(i int) {
		if !seen[i] {
			seen[i], g.live[n.reads[i]] = true, true
			unmarked--
		}
	}
	for i := 0; i < n.size() && unmarked > 0; i++ {
		switch {
		case !g.live[n.first+i]:
		case n.functions != nil:
			mark(i)
		default:
			for input := range n.layer.Terms(i) {
				mark(input)
			}
		}
	}
}

// Span returns the numbers of count consecutive values.
func Span(first, count int) []int {
	values := make([]int, count)
	for i := range values {
		values[i] = first + i
	}
	return values
}
