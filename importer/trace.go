package importer

import (
	"errors"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// batching says which axis of the inputs is the batch.
type batching int

const (
	symbolicAxis batching = iota // the one whose size is not a number, if any
	batchOfOne                   // none: a size that is not a number is 1
)

// A reading says how to trace a graph.
type reading struct {
	batch batching
	rows  int // if not 0, the first axis of each input has this size, and is the batch
	// nominal leaves out two effects of a type: a Clip at the end of its range, and the rounding of a
	// computed threshold. A model's digest is that of this reading, and must never change.
	nominal bool
}

// A tracer runs an ONNX graph on symbols.
type tracer struct {
	*onnxFile
	reading
	algebra
	store
	room    *allowance
	batched bool               // some input has a batch axis
	tensors map[string]*tensor // by name; nil for the result of a node at fault
	turnsOf map[string]int     // by name, if above 1: see [call.countTurns]
	layers  map[matrix]network.Layer
	faults  UnsupportedError

	beyondNominal bool         // the nominal reading would differ
	squeezesBatch *onnxpb.Node // a Squeeze that would remove the batch axis if its size were 1
}

func newTracer(f *onnxFile, how reading) *tracer {
	room := new(f.room)
	t := &tracer{
		onnxFile: f, reading: how, room: room, store: store{room: room, dir: f.folder, earned: map[string]int64{}},
		tensors: make(map[string]*tensor, len(f.initializers)+len(f.needed)), layers: map[matrix]network.Layer{}, turnsOf: map[string]int{},
	}
	count := 0
	for _, v := range f.inputs {
		within("the input "+quote(v.GetName()), func() {
			kind, s := inputOf(v, how)
			t.batched = t.batched || s.BatchAxis() >= 0
			t.tensors[v.GetName()] = t.tensorOf(kind, s, values(count, s.Elements()))
			count += s.Size()
		})
	}
	t.algebra = newAlgebra(count, room)
	return t
}

func inputOf(v *onnxpb.ValueInfo, how reading) (onnxpb.DataType, shape) {
	declared := v.GetType().GetTensorType()
	if !isFloat(declared.GetElemType()) {
		refuse("it has the type %v: export the model with floating-point inputs", declared.GetElemType())
	}
	if declared.GetShape() == nil {
		refuse("it has no shape: export the model with one")
	}
	s, symbols := shape(declaredSizes(v)), 0
	for axis, size := range s {
		if size == 0 {
			s[axis] = -1
			symbols++
		}
	}
	if symbols > 1 {
		refuse("it has the shape %v, and only the batch may have no fixed size: export the model with the others fixed", s)
	}
	if how.batch == batchOfOne {
		s = s.Sample()
	}
	if how.rows > 0 {
		s[0] = -1
	}
	return declared.GetElemType(), s
}

// declaredSizes returns a declared shape, with 0 for a size that is not a positive number.
func declaredSizes(v *onnxpb.ValueInfo) []int {
	var sizes []int
	for _, dim := range v.GetType().GetTensorType().GetShape().GetDim() {
		sizes = append(sizes, toInt(max(float64(dim.GetDimValue()), 0)))
	}
	return sizes
}

// run visits the nodes that the outputs need, and returns the function that they compute.
func (t *tracer) run() (*graph.Graph, network.Type) {
	for _, i := range t.needed {
		c := &call{tracer: t, node: t.graph.Node[i], index: i}
		err := catch(c.run)
		if errors.Is(err, errTooMuch) || errors.Is(err, errBatchOfOne) {
			refuse("%v: %w", nodeAt(t.graph, i), err)
		}
		if err != nil {
			t.blame(i, err)
			_ = catch(c.standIn) // without one, later nodes are checked by name alone
		}
		for _, producer := range t.spent[i] {
			t.release(t.graph.Node[producer].Output)
		}
	}
	if len(t.faults.Faults) > 0 {
		refuseIf(&t.faults)
	}
	var outputs []element
	dtype := network.Float32
	for _, v := range t.inputs {
		dtype = max(dtype, chainfile.Types[t.tensors[v.GetName()].kind])
	}
	for _, name := range t.outputs {
		y := t.lookUp(name)
		if t.rows > 0 && y.shape.BatchAxis() < 0 {
			refuse("the output %s has no row for each sample", quote(name))
		}
		if t.turnsOf[name] > 1 && y.shape.BatchAxis() >= 0 {
			within("the output "+quote(name), chainfile.RefuseMixing)
		}
		t.room.Take(y.shape.Size(), perElement)
		outputs, dtype = append(outputs, y.list()...), max(dtype, chainfile.Types[y.kind])
	}
	g, err := t.builder.Graph(t.settle(outputs))
	refuseIf(err)
	return g, dtype
}

// release lets go of the elements of large tensors that no node will read.
func (t *tracer) release(names []string) {
	const few = 64
	for _, name := range names {
		if x := t.tensors[name]; x != nil && len(x.elements) > few {
			t.tensors[name] = &tensor{kind: x.kind, shape: x.shape}
		}
	}
}

func (t *tracer) blame(index int, reason error) {
	if len(t.faults.Faults) == 0 {
		for _, name := range slices.Backward(t.graph.Node[index].Input) {
			isInput := func(v *onnxpb.ValueInfo) bool { return v.GetName() == name }
			if x := t.tensors[name]; x != nil && x.varies() && !slices.ContainsFunc(t.inputs, isInput) {
				t.faults.Cut = name
			}
		}
	}
	t.faults.Faults = append(t.faults.Faults, Fault{nodeAt(t.graph, index), reason})
}

// lookUp returns the named tensor, reading an initializer on its first use.
func (t *tracer) lookUp(name string) *tensor {
	if stored := t.initializers[name]; stored != nil && t.tensors[name] == nil {
		within("the initializer "+quote(name), func() { t.tensors[name] = t.load(stored) })
	}
	return t.tensors[name]
}
