package adapter

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/network"
)

// maxUnknownBytes limits an answer whose size cannot be foretold.
const maxUnknownBytes = 1 << 30

// signature is what a model takes and gives.
type signature struct {
	dtype   network.Type
	dims    []int // of the input, with 0 where the size is left open
	batch   int   // the samples in a run, or 0 if any number will do
	inputs  int   // of one sample
	outputs int   // likewise, or 0 if the model is no plain chain
}

func signatureOf(file []byte) (s signature, err error) {
	err = chainfile.Catch(func() {
		model := chainfile.OpenONNX(file)
		if len(model.Inputs) != 1 {
			chainfile.Refuse("it has %d inputs in place of one", len(model.Inputs))
		}
		input := model.Inputs[0].GetType().GetTensorType()
		if s.dtype, s.inputs = chainfile.Types[input.GetElemType()], 1; !s.dtype.Valid() {
			chainfile.Refuse("its input is neither float32 nor float64")
		}
		for _, dim := range input.GetShape().GetDim() {
			size := int(min(max(dim.GetDimValue(), 0), chainfile.MaxSize))
			s.dims, s.inputs = append(s.dims, size), int(min(int64(s.inputs)*int64(max(size, 1)), chainfile.MaxSize))
		}
		if !slices.Contains(s.dims, 0) {
			s.batch = 1
		}
		if chain, err := model.Chain(); err == nil {
			s.batch, s.inputs, s.outputs = chain.Batch, chain.Network.Inputs(), chain.Network.Outputs()
		}
		if int64(s.batch)*int64(s.inputs) > maxUnknownBytes/valueSize {
			chainfile.Refuse("one batch of its input takes over a gigabyte: declare a smaller one")
		}
	})
	return s, err
}

// shape returns that of the input for so many samples.
func (s signature) shape(rows int) []int {
	shape := slices.Clone(s.dims)
	for i := range shape {
		if shape[i] == 0 {
			shape[i], rows = rows, 1
		}
	}
	return shape
}

// answer returns the sizes that the outputs of so many samples may have.
func (s signature) answer(rows int) sizes {
	if s.outputs == 0 {
		return sizes{0, maxUnknownBytes}
	}
	size := rows * s.outputs * valueSize
	return sizes{size, size}
}
