// Package gridfile reads lookup tables from CSV, in long form or as a matrix, and finds the
// reading that a claim names. docs/tables.md has the rules.
package gridfile
