package graph

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// Variable is the name of the one variable in a graph's formulas.
const Variable = "x"

// Graph is a function from flat vectors to flat vectors. It is immutable, and
// safe for concurrent use. A nil or zero Graph has no inputs or outputs, and fails to run.
type Graph struct {
	inputs  int
	nodes   []*node
	outputs []int
	live    []bool         // for each value, whether an output depends on it
	digest  string         // if it is that of another graph
	names   map[int]string // see [Builder.Name]

	chosen func() *Graph // see [Graph.withChoices]
	plan   func() *plan  // made by the first evaluation
}

// A node gives consecutive values: the rows of a layer, or one formula of each value
// that it reads, or a joint function of each group of them.
type node struct {
	first     int
	reads     []int
	layer     network.Layer
	functions []*function
	joint     Joint
	group     int // how many values the joint function reads
}

// A function is a formula of [Variable], compiled.
type function struct {
	formula *formula.Expr
	program *formula.Program
	isRelu  bool
}

func (n *node) size() int {
	if n.joint != 0 {
		return len(n.reads) / n.group * n.joint.results(n.group)
	}
	return n.layer.Outputs() + len(n.functions)
}

func (n *node) isAffine() bool { return n.functions == nil && n.joint == 0 }

var (
	variable = formula.Var(Variable)
	relu     = formula.Apply(formula.OpRelu, variable)
)

var (
	errNoGraph   = errors.New("graph: the graph is missing: load a model, or use a Builder")
	errNoBuilder = errors.New("graph: the builder is missing: make one with NewBuilder")
)

func (g *Graph) isEmpty() bool { return g == nil || g.inputs == 0 }

// Inputs returns the dimension of the input.
func (g *Graph) Inputs() int {
	if g.isEmpty() {
		return 0
	}
	return g.inputs
}

// Outputs returns the dimension of the output.
func (g *Graph) Outputs() int {
	if g.isEmpty() {
		return 0
	}
	return len(g.outputs)
}

// Builder assembles a [Graph]. Values are numbered in the order of their making,
// from 0. If a method is given one that does not exist yet, it adds nothing and [Builder.Graph] fails.
type Builder struct {
	inputs, values int
	nodes          []*node
	functions      map[*formula.Expr]*function
	names          map[int]string
	err            error // the first misuse
}

// NewBuilder returns a builder whose values so far are the inputs.
func NewBuilder(inputs int) *Builder {
	return &Builder{inputs: inputs, values: inputs, functions: map[*formula.Expr]*function{}, names: map[int]string{}}
}

// Values returns how many there are so far, which is the number of the next.
func (b *Builder) Values() int {
	if b == nil {
		return 0
	}
	return b.values
}

// Affine adds the rows of l, whose inputs are the values in reads, and returns
// the number of the first row. The weights must be finite.
func (b *Builder) Affine(reads []int, l network.Layer) (first int) {
	if b == nil {
		return 0
	}
	if len(reads) != l.Inputs() {
		b.err = cmp.Or(b.err, errors.New("graph: the layer needs one value for each of its inputs"))
	}
	return b.add(&node{reads: reads, layer: l})
}

// Elementwise adds formulas[i] of the value reads[i] for each i, and returns the
// number of the first result. It fails if a formula has a variable other than
// [Variable] or an undefined constant.
func (b *Builder) Elementwise(reads []int, formulas []*formula.Expr) (first int, err error) {
	if b == nil || b.functions == nil {
		return 0, errNoBuilder
	}
	if len(reads) != len(formulas) || slices.Contains(formulas, nil) {
		return 0, errors.New("graph: each value needs one formula")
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
	return b.add(&node{reads: reads, functions: functions}), b.err
}

// Join adds a joint function of each group of consecutive values in reads, and returns the number of the
// first result. A group has at least two values.
func (b *Builder) Join(j Joint, group int, reads []int) (first int) {
	if b == nil {
		return 0
	}
	if j < Product || j > Softmax || group < 2 || len(reads)%group != 0 {
		b.err = cmp.Or(b.err, errors.New("graph: a joint function needs whole groups of two or more values"))
		return b.values
	}
	return b.add(&node{reads: reads, joint: j, group: group})
}

// Name says what to call a value, such as a denominator, if a box takes it where a formula of it is
// not bounded. The first name stays. It is no part of the digest.
func (b *Builder) Name(value int, name string) {
	if b != nil && b.names != nil && b.names[value] == "" {
		b.names[value] = name
	}
}

func (b *Builder) add(n *node) int {
	n.first, n.reads = b.values, b.existing(n.reads)
	if n.size() > 0 && b.err == nil {
		b.nodes = append(b.nodes, n)
		b.values += n.size()
	}
	return n.first
}

func (b *Builder) existing(values []int) []int {
	for _, v := range values {
		if b.err == nil && (v < 0 || v >= b.values) {
			b.err = fmt.Errorf("graph: there is no value %d", v)
		}
	}
	return slices.Clone(values)
}

// Graph returns the function from the inputs to the given values.
func (b *Builder) Graph(outputs []int) (*Graph, error) {
	if b == nil {
		return nil, errNoBuilder
	}
	if b.inputs < 1 || len(outputs) < 1 {
		return nil, errors.New("graph: there must be at least one input and one output")
	}
	g := &Graph{inputs: b.inputs, outputs: b.existing(outputs), names: maps.Clone(b.names)}
	if b.err != nil {
		return nil, b.err
	}
	g.keepLive(b.nodes, b.values)
	g.chosen = sync.OnceValue(g.withChoices)
	g.plan = sync.OnceValue(func() *plan { return g.chosen().newPlan() })
	return g, nil
}

// keepLive gives g those of the nodes that its outputs depend on.
func (g *Graph) keepLive(nodes []*node, values int) {
	g.live = make([]bool, values)
	for _, v := range g.outputs {
		g.live[v] = true
	}
	for _, n := range slices.Backward(nodes) {
		if slices.Contains(g.live[n.first:][:n.size()], true) {
			g.markReads(n)
			g.nodes = append(g.nodes, n)
		}
	}
	slices.Reverse(g.nodes)
}

// markReads marks as live whatever the live values of n depend on.
func (g *Graph) markReads(n *node) {
	if n.joint != 0 {
		n.liveGroups(g.live, func(_ int, reads []int) {
			for _, v := range reads {
				g.live[v] = true
			}
		})
		return
	}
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
	values := make([]int, max(count, 0))
	for i := range values {
		values[i] = first + i
	}
	return values
}
