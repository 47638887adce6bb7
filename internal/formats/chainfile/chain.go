// Package chainfile reads a plain chain from an ONNX or .nnet file: dense layers with Relu between them,
// whose stored weights are just what a runtime multiplies. docs/file-format.md says what it accepts.
//
// A proof is about the network and claim that [Read] returns. It accepts by a short list, and folds or
// rewrites nothing. A file that it accepts is also safe to hand to a decoder that checks less.
//
// The general importer starts from the same parts. Those that return no error call [Refuse].
package chainfile

import (
	"math"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/network"
)

const (
	// MaxWidth limits the elements of one sample in a value that is computed.
	MaxWidth = 1 << 21
	// MaxSize limits the numbers in a stored tensor.
	MaxSize = math.MaxInt32
	// MaxRank limits the axes of a tensor.
	MaxRank = 32
)

// Chain is a file that is a plain chain.
type Chain struct {
	Network *network.Network
	// Claim is nil, or fits the network.
	Claim *claim.Claim
	// Batch is the number of samples in a run of an ONNX file, or 0 if any will do.
	Batch int

	// One of these is the file. Network stands for NNet only inside its Clip, which holds the claim's box.
	ONNX *ONNX
	NNet *NNet

	size int
}

// Size returns the length of the file, or 0 for a chain that was not read from one.
func (c *Chain) Size() int {
	if c == nil {
		return 0
	}
	return c.size
}

// Read returns the chain in a file, or says why there is none. Its network and claim share no memory with data.
func Read(data []byte) (c *Chain, err error) {
	var notChain error
	if err := Catch(func() {
		if IsNNet(data) {
			c, notChain = OpenNNet(data).Chain()
		} else {
			c, notChain = OpenONNX(data).Chain()
		}
	}); err != nil {
		return nil, err
	}
	return c, notChain
}
