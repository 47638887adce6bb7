package graph

import (
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// exactLine is a continuous piecewise-linear function of the whole line, exactly. Its pieces ascend, and
// it bends between each two. The numbers are shared: do not change them.
type exactLine []piece

// maxHinges stops a formula such as abs(abs(...abs(x)-1...)-1), which doubles its knots at each step.
const maxHinges = 1 << 10

// piecesOf returns the pieces of a formula of one variable. It returns nil unless
// the formula is made of rational constants, sums, constant factors, abs, min,
// max, relu, clip, and steps that switch between pieces which meet.
func piecesOf(f *formula.Expr) exactLine {
	if f == nil {
		return nil
	}
	var line exactLine
	for k, p := range (brokenLines{}).of(f) {
		if k > 0 && (line[len(line)-1].at(p.from).Cmp(p.value) != 0 || p.at(p.from).Cmp(p.value) != 0) {
			return nil
		}
		if k == 0 || p.slope.Cmp(line[len(line)-1].slope) != 0 {
			line = append(line, p)
		}
	}
	return line
}

// enclosed returns the function in intervals. One that does not bend gets a knot at 0.
func (l exactLine) enclosed() polyline.Line {
	if len(l) == 1 {
		l = exactLine{l[0], {zero, l[0].offset, l[0].offset, l[0].slope}}
	}
	knots, values, slopes := []interval.Interval{}, []interval.Interval{}, []interval.Interval{interval.FromRat(l[0].slope)}
	for _, p := range l[1:] {
		knots, values = append(knots, interval.FromRat(p.from)), append(values, interval.FromRat(p.value))
		slopes = append(slopes, interval.FromRat(p.slope))
	}
	return polyline.New(knots, values, slopes)
}

// A piece is offset + slope*x on the open interval between from and the next
// piece's from. At from itself the function has the given value, so it may jump.
// The first piece reaches to -∞, and has neither.
type piece struct{ from, value, offset, slope *big.Rat }

func (p piece) at(x *big.Rat) *big.Rat { return add(p.offset, mul(p.slope, x)) }

// brokenLines remembers the pieces of formulas, or nil for those that have none.
type brokenLines map[*formula.Expr][]piece

func (b brokenLines) of(e *formula.Expr) []piece {
	pieces, known := b[e]
	if !known {
		if pieces = b.compute(e); len(pieces) > maxHinges {
			pieces = nil
		}
		b[e] = pieces
	}
	return pieces
}

func (b brokenLines) compute(e *formula.Expr) []piece {
	if r, ok := e.Rat(); ok {
		return level(r)
	}
	if e.Op() == formula.OpVar {
		return []piece{{offset: zero, slope: one}}
	}
	var args [][]piece
	for _, arg := range e.Args() {
		if args = append(args, b.of(arg)); b.of(arg) == nil {
			return nil
		}
	}
	switch op := e.Op(); op {
	case formula.OpNeg:
		return negative(args[0])
	case formula.OpAdd:
		return sum(args[0], args[1])
	case formula.OpSub:
		return sum(args[0], negative(args[1]))
	case formula.OpMul:
		return product(args[0], args[1])
	case formula.OpDiv:
		if r, ok := e.Args()[1].Rat(); ok && r.Sign() != 0 {
			return product(args[0], level(r.Inv(r)))
		}
	case formula.OpStep:
		return step(args[0])
	case formula.OpAbs:
		return greater(args[0], negative(args[0]))
	case formula.OpRelu:
		return greater(args[0], level(zero))
	case formula.OpClip:
		return lesser(greater(args[0], args[1]), args[2])
	case formula.OpMin, formula.OpMax:
		result, choose := args[0], greater
		if op == formula.OpMin {
			choose = lesser
		}
		for _, arg := range args[1:] {
			result = choose(result, arg)
		}
		return result
	default:
	}
	return nil
}

func level(r *big.Rat) []piece    { return []piece{{offset: r, slope: zero}} }
func negative(f []piece) []piece  { return product(f, level(sub(zero, one))) }
func lesser(f, g []piece) []piece { return negative(greater(negative(f), negative(g))) }

func greater(f, g []piece) []piece {
	excess := sum(f, negative(g))
	return sum(g, product(excess, step(excess)))
}

func sum(f, g []piece) []piece {
	return merge(f, g, add, func(p, q piece) (offset, slope *big.Rat) {
		return add(p.offset, q.offset), add(p.slope, q.slope)
	})
}

// product returns nil if both factors have a slope somewhere.
func product(f, g []piece) []piece {
	curved := false
	result := merge(f, g, mul, func(p, q piece) (offset, slope *big.Rat) {
		curved = curved || p.slope.Sign() != 0 && q.slope.Sign() != 0
		return mul(p.offset, q.offset), add(mul(p.offset, q.slope), mul(p.slope, q.offset))
	})
	if curved {
		return nil
	}
	return result
}

// merge combines two functions, by atKnot at the knots of either and by between elsewhere.
func merge(f, g []piece, atKnot func(a, b *big.Rat) *big.Rat, between func(p, q piece) (offset, slope *big.Rat)) []piece {
	var result []piece
	var next piece
	for {
		next.offset, next.slope = between(f[0], g[0])
		result = append(result, next)
		switch {
		case len(f) == 1 && len(g) == 1:
			return result
		case len(g) == 1 || len(f) > 1 && f[1].from.Cmp(g[1].from) < 0:
			next.from = f[1].from
		default:
			next.from = g[1].from
		}
		var a, b *big.Rat
		f, a = advance(f, next.from)
		g, b = advance(g, next.from)
		next.value = atKnot(a, b)
	}
}

// advance returns the pieces of f from x on and the value at x, which must not lie beyond the next knot.
func advance(f []piece, x *big.Rat) ([]piece, *big.Rat) {
	if len(f) > 1 && f[1].from.Cmp(x) == 0 {
		return f[1:], f[1].value
	}
	return f, f[0].at(x)
}

// step returns 1 where f >= 0, and 0 elsewhere.
func step(f []piece) []piece {
	of := func(sign int) *big.Rat { return big.NewRat(int64(min(sign+1, 1)), 1) }
	var result []piece
	for k, p := range f {
		flat := piece{from: p.from, offset: of(p.offset.Sign()), slope: zero}
		if k > 0 {
			flat.value = of(p.value.Sign())
		}
		if p.slope.Sign() == 0 {
			result = append(result, flat)
			continue
		}
		root := new(big.Rat).Quo(sub(zero, p.offset), p.slope)
		before, after := of(-p.slope.Sign()), of(p.slope.Sign())
		flat.offset = before
		if k > 0 && root.Cmp(p.from) <= 0 {
			flat.offset = after
		}
		result = append(result, flat)
		if flat.offset == before && (k == len(f)-1 || root.Cmp(f[k+1].from) < 0) {
			result = append(result, piece{root, one, after, zero})
		}
	}
	return slices.Clip(result)
}

var zero, one = new(big.Rat), big.NewRat(1, 1)

func add(a, b *big.Rat) *big.Rat { return new(big.Rat).Add(a, b) }
func sub(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }
func mul(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
