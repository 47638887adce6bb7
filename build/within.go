package build

import "github.com/relu2onnx/relu2onnx/build/block"

// Limits returns MaxDepth and MaxWidth, which a rewrite of the network must keep to.
func (f Formula) Limits() (depth, width int) { return f.MaxDepth, f.MaxWidth }

// Within returns f with another MaxDepth and MaxWidth.
func (f Formula) Within(depth, width int) block.Builder {
	f.MaxDepth, f.MaxWidth = depth, width
	return f
}
