package export

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

// An initializer is a tensor whose raw data is written straight into the file.
type initializer struct {
	header *onnxpb.Tensor // all but the data
	size   int            // of the data, in bytes
	fill   func(zeros []byte)
}

func newInitializer(name string, t network.Type, fill func([]byte), dims ...int) initializer {
	w := initializer{&onnxpb.Tensor{Name: &name, DataType: onnxpb.FloatType(t.Bits()).Enum()}, t.Bits() / 8, fill}
	for _, dim := range dims {
		w.header.Dims = append(w.header.Dims, int64(dim))
		w.size *= dim
	}
	return w
}

// matrixOf returns a layer's weights in the shape [outputs, inputs], or else transposed.
func matrixOf(name string, t network.Type, l network.Layer, transposed bool) initializer {
	dims, rowStep, columnStep := []int{l.Outputs(), l.Inputs()}, l.Inputs(), 1
	if transposed {
		dims, rowStep, columnStep = []int{l.Inputs(), l.Outputs()}, 1, l.Outputs()
	}
	return newInitializer(name, t, func(raw []byte) {
		for i := range l.Outputs() {
			for j, w := range l.Terms(i) {
				put(raw, t, i*rowStep+j*columnStep, w)
			}
		}
	}, dims...)
}

func biasOf(name string, t network.Type, l network.Layer) initializer {
	return newInitializer(name, t, func(raw []byte) {
		for i := range l.Outputs() {
			put(raw, t, i, l.Bias(i))
		}
	}, l.Outputs())
}

func put(raw []byte, t network.Type, index int, value float64) {
	if t == network.Float32 {
		binary.LittleEndian.PutUint32(raw[4*index:], math.Float32bits(float32(value)))
	} else {
		binary.LittleEndian.PutUint64(raw[8*index:], math.Float64bits(value))
	}
}

// fieldSize returns the length of a field with a payload of the given length.
func fieldSize(number protowire.Number, payload int) int {
	return protowire.SizeTag(number) + protowire.SizeBytes(payload)
}

// openField appends all of such a field but its payload.
func openField(file []byte, number protowire.Number, payload int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(file, number, protowire.BytesType), uint64(payload))
}
