// Package sensitivity bounds how far a target moves when its input is rounded to a network's type.
//
// A claim speaks of inputs that the type can hold, in a box whose ends it can hold. A user's input
// x becomes the point c(x) of that box: the nearest value of the type, or the box's end if that is
// beyond it. The network is within its bound of f(c(x)), and the user wants f(x).
package sensitivity
