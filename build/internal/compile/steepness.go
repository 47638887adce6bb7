package compile

import (
	"context"
	"iter"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// slopesOf yields the inexact values that a node reads, each with about the node's steepest slope in it.
func (j *job) slopesOf(v int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if j.isCut(v) {
			return
		}
		for arg, slope := range j.allSlopesOf(v) {
			if j.places[arg].inexact && !yield(arg, slope) {
				return
			}
		}
	}
}

func (j *job) allSlopesOf(v int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		n := &j.Nodes[v]
		for _, t := range n.Terms {
			if !yield(t.Value, t.Weight.Mag()) {
				return
			}
		}
		for _, q := range n.Products {
			if !yield(q.A, j.ranges[q.B].Mul(q.Weight).Mag()) || !yield(q.B, j.ranges[q.A].Mul(q.Weight).Mag()) {
				return
			}
		}
		for _, arg := range n.Args {
			if !yield(arg, j.slopes[v]) {
				return
			}
		}
	}
}

func secant(f *program.Function, x interval.Interval, delta float64) float64 {
	delta = max(delta, minShare)
	return min(f.Modulus(x, delta)/delta, maxShare)
}

// steepness returns the slope of a function for the errors that its argument may have, and whether
// it must be a cut: because smaller errors meet far steeper slopes, or would take it out of its domain.
func (j *job) steepness(ctx context.Context, n *program.Node) (slope float64, cut bool) {
	const smaller, steeper = 16, 1.5
	delta := inverseModulus(n.Function, n.Domain, j.problem.Eps/4)
	slope = secant(n.Function, n.Domain, delta)
	if secant(n.Function, n.Domain, delta/smaller) > steeper*slope {
		return slope, true
	}
	return slope, n.Function.CheckContinuous(ctx, n.Domain.Widen(2*delta)) != nil
}

// inverseModulus returns the error in an argument that moves a function by about the given amount.
// Scaling the error by the ratio that is missing is right at once for a finite slope, and converges
// for a root.
func inverseModulus(f *program.Function, x interval.Interval, amount float64) float64 {
	const maxSteps, longestStep = 24, 0x1p20
	delta := min(amount, x.Width())
	for range maxSteps {
		ratio := amount / f.Modulus(x, delta)
		delta = min(max(delta*min(ratio, longestStep), minShare), x.Width())
		if 0.97 < ratio && (ratio < 1.05 || delta == x.Width()) {
			break
		}
	}
	return max(delta, minShare)
}
