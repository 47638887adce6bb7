package importer_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

// variants are the other ways in which exporters write a chain.
var variants = map[string]func(file){
	"as exported": func(file) {},
	"typed data":  typedData,
	"transB=0": func(f file) {
		transposeFirst(f)
		f.node(0).Attribute[2].I = new(int64(0))
	},
	"no attributes": func(f file) {
		transposeFirst(f)
		f.node(0).Attribute = nil
	},
	"transA=0":   func(f file) { addAttribute(f.node(0), "transA", 0) },
	"bias [1,n]": func(f file) { f.tensor("b1").Dims = []int64{1, 3} },
	"no bias, so beta is idle": func(f file) {
		f.node(0).Input = f.node(0).Input[:2]
		f.node(0).Attribute[1].F = new(float32(7))
	},
	"empty bias name": func(f file) { f.node(0).Input[2] = "" },
	"shared bias":     func(f file) { f.node(2).Input[2] = "b1" },
	"MatMul":          func(f file) { matMul(f) },
	"MatMul, Add":     func(f file) { matMul(f, "product", "b1") },
	"bias first":      func(f file) { matMul(f, "b1", "product") },
	"initializers as inputs": func(f file) {
		f.IrVersion, f.OpsetImport[0].Version = new(int64(3)), new(int64(8))
		for _, t := range f.Graph.Initializer {
			f.Graph.Input = append(f.Graph.Input, f.declaration(t.GetName(), t.Dims...))
		}
		slices.Reverse(f.Graph.Input)
	},
	"value_info": func(f file) {
		f.declare("h1", 0, 3)
		f.declare("W1", 3, 2)
		f.declare("unused", 5)
	},
	"fixed batch": fixBatch,
	"unnamed nodes": func(f file) {
		for _, node := range f.Graph.Node {
			node.Name = nil
		}
	},
	"another domain, unused": func(f file) {
		f.OpsetImport = append(f.OpsetImport, &onnxpb.OperatorSet{Domain: new("ai.onnx.ml"), Version: new(int64(2))})
	},
	"Identity": func(f file) { prepend(f, "Identity", 0, 2) },
	"Flatten":  func(f file) { prepend(f, "Flatten", 0, 1, 2, 1) },
	"Reshape": func(f file) {
		prepend(f, "Reshape", 1, 2, 1)
		f.node(0).Input = []string{"x", "shape"}
		f.Graph.Output[0] = f.declaration("y", 1, 1)
		f.Graph.Initializer = append(f.Graph.Initializer,
			&onnxpb.Tensor{Name: new("shape"), DataType: onnxpb.DataType_INT64.Enum(), Dims: []int64{2}, Int64Data: []int64{-1, 2}})
	},
	"newest versions": func(f file) { f.IrVersion, f.OpsetImport[0].Version = new(int64(13)), new(int64(25)) },
}

func typedData(f file) {
	for _, t := range f.Graph.Initializer {
		if t.GetDataType() == onnxpb.DataType_FLOAT {
			t.FloatData = decodeFloats[float32](t.RawData)
		} else {
			t.DoubleData = decodeFloats[float64](t.RawData)
		}
		t.RawData = nil
	}
}

func decodeFloats[T network.Float](raw []byte) []T {
	values := make([]T, len(raw)/binary.Size(T(0)))
	if _, err := binary.Decode(raw, binary.LittleEndian, values); err != nil {
		panic(err)
	}
	return values
}

func transposeFirst(f file) {
	w := f.tensor("W1")
	e := slices.Collect(slices.Chunk(w.RawData, len(w.RawData)/6))
	w.Dims, w.RawData = []int64{2, 3}, slices.Concat(e[0], e[2], e[4], e[1], e[3], e[5])
}

// matMul makes the first layer a MatMul, followed by an Add if there are summands.
func matMul(f file, summands ...string) {
	transposeFirst(f)
	f.Graph.Node[0] = &onnxpb.Node{OpType: new("MatMul"), Input: []string{"x", "W1"}, Output: []string{"z1"}}
	if len(summands) > 0 {
		f.node(0).Output[0] = "product"
		f.Graph.Node = slices.Insert(f.Graph.Node, 1, &onnxpb.Node{OpType: new("Add"), Input: summands, Output: []string{"z1"}})
	}
}

// prepend puts a node between an input of the given shape and the first layer.
func prepend(f file, operator string, sizes ...int64) {
	f.Graph.Input[0], f.node(0).Input[0] = f.declaration("x", sizes...), "flat"
	f.Graph.Node = slices.Insert(f.Graph.Node, 0, &onnxpb.Node{OpType: &operator, Input: []string{"x"}, Output: []string{"flat"}})
}

func addAttribute(node *onnxpb.Node, name string, value int64) {
	node.Attribute = append(node.Attribute, &onnxpb.Attribute{Name: &name, Type: onnxpb.Attribute_INT.Enum(), I: &value})
}

func fixBatch(f file) {
	f.Graph.Input[0], f.Graph.Output[0] = f.declaration("x", 4, 2), f.declaration("y", 4, 1)
}

func TestVariantsMeanWhatOnnxruntimeComputes(t *testing.T) {
	files := map[string][]byte{}
	for name, edit := range variants {
		for _, dtype := range networktest.Types {
			files[name+" in "+dtype.String()] = edited(t, dtype, edit)
		}
	}
	checkMeaning(t, files, 0)
}

func TestHeader(t *testing.T) {
	m, err := importer.Decode(edited(t, network.Float32, func(f file) {
		fixBatch(f)
		f.ProducerName, f.ProducerVersion, f.MetadataProps[0].Key = new("pytorch"), new("2.1"), new("other")
	}))
	must.Succeed(t, err)
	if m.Batch != 4 || m.Producer != "pytorch 2.1" || m.Claim != nil {
		t.Errorf("got %+v, want batch 4, the producer with its version, and no claim", m)
	}
}

func TestDigestIgnoresTheEncoding(t *testing.T) {
	digest := func(dtype network.Type, edit func(file)) string {
		m, err := importer.Decode(edited(t, dtype, edit))
		must.Succeed(t, err)
		return m.Graph.Digest()
	}
	want := digest(network.Float32, variants["as exported"])
	otherBias := []string{"no bias, so beta is idle", "empty bias name", "shared bias", "MatMul"}
	for name, edit := range variants {
		for _, dtype := range networktest.Types {
			if same := digest(dtype, edit) == want; same == slices.Contains(otherBias, name) {
				t.Errorf("%s in %v: the digest is the same: %v", name, dtype, same)
			}
		}
	}
}
