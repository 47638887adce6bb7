// Package proof derives facts about a network from its weights alone.
//
//   - [Prove] encloses its distance to a target, and bounds the rounding of any runtime.
//   - [Ranges] encloses every neuron.
//   - [Exhaust] runs every float32 input.
//   - [CountPieces] and [MostPieces] give the two sides of Lemma 3.6.
//
// # How a proof works
//
// The network becomes a graph whose nodes are sums and whose edges are broken lines
// (circuit.go). The box is cut into cells (search.go). On each cell the graph loses the
// kinks that the cell does not cross (reduce.go), and what is left is enclosed by a
// polynomial and a remainder (enclose.go), as is the target (target.go). A squaring chain
// is enclosed by its parabola, so it need not be cut into its pieces. Piecewise linear terms
// of the target join the graph, where their kinks cancel (absorb.go). Rounding has cells of
// its own (cover.go), on which each row's error meets the output's derivative (survey.go).
// Heuristics choose the cuts (choose.go) and when to give up (pace.go).
//
// All of that runs in float64, and every rounding in it is accounted for (ledger.go).
// Work is limited by a count, not by a clock, so every result is the same on every machine.
package proof
