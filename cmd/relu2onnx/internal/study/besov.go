package study

import (
	"context"
	"errors"
	"math"
	"strconv"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/build/spline"
	"github.com/relu2onnx/relu2onnx/cmd/relu2onnx/internal/plot"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// smoothness is s for both functions, and so the rate that the theorem promises.
const smoothness = 2.4

// besov sets adaptive against uniform cubic splines, on a cusp and on a jump.
func besov(ctx context.Context) (findings, error) {
	domain, err := formula.ParseDomain("x=0:1")
	if err != nil {
		return findings{}, err
	}
	found := findings{table: [][]string{{"function", "method", "terms", "depth", "nonzeros", "distance_to_spline", "l1_error_estimate"}}}
	for _, c := range []struct {
		name, target string
		p            float64
	}{
		{"cusp", "abs(x-1/3)^0.7", 1 / 1.8},
		{"jump", "sin(3*x)+step(x-1/3)", 1 / 2.5},
	} {
		f := spline.Function{Formula: formula.MustParse(c.target), Domain: domain}
		space := spline.Space{Degree: 3, S: smoothness, P: c.p, R: 1}
		chart := plot.Chart{Title: c.name + ": " + c.target, X: "terms N", Y: "L¹ error of the spline, estimated"}
		for _, method := range []approximation{{"adaptive", f.Adaptive}, {"uniform", f.Uniform}} {
			rows, curve, err := method.follow(ctx, space)
			if err != nil {
				return findings{}, err
			}
			for _, row := range rows {
				found.table = append(found.table, append([]string{c.name, method.name}, row...))
			}
			chart.Curves = append(chart.Curves, curve)
		}
		chart.Curves = append(chart.Curves, promisedRate(chart.Curves[0]))
		found.charts = append(found.charts, chart)
	}
	return found, nil
}

// approximation is a way to choose at most a given number of terms.
type approximation struct {
	name   string
	choose func(ctx context.Context, t network.Type, space spline.Space, terms int) (*spline.Spline, error)
}

// follow doubles the terms. Each network lies within a twentieth of its spline's error,
// or as near as can be proved: beside a jump the terms are steep, and magnify rounding.
func (a approximation) follow(ctx context.Context, space spline.Space) ([][]string, plot.Curve, error) {
	var rows [][]string
	curve := plot.Curve{Name: a.name}
	for terms := 32; terms <= 1024; terms *= 2 {
		s, err := a.choose(ctx, network.Float64, space, terms)
		if err != nil {
			return nil, curve, err
		}
		estimate, err := s.EstimateError(ctx, space.R)
		if err != nil {
			return nil, curve, err
		}
		m, err := measure(ctx, splineNetwork{s}, estimate/20)
		if floor, ok := errors.AsType[*spec.UnreachableError](err); ok {
			m, err = measure(ctx, splineNetwork{s}, 2*floor.Best)
		}
		if err != nil {
			return nil, curve, err
		}
		rows = append(rows, []string{strconv.Itoa(terms), strconv.Itoa(m.Depth), strconv.Itoa(m.Nonzeros), number(m.bound), number(estimate)})
		curve.X, curve.Y = append(curve.X, float64(terms)), append(curve.Y, estimate)
	}
	return rows, curve, nil
}

// splineNetwork builds the network whose target is a spline, in the spline's type.
type splineNetwork struct{ *spline.Spline }

func (s splineNetwork) Goal() (spec.Goal, error) { return spec.Goal{}, nil }

func (s splineNetwork) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	return s.Network(ctx, r.Eps)
}

// promisedRate returns N^(-s/d) through a curve's first point: the theorem names no constant.
func promisedRate(c plot.Curve) plot.Curve {
	rate := plot.Curve{Name: "N^(−s/d), s = " + number(smoothness), X: c.X, Theory: true}
	for _, terms := range c.X {
		rate.Y = append(rate.Y, c.Y[0]*math.Pow(terms/c.X[0], -smoothness))
	}
	return rate
}
