package spline

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/dyadic"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Index holds one whole number for each axis. Those past the dimension are 0.
type Index = dyadic.Index

// Term is one B-spline of a [Spline]: its Level, its Index and its Coefficient.
type Term = dyadic.Term

// Spline is a sum of B-splines that approximates a [Function]. Its methods are safe
// for concurrent use.
type Spline struct {
	// QuasiNorm is the sequence quasi-norm of all the level differences that
	// [Function.Adaptive] computed, kept or not. It stands for the Besov quasi-norm
	// of the function, up to constants.
	QuasiNorm float64
	// SearchedFrom is the first level that was too large to rank whole, or 0 if none did.
	// Cut says that the levels ended early, at the finest that float64 resolves.
	// Either forfeits the theorem's rate, but no proved bound.
	SearchedFrom int
	Cut          bool

	source   *source
	sum      *dyadic.Sum
	complete int     // levels up to this one may hold all their terms
	size     float64 // of the largest sample
}

func (e *expansion) newSpline(levels [][]Term, complete int) *Spline {
	return &Spline{source: e.source, sum: dyadic.NewSum(e.Frame, e.space.Degree, levels), complete: complete, size: e.size}
}

var errNoSpline = errors.New("there is no spline: make one with Function.Adaptive or Function.Uniform")

// missing reports whether s is nil or zero.
func (s *Spline) missing() bool { return s == nil || s.source == nil }

// Terms returns the terms by level and index. No coefficient is 0.
func (s *Spline) Terms() []Term {
	if s.missing() {
		return nil
	}
	return slices.Concat(s.sum.Levels...)
}

// Box returns the box on which the spline is defined.
func (s *Spline) Box() formula.Box {
	if s.missing() {
		return nil
	}
	return slices.Clone(s.source.problem.Box)
}

// Eval returns the spline at x, which has one value for each side of the box. A point
// outside the box is moved to the nearest one inside.
func (s *Spline) Eval(x []float64) float64 {
	if s.missing() || len(x) < s.source.Dims {
		return math.NaN()
	}
	var sum interval.Interval
	for level := range s.sum.Levels {
		c, cells := dyadic.Cell{Level: level}, math.Ldexp(1, level)
		var rows [MaxDims][]interval.Interval
		for axis, side := range s.source.problem.Box {
			z := min(max((x[axis]-side.Lo)/(side.Hi-side.Lo), 0), 1) * cells
			if math.IsNaN(z) {
				return z
			}
			first := min(math.Floor(z), cells-1)
			c.At[axis] = int64(first)
			for l := range s.sum.Degree + 1 {
				rows[axis] = append(rows[axis], formula.BSpline(s.sum.Degree, interval.Point(z).Shift(float64(s.sum.Degree-l)-first)))
			}
		}
		sum = sum.Add(s.sum.Local(c).Times(s.source.Dims, func(axis int) dyadic.Matrix { return dyadic.Matrix{rows[axis]} })[0])
	}
	return sum.Mid()
}

// argument returns the exact scale and shift that take an input to the argument of a
// term's B-spline on that axis.
func (s *Spline) argument(term Term, axis int) (scale, shift *big.Rat) {
	side := s.source.problem.Box[axis]
	lo, width := new(big.Rat).SetFloat64(side.Lo), new(big.Rat).SetFloat64(side.Hi)
	scale = big.NewRat(1<<term.Level, 1)
	scale.Quo(scale, width.Sub(width, lo))
	shift = big.NewRat(-term.Index[axis], 1)
	return scale, shift.Sub(shift, lo.Mul(lo, scale))
}

// Formula returns the spline as a formula, exactly.
func (s *Spline) Formula() *formula.Expr {
	if s.missing() {
		return nil
	}
	sum, degree := formula.Float(0), formula.Float(float64(s.sum.Degree))
	for i, term := range s.Terms() {
		product := formula.Float(term.Coefficient)
		for axis, name := range s.source.problem.Variables {
			scale, shift := s.argument(term, axis)
			op := formula.OpAdd
			if shift.Sign() < 0 {
				op = formula.OpSub
			}
			scaled := formula.Apply(formula.OpMul, formula.Number(scale), formula.Var(name))
			z := formula.Apply(op, scaled, formula.Number(shift.Abs(shift)))
			product = formula.Apply(formula.OpMul, product, formula.Apply(formula.OpBSpline, degree, z))
		}
		if i > 0 {
			product = formula.Apply(formula.OpAdd, sum, product)
		}
		sum = product
	}
	return sum
}

// Distance encloses the largest distance between the spline and its formula on the
// box. The upper end is a proved bound and the lower end is attained. They are within
// about 3% of each other unless a fixed amount of work, a few seconds, runs out first.
func (s *Spline) Distance(ctx context.Context) (interval.Interval, error) {
	if s.missing() {
		return interval.Entire(), errNoSpline
	}
	return s.distance(cmp.Or(ctx, context.Background()), 0, nil)
}

func (s *Spline) distance(ctx context.Context, cells int, decided func(interval.Interval) bool) (interval.Interval, error) {
	// Empirical: the ratio of the two ends, and the part of the function's size that rounding keeps them apart by.
	const tightness, noiseLevel = 1 + 0x1p-5, 0x1p-42
	if s.source.Formula == nil {
		return interval.Interval{}, errors.New("a Go function cannot be enclosed: give a formula to prove a distance from it")
	}
	return s.sum.Distance(ctx, dyadic.Effort{Cells: cells, Ratio: tightness, Noise: s.size * noiseLevel, Decided: decided})
}
