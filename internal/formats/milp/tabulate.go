package milp

import (
	"cmp"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// These are empirical.
const (
	// negligible is the part of a value's spread that is not worth a knot or a weight. No solver resolves it.
	negligible = 0x1p-36
	// Nor does one resolve this, in a value of any size.
	tiny = 0x1p-50
	// A line is compared with so many of its table's curves, before it becomes one more.
	maxCompared = 8
)

// slightest is the least change that counts in a value with the given range.
func slightest(values interval.Interval) float64 {
	return max(negligible*values.Width(), roundingBlur*values.Mag(), tiny)
}

// reader is an output, or the sum of a block, on its way to a row. Its true value is within drift of
// bias plus the entries, once each block that it reads has added its own.
type reader struct {
	entries []Entry
	bias    interval.Interval
	drift   float64
	output  bool
}

// part is what a reader takes from one block.
type part struct {
	*reader
	terms []term
	slope float64 // the weight of the block's sum itself

	line  line    // the terms, at the model's value of the block's sum
	miss  float64 // from the true terms to that
	curve int     // the line is about a constant plus this curve of the table
	scale float64 // times this, which may be 0
}

// table holds some functions of one column at the same knots. Any two knots, and any two values of a
// curve, have an exact difference.
type table struct{ curves []line }

func (t table) knots() int { return len(t.curves[0]) }

// tabulate returns the table for the parts of a block, whose sum has the given range and drift in the model.
func (r *reduction) tabulate(b *block, parts []part, span interval.Interval, drift float64) table {
	for i := range parts {
		p := &parts[i]
		p.line, p.miss = r.lineOf(b, 0, p.slope, p.terms)
		p.miss = interval.AddProductUp(p.miss, p.line.Steepest(), drift)
	}
	slices.SortStableFunc(parts, func(p, q part) int { return cmp.Compare(q.line.Values().Width(), p.line.Values().Width()) })
	var lines []line
	for i := range parts {
		p := &parts[i]
		if values := p.line.Values(); values.Width() <= slightest(values) {
			continue
		}
		if p.curve, p.scale = findMultiple(p.line, lines[:min(len(lines), maxCompared)]); p.scale == 0 {
			p.curve, p.scale, lines = len(lines), 1, append(lines, p.line)
		}
	}
	knots, bands := candidateKnots(lines, span), make([]float64, len(lines))
	for j, l := range lines {
		lines[j], bands[j] = make(line, len(knots)), slightest(l.Values())
		for i, x := range knots {
			lines[j][i] = polyline.Point{X: x, Y: l.At(x).Mid()}
		}
	}
	t := table{polyline.Thin(lines, bands)}
	for _, curve := range t.curves {
		snapValues(curve)
	}
	return t
}

// read adds a part to its reader, given the columns of the table's curves.
func (t table) read(p part, columns []int) {
	gap := p.line.Values() // of the true sum, which lies between the line's ends
	if p.scale != 0 {
		gap = p.line.Gap(p.scale, t.curves[p.curve])
		p.entries = append(p.entries, Entry{columns[p.curve], p.scale})
	}
	p.bias, p.drift = p.bias.Add(gap), interval.AddUp(p.drift, p.miss)
}

// findMultiple looks for a line of which l is a multiple, but for a constant. It returns a scale of 0 if there is none.
func findMultiple(l line, lines []line) (index int, scale float64) {
	byHeight := func(p, q polyline.Point) int { return cmp.Compare(p.Y, q.Y) }
	for i, m := range lines {
		low, high := slices.MinFunc(m, byHeight), slices.MaxFunc(m, byHeight)
		scale := (l.At(high.X).Mid() - l.At(low.X).Mid()) / (high.Y - low.Y)
		if l.Gap(scale, m).Width() <= slightest(l.Values()) {
			return i, scale
		}
	}
	return 0, 0
}

// gridFor returns a spacing for numbers in a range. Its multiples up to 4 times their size are floats.
func gridFor(values interval.Interval) float64 {
	_, exponent := math.Frexp(max(values.Mag(), 0x1p-900))
	return math.Ldexp(1, exponent-51)
}

func snap(x, grid float64, round func(float64) float64) float64 { return float64(round(x/grid) * grid) }

// candidateKnots returns the ends of a span and the corners of the lines, on a grid.
func candidateKnots(lines []line, span interval.Interval) []float64 {
	grid := gridFor(span)
	knots := []float64{snap(span.Lo, grid, math.Floor), snap(span.Hi, grid, math.Ceil)}
	for _, l := range lines {
		for _, p := range l[1 : len(l)-1] {
			knots = append(knots, snap(p.X, grid, math.Round))
		}
	}
	slices.Sort(knots)
	return slices.Compact(knots)
}

// snapValues puts a curve's values on a grid. A piece that is nearly level becomes level.
func snapValues(curve line) {
	grid, slack := gridFor(curve.Values()), slightest(curve.Values())
	for i := range curve {
		curve[i].Y = snap(curve[i].Y, grid, math.Round)
		if i > 0 && math.Abs(curve[i].Y-curve[i-1].Y) <= slack {
			curve[i].Y = curve[i-1].Y
		}
	}
}
