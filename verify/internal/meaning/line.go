package meaning

import (
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// A line is a continuous function of the whole real line, in ascending pieces. Its numbers are constant
// polys. Nil stands for a function that is not known to be one.
type line []piece

// A piece is slope*t + offset, from a knot on. The first piece of a line has no knot.
type piece struct{ from, slope, offset poly }

const maxPieces = 1 << 13

// line returns a formula of one variable as a broken line, or nil. Its constants must be defined.
func (r *algebra) line(e *formula.Expr) line {
	done := map[*formula.Expr]line{}
	var of func(*formula.Expr) line
	of = func(e *formula.Expr) line {
		if done[e] == nil {
			done[e] = r.lineOf(e, of)
		}
		return done[e]
	}
	return of(e)
}

// lineOf is [algebra.line], given that for the arguments.
func (r *algebra) lineOf(e *formula.Expr, of func(*formula.Expr) line) line {
	r.depth++
	defer func() { r.depth-- }()
	one := r.Float(1)
	switch {
	case r.depth > maxDepth || !r.Spend(1):
		return nil
	case e.IsConstant():
		return line{{offset: r.translate(e, nil)}}
	case e.Op() == formula.OpVar:
		return line{{slope: one}}
	case e.Op() > formula.OpClip && e.Op() != formula.OpSawtooth || e.Op() == formula.OpPow:
		return nil
	}
	exprs := e.Args()
	args := make([]line, len(exprs))
	for i, arg := range exprs {
		if args[i] = of(arg); args[i] == nil {
			return nil
		}
	}
	neg := func(l line) line { return r.scaled(l, r.Neg(one)) }
	greater := func(a, b line) line { return r.plus(r.relu(r.plus(a, neg(b))), b) }
	less := func(a, b line) line { return neg(greater(neg(a), neg(b))) }
	l := args[0]
	switch op := e.Op(); {
	case op == formula.OpNeg:
		return neg(l)
	case op == formula.OpAdd:
		return r.plus(l, args[1])
	case op == formula.OpSub:
		return r.plus(l, neg(args[1]))
	case op == formula.OpMul && exprs[0].IsConstant():
		return r.scaled(args[1], l[0].offset)
	case op == formula.OpMul && exprs[1].IsConstant():
		return r.scaled(l, args[1][0].offset)
	case op == formula.OpDiv && exprs[1].IsConstant() && args[1][0].offset.Enclose().Mig() > 0:
		return r.scaled(l, r.Power(args[1][0].offset, -1))
	case op == formula.OpAbs:
		return greater(l, neg(l))
	case op == formula.OpRelu:
		return r.relu(l)
	case op == formula.OpClip:
		return less(greater(l, args[1]), args[2])
	case op == formula.OpMax || op == formula.OpMin:
		for _, arg := range args[1:] {
			if op == formula.OpMax {
				l = greater(l, arg)
			} else {
				l = less(l, arg)
			}
		}
		return l
	case op == formula.OpSawtooth && l[0].offset.Enclose().Hi <= 12:
		folds := int(l[0].offset.Enclose().Hi)
		for l = args[1]; folds > 0; folds-- { // the hat is relu(min(2t, 2 - 2t))
			l = r.scaled(r.relu(less(l, r.plus(neg(l), line{{offset: one}}))), r.Float(2))
		}
		return l
	}
	return nil
}

// order returns the sign of a constant, and whether that is known.
func (r *algebra) order(p poly) (int, bool) {
	if c := p.Rat(); c != nil {
		return c.Sign(), true
	}
	switch value := p.Enclose(); {
	case value.Lo > 0:
		return 1, true
	case value.Hi < 0:
		return -1, true
	}
	return 0, r.Equal(p, nil)
}

func (r *algebra) at(p piece, t poly) poly { return r.Add(r.Mul(p.slope, t), p.offset) }

// extend appends a piece, unless it only continues the last.
func (r *algebra) extend(l line, p piece) line {
	if len(l) > 0 && len(r.Sub(l[len(l)-1].slope, p.slope)) == 0 {
		return l
	}
	return append(l, p)
}

func (r *algebra) scaled(l line, c poly) (out line) {
	for _, p := range l {
		out = append(out, piece{p.from, r.Mul(p.slope, c), r.Mul(p.offset, c)})
	}
	return out
}

func (r *algebra) plus(a, b line) (sum line) {
	if a == nil || b == nil || len(a)+len(b) > 2*maxPieces || r.Err != nil {
		return nil
	}
	for from := poly(nil); ; {
		sum = r.extend(sum, piece{from, r.Add(a[0].slope, b[0].slope), r.Add(a[0].offset, b[0].offset)})
		order, known := len(b)-len(a), true // right if one of them has no knot left
		if len(a) > 1 && len(b) > 1 {
			order, known = r.order(r.Sub(a[1].from, b[1].from))
		}
		if !known {
			return nil
		}
		if len(a) == 1 && len(b) == 1 {
			return sum
		}
		if order <= 0 {
			from, a = a[1].from, a[1:]
		}
		if order >= 0 {
			from, b = b[1].from, b[1:]
		}
	}
}

func (r *algebra) relu(l line) (out line) {
	keep := func(p piece, positive bool) {
		if !positive {
			p.slope, p.offset = nil, nil
		}
		out = r.extend(out, p)
	}
	for i, p := range l {
		// The signs at the two ends. Far out the slope decides, or else the offset.
		first, knownFirst := r.order(r.Neg(p.slope))
		last, knownLast := -first, knownFirst
		if knownFirst && first == 0 {
			first, knownFirst = r.order(p.offset)
			last = first
		} else {
			if i > 0 {
				first, knownFirst = r.order(r.at(p, p.from))
			}
			if i < len(l)-1 {
				last, knownLast = r.order(r.at(p, l[i+1].from))
			}
		}
		switch {
		case !knownFirst || !knownLast || r.Err != nil:
			return nil
		case first*last >= 0:
			keep(p, first+last > 0)
		default: // the signs differ, so the slope is not 0
			keep(p, first > 0)
			keep(piece{r.Neg(r.Div(p.offset, p.slope)), p.slope, p.offset}, last > 0)
		}
	}
	return out
}

// enclose returns a line with enclosures for its numbers, and whether those are finite.
func (r *algebra) enclose(l line) (polyline.Line, bool) {
	if len(l) == 1 { // it gets a knot at which it does not bend
		l = line{l[0], {nil, l[0].slope, l[0].offset}}
	}
	var knots, values []interval.Interval
	slopes := []interval.Interval{l[0].slope.Enclose()}
	all := slopes[0]
	for i, p := range l[1:] {
		knots, values = append(knots, p.from.Enclose()), append(values, r.at(p, p.from).Enclose())
		slopes = append(slopes, p.slope.Enclose())
		all = all.Hull(knots[i]).Hull(values[i]).Hull(slopes[i+1])
	}
	return polyline.New(knots, values, slopes), all.IsFinite() && r.Err == nil
}
