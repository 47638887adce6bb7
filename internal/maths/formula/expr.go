package formula

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
)

// An Expr is a formula: an operation and its arguments. It is immutable, so
// formulas may share sub-formulas and be used from several goroutines.
//
// A sum of n terms is a tree of height n that leans left. A nil or zero Expr is a
// variable without a name, which [Compile] refuses.
type Expr struct {
	op       Op
	constant bool     // no variable occurs
	written  int32    // the operations in e as a tree, up to maxWritten+1
	text     string   // a variable's name, or a literal as it was written
	rat      *big.Rat // the exact value, if it is known to be rational
	args     []*Expr
}

var missing = new(Expr)

// orMissing lets a nil formula be read.
func (e *Expr) orMissing() *Expr { return cmp.Or(e, missing) }

// Var returns the variable with the given name.
func Var(name string) *Expr { return &Expr{op: OpVar, text: name} }

// Apply returns op applied to args, with no simplification; Apply(OpPi) is π.
// If op takes another number of arguments, or is [OpVar] or [OpNumber], the
// result is a variable whose name says so, which [Compile] refuses.
func Apply(op Op, args ...*Expr) *Expr {
	if op == OpVar || op == OpNumber || op >= opCount || !op.takes(len(args)) {
		return Var(fmt.Sprintf("<%v of %d arguments>", op, len(args)))
	}
	if slices.Contains(args, nil) {
		return missing
	}
	e := &Expr{op: op, args: slices.Clone(args)}
	e.constant = !slices.ContainsFunc(args, func(arg *Expr) bool { return !arg.constant })
	written := e.ownOperations()
	for _, arg := range args {
		written += int(arg.written)
	}
	e.written = int32(min(written, maxWritten+1)) //nolint:gosec // It is at most that constant.
	if e.constant {
		values := make([]*big.Rat, len(args))
		for i, arg := range args {
			values[i] = arg.rat
		}
		e.rat = exactly(definitions[op].rule.exact, values)
	}
	return e
}

// Op returns the operation at the root of e.
func (e *Expr) Op() Op { return e.orMissing().op }

// Args returns the arguments of the root operation, in a new slice.
func (e *Expr) Args() []*Expr { return slices.Clone(e.orMissing().args) }

// Name returns the name of a variable, and "" for any other formula.
func (e *Expr) Name() string {
	if e == nil || e.op != OpVar {
		return ""
	}
	return e.text
}

// IsConstant reports whether e has no variables.
func (e *Expr) IsConstant() bool { return e.orMissing().constant }

// Rat returns the exact value of a formula made of literals, arithmetic,
// integer powers, abs, min, max, relu, clip and step. It reports false for any
// other formula, and for one whose computation exceeds 8192 bits.
func (e *Expr) Rat() (*big.Rat, bool) {
	if e == nil || e.rat == nil {
		return nil, false
	}
	return new(big.Rat).Set(e.rat), true
}

// Variables returns the names of e's variables, sorted.
func (e *Expr) Variables() []string {
	var names []string
	for _, part := range Parts(e) {
		if part.op == OpVar {
			names = append(names, part.text)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Substitute returns e with the named variables replaced, all at once.
func (e *Expr) Substitute(values map[string]*Expr) *Expr {
	return Replace([]*Expr{e}, func(part *Expr) *Expr {
		if part.op == OpVar {
			return values[part.text]
		}
		return nil
	})[0]
}

// fewOperations take less time to compare again than to remember. The number is empirical.
const fewOperations = 32

// Equal reports whether e and f are the same tree. Literals are compared by
// value, so 0.50 equals 5e-1, but neither equals 1/2.
func (e *Expr) Equal(f *Expr) bool {
	seen := map[[2]*Expr]bool{}
	for pending := [][2]*Expr{{e.orMissing(), f.orMissing()}}; len(pending) > 0; {
		last := len(pending) - 1
		pair := pending[last]
		a, b := pair[0], pair[1]
		pending = pending[:last]
		if a == b || seen[pair] {
			continue
		}
		if a.op != b.op || len(a.args) != len(b.args) || a.Name() != b.Name() ||
			a.op == OpNumber && a.rat.Cmp(b.rat) != 0 {
			return false
		}
		if a.written > fewOperations {
			seen[pair] = true
		}
		for i := range a.args {
			pending = append(pending, [2]*Expr{a.args[i], b.args[i]})
		}
	}
	return true
}

func allArgs(e *Expr) []*Expr { return e.args }

// fold computes a value for root from the values of its children, and those
// from theirs. It visits each sub-formula once, left to right, and keeps its
// value in done. combine must not retain its slice.
//
// fold keeps its own stack because a long sum is a very tall tree.
func fold[T any](root *Expr, done map[*Expr]T, children func(*Expr) []*Expr, combine func(*Expr, []T) T) T {
	type frame struct {
		expr     *Expr
		children []*Expr // those still to visit
		base     int     // where the children's values start
	}
	var values []T
	stack := []frame{{children: []*Expr{root}}}
	for {
		top := &stack[len(stack)-1]
		switch {
		case len(top.children) > 0:
			child := top.children[0]
			top.children = top.children[1:]
			if value, ok := done[child]; ok {
				values = append(values, value)
			} else {
				stack = append(stack, frame{child, children(child), len(values)})
			}
		case top.expr == nil:
			return values[0]
		default:
			value := combine(top.expr, values[top.base:])
			done[top.expr] = value
			values = append(values[:top.base], value)
			stack = stack[:len(stack)-1]
		}
	}
}
