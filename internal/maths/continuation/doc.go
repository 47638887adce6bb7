// Package continuation rewrites formulas that are continuous as a whole, though a part jumps or is undefined,
// as formulas in which every part is continuous. So sin(x)/x becomes sinc(x), and where(x>0,x,0) becomes max(x,0).
//
// The result equals the typed formula wherever that is defined, which is shown to be a dense part of the box.
// It is therefore the only continuous function that does, and its other values are the typed formula's limits.
// Builders and the verifier work on the result, while a claim holds what was typed.
//
// Every file bears on proofs but two: guess.go proposes zeros and points, and jump.go words a refusal.
package continuation
