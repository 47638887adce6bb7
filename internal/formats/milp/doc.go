// Package milp writes a network on a box as the constraints of a mixed-integer linear program.
//
//	network ─ reduce ─> blocks ─ tabulate ─> tables ─ encode ─> [Model] ─> .lp or .mps
//
// A block is one sum, with all the neurons that are broken lines of it: its hinges, and whatever later
// neurons depend on it alone. A table holds the few combinations of those that are read, at the knots
// where one of them bends. Each table gets an ideal formulation, so no neuron has a big-M of its own.
//
// # Theorem
//
// Take the model's coefficients as exact numbers. Leave out the band. Its feasible set, seen in the inputs
// and the outputs, is then the graph of a function on the whole box, and that is within [Model.Drift] of the
// network. So with the drift added to a band, every point within that band of the network is feasible.
//
// # Proof
//
// Each step charges what it rounds or drops, in interval arithmetic.
//
//   - reduce.go keeps each neuron within a local error of a form in the true values of earlier ones, and
//     each atom within one of a line at the true value of its block's sum.
//   - tabulate.go passes the drift of a sum through the steepest slope of each line that is read. A table
//     covers the range of its sum with that drift, so no input is cut off.
//   - encode.go and model.go round nothing: a table's numbers lie on a grid where differences are exact, and rows are
//     scaled by powers of two.
//   - band.go adds the drift to the band.
package milp
