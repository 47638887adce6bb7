package formula

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A Program computes several formulas of the same variables. It is safe for
// concurrent use.
//
// It is a tape of steps that fill slots with values. The first slots hold the
// inputs, and equal sub-formulas share a slot.
type Program struct {
	variables []string
	inputs    map[string]slot // of each variable
	formulas  []*Expr
	used      []int // the inputs that occur, in order
	outputs   []slot
	tape      []step
	exprs     []*Expr             // the sub-formula in each slot
	initial   []interval.Interval // each slot before a run: constants are filled in

	scratch sync.Pool // of *[]interval.Interval, copies of initial
	parts   sync.Map  // from a slot to the *Program for that slot alone
}

type slot = int32

// A step sets slot out from slots a and b.
type step struct {
	rule      *rule
	out, a, b slot
}

// Compile returns the program that computes outputs from the named variables.
// A constant sub-formula that is undefined gives a [*DomainError].
func Compile(variables []string, outputs ...*Expr) (*Program, error) {
	if len(outputs) == 0 || slices.Contains(outputs, nil) {
		return nil, errors.New("formula: a formula is missing; give one for each output")
	}
	inputs, err := indexVariables(variables)
	if err != nil {
		return nil, err
	}
	outputs = Bind(variables, outputs)
	p := &Program{variables: slices.Clone(variables), inputs: inputs, formulas: outputs}
	c := tapeBuilder{p: p, rationals: map[string]slot{}, shared: map[signature]slot{}}
	for _, name := range variables {
		c.newSlot(Var(name), interval.Interval{})
	}
	done := make(map[*Expr]slot)
	for _, e := range outputs {
		p.outputs = append(p.outputs, fold(e, done, operands, c.lower))
	}
	if c.err != nil {
		return nil, c.err
	}
	slices.Sort(p.used)
	p.used = slices.Clone(slices.Compact(p.used))
	p.scratch.New = func() any {
		values := slices.Clone(p.initial)
		return &values
	}
	return p, nil
}

// Bind returns the formulas as they read with the given inputs, in a new slice: if one is named e, then e
// is that input and not the constant. [Compile] does this itself.
func Bind(variables []string, formulas []*Expr) []*Expr {
	if !slices.Contains(variables, OpE.String()) {
		return slices.Clone(formulas)
	}
	input := Var(OpE.String())
	return Replace(formulas, func(part *Expr) *Expr {
		if part.op == OpE {
			return input
		}
		return nil
	})
}

// orEmpty lets a nil program be read as the zero one, which has no formulas.
func (p *Program) orEmpty() *Program {
	if p == nil {
		return new(Program)
	}
	return p
}

// Inputs returns the number of variables.
func (p *Program) Inputs() int { return len(p.orEmpty().variables) }

// Outputs returns the number of formulas.
func (p *Program) Outputs() int { return len(p.orEmpty().outputs) }

// Formulas returns what p was compiled from, in new slices.
func (p *Program) Formulas() (variables []string, outputs []*Expr) {
	return slices.Clone(p.orEmpty().variables), slices.Clone(p.orEmpty().formulas)
}

// Constant encloses the value of a formula that has no variables.
func Constant(e *Expr) (interval.Interval, error) {
	p, err := Compile(nil, e)
	if err != nil {
		return interval.Interval{}, err
	}
	return p.initial[p.outputs[0]], nil
}

// ParseConstant reads a numeric parameter, such as "pi/2" or "1/1.8".
// [Constant] succeeds on the result.
func ParseConstant(text string) (*Expr, error) {
	e, err := Parse(text)
	if err != nil {
		return nil, err
	}
	if _, err := Constant(e); err != nil {
		return nil, err
	}
	return e, nil
}

// indexVariables checks the names of the inputs and returns their slots.
func indexVariables(names []string) (map[string]slot, error) {
	index := make(map[string]slot, len(names))
	for i, name := range names {
		if t := scan(name, 0); t.kind != tokenName || t.text != name {
			return nil, fmt.Errorf("formula: %q cannot name a variable; use a letter, then letters, digits and _", abbreviate(name))
		}
		if op, _ := lookup(name); op.isReserved() {
			return nil, fmt.Errorf("formula: the name %s is reserved; call the variable something else", name)
		}
		if _, ok := index[name]; ok {
			return nil, fmt.Errorf("formula: the variable %s is named twice; give each input its own name", abbreviate(name))
		}
		index[name] = slot(i)
	}
	return index, nil
}

// part returns the program that computes one slot of p and nothing else.
func (p *Program) part(s slot) *Program {
	if len(p.outputs) == 1 && p.outputs[0] == s {
		return p
	}
	part, ok := p.parts.Load(s)
	if !ok {
		part, _ = p.parts.LoadOrStore(s, recompile(p.variables, p.exprs[s]))
	}
	return part.(*Program) //nolint:forcetypeassert // parts holds nothing else.
}

// recompile returns the program for a formula made of another program's sub-formulas.
func recompile(variables []string, e *Expr) *Program {
	q, err := Compile(variables, e)
	if err != nil {
		panic(err) // the names and constants have been accepted once
	}
	return q
}
