package sensitivity

import (
	"context"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Target is a function with Taylor enclosures. Formulas, models and tables all are.
type Target interface {
	Series(inputs []interval.Series) []interval.Series
}

// Problem is a target whose inputs are rounded.
type Problem struct {
	Target Target
	Type   network.Type
	Inputs formula.Box // where x lies, as a float64
	Box    formula.Box // where c(x) lies; the type holds its ends

	// With a Tolerance, each output's change, plus Besides, is measured in widths of its band at x.
	Tolerance claim.Tolerance
	Besides   float64
}

// Bound returns a bound on |f(x) - f(c(x))| over all inputs and outputs, which may be +Inf.
// It works until that is negligible or nearly sharp, on at most so many cells.
func (p Problem) Bound(ctx context.Context, negligible float64, cells int) (float64, error) {
	return search{Problem: p, negligible: negligible}.run(ctx, cells)
}

// onCell bounds |f(x) - f(c(x))| for x in a part of the inputs.
func (p Problem) onCell(cell formula.Box) float64 {
	reach, distances := p.moves(cell)
	if slices.Max(distances) == 0 && p.Besides == 0 {
		return 0
	}
	bounds := p.changes(reach, distances)
	if p.Tolerance.IsZero() {
		return slices.Max(bounds)
	}
	return p.inWidths(cell, reach, distances, bounds)
}

// inWidths takes bounds on the outputs' changes on a cell to the largest in widths of their bands.
//
// If the logarithm of f changes by at most t < 1, then f does by (exp(t) - 1) |f| <= t/(1-t) |f|, and the width
// is at least Rel |f|.
func (p Problem) inWidths(cell, reach formula.Box, distances, bounds []float64) (largest float64) {
	values, logChanges := make([]interval.Series, len(bounds)), slices.Repeat([]float64{1}, len(bounds))
	if p.Tolerance.IsRelative() {
		inputs := make([]interval.Series, len(cell))
		for i, side := range reach {
			inputs[i] = interval.Constant(side, 0)
		}
		values = p.Target.Series(inputs)
		if program, ok := p.Target.(*formula.Program); ok && p.Besides == 0 {
			_, logChanges = program.Moduli(reach, distances, p.logMoves(cell, reach, distances))
		}
	}
	for k, bound := range bounds {
		var value interval.Interval // an absolute band does not read it
		if values[k] != nil {
			value = values[k][0]
		}
		band := p.Tolerance.Band(k)
		widths := band.Used(interval.Symmetric(interval.AddUp(bound, p.Besides)), value).Mag()
		if t := logChanges[k]; t < 1 && band.Rel > 0 {
			widths = min(widths, interval.DivUp(interval.DivUp(t, interval.SubDown(1, t)), band.Rel))
		}
		largest = max(largest, widths)
	}
	return largest
}

// logMoves bounds |log x - log c(x)|, which is at most their distance over the smaller. Inside the box and
// the normal range, that is at most the roundoff.
func (p Problem) logMoves(cell, reach formula.Box, distances []float64) []float64 {
	moves := make([]float64, len(cell))
	for i, side := range reach {
		switch {
		case distances[i] == 0:
		case side.Mig() == 0:
			moves[i] = math.Inf(1)
		case p.Box[i].Encloses(cell[i]) && cell[i].Mig() >= p.Type.Tiny():
			moves[i] = p.Type.Roundoff()
		default:
			moves[i] = interval.DivUp(distances[i], side.Mig())
		}
	}
	return moves
}

// changes bounds that of each output, for inputs that move by the distances within reach.
func (p Problem) changes(reach formula.Box, distances []float64) []float64 {
	program, ok := p.Target.(*formula.Program)
	if !ok {
		return p.alongAll(reach, distances)
	}
	bounds := program.Modulus(reach, distances)
	if len(reach) <= fewInputs {
		for j, bound := range p.alongEach(reach, distances, len(bounds)) {
			bounds[j] = min(bounds[j], bound)
		}
	}
	return bounds
}

// moves returns a box that holds x and c(x) for all x in the cell, and bounds on |x - c(x)|.
//
// c is monotone, so it takes the cell between the images of its ends. An x inside the box moves by
// at most half the spacing of the type, which is widest at the largest size. One outside goes to the
// box's end, since the type holds that.
func (p Problem) moves(cell formula.Box) (reach formula.Box, distances []float64) {
	for i, side := range cell {
		box := p.Box[i]
		image := func(x float64) float64 { return min(max(p.Type.Round(x), box.Lo), box.Hi) }
		distance := max(interval.SubUp(box.Lo, side.Lo), interval.SubUp(side.Hi, box.Hi), 0)
		switch {
		case side.IsPoint():
			distance = side.Shift(-image(side.Lo)).Mag()
		case p.Type != network.Float64:
			top := p.Type.RoundUp(side.Mag())
			distance = max(distance, (top-p.Type.Next(top, 0))/2)
		}
		reach = append(reach, side.Hull(interval.Interval{Lo: image(side.Lo), Hi: image(side.Hi)}))
		distances = append(distances, distance)
	}
	return reach, distances
}

// alongAll bounds the change of each output by its slope along the straight path from x to c(x),
// which stays in reach.
func (p Problem) alongAll(reach formula.Box, distances []float64) []float64 {
	path := make([]interval.Series, len(reach))
	for i, side := range reach {
		path[i] = interval.Series{side, interval.Symmetric(distances[i])}
	}
	var bounds []float64
	for _, s := range p.Target.Series(path) {
		bounds = append(bounds, slopeOf(s))
	}
	return bounds
}

// alongEach moves one input at a time, so that slopes can cancel, as in x^2-2*x near 1.
func (p Problem) alongEach(reach formula.Box, distances []float64, outputs int) []float64 {
	path := make([]interval.Series, len(reach))
	for i, side := range reach {
		path[i] = interval.Constant(side, 1)
	}
	bounds := make([]float64, outputs)
	for i, distance := range distances {
		if distance == 0 {
			continue
		}
		path[i] = interval.Variable(reach[i], 1)
		for j, s := range p.Target.Series(path) {
			bounds[j] = interval.AddProductUp(bounds[j], slopeOf(s), distance)
		}
		path[i] = interval.Constant(reach[i], 1)
	}
	return bounds
}

// slopeOf bounds the slope of a series, which promises none unless its value is finite.
func slopeOf(s interval.Series) float64 {
	if !s[0].IsFinite() || !s[1].IsFinite() {
		return math.Inf(1)
	}
	return s[1].Mag()
}
