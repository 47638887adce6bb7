// Package gains encloses, on cells that cover the box, the range of each node of a program and its
// gain to each output.
//
// # The bound
//
// Let v_i be the target of node i. A network computes some v'_i, which misses the node's operation
// on the v' of its arguments by a local error. With d_i for that, less the target's own miss,
//
//	v'_i - v_i = sum_j s_ij (v'_j - v_j) + d_i
//
// where s_ij is a mean slope of the operation between the two sets of arguments. These equations
// are linear, so solving them from an output y backwards gives, with no remainder,
//
//	y' - y = sum g_i d_i,   g_y = 1,   g_j = sum_i g_i s_ij.
//
// That holds whatever causes the d_i: approximation, the rounding of weights, or a runtime's. It
// also holds between two runs of the network, with the difference of their d_i.
//
// Each local error is given a cap beforehand. On each cell, zonotopes enclose the values for all
// local errors within the caps, so they hold v and v' alike, and from them follow the slopes and the
// gains. The error of y is then at most the largest, over the cells, of sum |g_i| |d_i|.
//
// At a cut the slopes are taken as 0, and d_i includes all that the arguments' errors bring. That
// serves where a slope is infinite, as at a root, or where errors do not add, as at a maximum.
//
// The choice of cells and coordinates, in cover.go and analysis.go, affects only how tight the bound is.
package gains
