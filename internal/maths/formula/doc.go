// Package formula parses, prints, evaluates and encloses real formulas of
// several variables.
//
// [Parse] turns text into an [Expr], an immutable tree. [Compile] turns trees
// into a [Program], which encloses their values and Taylor coefficients on a
// [Box] and proves that they are defined there. A [Domain] is a box as people
// write it, with named sides whose ends are constant formulas.
//
// The public package of this name describes the language, and the [Op] constants define each function.
// No result depends on the machine or on package math's transcendental
// functions.
//
// Every file bears on proofs but three: cell.go chooses cuts, and suggest.go and
// errors.go word errors.
package formula
