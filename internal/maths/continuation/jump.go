package continuation

import (
	"context"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// This file words a refusal. No proof rests on it.

// measure adds to a fault the largest jump that it sees in the formulas along that seam, and its place.
func measure(ctx context.Context, fault *formula.DomainError, names []string, formulas []expr, box formula.Box) {
	const maxCrossings, halvings, closer = 6, 46, 4 // empirical
	jump := fault.Formula
	if jump.Op() == formula.OpAtan2 {
		jump = formula.Apply(formula.OpStep, jump.Args()[0])
	}
	p, err := formula.Compile(names, jump)
	if err != nil {
		return
	}
	near := slices.Clone(samples(box)[0])
	for i, name := range fault.Variables {
		near[slices.Index(names, name)] = interval.Point(fault.Point[i])
	}
	points, crossings := append(samples(box), near), 0
	for i := 1; i < len(points) && crossings < maxCrossings; i++ {
		a, b := points[i-1], points[i]
		if p.Value(a) == p.Value(b) {
			continue
		}
		crossings++
		// A jump keeps its size as the points close in on it, and a slope or a pole does not.
		a, b = bisect(p, a, b, halvings-closer)
		before := distance(ctx, names, formulas, a, b)
		a, b = bisect(p, a, b, closer)
		if size := distance(ctx, names, formulas, a, b); size > fault.Jump && math.Abs(size-before) < size/32 {
			fault.Jump = size
			for k, name := range fault.Variables {
				at := slices.Index(names, name)
				fault.Point[k], _ = simplestIn(a[at].Hull(b[at])).Float64()
			}
		}
	}
}

// bisect brings together two points at which p differs.
func bisect(p *formula.Program, a, b formula.Box, halvings int) (_, _ formula.Box) {
	for range halvings {
		middle := make(formula.Box, len(a))
		for k := range middle {
			middle[k] = between(a[k].Lo, b[k].Lo, 0.5)
		}
		if p.Value(middle) == p.Value(a) {
			a = middle
		} else {
			b = middle
		}
	}
	return a, b
}

// distance returns how far apart the formulas are at two points.
func distance(ctx context.Context, names []string, formulas []expr, a, b formula.Box) (size float64) {
	const noise = 0x1p-42 // empirical: a slope can move a value so far between neighbouring floats
	atA, atB := newRewriter(ctx, names, a), newRewriter(ctx, names, b)
	for _, e := range formulas {
		x, y := atA.enclose(atA.takeLimits(e)), atB.enclose(atB.takeLimits(e))
		if apart := x.Sub(y); apart.IsFinite() && apart.Mig() > noise*x.Mag() {
			size = max(size, apart.Mig())
		}
	}
	return size
}
