package fit

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/factored"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// shorten moves the division's numbers to ones that a certificate can state in few digits. Output j
// moves by a small part of aims[j]. Nothing here proves anything: the residual is found afterwards.
func (d *division) shorten(aims []float64) {
	const share = 1.0 / 24 // empirical
	slacks := map[*factor]float64{}
	for j, o := range d.outputs {
		count := 0
		for f := range o.forms {
			count += 1 + len(f.parts)
		}
		for f := range o.forms {
			slack := share * aims[j] / math.Sqrt(float64(count)) / f.weight
			if len(d.Axes) == 1 && len(f.parts) == 1 && &f.parts[0].factor.values[0] == &d.Values[j][0] {
				f.parts[0].factor.column = j
				continue
			}
			if f.parts != nil {
				f.constant = certificate.ShortNear(f.constant, slack)
			}
			for i, p := range f.parts {
				if p.coefficient != 1 { // the factors of a basis are at most 1 in size
					f.parts[i].coefficient = certificate.ShortNear(p.coefficient, slack)
				}
				if own, known := slacks[p.factor]; !known || slack/math.Abs(p.coefficient) < own {
					slacks[p.factor] = slack / math.Abs(p.coefficient)
				}
			}
		}
	}
	for f, slack := range slacks {
		f.shorten(d.Axes[f.axis], slack)
	}
}

// shorten takes few samples that give the values back, each within a few times the slack.
func (f *factor) shorten(axis []float64, slack float64) {
	const fewest, looser = 6, 4 // empirical
	rounded := make([]float64, len(axis))
	for i, v := range f.values {
		rounded[i] = certificate.ShortNear(v, slack)
	}
	turns := inflections(axis, f.values, looser*slack) // a spline has no more than it has samples
	for count := fewest; 4*count <= 3*len(axis); count += count / 4 {
		samples := factored.Sample(rounded, count)
		if count < turns || !follows(axis, f.values, samples, looser*slack) {
			continue
		}
		if values, err := factored.Expand(axis, samples); err == nil {
			f.values, f.samples = values, samples
			return
		}
	}
	f.values, f.samples = rounded, rounded
}

// follows reports whether the spline through some samples stays near the values.
func follows(axis, values, samples []float64, slack float64) bool {
	f, err := grid.Interpolate(grid.Cubic, [][]float64{factored.Sample(axis, len(samples))}, interval.Points(samples))
	var y [1]float64
	for i, v := range values {
		if err != nil || f.Eval(axis[i:i+1], y[:]) != nil || !(math.Abs(y[0]-v) <= slack) {
			return false
		}
	}
	return true
}
