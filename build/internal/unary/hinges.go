package unary

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// pivot is the knot from which the hinges point outward. The middle one keeps their values,
// and so their rounding, smallest. An end may save a bias or two.
type pivot int

const (
	middleKnot pivot = iota
	firstKnot
	lastKnot
)

var pivots = []pivot{firstKnot, lastKnot, middleKnot}

// hingeLayout is the arrangement of the one row of hinges that all the lines of a skeleton read.
type hingeLayout struct {
	pivot pivot

	// careful spends a few neurons to round less: hinges are summed in groups first, and
	// large values are kept out of long sums.
	careful bool
}

// grouping groups the hinges of so many lines to suit a width, and returns the layers that they take.
func (t hingeLayout) grouping(hinges, lines, width int) (g block.Grouping, layers int) {
	switch {
	case hinges == 1:
		return block.Grouping{}, 0
	case width > 0 && hinges > width:
		size := max(width-lines-1, 1)
		return block.Grouping{Size: size, Abreast: 1}, (hinges + size - 1) / size
	case t.careful:
		return block.Grouping{Size: 1 + int(math.Sqrt(float64(hinges))), Stored: true, PivotApart: true}, 2
	}
	return block.Grouping{}, 1
}

// centre returns the index of the pivot.
func (t hingeLayout) centre(knots []float64) int {
	switch t.pivot {
	case firstKnot:
		return 0
	case lastKnot:
		return len(knots) - 1
	}
	middle := interval.Interval{Lo: knots[0], Hi: knots[len(knots)-1]}.Mid()
	i, _ := slices.BinarySearch(knots, middle)
	if i > 0 && middle-knots[i-1] < knots[i]-middle {
		i--
	}
	return i
}
