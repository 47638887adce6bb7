// Package claim defines what a model file promises about its network, and the
// JSON in which the file carries that promise.
//
// A [Claim] says that on a box of inputs every output is within a bound of a
// target function, floating-point rounding included. It says nothing of how the
// network was built, so a file can be checked without the code that made it.
//
// A claim is a statement and no evidence: this package checks only that it is
// well formed.
package claim
