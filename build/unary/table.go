package unary

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/build/curve"
	"github.com/relu2onnx/relu2onnx/interval"
)

// pivot is the knot from which the hinges point outward. The middle one keeps their values,
// and so their rounding, smallest. An end may save a bias or two.
type pivot int

const (
	middleKnot pivot = iota
	firstKnot
	lastKnot
)

// table is the arrangement of the one row of hinges that all the lines of a skeleton read.
type table struct {
	pivot pivot
	tree  bool // the hinges are summed in groups first, which rounds less

	group  int  // the number of hinges that are summed at a time
	serial bool // each group has a layer of its own
}

// arrange groups the hinges of so many lines to suit a width, and returns their depth.
func (t *table) arrange(hinges, lines, width int) (layers int) {
	t.group, t.serial = hinges, width > 0 && hinges > width
	switch {
	case hinges == 1:
		return 0
	case t.serial:
		t.group = max(width-lines-1, 1)
		return (hinges + t.group - 1) / t.group
	case t.tree:
		t.group = 1 + int(math.Sqrt(float64(hinges)))
		return 2
	}
	return 1
}

// wire returns the value at z of each line of the skeleton. The ideal z lies between their ends.
func (t table) wire(c *block.Circuit, z block.Signal, s *skeleton) map[*skeleton]block.Signal {
	knots, parts := s.knots(), s.parts()
	centre := 0
	switch t.pivot {
	case middleKnot:
		centre, _ = slices.BinarySearch(knots, interval.Interval{Lo: knots[0], Hi: knots[len(knots)-1]}.Mid())
	case lastKnot:
		centre = len(knots) - 1
	}
	// There is one hinge for each cell, at its end nearer the pivot.
	var hinges []block.Hinge
	for i := range len(knots) - 1 {
		if i < centre {
			hinges = append(hinges, block.Hinge{Knot: knots[i+1], Left: true})
		} else {
			hinges = append(hinges, block.Hinge{Knot: knots[i]})
		}
	}
	sums := make([][]block.Signal, len(parts))
	for k, part := range parts {
		sums[k] = []block.Signal{block.Constant(lineAt(part.line, knots[centre]))}
		if len(hinges) == 1 {
			sums[k] = append(sums[k], z.Shift(-knots[centre]).Times(part.line.Slope(0)))
		}
	}
	for first := 0; len(hinges) > 1 && first < len(hinges); {
		group := hinges[first:min(first+t.group, len(hinges))]
		row := c.Hinges(z, group...)
		for k, part := range parts {
			sum := row.CombineEnclosed(bends(part.line, knots, centre, first, len(group))...)
			if len(group) < len(hinges) && !t.serial {
				sum = c.Store(sum)
			}
			sums[k] = append(sums[k], sum)
		}
		if first += len(group); t.serial { // z - knots[0] is never negative
			z = c.Relu(z.Shift(-knots[0])).Shift(knots[0])
		}
	}
	lines := map[*skeleton]block.Signal{}
	for k, part := range parts {
		lines[part] = c.Accumulate(sums[k]...).Narrow(span(part.line))
	}
	return lines
}

// bends returns the weights of count hinges, from that of the given cell on: what each adds
// to the outward slope of the line.
func bends(line curve.Line, knots []float64, centre, first, count int) []interval.Interval {
	weights := make([]interval.Interval, count)
	for j := range weights {
		i, inward := first+j, first+j-1
		if i < centre {
			inward = i + 1
		}
		own := piece(line, knots[i])
		if i == centre || i == centre-1 {
			weights[j] = line.Slope(own)
		} else if other := piece(line, knots[inward]); other != own {
			weights[j] = line.Slope(own).Sub(line.Slope(other))
		}
		if i < centre {
			weights[j] = weights[j].Neg()
		}
	}
	return weights
}

// span returns the range of a line between its ends.
func span(line curve.Line) interval.Interval {
	values := interval.Point(line.Points[0].Y)
	for _, p := range line.Points {
		values = values.Hull(interval.Point(p.Y))
	}
	return values
}
