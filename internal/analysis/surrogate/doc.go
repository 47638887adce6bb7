// Package surrogate proves how far a stated program is from a model or a table of few inputs. The builder
// and the checker both get their program here, and neither is trusted with more than stating it.
//
// A surrogate has sums, products, relus and broken lines of an input. It need have nothing in common with
// its source, so the distance is bounded directly, by branch and bound on cells of the box:
//
//  1. Cells are cut until the source has a Taylor model on each whose remainder is small (source.go).
//  2. They are cut at the knots of the surrogate's lines. All but its hinges is then a polynomial, and
//     is subtracted. A hinge is a relu of an affine form of the inputs that an output adds up.
//  3. They are halved until the difference meets its goal. A hinge joins the polynomial once its kink
//     has left the cell, and until then a linear relaxation stands for it (distance.go).
//
// The source is only read in the first step, so the many small cells of the others cost little. Which cell is
// cut, and where, affects only the work. That is counted, so the result is the same on every machine.
package surrogate
