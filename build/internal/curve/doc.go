// Package curve approximates a function of one variable by a polynomial or by a
// broken line, proves the error, and wires the result into a circuit.
//
// Samples choose the approximation and so affect only its size. The error always
// comes from Taylor enclosures of the difference over the whole interval.
//
// [Sketch] and [Minimax] are quick tools for callers that fit something else. They
// prove nothing.
package curve

import "github.com/relu2onnx/relu2onnx/interval"

// Value returns the middle of f's enclosure at x, which is the same on every machine.
func Value(f interval.Func, x float64) float64 {
	return f(interval.Variable(interval.Point(x), 0))[0].Mid()
}
