package importer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

// maxRank is the rank of a matrix or a batch, the most that a chain needs.
const maxRank = 2

var types = map[onnxpb.DataType]network.Type{
	onnxpb.DataType_FLOAT:  network.Float32,
	onnxpb.DataType_DOUBLE: network.Float64,
}

// checkTensor requires a tensor of the given type whose data fills its shape exactly.
func checkTensor(t *onnxpb.Tensor, dataType onnxpb.DataType) error {
	switch {
	case t.GetName() == "":
		return errors.New("it needs a name")
	case t.GetDataLocation() != onnxpb.Tensor_DEFAULT || len(t.ExternalData) > 0:
		return errors.New("external data is not supported: save the model with its weights inside")
	case t.GetDataType() != dataType:
		return fmt.Errorf("it is %v but the input is %v: use one type throughout", t.GetDataType(), dataType)
	case len(t.Dims) > maxRank:
		return fmt.Errorf("it has %d dimensions, and must be a matrix or a vector", len(t.Dims))
	}
	typed, stray := len(t.FloatData), len(t.DoubleData)
	if dataType == onnxpb.DataType_DOUBLE {
		typed, stray = stray, typed
	}
	if stray > 0 || typed > 0 && t.RawData != nil {
		return errors.New("its values must be in exactly one of raw_data and the field for its type")
	}
	width := int64(types[dataType].Bits() / 8)
	held := int64(len(t.RawData)) + int64(typed)*width
	if size, ok := product(t.Dims, held/width); !ok || size*width != held {
		return fmt.Errorf("its %d bytes of %v do not make the shape %v: export the model again", held, dataType, t.Dims)
	}
	return nil
}

// element returns one value of a tensor that has passed checkTensor.
func element(t *onnxpb.Tensor, index int) float64 {
	switch {
	case len(t.FloatData) > 0:
		return float64(t.FloatData[index])
	case len(t.DoubleData) > 0:
		return t.DoubleData[index]
	case t.GetDataType() == onnxpb.DataType_FLOAT:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(t.RawData[4*index:])))
	default:
		return math.Float64frombits(binary.LittleEndian.Uint64(t.RawData[8*index:]))
	}
}

// dense is a layer as a file stores it.
type dense struct {
	matrix     *onnxpb.Tensor // [inputs, outputs], unless transposed
	transposed bool
	bias       *onnxpb.Tensor // nil if there is none
}

func (d dense) shape() (inputs, outputs int) {
	if d.transposed {
		return int(d.matrix.Dims[1]), int(d.matrix.Dims[0])
	}
	return int(d.matrix.Dims[0]), int(d.matrix.Dims[1])
}

func (d dense) layer() network.Layer {
	inputs, outputs := d.shape()
	rowStep, columnStep := 1, outputs
	if d.transposed {
		rowStep, columnStep = inputs, 1
	}
	weights, bias := make([]float64, inputs*outputs), make([]float64, outputs)
	for i := range outputs {
		for j := range inputs {
			weights[i*inputs+j] = element(d.matrix, i*rowStep+j*columnStep)
		}
		if d.bias != nil {
			bias[i] = element(d.bias, i)
		}
	}
	return network.Dense(inputs, weights, bias)
}
