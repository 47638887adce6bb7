package verify

import (
	"fmt"
	"sync"

	"gonum.org/v1/gonum/graph"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/relu2onnx/relu2onnx/network"
)

// layerShape is all that a layer's graph depends on.
type layerShape struct {
	inputs, outputs int
	hidden          bool // its inputs are hidden neurons, still to be rectified
}

// layerGraph computes, for any layer of one shape,
//
//	| W b |   | Rectify(X) |
//	| 0 1 | * |     1      |
//
// One graph for a whole network takes time quadratic in its depth to compile, and is
// silently wrong when two of its nodes share a 32-bit hash.
//
// The graph is kept as its operations in order, each with a fixed place for its result.
// gorgonia's tape machine would call the same operators, but with a new goroutine and three
// new matrices for each layer.
type layerGraph []operation

type operation struct {
	operator gorgonia.UsePreallocDoer
	operands []gorgonia.Value
	result   gorgonia.Value
}

func (l layerGraph) run() error {
	for _, o := range l {
		if _, err := o.operator.UsePreallocDo(o.result, o.operands...); err != nil {
			return err
		}
	}
	return nil
}

// workspace is the memory that the graphs of all layer shapes share. It belongs to one goroutine.
// Values are stored a neuron a row and an input a column, above a row of ones that carries the biases.
type workspace[T network.Float] struct {
	batch   int
	weights []T
	sums    []T // what a layer gives, and the next one rectifies
	mask    []T // which of the sums are not negative
	factors []T // what the weights multiply: the rectified sums, or the network's inputs
	graphs  map[layerShape]layerGraph
}

func newWorkspace[T network.Float](n *network.Network, batch int) *workspace[T] {
	weights, rows := 0, 0
	for _, layer := range n.Layers() {
		weights, rows = max(weights, (layer.Outputs()+1)*(layer.Inputs()+1)), max(rows, layer.Outputs()+1, layer.Inputs()+1)
	}
	return &workspace[T]{
		batch: batch, weights: make([]T, weights), graphs: map[layerShape]layerGraph{},
		sums: make([]T, rows*batch), mask: make([]T, rows*batch), factors: make([]T, rows*batch),
	}
}

// apply runs a layer, on the sums if they are hidden neurons and else on the factors.
func (w *workspace[T]) apply(layer network.Layer, hidden bool) (err error) {
	shape := layerShape{layer.Inputs(), layer.Outputs(), hidden}
	g, ok := w.graphs[shape]
	if !ok {
		if g, err = w.newGraph(shape); err != nil {
			return err
		}
		w.graphs[shape] = g
	}
	columns := layer.Inputs() + 1
	weights := w.weights[:(layer.Outputs()+1)*columns]
	clear(weights)
	for row := range layer.Outputs() {
		for input, weight := range layer.Terms(row) {
			weights[row*columns+input] = T(weight)
		}
		weights[(row+1)*columns-1] = T(layer.Bias(row))
	}
	weights[len(weights)-1] = 1
	return g.run()
}

// building serialises the making of graphs, which races on gorgonia's globals.
var building sync.Mutex

func (w *workspace[T]) newGraph(s layerShape) (layerGraph, error) {
	building.Lock()
	defer building.Unlock()
	g := gorgonia.NewGraph()
	weights := operand(g, "weights", matrix(w.weights, s.outputs+1, s.inputs+1))
	var factors *gorgonia.Node
	// The results of the operations, in order: Rectify is a comparison and a product.
	results := []gorgonia.Value{matrix(w.mask, s.inputs+1, w.batch), matrix(w.factors, s.inputs+1, w.batch), matrix(w.sums, s.outputs+1, w.batch)}
	var err error
	if !s.hidden {
		factors, results = operand(g, "inputs", results[1]), results[2:]
	} else if factors, err = gorgonia.Rectify(operand(g, "sums", matrix(w.sums, s.inputs+1, w.batch))); err != nil {
		return nil, err
	}
	product, err := gorgonia.Mul(weights, factors)
	if err != nil {
		return nil, err
	}
	return schedule(product, results)
}

// schedule lists the operations that lead to a node, operands first, and gives each the next of the results.
func schedule(last *gorgonia.Node, results []gorgonia.Value) (layerGraph, error) {
	var operations layerGraph
	var valueOf func(node *gorgonia.Node) gorgonia.Value
	valueOf = func(node *gorgonia.Node) gorgonia.Value {
		operator, ok := node.Op().(gorgonia.UsePreallocDoer)
		if !ok {
			return node.Value() // an input or a constant
		}
		o := operation{operator: operator}
		for _, child := range graph.NodesOf(last.Graph().From(node.ID())) {
			o.operands = append(o.operands, valueOf(child.(*gorgonia.Node)))
		}
		o.result = results[len(operations)%len(results)]
		operations = append(operations, o)
		return o.result
	}
	if valueOf(last); len(operations) != len(results) {
		return nil, fmt.Errorf("its graph has %d operations, not %d", len(operations), len(results))
	}
	return operations, nil
}

// matrix is the start of the memory. It has at least two rows and two columns, since gorgonia
// treats vectors and scalars as cases of their own.
func matrix[T network.Float](memory []T, rows, columns int) gorgonia.Value {
	return tensor.New(tensor.WithShape(rows, columns), tensor.WithBacking(memory[:rows*columns]))
}

// operand adds a matrix to the graph. It needs a name: unnamed nodes of one shape become one node.
func operand(g *gorgonia.ExprGraph, name string, value gorgonia.Value) *gorgonia.Node {
	return gorgonia.NewMatrix(g, value.Dtype(), gorgonia.WithName(name), gorgonia.WithShape(value.Shape()...), gorgonia.WithValue(value))
}
