// Package spline approximates a function in a Besov space by at most N B-splines,
// chosen adaptively, and builds a ReLU network for their sum. The theory is Suzuki's
// (arXiv:1810.08033), and docs/theory/splines.md states the lemmas.
//
// [Besov] does all of it and implements [spec.Builder]. The steps are also there
// one by one: [Function.Adaptive] and [Function.Uniform] return a [Spline], which
// evaluates itself, measures its distance from the function and builds its network.
//
// With the box mapped onto [0, 1]^d and N the cardinal B-spline of degree m, a
// spline is a sum of terms
//
//	alpha N(2^k x_1 - j_1) ... N(2^k x_d - j_d),   -m <= j_i < 2^k
//
// where k is the term's level. How the terms are chosen affects only how good the
// spline is. Its distance from a formula is proved afterwards, whatever they are.
//
// A bound rests on internal/maths/dyadic (spline to formula), on network.go and tile.go
// (network to spline), on besov.go, which adds the two, and on spline.go and function.go.
// The other files are heuristics and estimates.
package spline
