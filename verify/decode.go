package verify

import (
	"fmt"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/network"
)

// decodeChain returns a model that has a network, and the ONNX file to give to runtimes.
// They cannot read .nnet, so they get the weights of such a file written again.
func decodeChain(data []byte) (*importer.Model, []byte, error) {
	model, err := importer.Decode(data)
	switch {
	case err != nil:
		return nil, nil, err
	case model.Network == nil:
		return nil, nil, fmt.Errorf("the model is no plain chain of dense layers and Relu (%w): convert it first", model.NotChain)
	case model.NNet:
		data, err = export.Marshal(model.Network, nil)
	}
	return model, data, err
}

// confirmWeights returns the network that onnx-go finds in data, which must equal n.
func confirmWeights(data []byte, n *network.Network) (*network.Network, error) {
	second, err := decodeAgain(data, n.Type())
	if err != nil {
		return nil, fmt.Errorf("%w: onnx-go cannot decode the file: %w", ErrRuntime, err)
	}
	if !second.Equal(n) {
		return nil, fmt.Errorf("%w: onnx-go and the importer find different weights in the file", ErrRuntime)
	}
	return second, nil
}
