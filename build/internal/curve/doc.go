// Package curve approximates a function of one variable by a polynomial or by a
// broken line, proves the error, and wires the result into a circuit.
//
// Samples choose the approximation and so affect only its size. The error always
// comes from Taylor enclosures of the difference over the whole interval.
//
// [Sketch] and [Minimax] are quick tools for callers that fit something else. They
// prove nothing.
package curve
