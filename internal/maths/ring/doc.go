// Package ring does exact arithmetic on polynomials with rational coefficients and integer powers of atoms.
//
// An atom stands for a function that the ring does not look into. Which of those are equal is for its users to say:
// the checker's proof that a program is its formula, and the rewriting of limits. Polys that it shows equal have the
// same value wherever their atoms are defined, and those with a negative power are not 0.
//
// All work is counted, since the formulas may come from a file. fingerprint.go only makes suggestions.
package ring
