package spline_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/build/spline"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestClaimAgainstTheFormula(t *testing.T) {
	for _, b := range fewer(cusp(100), jump(60), cone(100), besov("0", "x=0:1", 2, 1, 2, 2, 20)) {
		for _, dtype := range []network.Type{network.Float32, network.Float64} {
			b.Relax = true
			r := must.Get(b.Construct(t.Context(), dtype, spline.AnyEps))
			claimtest.Check(t, r.Result, rand.New(rand.NewPCG(3, 3)))
			if c := r.Claim; c.Target[0] != b.Formula.String() || c.Eps != max(c.Bound, dtype.Tiny()) {
				t.Errorf("%s: the claim is %+v", name(b), c)
			}
			if aim := min(1e-4, math.Pow(float64(b.Terms), -b.S/float64(b.Domain.Len()))); dtype == network.Float64 && r.NetworkDistance > aim {
				t.Errorf("%s: the network is %g from the spline, want at most %g", name(b), r.NetworkDistance, aim)
			}
		}
	}
}

func TestSearchMeetsEps(t *testing.T) {
	const eps = 1e-3
	b := besov("abs(x-1/3)^0.7", "x=0:1", 3, 2.4, 0.6, inf, 0)
	r := must.Get(b.Construct(t.Context(), network.Float64, eps))
	claimtest.Check(t, r.Result, rand.New(rand.NewPCG(4, 4)))
	if r.Claim.Eps != eps {
		t.Errorf("the claim's eps is %g", r.Claim.Eps)
	}
	b.Terms = r.Terms * 3 / 4
	if d := must.Get(adaptive(t, b).Distance(t.Context())); d.Hi < eps/2 {
		t.Errorf("the search took %d terms, but %d reach %v", r.Terms, b.Terms, d)
	}
}

func TestGoFunction(t *testing.T) {
	b := cusp(64)
	b.Domain, b.Relax = domain("x=0.1:0.7"), true
	b.Formula = formula.MustParse("sqrt((x-0.1)*(0.7-x))")
	want := must.Get(adaptive(t, b).EstimateError(t.Context(), 1))
	b.Formula, b.Func = nil, func(x []float64) float64 { return math.Sqrt((x[0] - 0.1) * (0.7 - x[0])) }
	for _, dtype := range []network.Type{network.Float32, network.Float64} {
		r := must.Get(b.Construct(t.Context(), dtype, spline.AnyEps))
		claimtest.Check(t, r.Result, rand.New(rand.NewPCG(5, 5)))
		if !formula.MustParse(r.Claim.Target[0]).Equal(r.Spline.Formula()) || math.Abs(r.EstimatedError/want-1) > 0.01 {
			t.Errorf("the target is %.60s..., with error %g, want %g", r.Claim.Target[0], r.EstimatedError, want)
		}
		if _, err := r.Spline.Distance(t.Context()); err == nil {
			t.Error("a distance from a Go function was proved")
		}
	}
}

func TestFloat32GivesWayUnlessRelaxed(t *testing.T) {
	tight := cusp(100)
	tight.Tolerance, tight.Relax = 1e-7, true
	for b, eps := range map[*spline.Besov]float64{new(cusp(100)): spline.AnyEps, &tight: spline.AnyEps, new(besov("x^2", "x=0:1", 2, 1, 2, 2, 0)): 1e-8} {
		_, err := b.Solve(t.Context(), spec.Request{Type: network.Float32, Eps: eps})
		if _, ok := errors.AsType[*spec.UnreachableError](err); !ok {
			t.Errorf("%s: got %v, want an UnreachableError", name(*b), err)
		}
	}
}

func TestRefusals(t *testing.T) {
	with := func(f func([]float64) float64, terms int) spline.Besov {
		b := cusp(terms)
		b.Formula, b.Func = nil, f
		return b
	}
	negative := cusp(64)
	negative.Tolerance = -1
	for _, c := range []struct {
		b    spline.Besov
		eps  float64
		want string
	}{
		{besov("x", "x=0:1", 3, 0.8, 1/1.8, 1, 64), 1, "d*max(0, 1/p - 1/r) < s fails"},
		{besov("x", "x=0:1", 3, math.NaN(), 1, 1, 64), 1, "< s fails"},
		{besov("x", "x=0:1", 3, 2.5, 2, 2, 64), 1, "s < min(m, m - 1 + 1/p) fails"},
		{besov("x", "x=0:1", 3, 0.5, 0.5, 0.5, 64), 1, "d*(1/p - 1) < s fails"},
		{besov("x", "x=0:1", 3, 1, 0, 1, 64), 1, "0 < p, q, r fails"},
		{besov("x", "x=0:1", math.MaxInt, 1, 1, 1, 64), 1, "from 1 to 8"},
		{besov("x", "x=0:1,y=0:1,z=0:1", 8, 5, 2, 2, 1000), 1, "lower the degree"},
		{besov("x", "x=0:1,y=0:1,z=0:1,w=0:1", 1, 0.5, 2, 2, 64), 1, "4 sides"},
		{besov("x", "x=1:1", 3, 1, 2, 2, 64), 1, "too narrow"},
		{besov("1/x", "x=0:1", 3, 1, 2, 2, 64), 1, "1/x"},
		{cusp(7), 1, "give 8 or more"},
		{cusp(-1), 1, "too few"},
		{cusp(math.MaxInt), 1, "at most 100000"},
		{cusp(64), 1e-3, "raise the terms or eps"},
		{cusp(0), spline.AnyEps, "number of terms is missing"},
		{jump(0), 0.1, "jump"},
		{negative, 1, "tolerance is -1"},
		{with(nil, 64), 1, "either as a formula"},
		{with(func([]float64) float64 { return 1 }, 0), 1, "number of terms is missing"},
		{with(func([]float64) float64 { return math.NaN() }, 64), 1, "not finite"},
	} {
		if _, err := c.b.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: c.eps}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

// fuse is a context that ends once a stage with the given name has begun.
type fuse struct {
	context.Context
	newest func() *progress.Stage
	stage  string
	blown  bool
}

func (f *fuse) Err() error {
	s := f.newest()
	if f.blown = f.blown || s != nil && strings.HasPrefix(s.Name(), f.stage); f.blown {
		return context.Canceled
	}
	return nil
}

func TestEveryStageShowsProgressAndCanBeCancelled(t *testing.T) {
	for _, stage := range []string{"sampling level 2", "bounding", "wiring", "estimating"} {
		ctx, newest := progress.Watch(t.Context())
		_, err := cusp(64).Solve(&fuse{Context: ctx, newest: newest, stage: stage}, spec.Request{Type: network.Float64, Eps: spline.AnyEps})
		if !errors.Is(err, context.Canceled) || !strings.HasPrefix(newest().Name(), stage) {
			t.Errorf("cancelled while %s: got %v while %s", stage, err, newest().Name())
		}
	}
}

// The aim is out of reach, and eps leaves the network less than twice its rounding.
func TestRelaxedFloat32TakesWhatEpsLeaves(t *testing.T) {
	b := cusp(100)
	b.Relax = true
	settled := must.Get(b.Construct(t.Context(), network.Float32, spline.AnyEps))
	eps := 1.02 * (settled.SplineDistance.Hi + 1.6*settled.Claim.RoundingBound)
	claimtest.Check(t, must.Get(b.Solve(t.Context(), spec.Request{Type: network.Float32, Eps: eps})), rand.New(rand.NewPCG(6, 6)))
}
