// Package formula parses, prints, evaluates and encloses real formulas of
// several variables.
//
// [Parse] turns text into an [Expr], an immutable tree. [Compile] turns trees
// into a [Program], which encloses their values and Taylor coefficients on a
// [Box] and proves that they are defined there. A [Domain] is a box as people
// write it, with named sides whose ends are constant formulas.
//
// # The language
//
//	numbers     2  0.1  1e-6  pi  e
//	operators   + - * / ^ **
//	functions   abs min max relu clip step hypot sqrt cbrt
//	            exp expm1 log log1p log2 log10
//	            sin cos tan asin acos atan sinh cosh tanh
//	            erf sigmoid softplus gelu silu
//	            sawtooth(s,x) bspline(m,x) weierstrass(p,a,x)
//
// A formula denotes a function of real numbers, not a floating-point
// computation: 0.1 is one tenth. Powers group to the right and bind tighter
// than a sign, so -x^2 is -(x^2). The [Op] constants define each function.
//
// No result depends on the machine or on package math's transcendental
// functions.
package formula
