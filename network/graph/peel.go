package graph

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A line is x -> slope*x + offset, for one slope and one offset within the intervals.
type line struct{ slope, offset interval.Interval }

var identity = line{slope: interval.Point(1)}

// after returns l applied to the result of m.
func (l line) after(m line) line {
	return line{l.slope.Mul(m.slope), l.slope.Mul(m.offset).Add(l.offset)}
}

// outerLine writes f as a line applied to core, taking off as many constant terms
// and factors as it can. The core of an affine formula is mostly the variable.
func outerLine(f *formula.Expr) (l line, core *formula.Expr) {
	for l = identity; ; {
		next, inner := topLine(f)
		if inner == nil {
			return l, f
		}
		l, f = l.after(next), inner
	}
}

// topLine writes the root of f as a line applied to one argument, if it can.
func topLine(f *formula.Expr) (line, *formula.Expr) {
	args := f.Args()
	if f.Op() == formula.OpNeg {
		return line{slope: interval.Point(-1)}, args[0]
	}
	k := slices.IndexFunc(args, (*formula.Expr).IsConstant)
	if len(args) != 2 || k < 0 || f.IsConstant() {
		return line{}, nil
	}
	c, inner := valueOf(args[k]), args[1-k]
	switch op := f.Op(); {
	case op == formula.OpAdd:
		return line{identity.slope, c}, inner
	case op == formula.OpSub && k == 0:
		return line{interval.Point(-1), c}, inner
	case op == formula.OpSub:
		return line{identity.slope, c.Neg()}, inner
	case op == formula.OpMul:
		return line{slope: c}, inner
	case op == formula.OpDiv && k == 1 && !c.Contains(0):
		return line{slope: identity.slope.Div(c)}, inner
	}
	return line{}, nil
}

// valueOf encloses a constant part of a formula that has been compiled.
func valueOf(constant *formula.Expr) interval.Interval {
	if r, ok := constant.Rat(); ok {
		return interval.FromRat(r)
	}
	value, err := formula.Constant(constant)
	if err != nil {
		return interval.Entire()
	}
	return value
}

// innerLine writes f, which is not constant, as outer applied to inner: the
// largest affine part through which alone f reads its variable.
func innerLine(f *formula.Expr, h hashes) (outer, inner *formula.Expr) {
	// Every such part lies on every path down to the variable, so one path will do.
	path := []*formula.Expr{f}
	for e := f; e.Op() != formula.OpVar; path = append(path, e) {
		args := e.Args()
		e = args[slices.IndexFunc(args, func(arg *formula.Expr) bool { return !arg.IsConstant() })]
	}
	outer, inner = f, variable
	for k := len(path) - 2; k > 0; k-- {
		if _, operand := topLine(path[k]); operand == nil {
			break
		}
		candidate := factorOut(f, h.of(path[k]), h, map[*formula.Expr]*formula.Expr{})
		if candidate == nil {
			break
		}
		outer, inner = candidate, path[k]
	}
	return outer, inner
}

// factorOut returns f with the variable in place of the part that has the given
// hash, or nil if f also reads the variable elsewhere.
func factorOut(f *formula.Expr, part formulaHash, h hashes, done map[*formula.Expr]*formula.Expr) *formula.Expr {
	switch {
	case f.IsConstant():
		return f
	case done[f] != nil:
		return done[f]
	case h.of(f) == part:
		return variable
	case f.Op() == formula.OpVar:
		return nil
	}
	args := f.Args()
	for i, arg := range args {
		if args[i] = factorOut(arg, part, h, done); args[i] == nil {
			return nil
		}
	}
	done[f] = formula.Apply(f.Op(), args...)
	return done[f]
}
