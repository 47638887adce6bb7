package meaning

import (
	"fmt"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

// maxDepth keeps the stack small.
const maxDepth = 1 << 15

// translate returns the poly that equals e, given those of its variables. The formula must be known
// to meet [formula.Continuous] wherever they range: every rule here and in identity.go relies on that.
func (r *algebra) translate(e *formula.Expr, variables map[string]poly) poly {
	return r.translator(variables, e).poly(e)
}

// A translator reads some formulas, and each of their shared parts once.
type translator struct {
	*algebra
	variables map[string]poly
	shared    map[*formula.Expr]bool
	done      map[*formula.Expr]poly
}

func (r *algebra) translator(variables map[string]poly, formulas ...*formula.Expr) translator {
	return translator{r, variables, formula.Shared(formulas...), map[*formula.Expr]poly{}}
}

func (r translator) poly(e *formula.Expr) poly {
	p, known := r.done[e]
	if !known {
		if p = r.operation(e); r.shared[e] {
			r.done[e] = p
		}
	}
	return p
}

func (r translator) operation(e *formula.Expr) poly {
	r.depth++
	defer func() { r.depth-- }()
	if r.depth > maxDepth {
		r.Fail(ring.ErrTooLarge)
	}
	if !r.Spend(1) {
		return nil
	}
	if c, ok := e.Rat(); ok {
		return r.Rational(c)
	}
	switch e.Op() {
	case formula.OpVar:
		return r.variables[e.Name()]
	case formula.OpAdd, formula.OpSub: // a long sum is added at once
		var terms []poly
		for ; (e.Op() == formula.OpAdd || e.Op() == formula.OpSub) && (terms == nil || !r.shared[e]); e = e.Args()[0] {
			p := r.poly(e.Args()[1])
			if e.Op() == formula.OpSub {
				p = r.Neg(p)
			}
			terms = append(terms, p)
		}
		sum := r.Add(append(terms, r.poly(e))...)
		r.remember(sum)
		return sum
	}
	var args []poly
	for _, arg := range e.Args() {
		args = append(args, r.poly(arg))
	}
	return r.apply(e.Op(), args...)
}

// apply writes some operations by others, and leaves the rest to [algebra.call].
func (r *algebra) apply(op formula.Op, args ...poly) poly {
	one := r.Float(1)
	switch op {
	case formula.OpNeg:
		return r.Neg(args[0])
	case formula.OpMul:
		return r.Mul(args[0], args[1])
	case formula.OpDiv:
		return r.Div(args[0], args[1])
	case formula.OpAbs:
		return r.abs(args[0])
	case formula.OpRelu:
		return r.apply(formula.OpMax, args[0], nil)
	case formula.OpClip:
		return r.apply(formula.OpMin, r.apply(formula.OpMax, args[0], args[1]), args[2])
	case formula.OpMin:
		negated := make([]poly, len(args))
		for i, arg := range args {
			negated[i] = r.Neg(arg)
		}
		return r.Neg(r.apply(formula.OpMax, negated...))
	case formula.OpMax:
		if len(args) == 1 {
			return args[0]
		}
		half := (len(args) + 1) / 2
		a, b := r.apply(op, args[:half]...), r.apply(op, args[half:]...)
		if a.Fingerprint()[0] > b.Fingerprint()[0] {
			a, b = b, a
		}
		return r.call(op, a, b)
	case formula.OpLogSumExp: // log(exp(a) + exp(b)) = b + softplus(a - b)
		if len(args) == 1 {
			return args[0]
		}
		half := (len(args) + 1) / 2
		a, b := r.apply(op, args[:half]...), r.apply(op, args[half:]...)
		return r.Add(b, r.call(formula.OpSoftplus, r.Sub(a, b)))
	case formula.OpHypot:
		return r.apply(formula.OpSqrt, r.Add(r.Power(args[0], 2), r.Power(args[1], 2)))
	case formula.OpSqrt:
		r.note(args[0], nonNegative)
		return r.call(op, r.withoutSquaredRoots(args[0]))
	case formula.OpAsin, formula.OpAcos:
		r.note(args[0], interval.Symmetric(1))
	case formula.OpBSpline:
		if degree := args[0].Rat(); degree != nil && degree.Cmp(one.Rat()) == 0 {
			return r.apply(formula.OpRelu, r.Sub(one, r.apply(formula.OpAbs, r.Sub(args[1], one))))
		}
	}
	return r.call(op, args...)
}

// call applies an operation. Equal arguments get the result that the first of them got, so an identity whose
// side condition is hard to show is used for all of them or for none.
func (r *algebra) call(op formula.Op, args ...poly) poly {
	if err := r.ctx.Err(); err != nil {
		r.Fail(err)
	}
	return r.Once(op, args, r.Equal, func() poly {
		if result, ok := r.identity(op, args); ok {
			return result
		}
		return r.opaque(op, args...)
	})
}

// opaque returns a new atom, or the number that a constant's enclosure shows it to be.
func (r *algebra) opaque(op formula.Op, args ...poly) poly {
	value := r.encloseCall(op, args, poly.Enclose)
	if value.IsPoint() && ring.IsConstant(args...) {
		return r.Float(value.Lo)
	}
	exprs := make([]*formula.Expr, len(args))
	for i, arg := range args {
		exprs[i] = arg.Expr()
	}
	return r.NewAtom(&atom{Op: op, Args: args, Expr: formula.Apply(op, exprs...), Value: value})
}

// encloseCall encloses an operation on its arguments' enclosures. Constants are written out, since the
// parameters of some operations have to be, and the sine of a multiple of pi is exact that way.
func (r *algebra) encloseCall(op formula.Op, args []poly, enclose func(poly) interval.Interval) interval.Interval {
	names, box, exprs := []string{"a", "b", "c"}[:len(args)], make(formula.Box, len(args)), make([]*formula.Expr, len(args))
	for i, arg := range args {
		box[i], exprs[i] = enclose(arg), formula.Var(names[i])
		if n := ring.Size(arg); ring.IsConstant(arg) && n <= maxSearched && r.Spend(n) {
			exprs[i] = arg.Expr()
		}
	}
	compiled, _ := formula.Compile(names, formula.Apply(op, exprs...))
	return compiled.Value(box)
}

// step returns the value of a step. It does not jump and the box is connected, so any one point serves.
func (r *algebra) step(arg poly) poly {
	value := arg.Enclose()
	if compiled := r.compile(writingOf(arg), r.variables, ring.MaxSize-1); compiled != nil && !interval.Step(value).IsPoint() {
		value = compiled.Value(interval.Centre(r.box))
	}
	if !interval.Step(value).IsPoint() {
		r.Fail(fmt.Errorf("the argument of a step is in %v, which does not tell its sign", value))
	}
	return r.Float(interval.Step(value).Lo)
}
