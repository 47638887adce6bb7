package importer_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/pytest"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// file is a model that a test is editing.
type file struct{ *onnxpb.Model }

// edited returns the file of a network with widths 2, 3, 3 and 1, after an edit.
// Its nodes are Gemm1, Relu1, Gemm2, Relu2 and Gemm3.
func edited(t testing.TB, dtype network.Type, edit func(file)) []byte {
	t.Helper()
	n := networktest.Random(t, dtype, networktest.Eighths(rand.New(rand.NewPCG(8, 2))), 2, 3, 3, 1)
	data, err := export.Marshal(n, &claim.Claim{
		Variables: []string{"a", "b"}, Box: formula.Box{{Hi: 1}, {Hi: 1}}, Target: []string{"a"},
		Type: dtype, Eps: 1e3, Bound: 1e3,
	})
	must.Succeed(t, err)
	f := file{new(onnxpb.Model)}
	must.Succeed(t, proto.Unmarshal(data, f.Model))
	edit(f)
	data, err = proto.Marshal(f.Model)
	must.Succeed(t, err)
	return data
}

func (f file) node(i int) *onnxpb.Node { return f.Graph.Node[i] }

func (f file) input() *onnxpb.TensorType { return f.Graph.Input[0].Type.TensorType }

func (f file) tensor(name string) *onnxpb.Tensor {
	return f.Graph.Initializer[slices.IndexFunc(f.Graph.Initializer, func(t *onnxpb.Tensor) bool { return t.GetName() == name })]
}

// declaration gives a value the input's type. A size of 0 is symbolic.
func (f file) declaration(name string, sizes ...int64) *onnxpb.ValueInfo {
	shape := new(onnxpb.Shape)
	for _, size := range sizes {
		dim := &onnxpb.Dimension{Value: &onnxpb.Dimension_DimValue{DimValue: size}}
		if size == 0 {
			dim.Value = &onnxpb.Dimension_DimParam{DimParam: "N"}
		}
		shape.Dim = append(shape.Dim, dim)
	}
	return &onnxpb.ValueInfo{Name: &name, Type: &onnxpb.Type{TensorType: &onnxpb.TensorType{ElemType: f.input().ElemType, Shape: shape}}}
}

func (f file) declare(name string, sizes ...int64) {
	f.Graph.ValueInfo = append(f.Graph.ValueInfo, f.declaration(name, sizes...))
}

// checkMeaning requires the network read from each file to compute what
// onnxruntime makes of that file. On eighths, the tolerance can be 0.
func checkMeaning(t *testing.T, files map[string][]byte, tolerance float64) {
	t.Helper()
	var cases []pytest.Case
	var ours [][]float64
	for name, data := range files {
		m, err := importer.Decode(data)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if m.Network == nil {
			t.Fatalf("%s: %v", name, m.NotChain)
		}
		batch := m.Batch
		if batch == 0 {
			batch = 32
		}
		x := networktest.Values(m.Network.Type(), networktest.Eighths(rand.New(rand.NewPCG(3, 4))), batch*m.Network.Inputs())
		y, err := m.Network.Evaluate(x)
		must.Succeed(t, err)
		if m.Batch == 0 && slices.Min(y) == slices.Max(y) {
			t.Fatalf("%s: a constant network shows nothing", name)
		}
		cases, ours = append(cases, pytest.Case{Name: name, Model: data, Inputs: x}), append(ours, y)
	}
	for i, theirs := range pytest.Run(t, cases...) {
		if !slices.EqualFunc(ours[i], theirs, func(a, b float64) bool { return max(a-b, b-a) <= tolerance }) {
			t.Errorf("%s: got %v, but onnxruntime gives %v", cases[i].Name, ours[i], theirs)
		}
	}
}

func TestEveryTruncationIsNoticed(t *testing.T) {
	whole := edited(t, network.Float32, func(file) {})
	unclaimed := edited(t, network.Float32, func(f file) { f.MetadataProps = nil })
	for size := range len(whole) {
		// The claim comes last, and a file cut just before it is a whole file with none.
		if !bytes.Equal(whole[:size], unclaimed) {
			_, err := importer.Decode(whole[:size])
			must.Fail(t, err, "truncated")
		}
	}
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.onnx")
	_, err := importer.ReadFile(path)
	must.Fail(t, err, "model.onnx")
	_, err = importer.ReadFile(filepath.Dir(path))
	must.Fail(t, err, "cannot read")

	must.Succeed(t, os.WriteFile(path, []byte("contents"), 0o600))
	if got, err := importer.ReadFile(path); err != nil || string(got) != "contents" {
		t.Errorf("got %q, %v", got, err)
	}
	must.Succeed(t, os.Truncate(path, 1<<31))
	_, err = importer.ReadFile(path)
	must.Fail(t, err, "larger than the 2 GB")
}

func FuzzDecode(f *testing.F) {
	for _, edit := range variants {
		for _, dtype := range networktest.Types {
			f.Add(edited(f, dtype, edit))
		}
	}
	f.Fuzz(checkDecoding)
}

func FuzzOperators(f *testing.F) {
	for i, c := range generate(f) {
		if !testing.Short() || i%8 == 0 {
			f.Add(c.Model)
		}
	}
	f.Fuzz(checkDecoding)
}

// checkEvaluation requires a graph to give all its outputs, or an error of one line.
func checkEvaluation(t *testing.T, g *graph.Graph) {
	if y, err := g.Evaluate(slices.Repeat([]float64{0.5}, 2*g.Inputs())); err != nil {
		must.Fail(t, err, "graph: ")
	} else if first, second := fmt.Sprint(y[:g.Outputs()]), fmt.Sprint(y[g.Outputs():]); first != second {
		t.Errorf("one input gives both %s and %s", first, second)
	}
}

// checkDecoding requires an error of one line, or a graph that can be used and a network that is the same function.
func checkDecoding(t *testing.T, data []byte) {
	m, err := importer.Decode(data)
	if err != nil {
		must.Fail(t, err, "importer: ")
		return
	}
	_, err = m.Graph.Program(t.Context(), make(formula.Box, m.Graph.Inputs()), 0)
	must.Succeed(t, err)
	checkEvaluation(t, m.Graph)
	if m.Network == nil {
		must.Fail(t, m.NotChain, "")
		return
	}
	if !checkChain(t, data) {
		t.Error("only the importer finds a chain")
	}
	data, err = export.Format{NNet: m.NNet}.Marshal(m.Network, m.Claim)
	must.Succeed(t, err)
	again, err := importer.Decode(data)
	must.Succeed(t, err)
	if !again.Network.Equal(m.Network) {
		t.Error("the network changed on a second round trip")
	}
}
