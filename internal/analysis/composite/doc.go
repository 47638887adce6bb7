// Package composite is the target of a program that calls models and tables.
//
// Each result of a call is a variable, which follows the inputs. What is left are plain formulas: the
// outputs, and the arguments of the calls. At an input x, the calls give their results u(x) in turn,
// since the arguments of one read only the results of those before it.
//
// [Program.Bound] proves a box that holds (x, u(x)) for every x. Whatever is proved of the formulas on
// that box therefore holds of the program, so they are compiled and checked like any others.
// [Ranges.Splice] then puts each source's own program in place of its results.
//
// Every file bears on proofs but reach.go, which only refuses.
package composite
