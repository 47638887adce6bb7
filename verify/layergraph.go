package verify

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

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
// silently wrong when two of its nodes share a 32-bit hash. Here every operand is a matrix
// of at least 2 by 2 whose shape is fixed with the graph. That matters because the tape
// runs on a goroutine of its own, where a panic over a shape could not be recovered.
type layerGraph[T network.Float] struct {
	weights, values []T // the memory behind the two operands
	result          *gorgonia.Node
	machine         gorgonia.VM
}

// building serialises the making of graphs, which races on gorgonia's globals.
var building sync.Mutex

func newLayerGraph[T network.Float](s layerShape, batch int) (*layerGraph[T], error) {
	building.Lock()
	defer building.Unlock()
	l := &layerGraph[T]{weights: make([]T, (s.outputs+1)*(s.inputs+1)), values: make([]T, (s.inputs+1)*batch)}
	// Hashes come from names, so other names cure a collision.
	for attempt := range 8 {
		g := gorgonia.NewGraph()
		w := operand(g, fmt.Sprint("w", attempt), l.weights, s.outputs+1)
		x := operand(g, fmt.Sprint("x", attempt), l.values, s.inputs+1)
		var err error
		if s.hidden {
			if x, err = gorgonia.Rectify(x); err != nil {
				return nil, err
			}
		}
		if l.result, err = gorgonia.Mul(w, x); err != nil {
			return nil, err
		}
		if !collides(g) {
			l.machine = gorgonia.NewTapeMachine(g)
			// Its finalizer is only for CUDA, and would keep dropped graphs alive: with many
			// shapes, they pile up faster than the collector can free them.
			runtime.SetFinalizer(l.machine, nil)
			return l, nil
		}
	}
	return nil, errors.New("the nodes of its graph keep sharing a hash")
}

// operand adds a matrix to the graph. It needs a name: unnamed nodes of one shape become one node.
func operand[T network.Float](g *gorgonia.ExprGraph, name string, backing []T, rows int) *gorgonia.Node {
	value := tensor.New(tensor.WithShape(rows, len(backing)/rows), tensor.WithBacking(backing))
	return gorgonia.NewMatrix(g, value.Dtype(), gorgonia.WithName(name), gorgonia.WithShape(value.Shape()...), gorgonia.WithValue(value))
}

// collides reports whether the tape compiler would take two nodes for one.
func collides(g *gorgonia.ExprGraph) bool {
	hashes := map[uint32]bool{}
	for _, node := range g.AllNodes() {
		hashes[node.Hashcode()] = true
	}
	return len(hashes) < len(g.AllNodes())
}

// apply writes both operands afresh, since gorgonia's operators may work in place.
func (l *layerGraph[T]) apply(layer network.Layer, values []T) ([]T, error) {
	copy(l.values, values)
	clear(l.weights)
	columns := layer.Inputs() + 1
	for row := range layer.Outputs() {
		for input, weight := range layer.Terms(row) {
			l.weights[row*columns+input] = T(weight)
		}
		l.weights[(row+1)*columns-1] = T(layer.Bias(row))
	}
	l.weights[len(l.weights)-1] = 1

	defer l.machine.Reset()
	if err := l.machine.RunAll(); err != nil {
		return nil, err
	}
	result, ok := l.result.Value().Data().([]T)
	if !ok {
		return nil, fmt.Errorf("the result has type %v", l.result.Value().Dtype())
	}
	return result, nil
}

// cachedValues limits the numbers that the graphs of one cache hold, apart from the newest.
const cachedValues = 1 << 22

// graphCache keeps the graphs of the layer shapes seen lately. It belongs to one
// goroutine, because a graph cannot be run from two.
type graphCache[T network.Float] struct {
	batch  int
	graphs map[layerShape]*layerGraph[T]
	values int
}

func (c *graphCache[T]) apply(layer network.Layer, hidden bool, values []T) ([]T, error) {
	shape := layerShape{layer.Inputs(), layer.Outputs(), hidden}
	g, ok := c.graphs[shape]
	if !ok {
		var err error
		if g, err = newLayerGraph[T](shape, c.batch); err != nil {
			return nil, err
		}
		if c.graphs == nil || c.values > cachedValues {
			c.graphs, c.values = map[layerShape]*layerGraph[T]{}, 0
		}
		c.graphs[shape] = g
		// The operands, Rectify's mask and product, and the result.
		c.values += len(g.weights) + 3*len(g.values) + (shape.outputs+1)*c.batch
	}
	return g.apply(layer, values)
}
