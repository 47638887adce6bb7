package grid

import (
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Interpolation is a rule for reading a grid between its points.
type Interpolation string

const (
	// Linear is multilinear: linear in each input, on each cell.
	Linear Interpolation = "linear"
	// Cubic is the tensor product of not-a-knot cubic splines. Along an axis of two points
	// it is their line, and of three their parabola.
	Cubic Interpolation = "cubic"
)

// Interpolant is the function that a rule makes of values on a grid. It is one polynomial
// on each cell, and those of the outermost cells go on past the grid's span. It implements
// claim.Target, and is safe for concurrent use.
type Interpolant struct {
	axes  [][]float64
	terms int // of a cell's polynomial in one input: 2 or 4

	// data[j][set] holds output j at every point of the grid, differentiated twice in each
	// input whose bit is in the set. A linear rule has the empty set only.
	data [][][]interval.Interval

	inner *cellRange // see [Interpolant.Within]
}

// Interpolate returns the interpolant of real values that are given by enclosures, laid
// out as in a valid [Grid]. It keeps the slices.
func Interpolate(rule Interpolation, axes [][]float64, outputs ...[]interval.Interval) (*Interpolant, error) {
	if rule != Linear && rule != Cubic {
		return nil, fmt.Errorf("there is no interpolation %.40q: use %s or %s", rule, Linear, Cubic)
	}
	f := &Interpolant{axes: axes, terms: 2}
	for _, values := range outputs {
		f.data = append(f.data, [][]interval.Interval{values})
	}
	if rule == Linear {
		return f, nil
	}
	f.terms = 4
	for a, axis := range axes {
		spline, stride := newNotAKnot(axis), int(Stride(axes, a))
		for j, sets := range f.data {
			for _, values := range sets {
				second := slices.Clone(values)
				eachLine(second, stride, make([]interval.Interval, len(axis)), spline.differentiate)
				if !interval.AllFinite(second) {
					return nil, errors.New("the spline's derivatives overflow: rescale the table, or interpolate linearly")
				}
				f.data[j] = append(f.data[j], second)
			}
		}
	}
	return f, nil
}

// eachLine lets change replace every line of a tensor along one axis, in a buffer of
// that length.
func eachLine(tensor []interval.Interval, stride int, line []interval.Interval, change func([]interval.Interval)) {
	for block := 0; block < len(tensor); block += len(line) * stride {
		for first := block; first < block+stride; first++ {
			for i := range line {
				line[i] = tensor[first+i*stride]
			}
			change(line)
			for i, v := range line {
				tensor[first+i*stride] = v
			}
		}
	}
}

// Inputs returns the number of axes.
func (f *Interpolant) Inputs() int {
	if f == nil {
		return 0
	}
	return len(f.axes)
}

// Outputs returns the number of values at each point.
func (f *Interpolant) Outputs() int {
	if f == nil {
		return 0
	}
	return len(f.data)
}

// Eval sets out to the outputs at x.
func (f *Interpolant) Eval(x, out []float64) error {
	enclosed := make([]interval.Interval, len(out))
	err := f.Enclose(interval.Points(x), enclosed)
	for j, v := range enclosed {
		out[j] = v.Mid()
	}
	return err
}

// Enclose sets out to intervals that hold the outputs on all of a finite box, in a time
// that grows with the cells that the box meets.
//
// On its part of each cell, a polynomial is a weighted mean of its Bernstein coefficients.
// For a linear rule those are the values at the corners, so the range is sharp.
func (f *Interpolant) Enclose(box formula.Box, out []interval.Interval) error {
	if f.Inputs() == 0 {
		return errors.New("the interpolant is empty: make one with NewLookup")
	}
	if len(box) != f.Inputs() || len(out) != f.Outputs() || !interval.AllFinite(box) {
		return fmt.Errorf("the interpolant takes %d finite inputs and gives %d outputs", f.Inputs(), f.Outputs())
	}
	if !slices.ContainsFunc(box, func(side interval.Interval) bool { return !side.IsPoint() }) {
		f.enclosePoint(box, out)
		return nil
	}
	p := f.newPatch()
	for j := range out {
		first := true
		for cell := range f.cells(box).all {
			p.load(j, cell)
			for a, side := range box {
				p.toBernstein(a, f.part(a, cell[a], side))
			}
			if first {
				out[j], first = p.coefficients[0], false
			}
			for _, c := range p.coefficients {
				out[j] = out[j].Hull(c)
			}
		}
	}
	return nil
}

// enclosePoint puts in one input after another, so that each leaves fewer coefficients. Neighbouring cells
// agree where they meet, so one is enough. At u past the start of a cell and w before its end, with h = u + w,
// the spline with values y and second derivatives m is
//
//	y0 + (y1 - y0) u/h - (m0 (h + w) + m1 (h + u)) u w/(6h)
func (f *Interpolant) enclosePoint(x formula.Box, out []interval.Interval) {
	at, size := f.cells(x).last, 1
	var weights [MaxInputs][3]interval.Interval // of y1 - y0, m0 and m1
	for a := range x {
		start, end := f.axes[a][at[a]], interval.Point(f.axes[a][at[a]+1])
		u, w, h := x[a].Shift(-start), end.Sub(x[a]), end.Shift(-start)
		t := u.Div(h)
		if weights[a][0], size = t, size*f.terms; f.terms == 4 {
			bow := t.Mul(w).Div(interval.Point(-6))
			weights[a][1], weights[a][2] = bow.Mul(h.Add(w)), bow.Mul(h.Add(u))
		}
	}
	var room [4 * 4 * 4]interval.Interval
	for j := range out {
		c := room[:size]
		f.gather(c, j, at)
		for _, weight := range weights[:len(x)] {
			n := len(c) / f.terms
			for i, y0 := range c[:n] {
				change := c[n+i].Sub(y0).Mul(weight[0])
				if f.terms == 4 {
					change = change.Add(c[2*n+i].Mul(weight[1])).Add(c[3*n+i].Mul(weight[2]))
				}
				c[i] = y0.Add(change)
			}
			c = c[:n]
		}
		out[j] = c[0]
	}
}

// SeriesCells is the most cells over which [Interpolant.Series] says anything.
const SeriesCells = 1 << 12

// Series returns the series of the outputs, given one for each input, and otherwise nil.
//
// It encloses the partial derivatives over the inputs' values, cell by cell, and applies
// the chain rule. Where cells meet, a linear rule is Lipschitz and a cubic one has a
// Lipschitz second derivative, so the series then ends at the degree of the rule.
func (f *Interpolant) Series(inputs []interval.Series) []interval.Series {
	if len(inputs) == 0 || len(inputs) != f.Inputs() || slices.ContainsFunc(inputs, func(s interval.Series) bool { return len(s) == 0 }) {
		return nil
	}
	box, steps, order := make(formula.Box, len(inputs)), make([]interval.Series, len(inputs)), inputs[0].Order()
	for a, s := range inputs {
		box[a], order = s[0], min(order, s.Order())
		steps[a] = slices.Clone(s)
		steps[a][0] = interval.Interval{}
	}
	out, cells := make([]interval.Series, f.Outputs()), f.cells(box)
	for j := range out {
		known := 0
		out[j] = make(interval.Series, order+1)
		if interval.AllFinite(box) && cells.count() <= SeriesCells {
			if known = copy(out[j], f.horner(f.derivatives(j, box), steps)); cells.count() > 1 {
				known = min(known, f.terms)
			}
		}
		for k := known; k <= order; k++ {
			out[j][k] = interval.Entire()
		}
	}
	return out
}

// Degree returns that of a cell's polynomial in each input.
func Degree(f *Interpolant) int { return f.terms - 1 }

// Polynomial encloses the coefficients of an output in powers of x - at, with that of the last input varying
// fastest. The box holds that point, and has no joint inside.
func Polynomial(f *Interpolant, output int, box formula.Box, at []float64) []interval.Interval {
	p := f.newPatch()
	p.load(output, f.Within(box).cells(box).first)
	for a, x := range at {
		p.expand(a, x)
	}
	return p.coefficients
}

// derivatives encloses an output's Taylor coefficients about every point of a box.
func (f *Interpolant) derivatives(output int, box formula.Box) (all []interval.Interval) {
	p := f.newPatch()
	for cell := range f.cells(box).all {
		p.load(output, cell)
		// Large terms cancel on the way to the middle, while all the intervals are narrow.
		for a, side := range box {
			p.expand(a, f.part(a, cell[a], side).Mid())
		}
		for a, side := range box {
			if part := f.part(a, cell[a], side); !part.IsPoint() {
				p.along(a, func(c []interval.Interval) { shift(c, part.Shift(-part.Mid())) })
			}
		}
		if all == nil {
			all = slices.Clone(p.coefficients)
		}
		for i, c := range p.coefficients {
			all[i] = all[i].Hull(c)
		}
	}
	return all
}

// horner puts one series in for each variable of a polynomial with a cube of coefficients.
func (f *Interpolant) horner(coefficients []interval.Interval, variables []interval.Series) interval.Series {
	size := len(coefficients) / f.terms
	var sum interval.Series
	for k := f.terms - 1; k >= 0; k-- {
		term := interval.Constant(coefficients[k*size], variables[0].Order())
		if len(variables) > 1 {
			term = f.horner(coefficients[k*size:][:size], variables[1:])
		}
		if sum != nil {
			term = term.Add(sum.Mul(variables[0]))
		}
		sum = term
	}
	return sum
}
