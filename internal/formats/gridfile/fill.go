package gridfile

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
)

// Fill is a rule for the values that a table lacks. The zero value leaves them an error.
// Digests cover what the rules give, so no bit of that may change.
type Fill string

// Each rule interpolates linearly along a line of the grid. They differ past the line's ends.
const (
	Extend Fill = "extend" // reflects the line in its last point
	Hold   Fill = "hold"   // keeps the last value
)

// complete replaces each NaN among the grid's values.
func (rule Fill) complete(g *grid.Grid) error {
	for _, values := range g.Values {
		for _, v := range values {
			if math.IsNaN(v) {
				g.Filled++
			}
		}
		// A pass completes each line that has a value, so no axis needs two.
		for left := sheet.Span(0, len(g.Axes)); slices.ContainsFunc(values, math.IsNaN); {
			if len(left) == 0 {
				return errors.New("an output has no value at any point: leave it out")
			}
			a, err := chooseAxis(g, values, left)
			if err != nil {
				return err
			}
			for l := range lines(g, values, a) {
				rule.completeLine(l)
			}
			left = slices.DeleteFunc(left, func(b int) bool { return b == a })
		}
	}
	if g.Filled > 0 {
		g.Fill = string(rule)
	}
	return nil
}

// line is the points of a grid that differ in one input only.
type line struct {
	axis          []float64
	values        []float64 // of the whole grid
	first, stride int
	x, y          []float64 // the points that have a value
}

// lines yields those along an axis. Each reuses the last one's slices.
func lines(g *grid.Grid, values []float64, a int) iter.Seq[line] {
	return func(yield func(line) bool) {
		l := line{axis: g.Axes[a], values: values, stride: int(grid.Stride(g.Axes, a))}
		for n := range len(values) / len(l.axis) {
			l.first, l.x, l.y = n/l.stride*l.stride*len(l.axis)+n%l.stride, l.x[:0], l.y[:0]
			for i, x := range l.axis {
				if y := values[l.first+i*l.stride]; !math.IsNaN(y) {
					l.x, l.y = append(l.x, x), append(l.y, y)
				}
			}
			if !yield(l) {
				return
			}
		}
	}
}

// chooseAxis returns the last of the axes along which the fewest lines have a single value.
// Such a line can only be level. That will do at the tip of a map, but inside it would be a ridge.
func chooseAxis(g *grid.Grid, values []float64, axes []int) (best int, err error) {
	best, fewest := -1, math.MaxInt
	for _, a := range slices.Backward(axes) {
		single, inner := 0, -1
		for l := range lines(g, values, a) {
			if len(l.x) != 1 {
				continue
			}
			if single++; inner < 0 && !isAtEdge(g, int64(l.first), a) {
				inner = l.first + slices.Index(l.axis, l.x[0])*l.stride
			}
		}
		if inner >= 0 {
			err = cmp.Or(err, sheet.Advise("the value at %s is the only one along %.40s, which is too little to fill from: correct it, remove it or add another; or "+chooseColumns,
				grid.Describe(g, int64(inner)), g.Variables[a]))
		} else if single < fewest {
			best, fewest = a, single
		}
	}
	if best < 0 {
		return 0, err
	}
	return best, nil
}

// isAtEdge reports whether a point is at an end of some axis other than a.
func isAtEdge(g *grid.Grid, point int64, a int) bool {
	for b, axis := range g.Axes {
		if i := int(point / grid.Stride(g.Axes, b) % int64(len(axis))); b != a && (i == 0 || i == len(axis)-1) {
			return true
		}
	}
	return false
}

func (rule Fill) completeLine(l line) {
	if len(l.x) == 0 {
		return
	}
	clamp := func(x float64) float64 { return min(max(x, l.x[0]), l.x[len(l.x)-1]) }
	for i, x := range l.axis {
		end := clamp(x)
		y := l.at(end)
		// The slope is taken over as long a stretch as it is used for, where the line is that long.
		// That of the last two points would magnify their noise if they are close.
		if mirror := clamp(end - (x - end)); rule == Extend && mirror != end {
			y = through(end, y, mirror, l.at(mirror), x)
		}
		l.values[l.first+i*l.stride] = y
	}
}

// at interpolates between the points that have a value.
func (l line) at(x float64) float64 {
	i, found := slices.BinarySearch(l.x, x)
	if found {
		return l.y[i]
	}
	return through(l.x[i-1], l.y[i-1], l.x[i], l.y[i], x)
}

func through(x0, y0, x1, y1, x float64) float64 { return y0 + float64((y1-y0)*((x-x0)/(x1-x0))) }
