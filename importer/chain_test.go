package importer_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// checkChain requires that what the strict reader accepts is the function that the importer traces, with the file's claim.
func checkChain(t *testing.T, data []byte) (accepted bool) {
	c, err := chainfile.Read(data)
	if err != nil {
		must.Fail(t, err, "")
		return false
	}
	m, err := importer.Trace(data, c.Batch > 1)
	if err != nil {
		t.Fatalf("only the strict reader reads %q: %v", data, err)
	}
	if m.Type != c.Network.Type() || c.Batch <= 1 && m.Batch != c.Batch || c.Batch > 1 && m.Batch != 0 {
		t.Fatalf("%q is %v with the batch %d, and also %v with %d", data, m.Type, m.Batch, c.Network.Type(), c.Batch)
	}
	want := graph.FromNetwork(c.Network)
	if m.Clip == nil && m.Graph.Digest() != want.Digest() {
		t.Fatalf("the readers find different functions in %q", data)
	}
	if m.Clip != nil {
		var x []float64
		for _, side := range c.Claim.Box {
			x = append(x, side.Hi)
		}
		got, _ := m.Graph.Evaluate(x)
		if y, _ := want.Evaluate(x); !slices.Equal(got, y) {
			t.Fatalf("%q gives both %v and %v", data, got, y)
		}
	}
	if c.ONNX != nil && !reflect.DeepEqual(c.Claim, claimIn(t, data)) {
		t.Fatalf("%q has the claim %+v", data, c.Claim)
	}
	return true
}

// claimIn leaves the decoding to protobuf alone.
func claimIn(t *testing.T, data []byte) *claim.Claim {
	var model onnxpb.Model
	must.Succeed(t, proto.Unmarshal(data, &model))
	metadata := map[string]string{}
	for _, entry := range model.MetadataProps {
		metadata[entry.GetKey()] = entry.GetValue()
	}
	if _, has := metadata[claim.MetadataKey]; !has {
		return nil
	}
	c, err := claim.Parse([]byte(metadata[claim.MetadataKey]))
	must.Succeed(t, err)
	c.Certificate = metadata[claim.CertificateKey]
	return c
}

type mutator struct{ *rand.Rand }

func pick[T any](m mutator, items ...T) T { return items[m.IntN(len(items))] }

func (m mutator) sizes(choices ...int64) (sizes []int64) {
	for range pick(m, 0, 1, 1, 2, 2, 2, 3) {
		sizes = append(sizes, pick(m, choices...))
	}
	return sizes
}

// insert puts a node after another, or at the start.
func (m mutator) insert(f file, operator string, operands ...string) *onnxpb.Node {
	at, name := m.IntN(len(f.Graph.Node)), "new"+strconv.Itoa(len(f.Graph.Node))
	reads := f.node(at).Input
	if len(reads) == 0 {
		return new(onnxpb.Node)
	}
	node := &onnxpb.Node{OpType: &operator, Input: append([]string{reads[0]}, operands...), Output: []string{name}}
	reads[0], f.Graph.Node = name, slices.Insert(f.Graph.Node, at, node)
	return node
}

// edit makes one change that may well leave a valid model.
func (m mutator) edit(f file) {
	node, stored := pick(m, f.Graph.Node...), pick(m, f.Graph.Initializer...)
	switch m.IntN(14) {
	case 0:
		slices.Reverse(node.Input)
	case 1:
		node.Input = append(node.Input[:m.IntN(len(node.Input)+1)], pick(m, "", "x", "h1", "z1", stored.GetName()))
	case 2:
		node.OpType, node.Attribute = new(pick(m, "Gemm", "MatMul", "Add", "Relu", "Identity", "Flatten")), nil
	case 3:
		name := pick(m, "transA", "transB", "axis", "broadcast", "allowzero")
		node.Attribute = slices.DeleteFunc(node.Attribute, func(a *onnxpb.Attribute) bool { return a.GetName() == name })
		addAttribute(node, name, pick[int64](m, -2, -1, 0, 1, 1, 2))
	case 4:
		slices.Reverse(stored.Dims)
	case 5:
		stored.Dims = slices.Insert(stored.Dims, m.IntN(len(stored.Dims)+1), 1)
	case 6:
		f.Graph.Input[0], f.Graph.Output[0].Type = f.declaration("x", append(m.sizes(0, 0, 1, 1, 2), pick[int64](m, 2, 2, 1, 0))...), nil
	case 7:
		f.declare(pick(m, "z1", "h1", "product"), m.sizes(0, 1, 3, 4)...)
	case 8:
		f.OpsetImport[0].Version = new(pick[int64](m, 6, 6, 7, 14))
	case 9:
		addAttribute(m.insert(f, "Flatten"), "axis", pick[int64](m, -3, -1, 0, 1, 2, 3))
	case 10, 11:
		name, sizes := "shape"+strconv.Itoa(len(f.Graph.Node)), m.sizes(-1, -1, 0, 1, 2, 3)
		shape := &onnxpb.Tensor{Name: &name, DataType: onnxpb.DataType_INT64.Enum(), Dims: []int64{int64(len(sizes))}, Int64Data: sizes}
		if m.insert(f, "Reshape", name); m.IntN(2) == 0 {
			f.Graph.Initializer = append(f.Graph.Initializer, shape)
			return
		}
		value := &onnxpb.Attribute{Name: new("value"), Type: onnxpb.Attribute_TENSOR.Enum(), T: shape}
		f.Graph.Node = slices.Insert(f.Graph.Node, 0, &onnxpb.Node{OpType: new("Constant"), Output: []string{name}, Attribute: []*onnxpb.Attribute{value}})
	case 12:
		f.Graph.Output[0].Type = nil
	case 13:
		f.MetadataProps = append(f.MetadataProps, &onnxpb.Entry{Key: new(claim.CertificateKey), Value: new(pick(m, "{}", "\xff\n"))})
	}
}

// chainSeeds has each variant, each form of the exporter, and a matrix on the left of a vector.
func chainSeeds(t testing.TB) (seeds [][]byte) {
	for _, dtype := range networktest.Types {
		for _, name := range slices.Sorted(maps.Keys(variants)) {
			seeds = append(seeds, edited(t, dtype, variants[name]))
		}
		m, err := importer.Decode(edited(t, dtype, func(file) {}))
		must.Succeed(t, err)
		m.Claim.Certificate = `{"version":1}`
		for _, format := range []export.Format{{MatMul: true}, {MatMul: true, BatchOfOne: true}, {NNet: true}} {
			data, err := format.Marshal(m.Network, m.Claim)
			must.Succeed(t, err)
			seeds = append(seeds, data, data, data)
		}
		seeds = append(seeds, edited(t, dtype, func(f file) {
			f.Graph.Input[0], f.Graph.Output[0] = f.declaration("x", 2), f.declaration("y", 1, 1)
			f.Graph.Node[0] = &onnxpb.Node{OpType: new("MatMul"), Input: []string{"W1", "x"}, Output: []string{"z1"}}
		}))
	}
	return seeds
}

func (m mutator) mutant(t *testing.T, seed []byte) []byte {
	f := file{new(onnxpb.Model)}
	if chainfile.IsNNet(seed) || m.IntN(4) == 0 {
		data, at := bytes.Clone(seed), m.IntN(len(seed))
		data[at] = pick(m, data[at]+1, data[at]-1, data[at]^0x80, 0, '1', ',', '\n')
		return data
	}
	must.Succeed(t, proto.Unmarshal(seed, f.Model))
	for range 1 + m.IntN(3) {
		m.edit(f)
	}
	data, err := proto.Marshal(f.Model)
	must.Succeed(t, err)
	return data
}

func TestStrictReaderAgreesWithTracing(t *testing.T) {
	const mutants = 10_000
	m, seeds, accepted := mutator{rand.New(rand.NewPCG(1, 2))}, chainSeeds(t), 0
	for i, seed := range seeds {
		if !checkChain(t, seed) {
			t.Errorf("seed %d is no chain", i)
		}
	}
	for range mutants {
		if checkChain(t, m.mutant(t, pick(m, seeds...))) {
			accepted++
		}
	}
	if accepted < mutants/10 || accepted > mutants/2 {
		t.Errorf("%d of %d mutants are chains, which tests too little", accepted, mutants)
	}
}

func FuzzStrictReader(f *testing.F) {
	for _, seed := range chainSeeds(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkChain(t, data) })
}

func TestNoCertificateKeepsAFileFromBeingRead(t *testing.T) {
	want, err := importer.Decode(edited(t, network.Float32, func(file) {}))
	must.Succeed(t, err)
	text, err := export.Format{NNet: true}.Marshal(want.Network, want.Claim)
	must.Succeed(t, err)
	const comment = "// " + claim.CertificateKey + ": \xff{\\\n"
	for _, data := range [][]byte{
		edited(t, network.Float32, func(f file) {
			for _, value := range []*string{nil, new("\xff\x00{")} {
				f.MetadataProps = append(f.MetadataProps, &onnxpb.Entry{Key: new(claim.CertificateKey), Value: value})
			}
		}),
		bytes.Replace(text, []byte("}\n"), []byte("}\n"+comment), 1),
		slices.Concat(text, []byte(comment+comment)),
	} {
		m, err := importer.Decode(data)
		must.Succeed(t, err)
		if m.Claim.Certificate = ""; !m.Network.Equal(want.Network) || !reflect.DeepEqual(m.Claim, want.Claim) {
			t.Errorf("%q is read otherwise", data)
		}
	}
}
