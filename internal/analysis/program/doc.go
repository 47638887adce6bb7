// Package program is the representation that formulas, models and tables are all compiled from.
//
// A [Program] is a list of nodes, each of which reads earlier ones: inputs, sums with their
// products, functions of one variable, and a few functions of two. It says what is computed, and
// nothing of how a network computes it.
//
// Each node stands for a real function of the input, its target. An input's target is itself. That
// of any other node lies within the node's Distance of its operation on its arguments' targets.
// A front end vouches for that, for the nodes' ranges, and that the outputs' targets are what the
// claim names.
package program
