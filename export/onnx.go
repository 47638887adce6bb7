package export

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

const (
	irVersion = 7
	opset     = 13
	producer  = "relu2onnx"
	input     = "x"
	output    = "y"
)

// Size returns an upper bound on the length of n's file, apart from the text of
// its claim. ONNX stores zeros too, so that can be far more than n takes in memory.
func Size(n *network.Network) int64 {
	// Names, shapes and lengths take at most this many bytes.
	const perFile, perLayer = 256, 256
	// Floats do not wrap around, and are exact for any size that can be written.
	size := float64(perFile)
	for _, l := range n.Layers() {
		size += perLayer + float64(float64(l.Outputs()*n.Type().Bits()/8)*(float64(l.Inputs())+1))
	}
	return int64(min(size, 1<<62))
}

// Marshal returns the ONNX file of n. If c is not nil, it must be a valid claim
// that fits n, and the file carries it. A file too large for protobuf is refused
// before any of it is built.
func Marshal(n *network.Network, c *claim.Claim) ([]byte, error) {
	model := &onnxpb.Model{
		IrVersion:    proto.Int64(irVersion),
		ProducerName: new(producer),
		OpsetImport:  []*onnxpb.OperatorSet{{Domain: new(""), Version: proto.Int64(opset)}},
	}
	size := Size(n)
	if c != nil {
		text, err := c.MarshalJSON()
		if err != nil {
			return nil, err
		}
		if err := c.Fits(n); err != nil {
			return nil, err
		}
		model.MetadataProps = []*onnxpb.Entry{{Key: new(claim.MetadataKey), Value: new(string(text))}}
		size += int64(len(text))
	}
	if size > onnxpb.MaxSize {
		return nil, fmt.Errorf("export: the file would take %.3g GB, beyond the 2 GB that ONNX allows: build a smaller network",
			float64(size)/1e9)
	}
	model.Graph = graph(n)
	return proto.MarshalOptions{Deterministic: true}.Marshal(model)
}

func graph(n *network.Network) *onnxpb.Graph {
	g := &onnxpb.Graph{
		Name:   new(producer),
		Input:  []*onnxpb.ValueInfo{batchOf(input, n.Type(), n.Inputs())},
		Output: []*onnxpb.ValueInfo{batchOf(output, n.Type(), n.Outputs())},
	}
	// Some consumers need the defaults written out, and some refuse any transA.
	attributes := []*onnxpb.Attribute{
		{Name: new("alpha"), Type: onnxpb.Attribute_FLOAT.Enum(), F: proto.Float32(1)},
		{Name: new("beta"), Type: onnxpb.Attribute_FLOAT.Enum(), F: proto.Float32(1)},
		{Name: new("transB"), Type: onnxpb.Attribute_INT.Enum(), I: proto.Int64(1)},
	}
	value := input
	for k, l := range n.Layers() {
		id := strconv.Itoa(k + 1)
		weights, bias := tensors(n.Type(), l, id)
		g.Initializer = append(g.Initializer, weights, bias)
		gemm := node("Gemm", id, "z"+id, value, weights.GetName(), bias.GetName())
		gemm.Attribute = attributes
		g.Node = append(g.Node, gemm)
		if k == n.Depth()-1 {
			gemm.Output[0] = output
		} else {
			value = "h" + id
			g.Node = append(g.Node, node("Relu", id, value, gemm.Output[0]))
		}
	}
	return g
}

func node(operator, id, result string, operands ...string) *onnxpb.Node {
	return &onnxpb.Node{Name: new(operator + id), OpType: &operator, Input: operands, Output: []string{result}}
}

// batchOf declares a value of shape [N, width].
func batchOf(name string, t network.Type, width int) *onnxpb.ValueInfo {
	shape := &onnxpb.Shape{Dim: []*onnxpb.Dimension{
		{Value: &onnxpb.Dimension_DimParam{DimParam: "N"}},
		{Value: &onnxpb.Dimension_DimValue{DimValue: int64(width)}},
	}}
	return &onnxpb.ValueInfo{
		Name: &name,
		Type: &onnxpb.Type{TensorType: &onnxpb.TensorType{ElemType: dataType(t), Shape: shape}},
	}
}

func tensors(t network.Type, l network.Layer, id string) (weights, bias *onnxpb.Tensor) {
	weights, bias = zeros("W"+id, t, l.Outputs(), l.Inputs()), zeros("b"+id, t, l.Outputs())
	for i := range l.Outputs() {
		for j, w := range l.Terms(i) {
			set(weights, i*l.Inputs()+j, w)
		}
		set(bias, i, l.Bias(i))
	}
	return weights, bias
}

func zeros(name string, t network.Type, dims ...int) *onnxpb.Tensor {
	tensor, size := &onnxpb.Tensor{Name: &name, DataType: dataType(t)}, t.Bits()/8
	for _, dim := range dims {
		tensor.Dims = append(tensor.Dims, int64(dim))
		size *= dim
	}
	tensor.RawData = make([]byte, size)
	return tensor
}

func set(t *onnxpb.Tensor, index int, value float64) {
	if t.GetDataType() == onnxpb.DataType_FLOAT {
		binary.LittleEndian.PutUint32(t.RawData[4*index:], math.Float32bits(float32(value)))
	} else {
		binary.LittleEndian.PutUint64(t.RawData[8*index:], math.Float64bits(value))
	}
}

func dataType(t network.Type) *onnxpb.DataType {
	if t == network.Float32 {
		return onnxpb.DataType_FLOAT.Enum()
	}
	return onnxpb.DataType_DOUBLE.Enum()
}
