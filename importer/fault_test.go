package importer_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

type fault struct {
	want string
	edit func(file)
}

func checkFaults(t *testing.T, faults []fault) {
	for _, fault := range faults {
		t.Run(fault.want, func(t *testing.T) {
			_, err := importer.Decode(edited(t, network.Float32, fault.edit))
			wantError(t, err, fault.want)
		})
	}
}

func TestBadHeaders(t *testing.T) {
	replaceInClaim := func(old, replacement string) func(file) {
		return func(f file) {
			*f.MetadataProps[0].Value = strings.Replace(*f.MetadataProps[0].Value, old, replacement, 1)
		}
	}
	checkFaults(t, []fault{
		{"no graph nodes", func(f file) { f.Graph = nil }},
		{"IR version 0", func(f file) { f.IrVersion = nil }},
		{"IR version 14", func(f file) { *f.IrVersion = 14 }},
		{"opset 6 is not", func(f file) { *f.OpsetImport[0].Version = 6 }},
		{"opset 26 is not", func(f file) { *f.OpsetImport[0].Version = 26 }},
		{"no opset", func(f file) { *f.OpsetImport[0].Domain = "other" }},
		{"both opset 13 and opset 9", func(f file) {
			f.OpsetImport = append(f.OpsetImport, &onnxpb.OperatorSet{Version: new(int64(9))})
		}},
		{`key "relu2onnx.claim" occurs twice`, func(f file) { f.MetadataProps = slices.Repeat(f.MetadataProps, 2) }},
		{"version 2 is newer", replaceInClaim(`"version":1`, `"version":2`)},
		{"the network is float32", replaceInClaim("float32", "float64")},
	})
}

func TestBadNodes(t *testing.T) {
	checkFaults(t, []fault{
		{`node 2, "Tanh" named "Relu1": the operator is not`, func(f file) { *f.node(1).OpType = "Tanh" }},
		{`"a\n\x1b[2J"`, func(f file) { *f.node(1).OpType = "a\n\x1b[2J" }},
		{`domain "com.microsoft"`, func(f file) { f.node(0).Domain = new("com.microsoft") }},
		{"cannot have 0 inputs", func(f file) { f.node(1).Input = nil }},
		{"cannot have 2 inputs", func(f file) { f.node(1).Input = []string{"z1", "z1"} }},
		{"one named output", func(f file) { f.node(1).Output = nil }},
		{"its name occurs twice", func(f file) { f.node(1).Name = f.node(0).Name }},
		{`attribute "broadcast" is not`, func(f file) { addAttribute(f.node(0), "broadcast", 1) }},
		{`attribute "transB" occurs twice`, func(f file) { addAttribute(f.node(0), "transB", 0) }},
		{`"transB" must be of type INT`, func(f file) { f.node(0).Attribute[2].Type = nil }},
		{`"alpha" must be of type FLOAT`, func(f file) { f.node(0).Attribute[0].I = new(int64(2)) }},
		{"alpha is 2", func(f file) { *f.node(0).Attribute[0].F = 2 }},
		{"beta is 0", func(f file) { f.node(0).Attribute[1].F = nil }},
		{"transA is not", func(f file) { addAttribute(f.node(0), "transA", 1) }},
		{"transB is 2", func(f file) { *f.node(0).Attribute[2].I = 2 }},
	})
}

func TestBadWiring(t *testing.T) {
	checkFaults(t, []fault{
		{`"h1" in place of the chain's latest value "z1": the graph is cyclic`, func(f file) { f.node(1).Input[0] = "h1" }},
		{`"h2" in place of the chain's latest value "x": the graph is cyclic`, func(f file) { f.node(0).Input[0] = "h2" }},
		{"out of order", func(f file) { slices.Reverse(f.Graph.Node) }},
		{`"h1" in place of the chain's latest value "h2": branches`, func(f file) { f.node(4).Input[0] = "h1" }},
		{`"h1" in place of an initializer: branches`, func(f file) { f.node(2).Input[2] = "h1" }},
		{`"product" in place of an initializer`, func(f file) { matMul(f, "product", "product") }},
		{"nothing defines it", func(f file) { f.node(0).Input[1] = "lost" }},
		{"second operand", func(f file) { f.node(0).Input = []string{"W1", "x"} }},
		{`result "x" is already defined`, func(f file) { f.node(1).Output[0] = "x" }},
		{`result "W2" is already defined`, func(f file) { f.node(1).Output[0] = "W2" }},
		{`cannot be applied to "z1"`, func(f file) {
			f.node(2).Input[0] = "z1"
			f.Graph.Node = slices.Delete(f.Graph.Node, 1, 2)
		}},
		{"ends with Relu", func(f file) { f.Graph.Node = f.Graph.Node[:4] }},
		{`output "z2" must be the last`, func(f file) { *f.Graph.Output[0].Name = "z2" }},
		{"0 outputs", func(f file) { f.Graph.Output = nil }},
		{"0 inputs", func(f file) { f.Graph.Input = nil }},
		{"2 inputs", func(f file) { f.Graph.Input = append(f.Graph.Input, f.declaration("more", 0, 2)) }},
	})
}

func TestBadTensors(t *testing.T) {
	checkFaults(t, []fault{
		{`initializer "W1" occurs twice`, func(f file) { *f.tensor("W2").Name = "W1" }},
		{"needs a name", func(f file) { f.tensor("W2").Name = nil }},
		{"external data", func(f file) { f.tensor("W1").DataLocation = onnxpb.Tensor_EXTERNAL.Enum() }},
		{"it is DOUBLE but the input is FLOAT", func(f file) { *f.tensor("b2").DataType = onnxpb.DataType_DOUBLE }},
		{"3 dimensions", func(f file) { f.tensor("W1").Dims = []int64{1, 3, 2} }},
		{"exactly one of raw_data", func(f file) { f.tensor("b3").FloatData = []float32{1} }},
		{"the field for its type", func(f file) { f.tensor("b3").DoubleData = []float64{1} }},
		{"23 bytes of FLOAT", func(f file) { f.tensor("W1").RawData = make([]byte, 23) }},
		{"28 bytes of FLOAT", func(f file) { f.tensor("W1").RawData = make([]byte, 28) }},
		{"shape [1048576 1048576]", func(f file) { f.tensor("W1").Dims = []int64{1 << 20, 1 << 20} }},
		{"shape [-3 -2]", func(f file) { f.tensor("W1").Dims = []int64{-3, -2} }},
		{"shape [0 2]", func(f file) { f.tensor("W1").Dims, f.tensor("W1").RawData = []int64{0, 2}, nil }},
		// In 64 bits, this product wraps around to the true count of 6.
		{"shape [10 7378697629483820647]", func(f file) { f.tensor("W1").Dims = []int64{10, 7378697629483820647} }},
		{"must be a matrix", func(f file) { f.tensor("W1").Dims = []int64{6} }},
		{`read 2 values, but "h1" has 3`, func(f file) { f.node(2).Input[1] = "W1" }},
		{`bias "b1" has the shape [3 1]`, func(f file) { f.tensor("b1").Dims = []int64{3, 1} }},
		{`bias "b3" has the shape [1]`, func(f file) { f.node(0).Input[2] = "b3" }},
		{"layer 2: the weight NaN in row 1", func(f file) {
			typedData(f)
			f.tensor("W2").FloatData[0] = float32(math.NaN())
		}},
		{"layer 3: the bias +Inf", func(f file) { f.tensor("b3").RawData = []byte{0, 0, 0x80, 0x7f} }},
		{"shared matrices expand", shareOneMatrix},
	})
}

func shareOneMatrix(f file) {
	w := f.tensor("W1")
	w.Dims, w.RawData, f.Graph.Node = []int64{256, 256}, make([]byte, 4<<16), nil
	last := "x"
	for i := range 1000 {
		z, h := "z"+strconv.Itoa(i), "h"+strconv.Itoa(i)
		f.Graph.Node = append(f.Graph.Node,
			&onnxpb.Node{OpType: new("MatMul"), Input: []string{last, "W1"}, Output: []string{z}},
			&onnxpb.Node{OpType: new("Relu"), Input: []string{z}, Output: []string{h}})
		last = h
	}
}

func TestBadDeclarations(t *testing.T) {
	input := func(sizes ...int64) func(file) {
		return func(f file) { f.Graph.Input[0] = f.declaration("x", sizes...) }
	}
	checkFaults(t, []fault{
		{"the type FLOAT16", func(f file) { *f.input().ElemType = onnxpb.DataType_FLOAT16 }},
		{"the type UNDEFINED", func(f file) { f.Graph.Input[0].Type = nil }},
		{"input needs a name", func(f file) { f.Graph.Input[0].Name = nil }},
		{"has 1 dimensions", input(2)},
		{"shape [? 5] but the graph gives [? 2]", input(0, 5)},
		{"dimension of -1", input(-1, 2)},
		{"shape [1099511627776 2] is too large", input(1<<40, 2)},
		{`"unused": the shape [1099511627776] is too large`, func(f file) { f.declare("unused", 1<<40) }},
		{"has 3 dimensions", func(f file) { f.declare("h1", 1, 1, 3) }},
		{"shape [2 3] but the graph gives [3 2]", func(f file) { f.declare("W1", 2, 3) }},
		{"shape [5 3] but the graph gives [4 3]", func(f file) { fixBatch(f); f.declare("h1", 5, 3) }},
		{`"h1" occurs twice`, func(f file) { f.declare("h1", 0, 3); f.declare("h1", 0, 3) }},
		{`"y": it is DOUBLE`, func(f file) { *f.Graph.Output[0].Type.TensorType.ElemType = onnxpb.DataType_DOUBLE }},
	})
}

func TestUnknownFields(t *testing.T) {
	empty := func(number protowire.Number) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), nil)
	}
	checkFaults(t, []fault{
		{"Graph field 15", func(f file) { f.Graph.ProtoReflect().SetUnknown(empty(15)) }},                  // sparse initializers
		{"Tensor field 3", func(f file) { f.tensor("W1").ProtoReflect().SetUnknown(empty(3)) }},            // a segment
		{"Attribute field 3", func(f file) { f.node(0).Attribute[2].ProtoReflect().SetUnknown(empty(3)) }}, // an integer as bytes
	})
}
