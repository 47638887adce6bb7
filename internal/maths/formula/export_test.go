package formula

import (
	"context"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Covered returns what the mean value forms give for the first output.
func Covered(ctx context.Context, p *Program, box Box) interval.Interval {
	slots, _ := p.cover(ctx, box, Defined)
	return slots[p.outputs[0]]
}

// MeanValue returns what they give on one cell, for the first output and for its slope along each side that varies.
func MeanValue(p *Program, box Box) (value interval.Interval, gradient []interval.Interval) {
	f := newMeanValues(p)
	f.enclose(box)
	return f.values[p.outputs[0]], f.gradient(p.outputs[0])
}
