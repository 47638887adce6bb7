package graphtest

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
)

// Model describes a small ONNX file whose input is x and whose output is y.
type Model struct {
	Opset  int64           // 18 if it is 0
	Type   onnxpb.DataType // FLOAT if it is 0
	Sample []int64         // the input's shape after its batch axis

	// Nodes are separated by semicolons, as in "a Mul x [2,3]; y ReduceMax a #[1] keepdims=0". Each has
	// its outputs, its operator, and then operands and attributes. An operand is a name, or a JSON
	// array or number of the model's type, or of int64 after a #.
	Nodes string
}

// Bytes returns the file.
func (m Model) Bytes(t testing.TB) []byte {
	t.Helper()
	w := writer{t, new(onnxpb.Graph), max(m.Type, onnxpb.DataType_FLOAT)}
	shape := &onnxpb.Shape{Dim: []*onnxpb.Dimension{{Value: &onnxpb.Dimension_DimParam{DimParam: "N"}}}}
	for _, size := range m.Sample {
		shape.Dim = append(shape.Dim, &onnxpb.Dimension{Value: &onnxpb.Dimension_DimValue{DimValue: size}})
	}
	w.graph.Input = []*onnxpb.ValueInfo{{Name: new("x"), Type: &onnxpb.Type{TensorType: &onnxpb.TensorType{ElemType: &w.kind, Shape: shape}}}}
	w.graph.Output = []*onnxpb.ValueInfo{{Name: new("y")}}
	for text := range strings.SplitSeq(m.Nodes, ";") {
		w.node(strings.Fields(text))
	}
	if m.Opset == 0 {
		m.Opset = 18
	}
	data, err := proto.Marshal(&onnxpb.Model{IrVersion: new(int64(10)), OpsetImport: []*onnxpb.OperatorSet{{Version: &m.Opset}}, Graph: w.graph})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

type writer struct {
	t     testing.TB
	graph *onnxpb.Graph
	kind  onnxpb.DataType
}

func (w writer) node(words []string) {
	node := &onnxpb.Node{Output: strings.Split(words[0], ","), OpType: &words[1]}
	for _, word := range words[2:] {
		if name, value, ok := strings.Cut(word, "="); ok {
			node.Attribute = append(node.Attribute, attribute(name, value))
		} else if strings.ContainsAny(word[:1], "#[-0123456789") {
			node.Input = append(node.Input, w.constant(word))
		} else {
			node.Input = append(node.Input, word)
		}
	}
	w.graph.Node = append(w.graph.Node, node)
}

func attribute(name, text string) *onnxpb.Attribute {
	var ints []int64
	if json.Unmarshal([]byte(text), &ints) == nil {
		return &onnxpb.Attribute{Name: &name, Type: onnxpb.Attribute_INTS.Enum(), Ints: ints}
	}
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return &onnxpb.Attribute{Name: &name, Type: onnxpb.Attribute_INT.Enum(), I: &i}
	}
	if f, err := strconv.ParseFloat(text, 32); err == nil {
		return &onnxpb.Attribute{Name: &name, Type: onnxpb.Attribute_FLOAT.Enum(), F: new(float32(f))}
	}
	return &onnxpb.Attribute{Name: &name, Type: onnxpb.Attribute_STRING.Enum(), S: []byte(text)}
}

// constant stores an operand, and returns its name.
func (w writer) constant(text string) string {
	name := "constant" + strconv.Itoa(len(w.graph.Initializer))
	tensor := &onnxpb.Tensor{Name: &name, DataType: onnxpb.DataType_FLOAT.Enum()}
	w.graph.Initializer = append(w.graph.Initializer, tensor)
	text, isInteger := strings.CutPrefix(text, "#")
	for rest := []byte(text); len(rest) > 0 && rest[0] == '['; {
		var items []json.RawMessage
		w.must(json.Unmarshal(rest, &items))
		if tensor.Dims, rest = append(tensor.Dims, int64(len(items))), nil; len(items) > 0 {
			rest = items[0]
		}
	}
	flat := []byte("[" + strings.NewReplacer("[", "", "]", "").Replace(text) + "]")
	switch {
	case isInteger:
		tensor.DataType = onnxpb.DataType_INT64.Enum()
		w.must(json.Unmarshal(flat, &tensor.Int64Data))
	case w.kind == onnxpb.DataType_DOUBLE:
		tensor.DataType = &w.kind
		w.must(json.Unmarshal(flat, &tensor.DoubleData))
	default:
		w.must(json.Unmarshal(flat, &tensor.FloatData))
		if w.kind != onnxpb.DataType_FLOAT {
			w.node([]string{"cast" + name, "Cast", name, "to=" + strconv.Itoa(int(w.kind))})
			return "cast" + name
		}
	}
	return name
}

func (w writer) must(err error) {
	if err != nil {
		w.t.Fatal(err)
	}
}
