package export

import (
	"errors"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/network"
)

const (
	irVersion = 7
	opset     = 13
	producer  = "relu2onnx"
	input     = "x"
	output    = "y"
)

// Size returns an upper bound on the length of n's ONNX file, apart from the texts of its
// claim and certificate. ONNX stores zeros too, so that can be far more than n takes in memory.
func Size(n *network.Network) int64 { return limits.SizeOf(n).Bytes(n.Type()) }

// onnx returns the bytes that protobuf gives for the whole model. A message is its
// fields one after another, so protobuf encodes those around the weights, and the
// weights are written once, in place.
func (f Format) onnx(n *network.Network, metadata []*onnxpb.Entry) ([]byte, error) {
	nodes, initializers := f.layers(n)
	start := &onnxpb.Model{IrVersion: proto.Int64(irVersion), ProducerName: new(producer)}
	graphStart := &onnxpb.Graph{Node: nodes, Name: new(producer)}
	graphEnd := &onnxpb.Graph{
		Input:  []*onnxpb.ValueInfo{f.batchOf(input, n.Type(), n.Inputs())},
		Output: []*onnxpb.ValueInfo{f.batchOf(output, n.Type(), n.Outputs())},
	}
	end := &onnxpb.Model{OpsetImport: []*onnxpb.OperatorSet{{Domain: new(""), Version: proto.Int64(opset)}}, MetadataProps: metadata}

	tensorSize := func(w initializer) int { return proto.Size(w.header) + fieldSize(onnxpb.TensorRawData, w.size) }
	graphSize := proto.Size(graphStart) + proto.Size(graphEnd)
	for _, w := range initializers {
		graphSize += fieldSize(onnxpb.GraphInitializer, tensorSize(w))
	}
	file := make([]byte, 0, proto.Size(start)+fieldSize(onnxpb.ModelGraph, graphSize)+proto.Size(end))
	var failure error
	add := func(m proto.Message) {
		var err error
		file, err = proto.MarshalOptions{Deterministic: true}.MarshalAppend(file, m)
		failure = errors.Join(failure, err)
	}
	add(start)
	file = openField(file, onnxpb.ModelGraph, graphSize)
	add(graphStart)
	for _, w := range initializers {
		file = openField(file, onnxpb.GraphInitializer, tensorSize(w))
		add(w.header)
		file = openField(file, onnxpb.TensorRawData, w.size)
		file = file[:len(file)+w.size]
		w.fill(file[len(file)-w.size:])
	}
	add(graphEnd)
	add(end)
	return file, failure
}

func (f Format) layers(n *network.Network) (nodes []*onnxpb.Node, initializers []initializer) {
	// Some consumers need the defaults written out, and some refuse any transA.
	attributes := []*onnxpb.Attribute{
		{Name: new("alpha"), Type: onnxpb.Attribute_FLOAT.Enum(), F: proto.Float32(1)},
		{Name: new("beta"), Type: onnxpb.Attribute_FLOAT.Enum(), F: proto.Float32(1)},
		{Name: new("transB"), Type: onnxpb.Attribute_INT.Enum(), I: proto.Int64(1)},
	}
	value := input
	for k, l := range n.Layers() {
		id := strconv.Itoa(k + 1)
		weights, bias, sum := "W"+id, "b"+id, "z"+id
		initializers = append(initializers, matrixOf(weights, n.Type(), l, f.MatMul), biasOf(bias, n.Type(), l))
		if k == n.Depth()-1 {
			sum = output
		}
		if f.MatMul {
			nodes = append(nodes, node("MatMul", id, "p"+id, value, weights), node("Add", id, sum, "p"+id, bias))
		} else {
			nodes = append(nodes, node("Gemm", id, sum, value, weights, bias))
			nodes[len(nodes)-1].Attribute = attributes
		}
		if value = "h" + id; sum != output {
			nodes = append(nodes, node("Relu", id, value, sum))
		}
	}
	return nodes, initializers
}

func node(operator, id, result string, operands ...string) *onnxpb.Node {
	return &onnxpb.Node{Name: new(operator + id), OpType: &operator, Input: operands, Output: []string{result}}
}

// batchOf declares a value of shape [N, width] or [1, width].
func (f Format) batchOf(name string, t network.Type, width int) *onnxpb.ValueInfo {
	shape := &onnxpb.Shape{Dim: []*onnxpb.Dimension{
		{Value: &onnxpb.Dimension_DimParam{DimParam: "N"}},
		{Value: &onnxpb.Dimension_DimValue{DimValue: int64(width)}},
	}}
	if f.BatchOfOne {
		shape.Dim[0].Value = &onnxpb.Dimension_DimValue{DimValue: 1}
	}
	return &onnxpb.ValueInfo{
		Name: &name,
		Type: &onnxpb.Type{TensorType: &onnxpb.TensorType{ElemType: onnxpb.FloatType(t.Bits()).Enum(), Shape: shape}},
	}
}
