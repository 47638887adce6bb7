package importer_test

import (
	"bytes"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
)

// checkRefusal requires a file to be refused with at most so many bytes allocated.
func checkRefusal(t *testing.T, data []byte, want string, most int) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := importer.Decode(data)
	runtime.ReadMemStats(&after)
	must.Fail(t, err, want)
	if used := after.TotalAlloc - before.TotalAlloc; used > uint64(most) {
		t.Errorf("refusing %d bytes took %d", len(data), used)
	}
}

func TestFloodsAreRefusedBeforeTheyAreDecoded(t *testing.T) {
	field := func(number protowire.Number, payload []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), payload)
	}
	for want, graph := range map[string][]byte{
		"over 1048576 nodes": bytes.Repeat(field(1, nil), 1_100_000),
		"the model expands":  field(1, bytes.Repeat(field(1, nil), 7_000_000)), // the inputs of one node
	} {
		data := field(onnxpb.ModelGraph, graph)
		checkRefusal(t, data, want, len(data))
	}
}

func shareOneMatrix(f file) {
	w := f.tensor("W1")
	w.Dims, w.RawData, f.Graph.Node = []int64{256, 256}, slices.Repeat([]byte{0x3f}, 4<<16), nil
	last := "x"
	for i := range 1000 {
		z, h := "z"+strconv.Itoa(i), "h"+strconv.Itoa(i)
		f.Graph.Node = append(f.Graph.Node,
			&onnxpb.Node{OpType: new("MatMul"), Input: []string{last, "W1"}, Output: []string{z}},
			&onnxpb.Node{OpType: new("Relu"), Input: []string{z}, Output: []string{h}})
		last = h
	}
	f.Graph.Input[0], f.Graph.Output[0] = f.declaration("x", 0, 256), f.declaration(last, 0, 256)
}

func TestSmallFilesAreRefusedBeforeTheyExpand(t *testing.T) {
	widePool := func(f file) {
		kernel := &onnxpb.Attribute{Name: new("kernel_shape"), Type: onnxpb.Attribute_INTS.Enum(), Ints: []int64{3, 3}}
		f.Graph.Node = []*onnxpb.Node{{OpType: new("MaxPool"), Input: []string{"x"}, Output: []string{"y"}, Attribute: []*onnxpb.Attribute{kernel}}}
		f.Graph.Input[0] = f.declaration("x", 0, 8, 256, 256)
	}
	for _, edit := range []func(file){shareOneMatrix, widePool} {
		checkRefusal(t, edited(t, network.Float32, edit), "the model expands", 64<<20)
	}
}
