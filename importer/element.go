package importer

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// An element is a formula of one value of the graph, or a constant.
type element struct {
	source int         // that value, or one of the marks below
	f      *expression // nil for the value itself, or for a number
	number float64
}

const (
	constant  = -1 // the element is f, or else number
	batchSize = -2 // the element is number times the size of the batch
)

func number(x float64) element { return element{source: constant, number: x} }

func (e element) isNumber() bool { return e.source == constant && e.f == nil }
func (e element) varies() bool   { return e.source >= 0 }

// enclosure holds the exact value of a constant.
func (e element) enclosure() interval.Interval {
	if e.isNumber() {
		return interval.Interval{Lo: e.number, Hi: e.number}
	}
	value, err := formula.Constant(e.f.formula)
	refuseIf(err)
	return value
}

// mixed reports whether no formula of one value can combine a and b.
func mixed(a, b element) bool { return a.varies() && b.varies() && a.source != b.source }

func isMixed(group []element) bool {
	k := slices.IndexFunc(group, element.varies)
	return k >= 0 && slices.ContainsFunc(group, func(e element) bool { return mixed(group[k], e) })
}

// values returns count consecutive values of the graph.
func values(first, count int) []element {
	elements := make([]element, count)
	for i := range elements {
		elements[i].source = first + i
	}
	return elements
}

// An expression is a formula that is made once, so that equal ones are identical.
type expression struct {
	formula *formula.Expr
	size    int      // of its tree, counting shared parts each time
	value   *float64 // if it is a constant that a float holds exactly
}

// maxFormulaSize stops a chain such as y = x*x, z = y*y, ..., whose text doubles at each node.
const maxFormulaSize = 1 << 12

type operation struct {
	op   formula.Op
	args [2]*expression
}

// algebra computes with elements, exactly, and adds to a graph the values that this takes.
type algebra struct {
	builder    *graph.Builder
	room       *allowance
	variable   *expression
	numbers    map[float64]*expression
	literals   map[*formula.Expr]*expression
	operations map[operation]*expression
	settled    settled
	rounding
}

func newAlgebra(inputs int, room *allowance) algebra {
	return algebra{
		builder: graph.NewBuilder(inputs), room: room, variable: &expression{formula: formula.Var(graph.Variable), size: 1},
		numbers: map[float64]*expression{}, literals: map[*formula.Expr]*expression{},
		operations: map[operation]*expression{}, settled: settled{others: map[element]int{}},
		rounding: rounding{held: map[element]interval.Interval{}},
	}
}

func (a *algebra) newExpression(f *formula.Expr, size int) *expression {
	if size > maxFormulaSize {
		refuse("it makes an elementwise formula of over %d operations", maxFormulaSize)
	}
	a.room.Take(1, perFormula+size*perOperation)
	e := &expression{formula: f, size: size}
	if r, ok := f.Rat(); ok {
		if x := interval.FromRat(r); x.IsPoint() {
			e.value = &x.Lo
		}
	}
	return e
}

func (a *algebra) expressionOf(e element) *expression {
	switch {
	case e.source == batchSize:
		refuse("it computes with the size of the batch, so the model is no function of one sample")
	case e.f != nil:
		return e.f
	case e.varies():
		return a.variable
	}
	if a.numbers[e.number] == nil {
		a.numbers[e.number] = a.newExpression(formula.Float(finite(e.number)), 1)
	}
	return a.numbers[e.number]
}

func (e *expression) of(source int) element {
	if e.value != nil {
		return number(*e.value)
	}
	return element{source: source, f: e}
}

func finite(x float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		refuse("a weight or constant is %v: export the model again from finite weights", x)
	}
	return x
}

// apply returns an operation of one or two elements.
func (a *algebra) apply(op formula.Op, args ...element) element {
	return a.follow(a.exactly(op, args), op, args)
}

func (a *algebra) exactly(op formula.Op, args []element) element {
	if len(args) == 2 {
		if result, ok := shortcut(op, args[0], args[1]); ok {
			return result
		}
		if op == formula.OpDiv && args[1] == number(0) {
			refuse("it divides by zero")
		}
		if mixed(args[0], args[1]) {
			refuse("it combines two different computed values, which only arithmetic, Max and Min may")
		}
	}
	key, source := operation{op: op}, constant
	for i, arg := range args {
		key.args[i], source = a.expressionOf(arg), max(source, arg.source)
	}
	e := a.operations[key]
	if e == nil {
		formulas, size := make([]*formula.Expr, len(args)), 1
		for i := range args {
			formulas[i], size = key.args[i].formula, size+key.args[i].size
		}
		e = a.newExpression(formula.Apply(op, formulas...), size)
		if source == constant && e.value == nil {
			_, err := formula.Constant(e.formula)
			refuseIf(err)
		}
		a.operations[key] = e
	}
	return e.of(source)
}

var (
	// neutral holds the right operand that leaves the left one as it is.
	neutral = map[formula.Op]float64{
		formula.OpAdd: 0, formula.OpSub: 0, formula.OpMul: 1, formula.OpDiv: 1,
		formula.OpMax: math.Inf(-1), formula.OpMin: math.Inf(1),
	}
	arithmetic = map[formula.Op]func(a, b interval.Interval) interval.Interval{
		formula.OpAdd: interval.Interval.Add, formula.OpSub: interval.Interval.Sub, formula.OpMul: interval.Interval.Mul,
	}
)

// shortcut handles what needs no formula. Its results show in a graph's digest, so its rules must stay as they are.
func shortcut(op formula.Op, x, y element) (element, bool) {
	if identity, has := neutral[op]; has && y == number(identity) {
		return x, true
	} else if has && x == number(identity) && op != formula.OpSub && op != formula.OpDiv {
		return y, true
	}
	if f := arithmetic[op]; f != nil && x.isNumber() && y.isNumber() {
		result := f(interval.Point(finite(x.number)), interval.Point(finite(y.number)))
		return number(result.Lo), result.IsPoint()
	}
	return element{}, false
}

// expand returns a formula with elements in place of its variables, which are names.
func (a *algebra) expand(f *formula.Expr, names []string, args []element) element {
	if f.IsConstant() {
		if a.literals[f] == nil {
			a.literals[f] = a.newExpression(f, 1)
		}
		return a.literals[f].of(constant)
	}
	for i, name := range names {
		if f.Name() == name {
			return args[i]
		}
	}
	var operands []element
	for _, arg := range f.Args() {
		operands = append(operands, a.expand(arg, names, args))
	}
	return a.apply(f.Op(), operands...)
}
