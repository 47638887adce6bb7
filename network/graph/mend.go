package graph

import (
	"math"
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// standIn is a continuous function for an activation, and a bound on their distance.
type standIn struct {
	*program.Function
	gap float64
}

func standInFor(a *activation, negligible float64) standIn {
	if a.pieces != nil {
		return standIn{Function: program.FromLine(a.pieces.enclosed(), a.formula)}
	}
	if mended, ok := mend(a.formula, negligible); ok {
		return mended
	}
	return standIn{Function: program.FromCompiled(a.formula, a.compiled)}
}

// mend joins the branches of an activation that switches formula at one point t, as exporters
// write softplus and elu. With the left branch L and the right one R, the stand-in is
//
//	L(min(x, t)) + R(max(x, t)) - R(t)
//
// which is right below t, and off by L(t) - R(t) above it. It reports false for any other
// activation, and for one that jumps by more than the given amount.
func mend(f *formula.Expr, negligible float64) (standIn, bool) {
	var s switcher
	left, middle, right := s.branch(f, -1), s.branch(f, 0), s.branch(f, 1)
	if s.point == nil || s.elsewhere {
		return standIn{}, false
	}
	at := func(f, x *formula.Expr) *formula.Expr {
		return f.Substitute(map[string]*formula.Expr{Variable: x})
	}
	x, t := formula.Var(Variable), formula.Number(s.point)
	distance := func(f *formula.Expr) float64 {
		difference, err := formula.Constant(formula.Apply(formula.OpSub, at(left, t), at(f, t)))
		if err != nil {
			difference = interval.Entire()
		}
		return difference.Mag()
	}
	rise := formula.Apply(formula.OpSub, at(right, formula.Apply(formula.OpMax, x, t)), at(right, t))
	joined := formula.Apply(formula.OpAdd, at(left, formula.Apply(formula.OpMin, x, t)), rise)
	compiled, err := formula.Compile([]string{Variable}, joined)
	gap := max(distance(middle), distance(right))
	if err != nil || gap > negligible || math.IsInf(gap, 0) {
		return standIn{}, false
	}
	return standIn{program.FromCompiled(joined, compiled), gap}, true
}

// switcher finds where the steps of a formula switch.
type switcher struct {
	point     *big.Rat
	elsewhere bool // some step is not that of a line through the point
	done      map[sided]*formula.Expr
}

type sided struct {
	f    *formula.Expr
	side int
}

// branch returns f with each step replaced by its value where x - point has the given sign.
func (s *switcher) branch(f *formula.Expr, side int) *formula.Expr {
	args, key := f.Args(), sided{f, side}
	switch {
	case f.IsConstant() || len(args) == 0:
		return f
	case s.done[key] != nil:
		return s.done[key]
	case f.Op() == formula.OpStep:
		line := piecesOf(args[0])
		if len(line) != 1 || line[0].slope.Sign() == 0 {
			s.elsewhere = true
			return f
		}
		root := new(big.Rat).Quo(line[0].offset, line[0].slope)
		root.Neg(root)
		s.point, s.elsewhere = root, s.elsewhere || s.point != nil && s.point.Cmp(root) != 0
		return formula.Float(float64(min(side*line[0].slope.Sign()+1, 1)))
	case s.done == nil:
		s.done = map[sided]*formula.Expr{}
	}
	for i, arg := range args {
		args[i] = s.branch(arg, side)
	}
	s.done[key] = formula.Apply(f.Op(), args...)
	return s.done[key]
}
