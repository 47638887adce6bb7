// Package interval encloses real numbers, elementary functions and their
// derivatives in float64 intervals. Every proof in relu2onnx rests on it.
//
// It has three levels:
//
//   - [Interval] and the functions on it, such as [Exp], enclose the exact image
//     of their arguments. Arithmetic is as tight as float64 allows, and the
//     elementary functions are within a few units in the last place.
//   - [Series] encloses the Taylor coefficients of an expression, by Taylor-mode
//     automatic differentiation in intervals.
//   - [RangeOn] (Taylor forms) and [Extent] (branch and bound) use those to bound an
//     expression whose terms nearly cancel, such as the error of an approximation.
//
// Every file is proof. The elementary functions are computed in double-double ball
// (midpoint-radius) arithmetic: see ball.go.
//
// The package assumes only IEEE 754 round-to-nearest addition, multiplication,
// division, square root and fused multiply-add. It calls none of package math's
// transcendental functions and leaves the compiler no product to fuse, so its
// results have the same bits on every machine.
//
// # Partial functions
//
// A function that is not defined everywhere encloses the image of the part of
// its argument inside its domain, and returns [Entire] if that part is empty.
// A result therefore never shows that an expression is defined: callers check
// domains themselves.
package interval
