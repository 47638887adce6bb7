package factored

import (
	"errors"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Sample returns count of the values, from the first to the last, at nearly even steps of their index.
func Sample(values []float64, count int) []float64 {
	samples := make([]float64, count)
	for k := range samples {
		samples[k] = values[int64(k)*int64(len(values)-1)/int64(count-1)]
	}
	return samples
}

// Expand returns a factor's values at every point of its axis. If fewer are given, they stand at a
// [Sample] of the axis, and the result is near their cubic spline. No proof depends on how near.
func Expand(axis, given []float64) ([]float64, error) {
	if len(given) == len(axis) {
		return given, nil
	}
	f, err := grid.Interpolate(grid.Cubic, [][]float64{Sample(axis, len(given))}, interval.Points(given))
	values := make([]float64, len(axis))
	for i := 0; i < len(axis) && err == nil; i++ {
		err = f.Eval(axis[i:i+1], values[i:i+1])
	}
	if err == nil && slices.ContainsFunc(values, isNotFinite) {
		err = errors.New("its spline overflows")
	}
	return values, err
}
