package chainfile

import (
	"cmp"
	"errors"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

// Types holds the element types that a network can have.
var Types = map[onnxpb.DataType]network.Type{onnxpb.DataType_FLOAT: network.Float32, onnxpb.DataType_DOUBLE: network.Float64}

// A tensor is a named value of the graph. Only a constant has data.
type tensor struct {
	kind  onnxpb.DataType
	shape Shape
	raw   []byte
}

// A walk follows the graph from its input, node by node.
type walk struct {
	*ONNX
	room    Allowance
	tensors map[string]*tensor
	kind    onnxpb.DataType
	layers  []storedLayer

	last     string // the tensor that the next node must read
	shape    Shape  // its shape
	operator string // the latest that did any arithmetic
	product  string // the result of the latest MatMul
}

// Chain returns the file as a chain, or says why it is none. It refuses a chain whose claim is at fault.
func (f *ONNX) Chain() (*Chain, error) {
	c := &Chain{ONNX: f, size: f.size}
	if err := Catch(func() { c.Network, c.Batch = f.readChain() }); err != nil {
		return nil, err
	}
	if c.Claim = f.Finish(); c.Claim != nil {
		RefuseIf(c.Claim.Fits(c.Network))
	}
	return c, nil
}

// readChain settles which axis of the input is the batch.
func (f *ONNX) readChain() (n *network.Network, batch int) {
	if len(f.Inputs) != 1 || len(f.Graph.Output) != 1 {
		Refuse("it has several inputs or outputs")
	}
	var declared Shape
	Within("the input", func() { declared = declaredShape(f.Inputs[0]) })
	from := func(input Shape) error { return Catch(func() { n = f.walk(input) }) }
	// A fixed first axis is a batch where that makes a chain, and else part of the sample.
	var asBatch error
	if len(declared) > 1 && declared[0] > 1 && !slices.Contains(declared, anyBatch) {
		if asBatch = from(slices.Concat(Shape{anyBatch}, declared[1:])); asBatch == nil {
			return n, declared[0]
		}
	}
	err := from(declared)
	if axis := slices.Index(declared, anyBatch); axis >= 0 && errors.Is(err, ErrBatchOfOne) {
		declared[axis] = 1
		err = from(declared)
	}
	if err != nil {
		RefuseIf(cmp.Or(asBatch, err))
	}
	if slices.Contains(declared, anyBatch) {
		return n, 0
	}
	return n, 1
}

func (f *ONNX) walk(input Shape) *network.Network {
	declared := f.Inputs[0].GetType().GetTensorType()
	w := &walk{ONNX: f, room: f.Room, tensors: make(map[string]*tensor, len(f.Initializers)+len(f.Graph.Node)), kind: declared.GetElemType()}
	switch {
	case !Types[w.kind].Valid():
		Refuse("its input has the type %v", w.kind)
	case declared.GetShape() == nil:
		Refuse("its input has no shape")
	case f.Initializers[""] != nil:
		Refuse("an initializer has no name")
	}
	w.advance(f.Inputs[0].GetName(), input)
	needed, named := f.needed(), map[string]bool{}
	for i, node := range f.Graph.Node {
		if err := Catch(func() {
			if !needed[i] {
				Refuse("the output does not depend on it")
			}
			if named[node.GetName()] {
				Refuse("its name occurs twice")
			}
			named[node.GetName()] = node.GetName() != ""
			w.extend(node)
		}); err != nil {
			Refuse("%s: %w", NodeName(i+1, node.GetOpType(), node.GetName()), err)
		}
	}
	if w.operator == "" || w.operator == "Relu" || w.last != f.Graph.Output[0].GetName() {
		Refuse("it does not end with a dense layer")
	}
	for _, unused := range f.Graph.Initializer { // other decoders read them all
		w.initializer(unused.GetName())
	}
	w.checkDeclarations()
	return w.network()
}

// needed tells the nodes on which the output depends.
func (f *ONNX) needed() []bool {
	needed, read := make([]bool, len(f.Graph.Node)), map[string]bool{f.Graph.Output[0].GetName(): true}
	for i, node := range slices.Backward(f.Graph.Node) {
		if needed[i] = slices.ContainsFunc(node.Output, func(name string) bool { return read[name] }); needed[i] {
			for _, name := range node.Input {
				read[name] = true
			}
		}
	}
	return needed
}

func (w *walk) define(name string, x *tensor) {
	if name == "" || w.tensors[name] != nil || w.Initializers[name] != nil {
		Refuse("the name %s is empty, or already defined", Quote(name))
	}
	w.tensors[name] = x
}

// advance defines the chain's latest value.
func (w *walk) advance(name string, s Shape) {
	s.Check()
	if s.Elements() == 0 {
		Refuse("the shape %v is empty", s)
	}
	w.define(name, &tensor{kind: w.kind, shape: s})
	w.last, w.shape = name, s
}

func (w *walk) initializer(name string) *tensor {
	if w.Initializers[name] == nil {
		Refuse("it reads %s in place of an initializer", Quote(name))
	}
	if w.tensors[name] == nil {
		Within("the initializer "+Quote(name), func() { w.tensors[name] = w.load(w.Initializers[name]) })
	}
	return w.tensors[name]
}

func (w *walk) load(t *onnxpb.Tensor) *tensor {
	x, width := &tensor{kind: t.GetDataType(), shape: StoredShape(t)}, 8
	switch {
	case t.GetDataLocation() != onnxpb.Tensor_DEFAULT:
		Refuse("it is external data")
	case x.kind == w.kind:
		width = Types[w.kind].Bits() / 8
	case x.kind != onnxpb.DataType_INT64:
		Refuse("it is %v but the input is %v", x.kind, w.kind)
	}
	if x.raw = Inline(t, width); int64(len(x.raw)) != int64(x.shape.Size())*int64(width) {
		Refuse("its %d bytes of %v do not make the shape %v", len(x.raw), x.kind, x.shape)
	}
	return x
}

// checkDeclarations compares the types and shapes that the file declares with those that its nodes give.
func (w *walk) checkDeclarations() {
	var batch int
	for _, list := range [][]*onnxpb.ValueInfo{w.Graph.Input, w.Graph.Output, w.Graph.ValueInfo} {
		ByName("declaration of", list, (*onnxpb.ValueInfo).GetName)
		for _, v := range list {
			if v.Type != nil {
				Within("the declaration of "+Quote(v.GetName()), func() { w.checkDeclaration(v, &batch) })
			}
		}
	}
}

// checkDeclaration holds v to the batch size, or sets it if that is still 0.
func (w *walk) checkDeclaration(v *onnxpb.ValueInfo, batch *int) {
	declared, sizes, actual := v.Type.GetTensorType(), declaredShape(v), w.tensors[v.GetName()]
	if kind := cmp.Or(actual, &tensor{kind: w.kind}).kind; declared.GetElemType() != kind {
		Refuse("it is %v in place of %v", declared.GetElemType(), kind)
	}
	// Other decoders allocate what a file declares.
	w.room.Take(sizes.Size(), PerWeight)
	if actual != nil && declared.GetShape() != nil && !slices.EqualFunc(sizes, actual.shape, func(size, want int) bool {
		if size == anyBatch || want >= 0 {
			return size == anyBatch || size == want
		}
		*batch = cmp.Or(*batch, size/-want)
		return size%want == 0 && size/-want == *batch
	}) {
		Refuse("it has the shape %v but the graph gives %v", sizes, actual.shape)
	}
}
