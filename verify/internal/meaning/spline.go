package meaning

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/dyadic"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

// IsSpline reports whether a program for a formula is one for [Spline].
func IsSpline(stated certificate.Program) bool {
	return len(stated.Nodes) > 0 && stated.Nodes[0].Op == program.Apply && stated.Nodes[0].Function == ""
}

var errNoSpline = errors.New("it is not a sum of products of B-splines of one degree")

// Spline returns a program that adds up B-splines, with a formula for its one output's target. The
// formula may jump. Each Apply reads an input, and its Values are m, k, j and then the coefficients of
// the B-splines of degree m and level k from index j on: see package dyadic.
func Spline(ctx context.Context, target *formula.Program, box formula.Box, stated certificate.Program) (*program.Program, error) {
	isNarrow := func(side interval.Interval) bool { return !(side.Lo < side.Hi) || math.IsInf(side.Width(), 0) }
	if len(box) > dyadic.MaxDims || slices.ContainsFunc(box, isNarrow) || target.Outputs() != 1 || len(stated.Outputs) != 1 {
		return nil, errNoSpline
	}
	if err := target.Check(ctx, box, formula.Defined); err != nil {
		return nil, err
	}
	e := &expander{frame: dyadic.NewFrame(target, box), sums: map[int]expansion{}, left: maxSplineTerms}
	p, err := buildProgram(box, stated, e.function)
	if err != nil {
		return nil, err
	}
	numbers := maxSplineTerms - e.left + p.Weights()
	for v := len(box); v < len(p.Nodes); v++ {
		n := &p.Nodes[v]
		if n.Op != program.Apply {
			if e.sums[v], err = e.expand(n); err != nil {
				return nil, atValue(v, err)
			}
		}
		n.Range = p.Enclose(n).Meet(e.sums[v].enclose())
	}
	v := p.Outputs[0]
	if v < len(box) {
		return nil, errNoSpline
	}
	// The search takes time and memory for each term, of which products could make a square of those stated.
	if len(e.sums[v]) > numbers {
		return nil, ring.ErrTooLarge
	}
	distance, err := e.distance(ctx, e.sums[v], stated.Nodes[v-len(box)].Distance)
	p.Outputs[0] = p.Add(program.Node{
		Op: program.Sum, Form: program.Form{Terms: []program.Term{{Value: v, Weight: interval.Point(1)}}},
		Range: p.Nodes[v].Range.Widen(distance), Distance: distance,
	})
	return p, err
}

// An expansion is a value as a sum of products of B-splines, by their coefficients.
type expansion map[basis]interval.Interval

// basis is a product of B-splines of one level, along some of the axes. Its index is 0 on the others.
type basis struct {
	dyadic.Cell
	axes uint // a bit for each
}

// enclose uses that the products of one level and the same axes are not negative, and add up to at most 1.
func (s expansion) enclose() (all interval.Interval) {
	kinds := map[basis]bool{}
	for b, c := range s {
		b.At = dyadic.Index{}
		kinds[b], all = true, all.Hull(c)
	}
	return all.Scale(float64(len(kinds)))
}

// maxSplineTerms limits the terms of all the expansions.
const maxSplineTerms = 1 << 21

type expander struct {
	frame   *dyadic.Frame
	degree  int
	bspline interval.Func
	sums    map[int]expansion // by value
	left    int
}

func (e *expander) function(v int, n certificate.Node) (*program.Function, error) {
	isWhole := func(x, least, most float64) bool { return x == math.Floor(x) && least <= x && x <= most }
	axis, head := n.Args[0], n.Values
	if axis >= e.frame.Dims || len(head) < 4 || !isWhole(head[0], 1, dyadic.MaxDegree) || !isWhole(head[1], 0, dyadic.MaxLevel) {
		return nil, errNoSpline
	}
	m, level, first, coefficients := head[0], int(head[1]), head[2], head[3:]
	if e.degree == 0 {
		f, err := program.FromFormula(formula.Apply(formula.OpBSpline, formula.Float(m), variable.Expr), certificate.Variable)
		if err != nil {
			return nil, err
		}
		e.degree, e.bspline = int(m), f.Series
	}
	if e.left -= len(coefficients); e.left < 0 || int(m) != e.degree || !isWhole(first, -m, math.Ldexp(1, level)-float64(len(coefficients))) {
		return nil, errNoSpline
	}
	e.sums[v] = expansion{}
	for i, c := range coefficients {
		b := basis{dyadic.Cell{Level: level}, 1 << axis}
		if b.At[axis] = int64(first) + int64(i); !interval.Point(c).IsFinite() {
			return nil, errNoSpline
		}
		e.sums[v][b] = interval.Point(c)
	}
	lo, cell := interval.Point(e.frame.Box[axis].Lo), e.frame.Width(axis).Ldexp(-level)
	scale := interval.Point(1).Div(cell)
	f := program.FromSpline(func(t interval.Series) interval.Series {
		return e.series(coefficients, t.Shift(lo.Neg()).Scale(scale).Shift(interval.Point(-first)))
	}, "a sum of B-splines")
	for i := range len(coefficients) + e.degree + 1 {
		f.Knots = append(f.Knots, cell.Scale(first+float64(i)).Add(lo).Mid())
	}
	if e.frame.Dims > 1 { // else no errors are taken apart
		f.Support = new(interval.Interval{Lo: first, Hi: first + float64(len(coefficients)) + m}.Mul(cell).Add(lo))
	}
	return f, nil
}

// series encloses the sum of a[i] N(z - i). N is 0 outside (0, m+1), and the B-splines add up to 1.
func (e *expander) series(a []float64, z interval.Series) interval.Series {
	sum, all := interval.Constant(interval.Interval{}, z.Order()), interval.Interval{}
	for i, c := range a {
		if c != 0 && z[0].Hi >= float64(i) && z[0].Lo <= float64(i+e.degree+1) {
			sum, all = sum.Add(e.bspline(z.Shift(interval.Point(float64(-i)))).Scale(interval.Point(c))), all.Hull(interval.Point(c))
		}
	}
	sum[0] = sum[0].Meet(all)
	return sum
}

// expand multiplies out a sum. Each of its terms and products adds to a coefficient at most once, or fails,
// so the order of a map changes no bit.
func (e *expander) expand(n *program.Node) (expansion, error) {
	if n.Op != program.Sum || n.Bias.Mag() != 0 {
		return nil, errNoSpline
	}
	for v := range n.Reads() {
		if e.sums[v] == nil {
			return nil, errNoSpline
		}
	}
	sum := expansion{}
	for _, t := range n.Terms {
		if e.left -= len(e.sums[t.Value]); e.left < 0 {
			return nil, ring.ErrTooLarge
		}
		for b, c := range e.sums[t.Value] {
			sum[b] = sum[b].Add(c.Mul(t.Weight))
		}
	}
	for _, q := range n.Products {
		if e.left -= len(e.sums[q.B]); e.left < 0 || len(e.sums[q.A]) != 1 {
			return nil, errNoSpline
		}
		for a, factor := range e.sums[q.A] {
			for b, c := range e.sums[q.B] {
				if a.Level != b.Level || a.axes&b.axes != 0 {
					return nil, errNoSpline
				}
				b.At, b.axes = b.At.Plus(a.At, 0, e.frame.Dims), a.axes|b.axes
				sum[b] = sum[b].Add(c.Mul(factor).Mul(q.Weight))
			}
		}
	}
	return sum, nil
}

// distance bounds that from an expansion to the formula. A product of B-splines is at most 1, so taking the
// middle of a coefficient moves the sum by at most its radius.
func (e *expander) distance(ctx context.Context, s expansion, goal float64) (float64, error) {
	levels, moved := make([][]dyadic.Term, dyadic.MaxLevel+1), 0.0
	for _, b := range slices.SortedFunc(maps.Keys(s), func(a, b basis) int { return cmp.Or(a.Level-b.Level, a.At.Compare(b.At)) }) {
		if b.axes != 1<<e.frame.Dims-1 || !s[b].IsFinite() {
			return 0, errNoSpline
		}
		levels[b.Level] = append(levels[b.Level], dyadic.Term{Level: b.Level, Index: b.At, Coefficient: s[b].Mid()})
		moved = interval.AddUp(moved, s[b].Rad())
	}
	const ratio, noise = 1 + 0x1p-7, 0x1p-42 // empirical
	found, err := dyadic.NewSum(e.frame, max(e.degree, 1), levels).Distance(ctx, dyadic.Effort{
		Ratio: ratio, Noise: noise * s.enclose().Mag() / float64(len(levels)), Decided: func(d interval.Interval) bool { return d.Hi <= goal },
	})
	return interval.AddUp(found.Hi, moved), err
}
