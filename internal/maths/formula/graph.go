package formula

import "slices"

// Formulas share sub-formulas, so they are graphs, and a graph of n operations may be a tree of 2^n
// when it is written out. Nothing may take time in the size of that tree.

// Parts returns each sub-formula of the formulas once, after its arguments.
func Parts(formulas ...*Expr) (parts []*Expr) {
	done := map[*Expr]struct{}{}
	for _, root := range formulas {
		fold(root.orMissing(), done, allArgs, func(e *Expr, _ []struct{}) struct{} {
			parts = append(parts, e)
			return struct{}{}
		})
	}
	return parts
}

// Replace returns the formulas with others for some of their parts. Where by gives nil, the part's arguments
// are replaced.
func Replace(formulas []*Expr, by func(part *Expr) *Expr) []*Expr {
	replaced, done := make([]*Expr, len(formulas)), map[*Expr]*Expr{}
	for i, root := range formulas {
		replaced[i] = fold(root.orMissing(), done, allArgs, func(e *Expr, args []*Expr) *Expr {
			if other := by(e); other != nil {
				return other
			}
			if slices.Equal(args, e.args) {
				return e
			}
			return Apply(e.op, args...)
		})
	}
	return replaced
}

// Operations counts those of the formulas, and a shared one once.
func Operations(formulas ...*Expr) (count int) {
	for _, e := range Parts(formulas...) {
		count += e.ownOperations()
	}
	return count
}

// ownOperations counts a function of n arguments, such as max, as n-1 operations.
func (e *Expr) ownOperations() int { return max(min(len(e.args), 1), len(e.args)-1) }

// Shared returns the operations that the formulas read more than once. A walk that keeps its results
// for these takes time in the size of the graph.
func Shared(formulas ...*Expr) map[*Expr]bool {
	read, shared := map[*Expr]bool{}, map[*Expr]bool{}
	note := func(operands []*Expr) {
		for _, e := range operands {
			if read[e] {
				shared[e] = true
			} else if len(e.orMissing().args) > 0 {
				read[e] = true
			}
		}
	}
	note(formulas)
	for _, e := range Parts(formulas...) {
		note(e.args)
	}
	return shared
}
