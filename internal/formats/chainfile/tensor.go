package chainfile

import (
	"encoding/binary"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

var le = binary.LittleEndian

// Inline returns the values inside a tensor, of width bytes each, as raw_data would hold them.
func Inline(t *onnxpb.Tensor, width int) []byte {
	raw, count := typedData(t, width)
	stray := len(t.FloatData) + len(t.DoubleData) + len(t.Int32Data) + len(t.Int64Data) + len(t.Uint64Data) + len(t.StringData) - count
	isExternal := t.GetDataLocation() != onnxpb.Tensor_DEFAULT
	if stray > 0 || count > 0 && t.RawData != nil || isExternal && count+len(t.RawData) > 0 {
		Refuse("its values must be in exactly one of raw_data, external data and the field for its type")
	}
	if count > 0 {
		return raw
	}
	return t.RawData
}

func typedData(t *onnxpb.Tensor, width int) (raw []byte, count int) {
	switch t.GetDataType() {
	case onnxpb.DataType_FLOAT:
		return pack(t.FloatData, width)
	case onnxpb.DataType_DOUBLE:
		return pack(t.DoubleData, width)
	case onnxpb.DataType_INT64:
		return pack(t.Int64Data, width)
	case onnxpb.DataType_UINT32, onnxpb.DataType_UINT64:
		return pack(t.Uint64Data, width)
	default: // the 16-bit floats too, as their bits
		return pack(t.Int32Data, width)
	}
}

// pack returns the low bytes of each value.
func pack[T float32 | float64 | int32 | int64 | uint64](values []T, width int) (raw []byte, count int) {
	raw, _ = binary.Append(nil, le, values) // fails only for other types
	if size := binary.Size(T(0)); size > width {
		for i := range values {
			copy(raw[i*width:][:width], raw[i*size:])
		}
	}
	return raw[:len(values)*width], len(values)
}

// DecodeFloats fills out with the floats of 4 or 8 bytes at the start of raw.
func DecodeFloats(out []float64, raw []byte, width int) {
	if width == 4 {
		for i := range out {
			out[i] = float64(math.Float32frombits(le.Uint32(raw[4*i : 4*i+4])))
		}
		return
	}
	for i := range out {
		out[i] = math.Float64frombits(le.Uint64(raw[8*i : 8*i+8]))
	}
}

// Layer returns the layer of a matrix of shape [inputs, outputs], or [outputs, inputs] if it is
// transposed. read fills out with its entries from the given one on, in row-major order.
func Layer(height, width int, transposed bool, read func(out []float64, first int)) network.Layer {
	if transposed {
		return network.DenseFunc(width, height, func(weights []float64) {
			for i := range height {
				read(weights[i*width:][:width], i*width)
			}
		})
	}
	return network.DenseFunc(height, width, func(weights []float64) {
		const band = 16 // rows that are turned together, to write whole cache lines
		rows := make([]float64, min(band, height)*width)
		for top := 0; top < height; top += band {
			count := min(band, height-top)
			read(rows[:count*width], top*width)
			for j := range width {
				for i := range count {
					weights[j*height+top+i] = rows[i*width+j]
				}
			}
		}
	})
}
