package curve

import "github.com/relu2onnx/relu2onnx/internal/maths/interval"

// Enclosure encloses f at x.
func Enclosure(f interval.Func, x float64) interval.Interval {
	return f(interval.Variable(interval.Point(x), 0))[0]
}

// Value returns the middle of f's enclosure at x, which is the same on every machine.
func Value(f interval.Func, x float64) float64 { return Enclosure(f, x).Mid() }
