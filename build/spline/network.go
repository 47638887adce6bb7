package spline

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/dyadic"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Network returns a network that is proved to lie within tolerance of the spline. Its
// claim's target is [Spline.Formula]. It runs small groups of terms one after another
// beside a running sum, so its width is bounded and its file grows like the terms.
func (s *Spline) Network(ctx context.Context, tolerance float64) (*spec.Result, error) {
	ctx = cmp.Or(ctx, context.Background())
	if s.missing() {
		return nil, errNoSpline
	}
	result, err := s.network(ctx, tolerance, s.Formula())
	if err == nil {
		result.Hints = nil // a checker bounds a spline's distance from a short formula, and not from itself
	}
	return result, err
}

// network is [Spline.Network] with the formula given. It is long, so a caller that will
// not use the claim's target may give any.
func (s *Spline) network(ctx context.Context, tolerance float64, target *formula.Expr) (*spec.Result, error) {
	if !(tolerance > 0) || math.IsInf(tolerance, 0) {
		return nil, fmt.Errorf("the tolerance is %v: give a positive, finite one such as 1e-4", tolerance)
	}
	problem := *s.source.problem
	problem.Eps, problem.Targets, problem.Program = tolerance, []*formula.Expr{target}, nil
	levels := s.merged()
	return problem.Solve(ctx, func(c *block.Circuit, x []block.Signal, tolerance float64) ([]block.Signal, error) {
		sum, err := wire(ctx, c, x, levels, tolerance)
		return []block.Signal{sum}, err
	})
}

// merged returns one tile for each level, with the complete levels refined into the
// last of them. The sum is the same, and the coarser ones then cost nothing.
func (s *Spline) merged() []tile {
	dims, m := s.source.Dims, s.sum.Degree
	complete := tile{Spline: s, level: s.complete}
	var coarse map[Index]interval.Interval
	for level := range s.complete + 1 {
		fine := map[Index]interval.Interval{}
		for j := range indices(dims, m, level) {
			fine[j] = interval.Point(s.sum.Coefficients[dyadic.Cell{Level: level, At: j}])
			if level > 0 {
				fine[j] = fine[j].Add(s.sum.Halves.Refined(dims, j, func(i Index) interval.Interval { return coarse[i] }))
			}
			if level == s.complete {
				complete.terms = append(complete.terms, entry{j, fine[j]})
			}
		}
		coarse = fine
	}
	levels := []tile{complete}
	for level := s.complete + 1; level < len(s.sum.Levels); level++ {
		t := tile{Spline: s, level: level}
		for _, term := range s.sum.Levels[level] {
			t.terms = append(t.terms, entry{term.Index, interval.Point(term.Coefficient)})
		}
		levels = append(levels, t)
	}
	return levels
}

// wire adds up the levels, tile by tile.
func wire(ctx context.Context, c *block.Circuit, x []block.Signal, levels []tile, tolerance float64) (block.Signal, error) {
	var sum block.Signal
	var tiles []tile
	const shares = 4 // empirical: dropped terms may take one of so many, and the tiles get at least one
	negligible := tolerance / float64(shares*len(levels))
	for _, level := range levels {
		kept, dropped := tile{level.Spline, level.level, nil}, []entry(nil)
		for _, term := range level.terms {
			if term.alpha.Mag() > negligible {
				kept.terms = append(kept.terms, term)
			} else {
				dropped = append(dropped, term)
			}
		}
		// The constant 0 stands for the terms that are left out.
		sum = sum.Add(block.Signal{}.Retarget(coefficientRange(dropped).Mag()))
		tiles = append(tiles, kept.cut()...)
	}
	costs, node := 0.0, certificate.Node{Distance: sum.Error()}
	for _, t := range tiles {
		costs += t.cost()
	}
	stage := progress.Start(ctx, "wiring the network", len(tiles))
	for _, t := range tiles {
		if err := cmp.Or(ctx.Err(), c.Err()); err != nil {
			return sum, err
		}
		sum = c.Store(sum)
		c.NotBefore(sum.Level())
		left := max(tolerance-sum.Error(), tolerance/float64(shares*len(tiles)))
		part := t.wire(c, x, left*t.cost()/costs)
		sum, node.Terms = sum.Add(part), append(node.Terms, part.Term(block.Once))
		costs -= t.cost()
		stage.Add(1)
	}
	return c.StateSum(node, sum), nil
}

// Parallel returns the network of the Besov network theorem: one copy of the
// [book.BSpline] network of accuracy eps for each term, side by side. In exact
// arithmetic its distance from the spline is at most
//
//	eps (m+1)^d sum_k max_j |alpha_(k,j)|
//
// plus the effect of rounding the fused weights, which no claim covers. It is for
// study: its ONNX file would grow with the square of the terms.
func (s *Spline) Parallel(ctx context.Context, eps float64) (*network.Network, error) {
	if s.missing() {
		return nil, errNoSpline
	}
	t, dims := s.source.problem.Type, s.source.Dims
	bspline, err := book.BSpline{Degree: s.sum.Degree, Dims: dims}.Solve(ctx, spec.Request{Type: t, Eps: eps})
	if err != nil {
		return nil, err
	}
	terms := s.Terms()
	if len(terms) == 0 {
		return network.New(t, network.NewLayer(dims, network.Row{}))
	}
	copies, coefficients := make([]*network.Network, len(terms)), make([]float64, len(terms))
	for i, term := range terms {
		rows := make([]network.Row, dims)
		for axis := range rows {
			scale, shift := s.argument(term, axis)
			rows[axis].Terms = []network.Term{{Input: axis, Weight: interval.FromRat(scale).Mid()}}
			rows[axis].Bias = interval.FromRat(shift).Mid()
		}
		if copies[i], err = bspline.Network.FuseBefore(network.NewLayer(dims, rows...)); err != nil {
			return nil, err
		}
		coefficients[i] = term.Coefficient
	}
	return network.Combine(network.Shared, coefficients, copies...)
}
