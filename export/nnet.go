package export

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/network"
)

var errLongText = &limits.TooLargeError{
	What: "bytes, the 2 GB that can be read back", Limit: limits.FileBytes,
	Remedy: errors.New("build a smaller network, or write ONNX"),
}

// nnet returns the text of n. Readers clip the inputs to the header's box, so
// without a claim that is the whole range of the type.
func nnet(n *network.Network, c *claim.Claim, metadata []*onnxpb.Entry) ([]byte, error) {
	if limits.SizeOf(n).Entries > limits.FileBytes/int64(len("0,")) {
		return nil, errLongText
	}
	sizes := []int{n.Inputs()}
	for _, l := range n.Layers() {
		sizes = append(sizes, l.Outputs())
	}
	file := nnetText{text: fmt.Appendf(nil, "// Written by %s.\n// %s: %v\n", producer, claim.TypeKey, n.Type())}
	limit := n.Type().Max()
	if n.Inputs()*longestNumber >= longestLine {
		limit = math.Inf(1) // clips no more, and is short
	}
	lows, highs := slices.Repeat([]float64{-limit}, n.Inputs()), slices.Repeat([]float64{limit}, n.Inputs())
	for _, entry := range metadata {
		file.comment(entry.GetKey() + ": " + entry.GetValue())
	}
	if c != nil {
		for i, side := range c.Box {
			lows[i], highs[i] = side.Lo, side.Hi
		}
	}
	file.counts(n.Depth(), n.Inputs(), n.Outputs(), slices.Max(sizes))
	file.counts(sizes...)
	for _, line := range [][]float64{{0}, lows, highs, make([]float64, n.Inputs()+1), slices.Repeat([]float64{1}, n.Inputs()+1)} {
		file.numbers(line...)
	}
	for _, l := range n.Layers() {
		row := make([]float64, l.Inputs())
		for i := range l.Outputs() {
			clear(row)
			for j, w := range l.Terms(i) {
				row[j] = w
			}
			if file.numbers(row...); file.err != nil {
				return nil, file.err
			}
		}
		for i := range l.Outputs() {
			file.numbers(l.Bias(i))
		}
	}
	return file.text, nil
}
