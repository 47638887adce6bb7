package chainfile

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

// A call is a node that reads the chain's latest value.
type call struct {
	*walk
	Attributes
	others  []string // its other operands
	swapped bool     // the latest value is its second operand
}

// operators lists all that a chain may have, but for Constant. Those that follow nothing in particular
// keep the elements of their operand, in the same order.
var operators = map[string]struct {
	result      func(call) Shape
	least, most int      // operands
	follows     []string // what may have done the latest arithmetic; "" is nothing
}{
	"Gemm":     {gemm, 2, 3, []string{"", "Relu"}},
	"MatMul":   {matMul, 2, 2, []string{"", "Relu"}},
	"Add":      {add, 2, 2, []string{"MatMul"}},
	"Relu":     {sameShape, 1, 1, []string{"Gemm", "MatMul", "Add"}},
	"Identity": {sameShape, 1, 1, nil},
	"Flatten":  {flatten, 1, 1, nil},
	"Reshape":  {reshape, 2, 2, nil},
}

func (w *walk) extend(node *onnxpb.Node) {
	name, c := node.GetOpType(), call{walk: w, Attributes: AttributesOf(node)}
	operator, known := operators[name]
	switch {
	case !IsStandard(node.GetDomain()) || !known && (name != "Constant" || c.Attributes["value"].GetT().GetDataType() != onnxpb.DataType_INT64):
		Refuse("a chain has no such operator")
	case len(node.Output) != 1 || len(node.Input) < operator.least || len(node.Input) > operator.most:
		Refuse("it has %d inputs and %d outputs", len(node.Input), len(node.Output))
	case !known: // the shape for a Reshape
		w.define(node.Output[0], w.load(c.Take("value", onnxpb.Attribute_TENSOR).GetT()))
		c.RefuseRest(node, w.Opset)
		return
	}
	latest := node.Input[0]
	c.others = node.Input[1:]
	if c.swapped = (name == "Add" || name == "MatMul") && latest != w.last && node.Input[1] == w.last; c.swapped {
		latest, c.others = w.last, node.Input[:1]
	}
	if latest != w.last {
		Refuse("it reads %s in place of the chain's latest value %s", Quote(latest), Quote(w.last))
	}
	if operator.follows != nil {
		if !slices.Contains(operator.follows, w.operator) {
			Refuse("it cannot follow %s", Quote(w.last))
		}
		w.operator = name
	}
	if name == "MatMul" {
		w.product = node.Output[0]
	}
	w.advance(node.Output[0], operator.result(c))
	c.RefuseRest(node, w.Opset)
}

func sameShape(c call) Shape { return c.shape }

func flatten(c call) Shape { return c.shape.Flatten(ToInt(float64(c.Integer("axis", 1)))) }

func reshape(c call) Shape {
	sizes := c.tensors[c.others[0]]
	if sizes == nil {
		sizes = c.initializer(c.others[0])
	}
	if sizes.kind != onnxpb.DataType_INT64 || len(sizes.shape) != 1 || sizes.shape[0] > MaxRank {
		Refuse("its shape is no constant list of INT64")
	}
	to, inferred := make(Shape, sizes.shape[0]), -1
	for axis := range to {
		switch size := int64(le.Uint64(sizes.raw[8*axis:])); {
		case size == -1 && inferred < 0:
			inferred = axis
		case size < 0 || size > MaxWidth:
			Refuse("a tensor cannot have the size %d", size)
		default:
			to[axis] = int(size)
		}
	}
	return c.shape.Reshape(to, inferred, c.Opset < 14 || !c.Flag("allowzero", 0))
}

func gemm(c call) Shape {
	hasBias := len(c.others) == 2 && c.others[1] != ""
	// Factors are not folded into the weights even where that is exact: a runtime would
	// still apply them, with a rounding or an underflow that the network does not show.
	switch alpha, beta := c.Float("alpha", 1), c.Float("beta", 1); {
	case alpha != 1:
		Refuse("alpha is %v", alpha)
	case beta != 1 && hasBias:
		Refuse("beta is %v", beta)
	case c.Flag("transA", 0):
		Refuse("it transposes its input")
	case c.Opset < 7:
		c.Flag("broadcast", 0) // runtimes broadcast the bias either way
	}
	x := c.shape
	if len(x) != 2 { // old exporters leave it to Gemm to flatten its input
		x = x.Flatten(min(len(x)/2, 1))
	}
	y := c.multiply(x, c.Flag("transB", 0))
	if hasBias {
		c.addBias(c.others[1], y)
	}
	return y
}

// matMul takes a matrix on the left only of a vector.
func matMul(c call) Shape {
	if len(c.shape) == 0 || c.swapped && len(c.shape) != 1 {
		Refuse("it is no matrix applied to one vector")
	}
	return c.multiply(c.shape, c.swapped)
}

func add(c call) Shape {
	if c.last != c.product {
		Refuse("it does not read the result of the MatMul itself")
	}
	bias := c.addBias(c.others[0], c.shape)
	// Before opset 7 only the second operand broadcasts, on request, and from a chosen axis.
	if extra := len(c.shape) - len(bias); c.Opset < 7 {
		axis, broadcasts := c.Integer("axis", extra), c.Flag("broadcast", 0)
		same := slices.Equal(c.shape, bias) || !c.swapped && extra == 0 && c.shape[0] == anyBatch
		if !same && (!broadcasts || c.swapped || extra < 0) || broadcasts && axis != int64(extra) && axis != -int64(len(bias)) {
			Refuse("its bias does not broadcast along the last axis")
		}
	}
	if len(c.shape) < len(bias) {
		return bias
	}
	return c.shape
}

// A storedLayer is decoded only once the whole file has passed.
type storedLayer struct {
	matrix
	bias *tensor // may be nil
}

type matrix struct {
	*tensor
	transposed bool // its shape is [outputs, inputs]
}

func (w *walk) weights(name string) *tensor {
	x := w.initializer(name)
	if x.kind != w.kind {
		Refuse("%s is %v but the input is %v", Quote(name), x.kind, w.kind)
	}
	return x
}

// multiply starts a layer along the last axis of x, which must hold a whole sample.
func (c call) multiply(x Shape, transposed bool) Shape {
	m, last := c.weights(c.others[0]), len(x)-1
	if len(m.shape) != 2 || len(m.raw) == 0 {
		Refuse("it is no matrix applied to one vector")
	}
	inputs, outputs := m.shape[0], m.shape[1]
	if transposed {
		inputs, outputs = outputs, inputs
	}
	if Agree(x[last], inputs, x, m.shape); x.Size() != inputs {
		Refuse("it is no matrix applied to one vector")
	}
	// Each use of a matrix counts: it costs whoever runs the network as much.
	c.room.Take(inputs*outputs, PerWeight)
	c.room.Take(inputs+outputs, PerValue)
	c.layers = append(c.layers, storedLayer{matrix: matrix{m, transposed}})
	return slices.Concat(x[:last], Shape{outputs})
}

// addBias gives a bias to the latest layer, whose result has the shape y, and returns the bias's shape.
func (w *walk) addBias(name string, y Shape) Shape {
	bias, outputs := w.weights(name), y.Size()
	if !slices.Equal(bias.shape, Shape{outputs}) && !slices.Equal(bias.shape, Shape{1, outputs}) {
		Refuse("the bias %s has the shape %v in place of [%d]", Quote(name), bias.shape, outputs)
	}
	w.layers[len(w.layers)-1].bias = bias
	return bias.shape
}

func (w *walk) network() *network.Network {
	width := Types[w.kind].Bits() / 8
	layers, decoded := make([]network.Layer, len(w.layers)), map[matrix]network.Layer{}
	for i, stored := range w.layers {
		l, known := decoded[stored.matrix]
		if !known {
			l = Layer(stored.shape[0], stored.shape[1], stored.transposed, func(out []float64, first int) {
				DecodeFloats(out, stored.raw[first*width:], width)
			})
			decoded[stored.matrix] = l
		}
		if layers[i] = l; stored.bias != nil {
			bias := make([]float64, l.Outputs())
			DecodeFloats(bias, stored.bias.raw, width)
			layers[i] = l.WithBias(bias)
		}
	}
	n, err := network.New(Types[w.kind], layers...) // which refuses weights that are not finite
	RefuseIf(err)
	return n
}
