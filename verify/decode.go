package verify

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

// decodeChain returns a model that has a network, and the ONNX file to give to runtimes.
// They cannot read .nnet, so they get the weights of such a file written again.
func decodeChain(data []byte) (*importer.Model, []byte, error) {
	chain, notChain := chainfile.Read(data)
	if notChain != nil {
		// The importer can tell a file that is at fault from one that has only to be converted.
		if _, err := importer.Decode(data); err != nil {
			return nil, nil, err
		}
		return nil, nil, fmt.Errorf("the model is no plain chain of dense layers and Relu (%w): convert it first", notChain)
	}
	model, err := importer.FromChain(chain)
	if err != nil {
		return nil, nil, err
	}
	// A verdict rests on these three, and so not on the importer.
	model.Network, model.Claim, model.Clip = chain.Network, chain.Claim, nil
	if chain.NNet != nil {
		model.Clip = chain.NNet.Clip()
		data, err = export.Marshal(chain.Network, nil)
	} else if slices.ContainsFunc(chain.ONNX.MetadataProps, func(e *onnxpb.Entry) bool { return !utf8.ValidString(e.GetValue()) }) {
		data = chainfile.WithoutMetadata(data) // onnx-go would refuse the file for a damaged certificate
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
		return nil, fmt.Errorf("%w: onnx-go and relu2onnx find different weights in the file", ErrRuntime)
	}
	return second, nil
}
