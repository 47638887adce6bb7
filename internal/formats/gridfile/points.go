package gridfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// points are the rows of a table in long form. An output that is NaN is missing.
type points struct {
	header          sheet.Record
	lines           []int // in the file, of each row
	inputs, outputs []column
	dropped         []column // those that could be inputs too, so must agree wherever a point is repeated
	fill            Fill
	ragged          bool // whole points may be missing too
}

// grid sorts the points, merges those that are repeated, and fills in or refuses what is missing.
func (p points) grid() (*grid.Grid, error) {
	if len(p.inputs) > grid.MaxInputs {
		return nil, sheet.Advise("%d columns would be inputs, and at most %d can be: "+chooseColumns, len(p.inputs), grid.MaxInputs)
	}
	g, names := &grid.Grid{}, []string(nil)
	places, size := make([]int64, len(p.lines)), int64(1) // below 2^63, as no axis has 2^21 points
	for _, input := range p.inputs {
		axis := distinct(input.numbers)
		for row, v := range input.numbers {
			i, _ := slices.BinarySearch(axis, v)
			places[row] = places[row]*int64(len(axis)) + int64(i)
		}
		g.Axes, names = append(g.Axes, axis), append(names, p.header.Cell(input.index))
		size *= int64(len(axis))
	}
	g.Variables = variables(names...)
	if present := distinct(places); size > int64(len(present)) {
		if err := p.refuseMissing(g, present, size); err != nil {
			return nil, err
		}
	}
	for _, c := range p.dropped {
		if _, repeats := p.merge(c, places, size); repeats != nil {
			return nil, errors.New("a column that is left out tells points apart")
		}
	}
	for j, c := range p.outputs {
		if slices.ContainsFunc(c.numbers, math.IsNaN) { // even if a repeat has the value, only a rule lets the file be read
			g.Fill = string(p.fill)
		}
		values, repeats := p.merge(c, places, size)
		for _, r := range repeats {
			r.Output = j
			g.Repeats = append(g.Repeats, r)
		}
		g.Values = append(g.Values, values)
	}
	return g, p.fill.complete(g)
}

// merge puts a column's numbers in their places. Where several differ, it takes the middle of their range.
func (p points) merge(c column, places []int64, size int64) (values []float64, repeats []grid.Repeat) {
	values = slices.Repeat([]float64{math.NaN()}, int(size))
	firstLines, at := make([]int, size), map[int64]*grid.Repeat{}
	for row, v := range c.numbers {
		place, line := places[row], p.lines[row]
		switch first, r := values[place], at[place]; {
		case math.IsNaN(first):
			values[place], firstLines[place] = v, line
		case v != first && !math.IsNaN(v):
			if r == nil {
				r = &grid.Repeat{Point: int(place), Range: interval.Point(first), Rows: [2]int{firstLines[place], firstLines[place]}}
				at[place] = r
			}
			if v < r.Range.Lo {
				r.Range.Lo, r.Rows[0] = v, line
			} else if v > r.Range.Hi {
				r.Range.Hi, r.Rows[1] = v, line
			}
		}
	}
	for _, place := range slices.Sorted(maps.Keys(at)) {
		values[place], repeats = at[place].Range.Mid(), append(repeats, *at[place])
	}
	return values, repeats
}

// distinct returns the numbers ascending, and each once.
func distinct[T cmp.Ordered](numbers []T) []T {
	sorted := slices.Clone(numbers)
	slices.Sort(sorted)
	return slices.Clone(slices.Compact(sorted))
}

// refuseMissing returns the error for a grid that lacks points, unless they are to be filled in.
func (p points) refuseMissing(g *grid.Grid, present []int64, size int64) error {
	gap := 0
	for gap < len(present) && present[gap] == int64(gap) {
		gap++
	}
	err := fmt.Errorf("the grid is missing %d of its %d points, the first at %s", size-int64(len(present)), size, grid.Describe(g, int64(gap)))
	switch {
	case isScattered(g, present):
		return sheet.Extend(err, ", since the points are scattered, and those are not read: round the inputs to their set points, resample on a grid, or "+chooseColumns)
	case p.ragged && size > grid.MaxValues/int64(len(p.outputs)):
		return fmt.Errorf("once filled, %w", grid.ErrTooLarge)
	case p.ragged:
		return nil
	}
	const fill = "; if they cannot be had, give Fill to interpolate them"
	// If they are few, an input that only one row has may be mistyped.
	for a, input := range p.inputs {
		counts := map[float64]int{}
		for _, v := range input.numbers {
			counts[v]++
		}
		isAlone := func(v float64) bool { return counts[v] == 1 }
		row := slices.IndexFunc(input.numbers, isAlone)
		if row >= 0 && !slices.ContainsFunc(input.numbers[row+1:], isAlone) && 2*int64(len(counts)) < size && size <= 2*int64(len(p.lines)) {
			return sheet.Extend(err, ": add their rows, or correct %s, where alone %.40s is %v"+fill, sheet.Place(p.lines[row], input.index), g.Variables[a], input.numbers[row])
		}
	}
	return sheet.Extend(err, ": give a row for every combination of the inputs, or "+chooseColumns+fill)
}

// isScattered reports whether, along each input, most points are alone on their line of the grid, or more than
// a slip would leave so inside it, as where the inputs were measured and not set.
func isScattered(g *grid.Grid, present []int64) bool {
	const linesPerSlip = 10 // empirical
	for a, axis := range g.Axes {
		onLine, step := map[int64]int{}, grid.Stride(g.Axes, a)
		for _, place := range present {
			onLine[place-place/step%int64(len(axis))*step]++
		}
		alone, inside := 0, 0
		for first, count := range onLine {
			if count == 1 {
				alone++
			}
			if count == 1 && !isAtEdge(g, first, a) {
				inside++
			}
		}
		if 2*alone <= len(present) && inside <= 1+len(onLine)/linesPerSlip {
			return false
		}
	}
	return true
}
