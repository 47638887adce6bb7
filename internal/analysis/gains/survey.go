package gains

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Survey holds the ranges and the gains of a set of cells. They are proved for the whole box if
// the cells cover it.
type Survey struct {
	Ranges []interval.Interval // by value
	// Gains holds a row for each cell and output, cell by cell, and in it a gain for each value.
	Gains [][]float64
	// CutShort says that the cover would have had more cells but for [Options.Cost].
	CutShort bool

	outputs int
	weights []float64 // those of the options
}

// Bound returns the largest, over the cells, of sum |g_i| e_i for one output.
func (s Survey) Bound(output int, errors []float64) float64 {
	largest := 0.0
	for r := output; r < len(s.Gains); r += s.outputs {
		sum := 0.0
		for v, gain := range s.Gains[r] {
			sum = interval.AddProductUp(sum, gain, errors[v])
		}
		largest = max(largest, sum)
	}
	return largest
}

// Worst estimates the largest Bound over the outputs, each times its weight, more quickly.
func (s Survey) Worst(errors []float64) float64 { return worst(s.Gains, s.weights, errors) }

// Weight returns that of the output of a row.
func (s Survey) Weight(row int) float64 { return weightOf(s.weights, row) }

func weightOf(weights []float64, row int) float64 {
	if weights == nil {
		return 1
	}
	return weights[row%len(weights)]
}

func worst(gains [][]float64, weights, errors []float64) float64 {
	largest := 0.0
	for r, row := range gains {
		sum := 0.0
		for v, gain := range row {
			sum += float64(gain * errors[v])
		}
		largest = max(largest, sum*weightOf(weights, r))
	}
	return largest
}

// IsBounded reports whether every range and gain is finite.
func (s Survey) IsBounded() bool {
	return interval.AllFinite(s.Ranges) &&
		!slices.ContainsFunc(s.Gains, func(row []float64) bool { return !(slices.Max(row) <= math.MaxFloat64) })
}
