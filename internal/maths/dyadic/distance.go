package dyadic

import (
	"cmp"
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/base/queue"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Empirical constants of the branch and bound. They trade time and memory against tightness.
const (
	// keptCoefficients is how many local coefficients the waiting cells may hold, which is 16 MB.
	// The others are computed again when they are split.
	keptCoefficients = 1 << 20
)

// workLimit returns how many cells a proof may examine.
func (s *Sum) workLimit() int {
	dims := s.Dims
	const work, workPerAxis, cellsPerTerm = 1 << 22, 16, 32 // empirical: a few seconds
	return max(work/(Volume(dims, s.Degree+1)+workPerAxis*dims), cellsPerTerm*len(s.Coefficients))
}

// Effort says when [Sum.Distance] stops. It has no bearing on whether the result is right.
type Effort struct {
	Cells int // zero for a few seconds' worth
	// The enclosure is tight once its upper end is at most Ratio times the lower one, plus Noise.
	Ratio, Noise float64
	Decided      func(interval.Interval) bool // may be nil
}

// Distance encloses the largest distance between the sum and the frame's formula. The upper end
// is a proved bound and the lower end is attained.
//
// It is a branch and bound. It splits the cell with the largest bound until the
// enclosure is tight or decided. At every step the waiting and the settled cells cover
// the box, so the result holds wherever it stops.
func (s *Sum) Distance(ctx context.Context, effort Effort) (interval.Interval, error) {
	var (
		limit   = cmp.Or(effort.Cells, s.workLimit())
		w       = s.Patchwork()
		p       = prover{s.Frame, interpolationOf(s.Degree)}
		stage   = progress.Start(ctx, "bounding the spline's error", limit)
		waiting = queue.New(func(a, b bounded) bool { return a.bound > b.bound })
		known   interval.Interval // attained, and the largest bound of a settled cell
	)
	tight := func(bound float64) bool { return bound <= interval.AddProductUp(effort.Noise, known.Lo, effort.Ratio) }
	for parts := []Patch{w.Root()}; ; {
		for _, part := range parts {
			miss := p.miss(part)
			known.Lo = max(known.Lo, miss.Lo)
			if tight(miss.Hi) || !w.Divisible(part) {
				known.Hi = max(known.Hi, miss.Hi)
				continue
			}
			if waiting.Len()*len(part.Local) > keptCoefficients {
				part.Local = nil
			}
			waiting.Push(bounded{part, miss.Hi})
		}
		limit -= len(parts)
		stage.Add(len(parts))
		if waiting.Len() == 0 {
			return known, nil
		}
		worst := waiting.First()
		all := interval.Interval{Lo: known.Lo, Hi: max(known.Hi, worst.bound)}
		if limit <= 0 || tight(worst.bound) || effort.Decided != nil && effort.Decided(all) || ctx.Err() != nil {
			return all, ctx.Err()
		}
		parts = w.Split(waiting.Pop().Patch)
	}
}

// prover bounds a formula's distance from a patch. Let I interpolate at the m+1 nodes
// along every axis. The patch's polynomial P has degree m along each, so
//
//	f - P = (f - If) + I(f - P)
//
// The second part lies among its Bernstein coefficients. The first telescopes into
// one error of interpolation for each axis, which needs no mixed derivatives:
//
//	|f - If| <= sum_i |I_1 ... I_(i-1) (f - I_i f)| <= sum_i lebesgue^(i-1) |f - I_i f|
type prover struct {
	*Frame
	*interpolation
}

// interpolation is I along one axis.
type interpolation struct {
	Degree      int
	nodes       []interval.Interval
	evaluation  Matrix
	toBernstein Matrix
	lebesgue    float64 // bounds the Lebesgue constant, the norm of I_i
	nodal       float64 // bounds the product of |t - node| on [0, 1]
}

var interpolationOf = byDegree(newInterpolation)

func newInterpolation(m int) *interpolation {
	r := Equispaced(m)
	p := &interpolation{Degree: m, nodes: Enclosures(r.Nodes)}
	p.evaluation, p.toBernstein = r.Evaluation(m), r.Fit(m, bernstein)
	const steps = 512 // empirical: more give slightly tighter constants
	for step := range steps {
		t := interval.Interval{Lo: float64(step) / steps, Hi: float64(step+1) / steps}
		sum, nodal := 0.0, 1.0
		for i, node := range p.nodes {
			lagrange := interval.Point(1)
			for l, other := range p.nodes {
				if l != i {
					lagrange = lagrange.Mul(t.Sub(other).Div(node.Sub(other)))
				}
			}
			sum, nodal = interval.AddUp(sum, lagrange.Mag()), interval.MulUp(nodal, t.Sub(node).Mag())
		}
		p.lebesgue, p.nodal = max(p.lebesgue, sum), max(p.nodal, nodal)
	}
	return p
}

// miss encloses the largest distance between the formula and the spline on a patch.
func (p prover) miss(part Patch) interval.Interval {
	polynomial := part.Local.Times(p.Dims, p.evaluation.Everywhere)
	differences := p.OnGrid(part.Cell, p.nodes, p.Enclose).Minus(polynomial)
	attained := 0.0
	for _, d := range differences {
		attained = max(attained, interval.SubDown(d.Mig(), part.Tail))
	}
	box := make(formula.Box, p.Dims)
	for axis := range box {
		box[axis] = p.coordinate(part.Cell, axis, interval.Interval{Hi: 1})
	}
	remainder, smooth := 0.0, true
	for axis := p.Dims - 1; axis >= 0; axis-- {
		series := p.series(box, axis)
		remainder = interval.AddProductUp(p.remainder(series, p.Width(axis).Ldexp(-part.Level).Hi), p.lebesgue, remainder)
		smooth = smooth && series[p.Degree+1].IsFinite()
	}
	bound := interval.AddUp(differences.Times(p.Dims, p.toBernstein.Everywhere).Hull().Mag(), remainder)
	if !smooth { // at a jump, only the two ranges converge to the truth
		bound = min(bound, p.Enclose(box).Sub(polynomial.Times(p.Dims, p.toBernstein.Everywhere).Hull()).Mag())
	}
	return interval.Interval{Lo: attained, Hi: interval.AddUp(bound, part.Tail)}
}

// series encloses the formula's Taylor coefficients along one axis, all over a box.
func (p prover) series(box formula.Box, axis int) interval.Series {
	variables := make([]interval.Series, p.Dims)
	for i, side := range box {
		variables[i] = interval.Constant(side, p.Degree+1)
	}
	variables[axis] = interval.Variable(box[axis], p.Degree+1)
	return p.Program.Series(variables)[0]
}

// remainder bounds |g - Ig| on a side of length h, from whichever Taylor coefficients
// s of g exist there. For k <= m, Taylor's theorem at the middle gives a polynomial q
// of degree k with |g - q| <= rad(s[k]) (h/2)^k, and Iq = q, so
//
//	|g - Ig| <= (1 + lebesgue) rad(s[k]) (h/2)^k
//	|g - Ig| <= nodal |s[m+1]| h^(m+1)
func (p prover) remainder(s interval.Series, h float64) float64 {
	best, length := math.Inf(1), interval.Point(1)
	for k, coefficient := range s[:p.Degree+1] {
		if !coefficient.IsFinite() {
			return best
		}
		gap := length.Ldexp(-k).Scale(coefficient.Rad()).Hi
		best, length = min(best, interval.AddProductUp(gap, p.lebesgue, gap)), length.Scale(h)
	}
	if !s[p.Degree+1].IsFinite() {
		return best
	}
	return min(best, s[p.Degree+1].Mul(length).Scale(p.nodal).Mag())
}

type bounded struct {
	Patch
	bound float64
}
