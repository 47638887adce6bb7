package algebra

import (
	"context"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// New returns the graph of formulas that have been shown to be continuous on the
// box. The context ends the search for tight ranges, now and later.
func New(ctx context.Context, names []string, box formula.Box, formulas ...*formula.Expr) (*Graph, error) {
	g := &Graph{
		ctx: ctx, names: names, box: box, nodes: map[string]*Node{}, lines: map[[2]*Node]line{},
		searches: 200, hastySearches: 200, pieces: 1 << 18,
	}
	t := translator{Graph: g, inputs: map[string]Form{}, shared: formula.Shared(formulas...), done: map[*formula.Expr]Form{}}
	for i, name := range names {
		t.inputs[name] = Form{Bias: Float(box[i].Lo)}
		if !box[i].IsPoint() {
			t.inputs[name] = g.intern(&Node{Kind: Input, Index: i}).Form()
		}
	}
	for _, e := range formulas {
		f, err := t.form(e)
		if err != nil {
			return nil, err
		}
		g.Outputs = append(g.Outputs, f)
		countUses((&Node{Args: []Form{f}}).Operands())
	}
	return g, g.survey()
}

type translator struct {
	*Graph
	inputs map[string]Form
	shared map[*formula.Expr]bool
	done   map[*formula.Expr]Form
}

func (t *translator) form(e *formula.Expr) (Form, error) {
	if r, ok := e.Rat(); ok {
		return Form{Bias: scaled(r, nil)}, nil
	}
	if f, ok := t.done[e]; ok {
		return f, nil
	}
	var args []Form
	for _, arg := range t.operands(e) {
		f, err := t.form(arg)
		if err != nil {
			return Form{}, err
		}
		args = append(args, f)
	}
	if err := t.ctx.Err(); err != nil {
		return Form{}, err
	}
	f, err := t.apply(e, args)
	if op := e.Op(); (op == formula.OpPow || op == formula.OpProdSum || op == formula.OpWeierstrass) && len(f.Terms) == 1 {
		if n := f.Terms[0].Node; n.Typed == nil && n.hasStandIn() {
			n.Typed = e
		}
	}
	if t.shared[e] { // keeping every level of a long nested sum would take quadratic memory
		t.done[e] = f
	}
	return f, err
}

// operands returns the arguments of e, or all the terms of a sum with their signs. Adding
// those one by one would take quadratic time. A shared sum is one term.
func (t *translator) operands(e *formula.Expr) []*formula.Expr {
	var later []*formula.Expr
	for ; (e.Op() == formula.OpAdd || e.Op() == formula.OpSub) && (later == nil || !t.shared[e]); e = e.Args()[0] {
		term := e.Args()[1]
		if e.Op() == formula.OpSub {
			term = formula.Apply(formula.OpNeg, term)
		}
		later = append(later, term)
	}
	if later == nil {
		return e.Args()
	}
	slices.Reverse(later)
	return slices.Insert(later, 0, e)
}

// apply returns the form of e, given those of its [translator.operands].
func (t *translator) apply(e *formula.Expr, args []Form) (Form, error) {
	switch e.Op() {
	case formula.OpVar:
		return t.inputs[e.Name()], nil
	case formula.OpNeg:
		return args[0].neg(), nil
	case formula.OpAdd, formula.OpSub:
		return Total(args...), nil
	case formula.OpMul:
		return t.product(args[0], args[1]), nil
	case formula.OpStep:
		return t.step(e, args[0])
	case formula.OpDiv:
		if args[1].isConstant() && !args[1].Bias.isZero() {
			return args[0].over(args[1].Bias), nil
		}
	}
	if allConstant(args) {
		s, err := fold(e.Op(), biases(args)...)
		return Form{Bias: s}, err
	}
	if f, ok := t.nonlinear(e.Op(), args); ok {
		return f, nil
	}
	// What is left is a function of its last argument, with the others as parameters.
	last := len(args) - 1
	if !allConstant(args[:last]) {
		return Form{}, fmt.Errorf("in %.80v only the last argument may vary: make the others constants", e)
	}
	return t.function(e.Op(), args[last], biases(args[:last])...), nil
}

// nonlinear applies an operation to arguments that are not all constant. It reports false if
// the graph has no rule of its own for it.
func (g *Graph) nonlinear(op formula.Op, args []Form) (Form, bool) {
	switch op {
	case formula.OpDiv:
		return g.product(args[0], g.function(formula.OpDiv, args[1])), true
	case formula.OpPow:
		return g.power(args[0], args[1]), true
	case formula.OpAbs:
		return g.abs(args[0]), true
	case formula.OpRelu:
		return g.max(args[0], Form{}), true
	case formula.OpMax:
		return balanced(args, g.max), true
	case formula.OpMin:
		return balanced(args, g.min), true
	case formula.OpClip:
		return g.min(g.max(args[0], args[1]), args[2]), true
	case formula.OpHypot:
		return g.hypot(args[0], args[1]), true
	case formula.OpProdSum:
		return g.intern(&Node{Kind: ProdSum, Args: []Form{g.View(args[0]), g.View(args[1])}}).Form(), true
	case formula.OpLogSumExp:
		return balanced(args, g.logAddExp), true
	case formula.OpSqrt:
		return g.sqrt(args[0]), true
	case formula.OpBSpline:
		if args[0].isConstant() && args[0].Bias.isOne() { // the hat, relu(1 - |x - 1|)
			unit := Form{Bias: one}
			return g.max(unit.sub(g.abs(args[1].sub(unit))), Form{}), true
		}
	}
	return Form{}, false
}

// step returns the value of a step. It has been shown not to jump and the box is
// connected, so its value at any one point serves.
func (t *translator) step(e *formula.Expr, arg Form) (Form, error) {
	if value := interval.Step(t.Range(arg)); value.IsPoint() {
		return Form{Bias: Float(value.Lo)}, nil
	}
	program, err := formula.Compile(t.names, e)
	if err != nil {
		return Form{}, err
	}
	value := program.Value(interval.Centre(t.box))
	if !value.IsPoint() {
		return Form{}, fmt.Errorf("the argument of %v is too near 0 to tell its sign: write 0 or 1 in its place", e)
	}
	return Form{Bias: Float(value.Lo)}, nil
}

// fold applies an operation to constants.
func fold(op formula.Op, args ...Scalar) (Scalar, error) {
	key := op.String() + "("
	exprs := make([]*formula.Expr, len(args))
	for i, arg := range args {
		key, exprs[i] = key+arg.key()+",", arg.Expr()
	}
	return constant(formula.Apply(op, exprs...), key+")")
}

func allConstant(forms []Form) bool {
	for _, f := range forms {
		if !f.isConstant() {
			return false
		}
	}
	return true
}

func biases(forms []Form) []Scalar {
	scalars := make([]Scalar, len(forms))
	for i, f := range forms {
		scalars[i] = f.Bias
	}
	return scalars
}
