// Package convert turns a trained model into a chain of dense layers and ReLUs.
//
// [Exact] rewrites a piecewise-linear model, and needs no box. [Model] takes any
// activations and a box, and proves a bound on the distance from the source.
//
// # The bound
//
// Neuron i of the source is v_i = f_i(z_i), with z_i affine in earlier values. The
// ideal circuit has the same affine maps, and a block for each f_i that misses it by
// some d_i with |d_i| <= e_i. Mark its values with a prime. Then
//
//	v'_i - v_i = s_i (z'_i - z_i) + d_i
//
// where s_i is a mean slope of f_i between z_i and z'_i. These equations are linear,
// so solving them from an output y backwards gives, with no remainder,
//
//	y' - y = sum g_i d_i,   g_i = w_yi + sum_j w_ji s_j g_j.
//
// Each e_i is given a cap beforehand. On each cell of a cover of the box, the z_i are
// enclosed for all errors within the caps, so the enclosures hold z_i and z'_i alike,
// and from them follow the slopes s_i and the gains g_i. The circuit's error is then
// at most the largest, over the cells, of sum |g_i| e_i.
//
// In a deep model each neuron's error is a coordinate of the enclosures, beside the inputs, so
// that it can cancel on its way through later stages as it does in the model.
//
// That bound and the ranges are what this package vouches for to package block, which
// adds the rounding. They rest on source.go, form.go, line.go, probe.go, mend.go, ramps.go and wire.go.
// The choice of the cells, the tolerances and the layout affects size alone.
package convert
