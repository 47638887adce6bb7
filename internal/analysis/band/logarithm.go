package band

import (
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// logarithm is log|u| for a formula u that keeps one sign on the box. Its Expr is nil for any other.
type logarithm struct {
	*formula.Expr
	negative bool // u is
}

// signed turns |u| into u, and back.
func (l logarithm) signed(e *formula.Expr) *formula.Expr {
	if l.negative {
		return formula.Apply(formula.OpNeg, e)
	}
	return e
}

// logTaker takes logarithms apart, so that no value of the size of a product has to be computed.
type logTaker struct {
	scope
	ofSums bool // sums of several variables are taken apart too
	done   map[*formula.Expr]logarithm
	checks int // how many more may be made
}

func (s scope) logarithm(e *formula.Expr, ofSums bool) logarithm {
	const maxChecks = 1 << 10 // empirical
	return (&logTaker{s, ofSums, map[*formula.Expr]logarithm{}, maxChecks}).of(e)
}

func (t *logTaker) of(e *formula.Expr) logarithm {
	l, ok := t.done[e]
	if !ok {
		if l = t.byRule(e); l.Expr == nil {
			l = t.whole(e)
		}
		t.done[e] = l
	}
	return l
}

// whole applies log to a formula as it is. That is defined only if the sign is right everywhere.
func (t *logTaker) whole(e *formula.Expr) logarithm {
	var value [1]interval.Interval
	if compiled, err := formula.Compile(t.variables, e); err != nil || compiled.Enclose(interval.Centre(t.box), value[:]) != nil {
		return logarithm{}
	}
	l := logarithm{negative: value[0].Hi < 0}
	if l.Expr = formula.Apply(formula.OpLog, l.signed(e)); !t.isDefined(l.Expr) {
		return logarithm{}
	}
	return l
}

func (t *logTaker) isDefined(e *formula.Expr) bool {
	if t.checks--; t.checks < 0 {
		return false
	}
	compiled, err := formula.Compile(t.variables, e)
	return err == nil && compiled.Check(t.ctx, t.box, formula.Defined) == nil
}

// byRule derives a logarithm from those of the arguments.
func (t *logTaker) byRule(e *formula.Expr) (none logarithm) {
	op, args := e.Op(), e.Args()
	switch {
	case op == formula.OpExp:
		return logarithm{Expr: args[0]}
	case e.IsConstant():
		return none
	case op == formula.OpPow:
		return power(t.of(args[0]), args[1])
	case op == formula.OpSqrt:
		return power(t.of(args[0]), fraction(2))
	case op == formula.OpNeg || op == formula.OpAbs || op == formula.OpCbrt:
		l := t.of(args[0])
		if op == formula.OpCbrt && l.Expr != nil {
			l.Expr = formula.Apply(formula.OpMul, fraction(3), l.Expr)
		}
		return logarithm{l.Expr, op != formula.OpAbs && l.negative != (op == formula.OpNeg)}
	case op == formula.OpMul || op == formula.OpDiv:
		a, b, join := t.of(args[0]), t.of(args[1]), formula.OpAdd
		if op == formula.OpDiv {
			join = formula.OpSub
		}
		if a.Expr != nil && b.Expr != nil {
			return logarithm{formula.Apply(join, a.Expr, b.Expr), a.negative != b.negative}
		}
	case op == formula.OpMax || op == formula.OpMin: // log rises
		for i, arg := range args {
			l := t.of(arg)
			if args[i] = l.Expr; l.Expr == nil || l.negative {
				return none
			}
		}
		return logarithm{Expr: formula.Apply(op, args...)}
	case !t.ofSums || len(e.Variables()) == 1:
	case op == formula.OpHypot:
		two := formula.Float(2)
		return power(t.sum(power(t.of(args[0]), two), power(t.of(args[1]), two)), fraction(2))
	case op == formula.OpAdd || op == formula.OpSub:
		a, b := t.of(args[0]), t.of(args[1])
		return t.sum(a, logarithm{b.Expr, b.negative != (op == formula.OpSub)})
	}
	return none
}

func fraction(denominator float64) *formula.Expr {
	return formula.Apply(formula.OpDiv, formula.Float(1), formula.Float(denominator))
}

// power uses |u^p| = |u|^p. The base may be negative if p is an integer.
func power(base logarithm, p *formula.Expr) logarithm {
	exact, isRational := p.Rat()
	if base.Expr == nil || base.negative && (!isRational || !exact.IsInt()) {
		return logarithm{}
	}
	return logarithm{formula.Apply(formula.OpMul, p, base.Expr), base.negative && exact.Num().Bit(0) == 1}
}

// sum uses, for the logarithms A and B of the sizes of u and v,
//
//	log|u + v| = A + softplus(B - A)       if their signs agree,
//	log|u + v| = A + log(1 - exp(B - A))   if not, and u is the larger.
func (t *logTaker) sum(a, b logarithm) logarithm {
	if a.Expr == nil || b.Expr == nil {
		return logarithm{}
	}
	for range 2 {
		apart := formula.Apply(formula.OpSub, b.Expr, a.Expr)
		if a.negative == b.negative {
			return logarithm{formula.Apply(formula.OpAdd, a.Expr, formula.Apply(formula.OpSoftplus, apart)), a.negative}
		}
		rest := formula.Apply(formula.OpLog1p, formula.Apply(formula.OpNeg, formula.Apply(formula.OpExp, apart)))
		if t.isDefined(rest) {
			return logarithm{formula.Apply(formula.OpAdd, a.Expr, rest), a.negative}
		}
		a, b = b, a
	}
	return logarithm{}
}
