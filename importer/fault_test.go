package importer_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
)

// A fault keeps a file from being read, or at least from giving a network.
type fault struct {
	want string
	edit func(file)
}

func checkFaults(t *testing.T, faults []fault) {
	for _, fault := range faults {
		t.Run(fault.want, func(t *testing.T) {
			m, err := importer.Decode(edited(t, network.Float32, fault.edit))
			if err == nil && m.Network == nil && m.Claim == nil {
				err = fmt.Errorf("no chain: %w", m.NotChain)
			}
			must.Fail(t, err, fault.want)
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
		{"opset 5 is not", func(f file) { *f.OpsetImport[0].Version = 5 }},
		{"opset 26 is not", func(f file) { *f.OpsetImport[0].Version = 26 }},
		{"no opset", func(f file) { *f.OpsetImport[0].Domain = "other" }},
		{"both opset 13 and opset 9", func(f file) {
			f.OpsetImport = append(f.OpsetImport, &onnxpb.OperatorSet{Version: new(int64(9))})
		}},
		{`key "relu2onnx.claim" occurs twice`, func(f file) { f.MetadataProps = slices.Repeat(f.MetadataProps, 2) }},
		{"version 99 is newer", replaceInClaim(`"version":1`, `"version":99`)},
		{"the network is float32", replaceInClaim("float32", "float64")},
	})
}

func TestBadNodes(t *testing.T) {
	checkFaults(t, []fault{
		{`no chain: node 2, "Tanh" named "Relu1"`, func(f file) { *f.node(1).OpType = "Tanh" }},
		{`"a\n\x1b[2J"`, func(f file) { *f.node(1).OpType = "a\n\x1b[2J" }},
		{`domain "com.microsoft"`, func(f file) { f.node(0).Domain = new("com.microsoft") }},
		{"its input 1 is missing", func(f file) { f.node(1).Input = nil }},
		{"cannot have 2 inputs", func(f file) { f.node(1).Input = []string{"z1", "z1"} }},
		{`"h1", and nothing defines it`, func(f file) { f.node(1).Output = nil }},
		{"its name occurs twice", func(f file) { f.node(1).Name = f.node(0).Name }},
		{`attribute "broadcast" is not`, func(f file) { addAttribute(f.node(0), "broadcast", 1) }},
		{`attribute "transB" occurs twice`, func(f file) { addAttribute(f.node(0), "transB", 0) }},
		{`"transB" must be of type INT`, func(f file) { f.node(0).Attribute[2].Type = nil }},
		{`"alpha" must be of type FLOAT`, func(f file) { f.node(0).Attribute[0].I = new(int64(2)) }},
		{`no chain: node 1, "Gemm" named "Gemm1": alpha is 2`, func(f file) { *f.node(0).Attribute[0].F = 2 }},
		{"beta is 0", func(f file) { f.node(0).Attribute[1].F = nil }},
		{"shapes [2 N] and [3 2] do not fit", func(f file) { addAttribute(f.node(0), "transA", 1) }},
		{"transB is 2", func(f file) { *f.node(0).Attribute[2].I = 2 }},
	})
}

func TestBadWiring(t *testing.T) {
	checkFaults(t, []fault{
		{`"h1" too early: the graph is cyclic`, func(f file) { f.node(1).Input[0] = "h1" }},
		{`"h2" too early: the graph is cyclic`, func(f file) { f.node(0).Input[0] = "h2" }},
		{"out of order", func(f file) { slices.Reverse(f.Graph.Node) }},
		{"the output does not depend on it", func(f file) { f.node(4).Input[0] = "h1" }},
		{`"h1" in place of an initializer`, func(f file) { f.node(2).Input[2] = "h1" }},
		{`"product" in place of an initializer`, func(f file) { matMul(f, "product", "product") }},
		{"nothing defines it", func(f file) { f.node(0).Input[1] = "lost" }},
		{"shapes [3 N] and [3 3] do not fit", func(f file) { f.node(0).Input = []string{"W1", "x"} }},
		{`result "x" is already defined`, func(f file) { f.node(1).Output[0] = "x" }},
		{`result "W2" is already defined`, func(f file) { f.node(1).Output[0] = "W2" }},
		{`cannot follow "z1"`, func(f file) {
			f.node(2).Input[0] = "z1"
			f.Graph.Node = slices.Delete(f.Graph.Node, 1, 2)
		}},
		{"no chain: it does not end with a dense layer", func(f file) { f.Graph.Node, f.node(3).Output[0] = f.Graph.Node[:4], "y" }},
		{`no tensor "z9"`, func(f file) { *f.Graph.Output[0].Name = "z9" }},
		{"0 outputs", func(f file) { f.Graph.Output = nil }},
		{"0 inputs", func(f file) { f.Graph.Input = nil }},
		{"no chain: it has several inputs", func(f file) { f.Graph.Input = append(f.Graph.Input, f.declaration("more", 0, 2)) }},
	})
}

func TestBadTensors(t *testing.T) {
	checkFaults(t, []fault{
		{`initializer "W1" occurs twice`, func(f file) { *f.tensor("W2").Name = "W1" }},
		{"needs a name", func(f file) { f.tensor("W2").Name = nil }},
		{"external data", func(f file) { f.tensor("W1").DataLocation = onnxpb.Tensor_EXTERNAL.Enum() }},
		{"12 bytes of DOUBLE", func(f file) { *f.tensor("b2").DataType = onnxpb.DataType_DOUBLE }},
		{"[1 3 2], and must be matrices", func(f file) { f.tensor("W1").Dims = []int64{1, 3, 2} }},
		{"exactly one of raw_data", func(f file) { f.tensor("b3").FloatData = []float32{1} }},
		{"the field for its type", func(f file) { f.tensor("b3").DoubleData = []float64{1} }},
		{"23 bytes of FLOAT", func(f file) { f.tensor("W1").RawData = make([]byte, 23) }},
		{"28 bytes of FLOAT", func(f file) { f.tensor("W1").RawData = make([]byte, 28) }},
		{"shape [1048576 1048576]", func(f file) { f.tensor("W1").Dims = []int64{1 << 20, 1 << 20} }},
		{"dimension of -3", func(f file) { f.tensor("W1").Dims = []int64{-3, -2} }},
		{"[N 0] and [3] do not fit", func(f file) { f.tensor("W1").Dims, f.tensor("W1").RawData = []int64{0, 2}, nil }},
		// In 64 bits, this product wraps around to the true count of 6.
		{"is too large", func(f file) { f.tensor("W1").Dims = []int64{10, 7378697629483820647} }},
		{"[6], and must be matrices", func(f file) { f.tensor("W1").Dims = []int64{6} }},
		{"[N 3] and [3 2] do not fit", func(f file) { f.node(2).Input[1] = "W1" }},
		{"[N 3] and [3 1] do not fit", func(f file) { f.tensor("b1").Dims = []int64{3, 1} }},
		{`bias "b3" has the shape [1]`, func(f file) { f.node(0).Input[2] = "b3" }},
		{"a weight or constant is NaN", func(f file) {
			typedData(f)
			f.tensor("W2").FloatData[0] = float32(math.NaN())
		}},
		{"a weight or constant is +Inf", func(f file) { f.tensor("b3").RawData = []byte{0, 0, 0x80, 0x7f} }},
	})
}

func TestBadDeclarations(t *testing.T) {
	input := func(sizes ...int64) func(file) {
		return func(f file) { f.Graph.Input[0] = f.declaration("x", sizes...) }
	}
	checkFaults(t, []fault{
		{"combines FLOAT16 with FLOAT", func(f file) { *f.input().ElemType = onnxpb.DataType_FLOAT16 }},
		{"the type UNDEFINED", func(f file) { f.Graph.Input[0].Type = nil }},
		{"needs a name", func(f file) { f.Graph.Input[0].Name = nil }},
		{"it has no shape", func(f file) { f.input().Shape = nil }},
		{"[N 5] and [3 2] do not fit", input(0, 5)},
		{"dimension of -1", input(-1, 2)},
		{"is too large", input(1<<40, 2)},
		{"no chain: the model expands", func(f file) { f.declare("unused", 1<<40) }},
		{"shape [1 1 3] but the graph gives [N 3]", func(f file) { f.declare("h1", 1, 1, 3) }},
		{"shape [2 3] but the graph gives [3 2]", func(f file) { f.declare("W1", 2, 3) }},
		{"shape [5 3] but the graph gives [N 3]", func(f file) { fixBatch(f); f.declare("h1", 5, 3) }},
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
