package formula

import (
	"fmt"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A tapeBuilder lowers formulas to the tape of p. After an error it emits nothing.
type tapeBuilder struct {
	p         *Program
	rationals map[string]slot // by exact value: equal enclosures do not make equal numbers
	shared    map[signature]slot
	err       error
}

// A signature identifies a computation.
type signature struct {
	op        Op
	halfTurns bool // the operand of a sine or cosine has been divided by π
	operands  [3]slot
}

// operands returns the sub-formulas from which e is computed.
func operands(e *Expr) []*Expr {
	if e.rat != nil {
		return nil
	}
	if e.op == OpWhere {
		holds, p, q := e.args[0], e.args[1], e.args[2]
		return []*Expr{Apply(OpAdd, Apply(OpMul, holds, p), Apply(OpMul, Apply(OpSub, Float(1), holds), q))}
	}
	if angle := halfTurns(e); angle != nil {
		return []*Expr{angle}
	}
	return e.args
}

// halfTurns returns u if e is sin(pi*u) or cos(pi*u), and nil otherwise. Leaving
// π out makes the zeros exact, which sqrt(sin(pi*x)) needs at x = 1.
func halfTurns(e *Expr) *Expr {
	if e.op != OpSin && e.op != OpCos {
		return nil
	}
	const depth = 4 // enough for -2*pi*k*x/3
	return withoutPi(e.args[0], depth)
}

// withoutPi returns e/π if π is a factor of e within the given depth, or nil.
func withoutPi(e *Expr, depth int) *Expr {
	if e.op == OpPi {
		return Float(1)
	}
	if depth == 0 || e.op != OpMul && e.op != OpDiv && e.op != OpNeg {
		return nil
	}
	for i, arg := range e.args {
		if e.op == OpDiv && i == 1 {
			break
		}
		if factor := withoutPi(arg, depth-1); factor != nil {
			args := e.Args()
			args[i] = factor
			return Apply(e.op, args...)
		}
	}
	return nil
}

// lower returns the slot of e, given those of its operands.
func (c *tapeBuilder) lower(e *Expr, args []slot) slot {
	switch {
	case c.err != nil:
		return 0
	case e.rat != nil:
		return c.rational(e)
	case e.op == OpVar:
		return c.input(e.text)
	case e.op == OpPi:
		return c.newSlotOnce(e, interval.Pi())
	case e.op == OpE:
		return c.newSlotOnce(e, interval.E())
	case e.op == OpWhere:
		if !e.args[0].op.IsComparison() {
			c.err = fmt.Errorf("formula: the condition of %s is no comparison; write it as in where(x<1,p,q)", abbreviate(e.String()))
		}
		return args[0]
	case e.op == OpClip:
		return c.extremum(OpMin, c.extremum(OpMax, args[0], args[1]), args[2])
	case definitions[e.op].variadic:
		s := args[0]
		for _, arg := range args[1:] {
			s = c.extremum(e.op, s, arg)
		}
		return s
	default:
		return c.operation(e, args)
	}
}

func (c *tapeBuilder) extremum(op Op, a, b slot) slot {
	return c.operation(Apply(op, c.p.exprs[a], c.p.exprs[b]), []slot{a, b})
}

// operation emits the step for e, or folds it if e is constant.
func (c *tapeBuilder) operation(e *Expr, args []slot) slot {
	key := signature{op: e.op, halfTurns: halfTurns(e) != nil}
	copy(key.operands[:], args)
	if s, ok := c.shared[key]; ok {
		return s
	}
	s, err := c.choose(e, key, args)
	if err != nil {
		c.err = fmt.Errorf("formula: in %s, %w", abbreviate(e.String()), err)
		return 0
	}
	s.out = c.newSlot(e, interval.Interval{})
	c.shared[key] = s.out
	if !e.constant {
		c.p.tape = append(c.p.tape, s)
		return s.out
	}
	a, b := c.p.initial[s.a], c.p.initial[s.b]
	value, fault := s.rule.apply(a, b, Defined)
	if fault != noFault {
		c.err = &DomainError{Formula: e, fault: fault, need: s.rule.need, certain: s.rule.excludes(a, b)}
	}
	c.p.initial[s.out] = value
	return s.out
}

// choose returns the rule and the operands of the step for e.
func (c *tapeBuilder) choose(e *Expr, key signature, args []slot) (step, error) {
	def, last := &definitions[e.op], len(args)-1
	s := step{rule: &def.rule, a: args[0], b: args[last]}
	switch {
	case key.halfTurns && e.op == OpSin:
		s.rule = &sinPiRule
	case key.halfTurns:
		s.rule = &cosPiRule
	case e.op == OpMul && s.a == s.b:
		s.rule = &squareRule
	case e.op == OpPow:
		if n, ok := smallInt(e.args[1].rat); ok {
			s.rule = integerPower(n)
		}
	case def.bind != nil:
		parameters := make([]parameter, last)
		for i := range parameters {
			parameters[i] = parameter{e.args[i], c.p.initial[args[i]]}
		}
		r, err := def.bind(parameters)
		return step{rule: &r, a: s.b, b: s.b}, err
	}
	return s, nil
}

func (c *tapeBuilder) rational(e *Expr) slot {
	key := e.rat.RatString()
	s, ok := c.rationals[key]
	if !ok {
		s = c.newSlot(e, interval.FromRat(e.rat))
		c.rationals[key] = s
		if !c.p.initial[s].IsFinite() {
			c.err = &DomainError{Formula: e, fault: overflows}
		}
	}
	return s
}

func (c *tapeBuilder) input(name string) slot {
	s, ok := c.p.inputs[name]
	if !ok {
		c.err = unknownVariable(name, c.p.variables)
	}
	c.p.used = append(c.p.used, int(s))
	return s
}

func unknownVariable(name string, known []string) error {
	hint := "write a constant, such as 0.5 or pi/2"
	if len(known) > 0 {
		hint = "the variables are " + abbreviate(strings.Join(known, ", "))
	}
	if op, ok := lookup(strings.ToLower(name)); ok && !op.isFunction() {
		hint += fmt.Sprintf(", and the constant is spelt %v", op)
	}
	return fmt.Errorf("formula: unknown variable %s; %s", abbreviate(name), hint)
}

// newSlotOnce returns the slot of a named constant.
func (c *tapeBuilder) newSlotOnce(e *Expr, value interval.Interval) slot {
	key := signature{op: e.op}
	if _, ok := c.shared[key]; !ok {
		c.shared[key] = c.newSlot(e, value)
	}
	return c.shared[key]
}

func (c *tapeBuilder) newSlot(e *Expr, value interval.Interval) slot {
	c.p.exprs = append(c.p.exprs, e)
	c.p.initial = append(c.p.initial, value)
	return slot(len(c.p.exprs) - 1)
}
