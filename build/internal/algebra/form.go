package algebra

import (
	"slices"
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Form is Bias plus the sum of its terms, which ascend by node. Forms are immutable.
type Form struct {
	Terms []Term
	Bias  Scalar
}

// Term is a multiple of a node.
type Term struct {
	Node        *Node
	Coefficient Scalar
}

// Form returns the node's value as a form.
func (n *Node) Form() Form { return Form{Terms: []Term{{n, one}}} }

func (f Form) isConstant() bool { return len(f.Terms) == 0 }

// Add returns f + g.
func (f Form) Add(g Form) Form { return Total(f, g) }

// Total returns the sum of the forms, whose terms may be in any order.
func Total(forms ...Form) Form {
	var (
		sum   Form
		terms []Term
	)
	for _, f := range forms {
		terms, sum.Bias = append(terms, f.Terms...), sum.Bias.add(f.Bias)
	}
	slices.SortStableFunc(terms, func(a, b Term) int { return a.Node.id - b.Node.id })
	sum.Terms = terms[:0]
	for _, t := range terms {
		if last := len(sum.Terms) - 1; last >= 0 && sum.Terms[last].Node == t.Node {
			t.Coefficient, sum.Terms = sum.Terms[last].Coefficient.add(t.Coefficient), sum.Terms[:last]
		}
		if !t.Coefficient.isZero() {
			sum.Terms = append(sum.Terms, t)
		}
	}
	return sum
}

func (f Form) sub(g Form) Form { return f.Add(g.neg()) }

func (f Form) neg() Form { return f.each(Scalar.neg) }

func (f Form) over(c Scalar) Form { return f.each(func(s Scalar) Scalar { return s.div(c) }) }

// Times returns c*f.
func (f Form) Times(c Scalar) Form {
	if c.isZero() {
		return Form{}
	}
	return f.each(c.mul)
}

func (f Form) each(change func(Scalar) Scalar) Form {
	terms := make([]Term, len(f.Terms))
	for i, t := range f.Terms {
		terms[i] = Term{t.Node, change(t.Coefficient)}
	}
	return Form{terms, change(f.Bias)}
}

// flat undoes [Graph.View]: it returns f without Sum nodes.
func (f Form) flat() Form {
	if len(f.Terms) != 1 || f.Terms[0].Node.Kind != Sum {
		return f
	}
	return f.Terms[0].Node.Args[0].Times(f.Terms[0].Coefficient).Add(Form{Bias: f.Bias})
}

// key is equal for two forms only if their values are.
func (f Form) key() string {
	var b strings.Builder
	for _, t := range f.Terms {
		b.WriteString(t.Coefficient.key() + "@" + strconv.Itoa(t.Node.id) + ",")
	}
	return b.String() + f.Bias.key()
}

// Equal reports whether f and g are known to have equal values.
func (f Form) Equal(g Form) bool { return f.key() == g.key() }

// expr writes f out, given a formula for each node.
func (f Form) expr(of func(*Node) *formula.Expr) *formula.Expr {
	var sum *formula.Expr
	for _, t := range f.Terms {
		term := of(t.Node)
		if !t.Coefficient.isOne() {
			term = formula.Apply(formula.OpMul, t.Coefficient.Expr(), term)
		}
		if sum != nil {
			term = formula.Apply(formula.OpAdd, sum, term)
		}
		sum = term
	}
	switch {
	case sum == nil:
		return f.Bias.Expr()
	case f.Bias.isZero():
		return sum
	}
	return formula.Apply(formula.OpAdd, sum, f.Bias.Expr())
}

// Groups splits the terms of f by their source, in order of first appearance.
func (f Form) Groups() []Form {
	var groups []Form
	index := make(map[*Node]int)
	for _, t := range f.Terms {
		i, ok := index[t.Node.Source]
		if !ok {
			i, groups = len(groups), append(groups, Form{})
			index[t.Node.Source] = i
		}
		groups[i].Terms = append(groups[i].Terms, t)
	}
	return groups
}

// balanced combines at least one item in a tree of the least height.
func balanced[T any](items []T, join func(a, b T) T) T {
	if len(items) == 1 {
		return items[0]
	}
	half := (len(items) + 1) / 2
	return join(balanced(items[:half], join), balanced(items[half:], join))
}

// Key is equal for two lists of forms only if their values are.
func Key(forms []Form) string {
	var b strings.Builder
	for _, f := range forms {
		b.WriteString(f.key() + ";")
	}
	return b.String()
}
