package importer

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
)

// A tensor holds the elements of one sample in row-major order. It is immutable.
type tensor struct {
	kind  onnxpb.DataType
	shape shape

	// If all elements are numbers they are in raw, so that weights stay as compact as
	// the file has them. A cast that loses nothing changes kind and leaves encoding.
	raw      []byte
	encoding *encoding
	elements []element // otherwise

	product *product // how the elements came about, if they are the rows of one layer
	recipe  *recipe  // see spelled.go
	// isDistribution says that the elements are positive or 0, and sum to 1 along the last axis.
	isDistribution bool
}

func (x *tensor) isNumbers() bool { return x.encoding != nil }

// varies reports whether the tensor depends on the graph's input.
func (x *tensor) varies() bool { return slices.ContainsFunc(x.elements, element.varies) }

func (x *tensor) at(index int) element {
	if x.isNumbers() {
		return number(x.encoding.read(x.raw[index*x.encoding.width:]))
	}
	return x.elements[index]
}

// list returns all elements, which must not be changed.
func (x *tensor) list() []element {
	if x.isNumbers() {
		return x.spread(x.shape)
	}
	return x.elements
}

// spread returns the elements broadcast to a shape.
func (x *tensor) spread(target shape) []element {
	elements, index := make([]element, target.Elements()), spread(x.shape, target)
	for i := range elements {
		elements[i] = x.at(index(i))
	}
	return elements
}

// scalar returns the only element.
func (x *tensor) scalar() element {
	if x.shape.WithBatch() != 1 {
		refuse("an input of shape %v stands where one value must", x.shape)
	}
	return x.at(0)
}

// integers returns the elements of a constant tensor of indices, or nil if x is nil.
func (x *tensor) integers() []int {
	if x == nil {
		return nil
	}
	if isFloat(x.kind) || !x.isNumbers() || x.shape.BatchAxis() >= 0 {
		refuse("its indices, axes or sizes must be integers that depend on neither the input nor the batch size")
	}
	list := make([]int, x.shape.Elements())
	for i := range list {
		list[i] = toInt(x.at(i).number)
	}
	return list
}

// reshaped returns the same elements in another shape of the same size.
func (x *tensor) reshaped(s shape) *tensor {
	s.Check()
	y := *x
	y.shape, y.product, y.recipe, y.isDistribution = s, nil, nil, false
	return &y
}

func (t *tracer) tensorOf(kind onnxpb.DataType, s shape, elements []element) *tensor {
	s.Check()
	t.room.Take(len(elements), perElement)
	if slices.ContainsFunc(elements, func(e element) bool { return !e.isNumber() }) {
		return &tensor{kind: kind, shape: s, elements: elements}
	}
	x := &tensor{kind: kind, shape: s, encoding: encodings[onnxpb.DataType_DOUBLE], raw: make([]byte, 0, 8*len(elements))}
	for _, e := range elements {
		x.raw = binary.LittleEndian.AppendUint64(x.raw, math.Float64bits(e.number))
	}
	return x
}

// gather returns the tensor whose element i is element index(i) of x.
func (t *tracer) gather(x *tensor, s shape, index func(int) int) *tensor {
	if !x.isNumbers() {
		elements := make([]element, s.Elements())
		for i := range elements {
			elements[i] = x.elements[index(i)]
		}
		return t.tensorOf(x.kind, s, elements)
	}
	y, width := x.reshaped(s), x.encoding.width
	t.room.Take(s.Size(), max(width, 4))
	y.raw = make([]byte, s.Size()*width)
	for i := range s.Size() {
		copy(y.raw[i*width:][:width], x.raw[index(i)*width:])
	}
	return y
}

func sameKind(tensors ...*tensor) {
	for _, x := range tensors {
		if x != nil && x.kind != tensors[0].kind {
			refuse("it combines %v with %v: use one type throughout", tensors[0].kind, x.kind)
		}
	}
}
