// Package band proves tolerances with a relative part. Builders and the checker share it.
//
// An absolute bound at the band's narrowest is one proof: see [Narrowest]. Where the target f spans many
// orders of magnitude that is too dear, or beyond the type, and f is split as
//
//	f(x) = outer(inner(x))
//
// so that an absolute error in the inner function is a relative one in f. The inner function is an
// input, a sub-formula, or log|f|: see [Split]. An ordinary network computes it. The outer one is a
// [Head]: hinges and the few rows after them, whose miss and whose rounding are bounded piece by piece
// and held to the band there.
package band
