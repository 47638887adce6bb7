// Package proof derives facts about a network from its weights alone.
//
//   - [Prove] encloses its distance to a target, and bounds the rounding of any runtime.
//   - [Block.Analyse] does as much for one part of it, and also bounds its slopes and values.
//   - [Ranges] encloses every neuron.
//   - [Exhaust] runs every float32 input.
//   - [CountPieces] counts its linear pieces.
//
// # How a proof works
//
// It is a branch and bound over cells of the box (search.go), with Taylor models for bounds
// (taylor.go). The network becomes a graph whose nodes are sums and whose edges are broken lines
// (circuit.go). On each cell the graph loses the kinks that the cell does not cross (reduce.go), and
// a zonotope tracks how far that moves each node (deviation.go). What is left is enclosed by backward
// substitution (enclose.go), and the target by its Taylor series (target.go). A squaring chain is
// enclosed by its parabola, so it need not be cut into its pieces. Piecewise linear terms of the
// target join the graph, where their kinks cancel (absorb.go). A sum of terms in separate inputs is
// bounded term by term, and a function of one affine form along that form (groups.go, separate.go).
//
// Rounding has a branch and bound of its own (roundingsearch.go). On each cell, every row's error
// (row.go) is multiplied by the output's derivative, from reverse-mode differentiation in intervals
// (rounding.go).
//
// All of that runs in float64, with a running error analysis of its own (runningerror.go).
// Work is limited by a count, not by a clock, so every result is the same on every machine.
//
// # Proof and heuristics
//
// These files are heuristics, with empirical constants. They affect how long a proof takes and how
// tight it is, and never whether it is true:
//
//	choose.go    where to cut a cell, what to spend on it, and where to look for a witness
//	cover.go     into which patches to cut the box of a block
//	gaps.go      when to separate a sum, and how closely to enclose its terms
//	guess.go     which parabola to try for a broken line, and which twin for a node
//	pace.go      how to share the budget, and when to give up
//	reached.go   how long [Ranges] works
//
// Every other file is proof.
package proof
