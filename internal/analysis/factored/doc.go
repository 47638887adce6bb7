// Package factored proves how far a table is from a program of sums and products of factors. A factor
// interpolates, by the table's rule, some values at the points of one axis. The builder and the checker
// both get their program here, and neither is trusted with more than stating it.
//
// Interpolation is linear in the values, and works one axis at a time. Constants, inputs and factors are
// their own interpolants. So are sums of such functions, and products of two that read different inputs.
// Each node is therefore the interpolant of its own values on the grid, inside the grid's span and
// beyond it. Its distance from the table is the interpolant of the difference in values, which package
// grid encloses by Bernstein coefficients.
package factored
