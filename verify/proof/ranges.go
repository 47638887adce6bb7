package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Ranges encloses, for each layer, the value of every row before its relu, in exact
// arithmetic and for all real inputs in the box. The last layer's rows are the outputs.
//
// The ranges are never looser than those of interval arithmetic, and are unbounded where a
// value may overflow float64. They come from ever finer grids, each of which gives an enclosure
// of its own. The further they are from the values that samples reach, the more work is allowed.
func Ranges(ctx context.Context, n *network.Network, box formula.Box) ([][]interval.Interval, error) {
	ctx = cmp.Or(ctx, context.Background())
	if err := checkBox(n, box); err != nil {
		return nil, err
	}
	progress.Start(ctx, "bounding the neurons", 0)
	c, err := newCircuit(n)
	if err != nil {
		return rowRanges(n, box, func(int) interval.Interval { return interval.Entire() }), nil
	}
	r, reached := newRanger(ctx, n, c, box), sampleRanges(n, box)
	grid, err := r.refine(ctx, reached)
	if err == nil {
		err = r.polish(ctx, grid, reached[n.Depth()-1])
	}
	if err != nil {
		return nil, err
	}
	return r.ranges(), nil
}

// Switching counts the hidden neurons whose [Ranges] hold both signs. Each of the others is
// linear or 0 on all of the box.
func Switching(ranges [][]interval.Interval) (count int) {
	for _, layer := range ranges[:max(len(ranges)-1, 0)] {
		for _, r := range layer {
			if r.Lo < 0 && r.Hi > 0 {
				count++
			}
		}
	}
	return count
}

// rowRanges runs interval arithmetic through a network, and keeps each row within what is known of it.
// The rows are numbered through all layers.
func rowRanges(n *network.Network, box formula.Box, known func(row int) interval.Interval) [][]interval.Interval {
	ranges, inputs, row := make([][]interval.Interval, n.Depth()), box, 0
	for k, layer := range n.Layers() {
		ranges[k] = make([]interval.Interval, layer.Outputs())
		outputs := make([]interval.Interval, layer.Outputs())
		for i := range outputs {
			sum := interval.Point(layer.Bias(i))
			for j, w := range layer.Terms(i) {
				sum = sum.Add(inputs[j].Scale(w))
			}
			ranges[k][i] = sum.Meet(known(row))
			row++
			outputs[i] = ranges[k][i].Relu()
		}
		inputs = outputs
	}
	return ranges
}

func checkBox(n *network.Network, box formula.Box) error {
	if err := n.Validate(); err != nil {
		return err
	}
	return checkSides(box, n.Inputs())
}

func checkSides(box formula.Box, inputs int) error {
	invalid := func(side interval.Interval) bool { return !side.IsFinite() || side.Lo > side.Hi }
	if len(box) != inputs || slices.ContainsFunc(box, invalid) {
		return fmt.Errorf("proof: the box must have one finite range for each of the network's %d inputs", inputs)
	}
	return nil
}
