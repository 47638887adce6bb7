package importer

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A computed constant stays exact, where a runtime rounds it. That is a rounding error like any other
// until a cast or a comparison turns it into another function: 10*0.7 is 7 in float32, and less when
// exact. So on the way to such a node we also follow what runtimes hold, and that decides.

var (
	deciding = []string{
		"Cast", "CastLike", "Scaler", "Sign", "ThresholdedRelu",
		"Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal",
	}
	// roundsOnce lists the operators whose result IEEE 754 fixes.
	roundsOnce = append([]string{"Add", "Sub", "Mul", "Div", "Sqrt", "Reciprocal"}, deciding...)

	nearest = map[formula.Op]func(x, y float64) float64{
		formula.OpAdd:  func(x, y float64) float64 { return x + y },
		formula.OpSub:  func(x, y float64) float64 { return x - y },
		formula.OpMul:  func(x, y float64) float64 { return x * y },
		formula.OpDiv:  func(x, y float64) float64 { return x / y },
		formula.OpSqrt: func(x, _ float64) float64 { return math.Sqrt(x) },
	}
)

// slackBits allows each step of any other operator 2^slackBits roundings, for a runtime's own order of
// terms and its approximations of functions.
const slackBits = 3

// rounding follows the constants of a runtime.
type rounding struct {
	held map[element]interval.Interval // by exact value: whatever is held for a constant with that value

	// These describe the node being run.
	format *encoding // the type that it computes in, or nil if no decision depends on that
	once   bool      // it is one of roundsOnce
}

// atRuntime encloses what a runtime has in place of a constant.
func (a *algebra) atRuntime(e element) interval.Interval {
	h, known := a.held[e]
	switch exact := (interval.Interval{Lo: e.number, Hi: e.number}); {
	case !known:
		return e.enclosure()
	case e.isNumber() && (a.format == nil || a.format.outward(exact) == exact): // it may be a stored one
		return h.Hull(exact)
	}
	return h
}

func (a *algebra) hold(e element, h interval.Interval) {
	if e.isNumber() && h == e.enclosure() {
		return
	}
	if earlier, known := a.held[e]; known {
		h = h.Hull(earlier)
	}
	a.room.Take(1, perHeld)
	a.held[e] = h
}

// follow records what is held for the result of an operation, which it corrects if that is a decision.
func (a *algebra) follow(result element, op formula.Op, args []element) element {
	if a.format == nil || slices.ContainsFunc(args, func(e element) bool { return e.source != constant }) {
		return result
	}
	operands := make([]interval.Interval, len(args))
	for i, e := range args {
		operands[i] = a.atRuntime(e)
	}
	if op != formula.OpStep {
		a.hold(result, a.operate(op, operands))
		return result
	}
	decision := interval.Step(operands[0])
	if !decision.IsPoint() {
		refuseUndecided()
	}
	if result.enclosure() != decision {
		return number(decision.Lo)
	}
	return result
}

func refuseUndecided() {
	refuse("its result depends on how a runtime rounds a computed constant: fold the model's constants, or store that one")
}

// operate encloses the results that runtimes give for an operation.
func (r *rounding) operate(op formula.Op, operands []interval.Interval) interval.Interval {
	x, y := operands[0], operands[len(operands)-1]
	switch op {
	case formula.OpMax:
		return x.Max(y)
	case formula.OpMin:
		return x.Min(y)
	default:
	}
	// The 16-bit types are left out, as a runtime may carry them from node to node in float32.
	// For float32, rounding to float64 first changes nothing in these five operations.
	if f := nearest[op]; f != nil && r.once && r.format.width >= 4 && x.IsPoint() && y.IsPoint() {
		if z := r.format.round(f(x.Lo, y.Lo), math.RoundToEven); math.Abs(z) <= r.format.high {
			return interval.Point(z)
		}
	}
	z := encloseOperation(op, operands)
	if r.once || r.isCount(x) && r.isCount(y) && r.isCount(z) {
		return r.format.outward(z)
	}
	size := z.Mag() + 1 // approximations of tanh and its like have an absolute error
	switch op {
	case formula.OpNeg, formula.OpAbs, formula.OpRelu:
		size = 0
	case formula.OpAdd, formula.OpSub:
		size = x.Mag() + y.Mag()
	case formula.OpMul, formula.OpDiv, formula.OpPow, formula.OpSqrt, formula.OpExp:
		size = z.Mag()
	default:
	}
	return r.format.outward(z.Widen(math.Ldexp(size, slackBits-r.format.precision)))
}

// isCount reports whether x is an integer so small that arithmetic on its like is exact in any order.
func (r *rounding) isCount(x interval.Interval) bool {
	return x.IsPoint() && x.Lo == math.Trunc(x.Lo) && x.Mag() <= math.Ldexp(1, r.format.precision-slackBits)
}

// encloseOperation returns the whole line where the operation may be undefined.
func encloseOperation(op formula.Op, operands []interval.Interval) interval.Interval {
	if !interval.AllFinite(operands) {
		return interval.Entire()
	}
	if f := arithmetic[op]; f != nil {
		return f(operands[0], operands[1])
	}
	names, args := formula.DefaultNames(len(operands)), make([]*formula.Expr, len(operands))
	for i, x := range operands {
		if args[i] = formula.Var(names[i]); x.IsPoint() { // a negative base needs a constant exponent
			args[i] = formula.Float(x.Lo)
		}
	}
	result := make([]interval.Interval, 1)
	if program, err := formula.Compile(names, formula.Apply(op, args...)); err != nil || program.Enclose(operands, result) != nil {
		return interval.Entire()
	}
	return result[0]
}

// isVague reports whether half of the digits that a type has for x are in doubt.
func isVague(x interval.Interval, format *encoding) bool {
	return !x.IsFinite() || x.Width() > math.Ldexp(x.Mag(), -format.precision/2)
}

// castConstant returns a constant as a runtime casts it.
func (a *algebra) castConstant(e element, to *encoding) element {
	h := a.atRuntime(e)
	if to.isTruth() && h.Contains(0) && !h.IsPoint() {
		refuseUndecided()
	}
	cast := interval.Interval{Lo: to.convert(h.Lo), Hi: to.convert(h.Hi)}
	if cast.Lo == cast.Hi {
		return number(cast.Lo)
	}
	if to.precision == 0 || !e.isNumber() || isVague(cast, to) {
		refuseUndecided()
	}
	result := number(to.convert(e.number))
	a.hold(result, cast)
	return result
}

// threshold returns an operand of a comparison, with its constants as a runtime holds them.
// Later nodes get it too, so that Where(x > c, x, c) stays continuous.
func (c *call) threshold(index int, x, other *tensor) *tensor {
	if c.nominal || c.format == nil || len(c.held) == 0 {
		return x
	}
	elements, otherVaries := slices.Clone(x.list()), other.varies()
	for i, e := range elements {
		if e.source != constant {
			continue
		}
		switch h := c.atRuntime(e); {
		case h.Lo == h.Hi:
			elements[i] = number(h.Lo)
		case otherVaries && isVague(h, c.format): // between constants, the comparison itself tells
			refuseUndecided()
		}
	}
	if slices.Equal(elements, x.list()) {
		return x
	}
	name := c.node.Input[index]
	c.tensors[name], c.beyondNominal = c.tensorOf(x.kind, c.tensors[name].shape, elements), true
	return c.tensors[name].reshaped(x.shape)
}
