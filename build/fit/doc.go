// Package fit builds a network for a lookup table, with a proved bound on its distance
// from the table's interpolant. It is the compiler's front end for tables.
//
// Interpolation is linear in the values and works one axis at a time. So values that are
// a product u[i] v[j] have the interpolant u(x) v(y), and a table is first written as
//
//	f(x, y) = a(x) + b(y) + sum_r u_r(x) v_r(y) + residual
//
// with as few products as the tolerance allows. With three inputs, b and each v_r are
// such sums in their turn. The residual is a table too, whose interpolant is enclosed cell
// by cell. Each function of one input then becomes a broken line or a design of package
// unary, whichever is smaller, and each product two squares.
//
// A table of several inputs also competes with its surrogates: see package distil.
//
// How the table is divided affects only the network's size. Package factored proves the
// residual, and interval arithmetic the distance of each broken line or stand-in
// from its function (profile.go).
package fit
