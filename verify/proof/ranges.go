package proof

import (
	"context"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/internal/progress"
	"github.com/relu2onnx/relu2onnx/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// The limits of [Ranges]: a few seconds of work, in no more cells than can help.
const (
	rangeWork  = 1 << 27
	rangeCells = 1 << 10
)

// Ranges encloses, for each layer, the value of every row before its relu, in exact
// arithmetic and for all real inputs in the box. The last layer's rows are the outputs.
//
// A fixed amount of work makes the ranges as tight as it can. They are never looser than
// those of interval arithmetic, and are unbounded where a value may overflow float64.
func Ranges(ctx context.Context, n *network.Network, box formula.Box) ([][]interval.Interval, error) {
	if err := checkBox(n, box); err != nil {
		return nil, err
	}
	progress.Start(ctx, "bounding the neurons", 0)
	var spans []interval.Interval
	c, err := newCircuit(n)
	if err == nil {
		if spans, err = c.spans(ctx, box); err != nil {
			return nil, err
		}
	}
	ranges, inputs := make([][]interval.Interval, n.Depth()), box
	for k, layer := range n.Layers() {
		outputs := make([]interval.Interval, layer.Outputs())
		for i := range outputs {
			sum := interval.Point(layer.Bias(i))
			for j, w := range layer.Terms(i) {
				sum = sum.Add(inputs[j].Scale(w))
			}
			if spans != nil && !c.lanes[k+1][i].copied {
				sum = sum.Meet(c.units[c.lanes[k+1][i].unit].sum(spans))
			}
			ranges[k], outputs[i] = append(ranges[k], sum), sum.Relu()
		}
		inputs = outputs
	}
	return ranges, nil
}

// Switching counts the hidden neurons whose [Ranges] hold both signs. Each of the others is
// linear or 0 on all of the box.
func Switching(ranges [][]interval.Interval) (count int) {
	for _, layer := range ranges[:len(ranges)-1] {
		for _, r := range layer {
			if r.Lo < 0 && r.Hi > 0 {
				count++
			}
		}
	}
	return count
}

func checkBox(n *network.Network, box formula.Box) error {
	if len(box) != n.Inputs() || slices.ContainsFunc(box, func(side interval.Interval) bool { return !side.IsFinite() || side.Lo > side.Hi }) {
		return fmt.Errorf("proof: the box must have one finite range for each of the network's %d inputs", n.Inputs())
	}
	return nil
}

// spans encloses every node on the box. It covers the box with ever finer grids, each of
// which gives an enclosure of its own.
func (c *circuit) spans(ctx context.Context, box formula.Box) ([]interval.Interval, error) {
	b := newBasis(len(box))
	crew := newCrew(func() *surveyor { return newSurveyor(c, newReducer(ctx, c, b, rangeWork)) })
	spans := slices.Repeat([]interval.Interval{interval.Entire()}, len(c.reads))
	var spent int64
	for grid := []formula.Box{box}; ; {
		found, work := make([][]interval.Interval, len(grid)), make([]int64, len(grid))
		err := crew.each(ctx, len(grid), func(s *surveyor, i int) {
			found[i] = s.exactSpans(grid[i])
			work[i] = s.work
		})
		if err != nil {
			return nil, err
		}
		for id := range spans {
			hull := found[0][id]
			for _, cell := range found {
				hull = hull.Hull(cell[id])
			}
			spans[id] = spans[id].Meet(hull)
		}
		next, finer := 2*slices.Max(work)*int64(len(grid)), []formula.Box(nil)
		for i, cell := range grid {
			if plane := halve(cell, box); plane.axis >= 0 {
				halves := plane.split(cell)
				finer = append(finer, halves[:]...)
			}
			spent += work[i]
		}
		if len(finer) < 2*len(grid) || len(finer) > rangeCells || spent+next > rangeWork {
			break
		}
		grid = finer
	}
	for _, n := range c.graph.nodes {
		spans[n.id] = spans[n.id].Meet(crew[0].propagate(n, spans))
	}
	return spans, nil
}

// exactSpans encloses every node on one cell.
func (s *surveyor) exactSpans(box formula.Box) []interval.Interval {
	s.begin(box)
	bounded := true
	for _, n := range s.graph.nodes {
		if bounded = bounded && s.visit(n, 0); !bounded {
			s.spans[n.id] = interval.Entire()
		}
	}
	return slices.Clone(s.spans)
}
