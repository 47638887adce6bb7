package algebra

import (
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/formula"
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
func (f Form) Add(g Form) Form {
	terms := make([]Term, 0, len(f.Terms)+len(g.Terms))
	a, b := f.Terms, g.Terms
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Node.id < b[0].Node.id:
			terms, a = append(terms, a[0]), a[1:]
		case a[0].Node.id > b[0].Node.id:
			terms, b = append(terms, b[0]), b[1:]
		default:
			if sum := a[0].Coefficient.add(b[0].Coefficient); !sum.IsZero() {
				terms = append(terms, Term{a[0].Node, sum})
			}
			a, b = a[1:], b[1:]
		}
	}
	return Form{append(append(terms, a...), b...), f.Bias.add(g.Bias)}
}

func (f Form) sub(g Form) Form { return f.Add(g.neg()) }

func (f Form) neg() Form { return f.each(Scalar.neg) }

func (f Form) over(c Scalar) Form { return f.each(func(s Scalar) Scalar { return s.div(c) }) }

// Times returns c*f.
func (f Form) Times(c Scalar) Form {
	if c.IsZero() {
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
			term = formula.Apply(formula.OpMul, t.Coefficient.expr(), term)
		}
		if sum != nil {
			term = formula.Apply(formula.OpAdd, sum, term)
		}
		sum = term
	}
	switch {
	case sum == nil:
		return f.Bias.expr()
	case f.Bias.IsZero():
		return sum
	}
	return formula.Apply(formula.OpAdd, sum, f.Bias.expr())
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
