package continuation

import (
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// This file divides a formula by a quantity at whose zero it vanishes, by the arithmetic of slopes
// (Krawczyk and Neumaier), done on formulas. The slope of f is a formula with f(s) - f(0) = s*slope(s).

// quotient returns e/u in a form that does not divide by u, or nil if it finds none.
func (r *rewriter) quotient(e, u expr) expr {
	if c := r.multiple(e, u); c != nil {
		return r.given(formula.Number(c), e)
	}
	for _, v := range r.pivots(u) {
		s := slopes{rewriter: r, atZero: r.at(zero), done: map[expr]expr{}}
		f := r.inOffset(v)(e)
		if rest := s.atZero(f); r.isZero(rest) {
			if slope := s.of(f); slope != nil {
				return r.at(u)(r.given(slope, append(s.needs, e, rest)...))
			}
		}
	}
	return nil
}

type slopes struct {
	*rewriter
	atZero func(expr) expr
	done   map[expr]expr
	needs  []expr
}

// of returns the slope of e, or nil.
func (s *slopes) of(e expr) expr {
	if !s.traitsOf(e).offset {
		return zero
	}
	slope, known := s.done[e]
	if !known && s.spend(8) {
		slope = s.derive(e)
		s.done[e] = slope
	}
	return slope
}

func (s *slopes) derive(e expr) expr {
	op, args := e.Op(), e.Args()
	if op == formula.OpVar {
		return one
	}
	if template, ok := definedAs[op]; ok {
		return s.of(fill(template, args...))
	}
	var d []expr
	for _, arg := range args {
		if d = append(d, s.of(arg)); d[len(d)-1] == nil {
			return nil
		}
	}
	switch op {
	case formula.OpNeg:
		return neg(d[0])
	case formula.OpAdd:
		return add(d[0], d[1])
	case formula.OpSub:
		return sub(d[0], d[1])
	case formula.OpMul:
		if !is(s.atZero(args[0]), 0) && s.isZero(s.atZero(args[1])) {
			return mul(args[0], d[1])
		}
		return add(mul(d[0], args[1]), mul(s.atZero(args[0]), d[1]))
	case formula.OpDiv:
		if s.isZero(s.atZero(args[1])) {
			return nil
		}
		return div(sub(d[0], mul(s.atZero(e), d[1])), args[1])
	case formula.OpPow:
		return s.ofPower(args[0], args[1], d[0])
	}
	return s.ofCall(op, args, d[len(d)-1])
}

func (s *slopes) ofPower(base, exponent, slope expr) expr {
	const maxWholePower = 32
	p, _ := exponent.Rat()
	n, whole := smallInt(p, maxWholePower)
	switch fromZero := s.isZero(s.atZero(base)); {
	case p != nil && p.Cmp(ratOne) >= 0 && fromZero:
		return mul(slope, pow(base, new(big.Rat).Sub(p, ratOne)))
	case fromZero:
		return nil
	case whole && n < 0:
		return s.of(div(one, pow(base, ratNeg(p))))
	case whole && n > 1:
		return s.of(formula.Apply(formula.OpMul, base, pow(base, big.NewRat(int64(n-1), 1))))
	case whole || p != nil && p.Cmp(ratHalf) == 0:
		return s.of(pow(base, p))
	}
	s.needs = append(s.needs, fill("log(a)+log(b)", base, s.atZero(base)))
	return s.of(fill("exp(b*log(a))", base, exponent))
}

// definedAs holds the functions whose slopes come from those of others.
var definedAs = map[formula.Op]string{
	formula.OpExpm1: "exp(a)-1", formula.OpLog1p: "log(1+a)", formula.OpLog2: "log(a)/log(2)", formula.OpLog10: "log(a)/log(10)",
	formula.OpHypot: "sqrt(a^2+b^2)", formula.OpAsin: "2*atan(a/(1+sqrt(1-a^2)))", formula.OpAcos: "pi/2-asin(a)",
	formula.OpAsinh: "log(a+sqrt(1+a^2))", formula.OpAcosh: "log(a+sqrt(a^2-1))", formula.OpAtanh: "(log(1+a)-log(1-a))/2",
	formula.OpErfc: "1-erf(a)", formula.OpNormCDF: "(1+erf(a/sqrt(2)))/2", formula.OpGelu: "a*normcdf(a)",
	formula.OpSigmoid: "(1+tanh(a/2))/2", formula.OpSoftplus: "log(1+exp(a))", formula.OpSilu: "a*sigmoid(a)",
	formula.OpSinc: "sintail(1,a)", formula.OpXLogX: "a*log(a)",
}

// A difference gives (f(a)-f(b))/h for h = a-b. Either formula may be missing.
type difference struct{ fromZero, general string }

// The general ones follow from the addition theorems.
var differences = map[formula.Op]difference{
	formula.OpExp:  {"exptail(1,a)", "exp(b)*exptail(1,h)"},
	formula.OpLog:  {"", "logtail(1,h/b)/b"},
	formula.OpSqrt: {"", "1/(sqrt(a)+sqrt(b))"},
	formula.OpCbrt: {"", "1/(cbrt(a)^2+cbrt(a)*cbrt(b)+cbrt(b)^2)"},
	formula.OpSin:  {"sinc(a)", "cos(b+h/2)*sinc(h/2)"},
	formula.OpCos:  {"-sin(a/2)*sinc(a/2)", "-sin(b+h/2)*sinc(h/2)"},
	formula.OpTan:  {"sinc(a)/cos(a)", "sinc(h)/cos(a)/cos(b)"},
	formula.OpSinh: {"sinhtail(1,a)", "cosh(b+h/2)*sinhtail(1,h/2)"},
	formula.OpCosh: {"sinh(a/2)*sinhtail(1,a/2)", "sinh(b+h/2)*sinhtail(1,h/2)"},
	formula.OpTanh: {"tanhtail(1,a)", "tanhtail(1,h)*(1-tanh(a)*tanh(b))"},
	formula.OpErf:  {"2/sqrt(pi)*erftail(1,a)", ""},
	formula.OpAtan: {"atantail(1,a)", "atantail(1,h/(1+a*b))/(1+a*b)"}, // for 1+ab > 0
}

// ofCall applies the chain rule to a function of its last argument, whose slope is given.
func (s *slopes) ofCall(op formula.Op, args []expr, inner expr) expr {
	a := args[len(args)-1]
	b := s.atZero(a)
	fromZero := s.isZero(b)
	s.needs = append(s.needs, b)
	switch d := differences[op]; {
	case isTail(op) && fromZero:
		return mul(formula.Apply(op, orderBy(args[0], 1), a), inner)
	case isTail(op): // with g(a) = g(0) + a*t(a), g(a) - g(b) = (a-b)*t(a) + b*(t(a) - t(b))
		if before := s.of(tailBefore(op, args, a)); before != nil {
			return div(sub(before, mul(formula.Apply(op, args...), inner)), b)
		}
	case fromZero && d.fromZero != "":
		return mul(fill(d.fromZero, a), inner)
	case !fromZero && d.general != "":
		if op == formula.OpAtan {
			s.needs = append(s.needs, fill("log(1+a*b)", a, b))
		}
		return mul(fill(d.general, a, b, s.tidy(formula.Apply(formula.OpSub, a, b), true)), inner)
	}
	return nil
}

// wholes holds the function that each tail is taken from.
var wholes = map[formula.Op]string{
	formula.OpExpTail: "exp(a)", formula.OpLogTail: "log(1+a)", formula.OpSinTail: "sin(a)", formula.OpSinc: "sin(a)",
	formula.OpSinhTail: "sinh(a)", formula.OpTanhTail: "tanh(a)", formula.OpAtanTail: "atan(a)", formula.OpErfTail: "erf(a)*sqrt(pi)/2",
}

func isTail(op formula.Op) bool { return wholes[op] != "" }

// tailBefore returns, at x, the tail that has one more term than that of a call.
func tailBefore(op formula.Op, args []expr, x expr) expr {
	if op == formula.OpSinc || is(args[0], 1) {
		return fill(wholes[op], x)
	}
	return formula.Apply(op, orderBy(args[0], -1), x)
}

// orderBy adds to the order of a tail, which the formula's compilation has shown to be an integer.
func orderBy(order expr, change int64) expr {
	k, _ := order.Rat()
	return formula.Number(k.Add(k, big.NewRat(change, 1)))
}
