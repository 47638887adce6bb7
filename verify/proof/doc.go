// Package proof derives facts about a network from its weights alone.
//
// Along a segment of inputs a ReLU network is piecewise linear. A [Walker] visits
// those pieces in order, in exact arithmetic, so that rounding can neither invent a
// piece nor lose one. [CountPieces] and [MostPieces] give the two sides of Lemma 3.6.
//
// Work is limited by a count of steps, not by a clock, so every result is the same
// on every machine.
package proof
