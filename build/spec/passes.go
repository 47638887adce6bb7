package spec

import (
	"fmt"
	"slices"
	"strings"
)

// Passes is a set of the compiler's optional passes. Each only looks for a smaller network, so a
// request may skip any of them: to save time, or to see what one gains.
type Passes uint32

// The passes.
const (
	// In the design of one function of one variable.
	Folding      Passes = 1 << iota // fold the interval by a period or a symmetry
	CubicCells                      // try cubic pieces
	QuarticCells                    // try quartic pieces
	Teeth                           // try quadratic pieces whose squared line is 0 at every other knot
	Polynomials                     // try one polynomial for the whole interval
	Refinement                      // fine-tune the knots and the pivot of the best table

	// In the compilation of a whole program.
	Alternatives // compile other programs for the same target, and keep the smallest
	CellGains    // share a formula's or a table's error by gains on cells, not on the whole box
	Stretching   // spend what a network leaves of eps on a smaller one
	Narrowing    // run blocks one after another where the file would be mostly zeros
	Levelling    // make a block shallower where many values would wait for it

	RationalCells // try pieces that are a quadratic over a line
	Quotients     // divide squares by a value, in place of a table of its reciprocal
	SharedSums    // let blocks that are added together keep one running sum
	Rewrites      // search the spellings of the formulas
	Distillation  // fit a surrogate to a model or a table of few inputs, and prove its distance
)

// PassNames returns the name of each pass, in the order of the constants.
func PassNames() []string {
	return []string{
		"folding", "cubic-cells", "quartic-cells", "teeth", "polynomials", "refinement",
		"alternatives", "cell-gains", "stretching", "narrowing", "levelling", "rational-cells", "quotients", "shared-sums", "rewrites",
		"distillation",
	}
}

// ParsePasses reads names that are separated by commas.
func ParsePasses(text string) (Passes, error) {
	var set Passes
	for name := range strings.SplitSeq(text, ",") {
		i := slices.Index(PassNames(), strings.TrimSpace(name))
		if i < 0 {
			return 0, fmt.Errorf("there is no pass %q: use %s", name, strings.Join(PassNames(), ", "))
		}
		set |= 1 << i
	}
	return set, nil
}

// Has reports whether the set holds a pass.
func (s Passes) Has(pass Passes) bool { return s&pass != 0 }
