package formula

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A precedence says how tightly an operation holds its arguments.
type precedence int8

const (
	precComparison precedence = iota - 1 // bare only as the condition of where
	precSum
	precProduct
	precSign
	precPower
	precAtom
)

func (op Op) precedence() precedence {
	switch op {
	case OpLess, OpLessEqual, OpGreater, OpGreaterEqual:
		return precComparison
	case OpAdd, OpSub:
		return precSum
	case OpMul, OpDiv:
		return precProduct
	case OpNeg:
		return precSign
	case OpPow:
		return precPower
	default:
		return precAtom
	}
}

// sides returns the least precedence that the left and right arguments of an
// infix operation can have without parentheses. The parser and the printer
// both follow it.
func (op Op) sides() (left, right precedence) {
	if op == OpPow {
		return precAtom, precSign // x^-y^z is x^(-(y^z))
	}
	if op.IsComparison() {
		return precSum, precSum
	}
	return op.precedence(), op.precedence() + 1
}

// first returns the least precedence that a function's first argument can have without parentheses.
func (op Op) first() precedence {
	if op == OpWhere {
		return precComparison
	}
	return precSum
}

// String returns e with no spaces and as few parentheses as let [Parse] recover
// the same tree. If that tree is large and mostly copies, what is shared is defined first, as in
// v1=x*x;v2=v1*v1;v2*v2.
func (e *Expr) String() string {
	var out strings.Builder
	var names map[*Expr]string
	if e.IsRepetitive() {
		prefix, variables := "v", e.Variables()
		for slices.ContainsFunc(variables, func(name string) bool { return strings.HasPrefix(name, prefix) && digits(name[len(prefix):]) > 0 }) {
			prefix += "_"
		}
		shared := Shared(e)
		names = make(map[*Expr]string, len(shared))
		for _, part := range Parts(e) {
			if shared[part] {
				name := prefix + strconv.Itoa(len(names)+1)
				out.WriteString(name + "=")
				part.write(&out, names, math.MaxInt)
				out.WriteString(";")
				names[part] = name
			}
		}
	}
	e.write(&out, names, math.MaxInt)
	return out.String()
}

// maxWritten is the number of operations up to which any formula is written out as a tree.
const maxWritten = 10_000

// IsRepetitive reports whether [Expr.String] needs definitions.
func (e *Expr) IsRepetitive() bool {
	if e.orMissing().written <= maxWritten {
		return false
	}
	const maxCopies = 2
	limit := maxCopies * Operations(e)
	return max(limit, maxWritten) < fold(e, map[*Expr]int{}, allArgs, func(e *Expr, sizes []int) int {
		size := e.ownOperations()
		for _, s := range sizes {
			size = min(size+s, limit+maxWritten)
		}
		return size
	})
}

// brief returns as much of e as fits a message.
func (e *Expr) brief() string {
	if !e.IsRepetitive() {
		return abbreviate(e.String())
	}
	const head = 80
	var out strings.Builder
	e.write(&out, nil, head*utf8.UTFMax)
	return fmt.Sprintf("%.*s...", head, out.String())
}

// write adds e to out, with names for some of its parts. It stops once out has so many bytes.
func (e *Expr) write(out *strings.Builder, names map[*Expr]string, enough int) {
	// An item is some text followed by an optional sub-formula.
	type item struct {
		text  string
		expr  *Expr
		least precedence
	}
	for stack := []item{{expr: e}}; len(stack) > 0 && out.Len() < enough; {
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		out.WriteString(top.text)
		switch e := top.expr; {
		case e == nil:
		case names[e] != "":
			out.WriteString(names[e])
		case e.op.precedence() < top.least:
			stack = append(stack, item{text: ")"}, item{"(", e, precComparison})
		case e.op == OpVar || e.op == OpNumber:
			out.WriteString(e.text)
		case e.op == OpNeg:
			stack = append(stack, item{"-", e.args[0], precSign})
		case e.op.isInfix():
			left, right := e.op.sides()
			stack = append(stack, item{e.op.String(), e.args[1], right}, item{"", e.args[0], left})
		case e.op.isFunction():
			out.WriteString(e.op.String())
			stack = append(stack, item{text: ")"})
			for i := len(e.args) - 1; i > 0; i-- {
				stack = append(stack, item{text: ",", expr: e.args[i]})
			}
			stack = append(stack, item{"(", e.args[0], e.op.first()})
		default:
			out.WriteString(e.op.String())
		}
	}
}

// abbreviate cuts the middle out of text that is too long for a message.
func abbreviate(text string) string {
	const head, tail = 56, 24
	if utf8.RuneCountInString(text) <= head+tail+len("...") {
		return text
	}
	end := []rune(text[max(0, len(text)-tail*utf8.UTFMax):])
	return fmt.Sprintf("%.*s...%s", head, text, string(end[len(end)-tail:]))
}
