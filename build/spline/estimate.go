package spline

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/dyadic"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// EstimateError estimates the L^r norm of the function less the spline, on the box.
// r may be infinite. The estimate aims at a few percent, and is no bound.
//
// It is an adaptive quadrature: it cuts the box until the spline is one polynomial on each cell, and
// applies two Gauss rules there. Where they disagree most, as at a singularity, it cuts further.
func (s *Spline) EstimateError(ctx context.Context, r float64) (float64, error) {
	ctx = cmp.Or(ctx, context.Background())
	if s.missing() {
		return 0, errNoSpline
	}
	if !(r > 0) {
		return 0, fmt.Errorf("r is %v: give a positive number or infinity", r)
	}
	e := estimator{
		Patchwork: s.sum.Patchwork(), sampler: &sampler{source: s.source}, r: r,
		stage: progress.Start(ctx, "estimating the spline's error", 0),
		rules: [2]quadrature{newQuadrature(s, s.sum.Degree+2, r), newQuadrature(s, s.sum.Degree+3, r)},
	}
	if err := e.add(ctx, e.Root()); err != nil {
		return 0, err
	}
	// Empirical: they trade time against the estimate's accuracy.
	const (
		rounds, samples = 60, 1 << 20
		enough          = 0.02    // the doubt, as a part of the integral
		negligible      = 0x1p-44 // an error, as a part of the function's size
		doubtful        = 0.25    // a cell is split from this part of the worst doubt on
	)
	limit := len(e.leaves) + samples/len(e.rules[1].weights)/2
	for range rounds {
		size, doubt, worst := e.totals()
		if math.Pow(doubt/size, r) < enough || size <= s.size*negligible || len(e.leaves) > limit {
			break
		}
		leaves := e.leaves
		e.leaves = nil
		for _, l := range leaves {
			if math.Pow(l.doubt/worst, r) < doubtful || !e.Divisible(l.Patch) || len(e.leaves) > limit {
				e.leaves = append(e.leaves, l)
			} else if err := e.add(ctx, e.Split(l.Patch)...); err != nil {
				return 0, err
			}
		}
	}
	size, _, _ := e.totals()
	for axis := range s.source.Dims {
		size *= math.Pow(s.source.Width(axis).Mid(), 1/r)
	}
	return size, nil
}

type estimator struct {
	dyadic.Patchwork
	sampler *sampler
	r       float64
	rules   [2]quadrature
	leaves  []leaf
	stage   *progress.Stage
}

// leaf holds the error's norm on a patch of the unit cube. It and its doubt are kept
// as r-th roots, which cannot underflow and have a limit as r grows.
type leaf struct {
	dyadic.Patch
	size, doubt float64
}

type quadrature struct {
	nodes      []interval.Interval
	evaluation dyadic.Matrix
	weights    []float64 // their r-th roots, for the whole grid
}

func newQuadrature(s *Spline, points int, r float64) quadrature {
	g := gauss(points)
	q := quadrature{nodes: dyadic.Enclosures(g.Nodes), evaluation: g.Evaluation(s.sum.Degree)}
	weights := dyadic.Enclosures(g.Weights)
	for i := range dyadic.Cube(s.source.Dims, points) {
		weight := 1.0
		for _, node := range i[:s.source.Dims] {
			weight *= weights[node].Mid()
		}
		q.weights = append(q.weights, math.Pow(weight, 1/r))
	}
	return q
}

// add measures the patches, or their parts where they have a tail.
func (e *estimator) add(ctx context.Context, patches ...dyadic.Patch) error {
	for _, p := range patches {
		if err := ctx.Err(); err != nil {
			return err
		}
		if p.Tail > 0 {
			if err := e.add(ctx, e.Split(p)...); err != nil {
				return err
			}
			continue
		}
		var sizes [2]float64
		for i, q := range e.rules {
			values, err := e.sampler.samples(p.Cell, q.nodes)
			if err != nil {
				return err
			}
			terms := make([]float64, len(values))
			for node, miss := range values.Minus(p.Local.Times(e.Dims, q.evaluation.Everywhere)) {
				terms[node] = math.Abs(miss.Mid()) * q.weights[node]
			}
			sizes[i] = norm(terms, e.r) * math.Exp2(-float64(p.Level*e.Dims)/e.r)
		}
		p.Local = nil // few leaves are ever split
		l := leaf{Patch: p, size: sizes[1]}
		if low, high := min(sizes[0], sizes[1]), max(sizes[0], sizes[1]); high > 0 {
			l.doubt = high * math.Pow(1-math.Pow(low/high, e.r), 1/e.r)
		}
		e.leaves = append(e.leaves, l)
		e.stage.Add(1)
	}
	return nil
}

func (e *estimator) totals() (size, doubt, worst float64) {
	sizes, doubts := make([]float64, len(e.leaves)), make([]float64, len(e.leaves))
	for i, l := range e.leaves {
		sizes[i], doubts[i], worst = l.size, l.doubt, max(worst, l.doubt)
	}
	return norm(sizes, e.r), norm(doubts, e.r), worst
}
