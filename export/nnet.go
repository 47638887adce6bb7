package export

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

var errLongText = errors.New("export: the .nnet file would take over 2 GB: build a smaller network, or write ONNX")

// nnet returns the text of n. Readers clip the inputs to the header's box, so
// without a claim that is the whole range of the type.
func nnet(n *network.Network, c *claim.Claim, claimText []byte) ([]byte, error) {
	sizes, least := []int{n.Inputs()}, 0.0
	for _, l := range n.Layers() {
		sizes, least = append(sizes, l.Outputs()), least+float64(float64(len("0,")*l.Outputs())*float64(l.Inputs()))
	}
	if least > onnxpb.MaxSize {
		return nil, errLongText
	}
	text := fmt.Appendf(nil, "// Written by %s.\n// %s: %v\n", producer, claim.TypeKey, n.Type())
	lows, highs := slices.Repeat([]float64{-n.Type().Max()}, n.Inputs()), slices.Repeat([]float64{n.Type().Max()}, n.Inputs())
	if c != nil {
		text = fmt.Appendf(text, "// %s: %s\n", claim.MetadataKey, claimText)
		for i, side := range c.Box {
			lows[i], highs[i] = side.Lo, side.Hi
		}
	}
	text = fmt.Appendf(text, "%d,%d,%d,%d,\n", n.Depth(), n.Inputs(), n.Outputs(), slices.Max(sizes))
	for _, size := range sizes {
		text = fmt.Appendf(text, "%d,", size)
	}
	text = append(text, "\n0,\n"...)
	for _, line := range [][]float64{lows, highs, make([]float64, n.Inputs()+1), slices.Repeat([]float64{1}, n.Inputs()+1)} {
		text = appendLine(text, line...)
	}
	for _, l := range n.Layers() {
		row := make([]float64, l.Inputs())
		for i := range l.Outputs() {
			clear(row)
			for j, w := range l.Terms(i) {
				row[j] = w
			}
			if text = appendLine(text, row...); len(text) > onnxpb.MaxSize {
				return nil, errLongText
			}
		}
		for i := range l.Outputs() {
			text = appendLine(text, l.Bias(i))
		}
	}
	return text, nil
}

// appendLine writes the digits of a float64 whatever the network's type, since that is what readers parse into.
func appendLine(text []byte, values ...float64) []byte {
	for _, v := range values {
		text = append(strconv.AppendFloat(text, v, 'g', -1, 64), ',')
	}
	return append(text, '\n')
}
