package build_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

type target struct{ domain, formulas string }

func TestHardTargets(t *testing.T) {
	for _, c := range short.Cases([]target{
		{"x=0:1", "sqrt(x)"},
		{plane, "hypot(x,y)"},
		{line, "abs(x-0.3)^1.5"},
		{"x=1e-6:1", "log(x)"},
		{"x=-20:5", "exp(x)"},
		{plane, "x/(1+y^2)"},
		{"x=0.5:2,y=-1:2", "x^y"},
		{plane, "sin(x*y)"},
		{"x=-3:3,y=-3:3", "max(sin(x),cos(y))"},
		{"x=1000:1005", "sin(x)"},
		{"x=-2:2", "1/(x^2-x+1)"},
	}) {
		t.Run(c.formulas, func(t *testing.T) {
			t.Parallel()
			for _, eps := range []float64{1e-4, 1e-6} {
				checked(t, request(t, c.domain, c.formulas), network.Float64, eps)
			}
		})
	}
}

// These bring an inexact argument to the edge of a function's domain, or next to a pole.
func TestEdgesOfDomains(t *testing.T) {
	for _, c := range short.Cases([]target{
		{"x=0:1,y=0:1", "sqrt(x*y)"},
		{"x=0:1,y=0:1", "asin(x*y)"},
		{plane, "cbrt(x*y)"},
		{plane, "sqrt(2-x^2-y^2)"},
		{"x=0:1,y=0:1", "log(1e-3+x*y)"},
		{plane, "1/(x^2-x*y+y^2+0.1)"},
		{"x=0:2,y=0.5:2", "x^y"},
		{"x=0:1,y=1:2", "1000*x^y"},
		{"x=0.1:1", "sqrt(x-0.1)"},
		{"x=0:1", "sqrt(sin(pi*x))"},
	}) {
		checked(t, request(t, c.domain, c.formulas), network.Float64, 1e-2)
	}
}

func TestPiecewiseLinearFormulasAreExact(t *testing.T) {
	for _, c := range []struct {
		target
		depth int
	}{
		{target{plane, "pi"}, 1},
		{target{plane, "x/3-sqrt(2)*y+1;x-x"}, 1},
		{target{plane, "abs(x+2)+max(y,x-3)+step(x+1)+clip(x,-2,2)"}, 1},
		{target{plane, "abs(x)+clip(y,-0.5,pi/8)"}, 2},
		{target{plane, "max(x,y);min(x,y)"}, 2},
		{target{plane, "abs(abs(x+y)-0.3)"}, 2},
		{target{"x=-1:3", "bspline(1,x)"}, 2},
		{target{space, "max(x,y,z,0.1)"}, 3},
		{target{space, "clip(x,y,z)"}, 3},
		{target{"x=0:1", "sawtooth(12,x)"}, 14},
	} {
		// The loose eps must not tempt it to approximate.
		result := checked(t, request(t, c.domain, c.formulas), network.Float64, 0.5)
		if depth := result.Network.Depth(); result.Claim.Bound > 1e-14 || depth > c.depth {
			t.Errorf("%s has bound %g at depth %d, want rounding alone at depth %d", c.formulas, result.Claim.Bound, depth, c.depth)
		}
	}
}

// A line with no knot in range is wired from a knot below that range, for which these leave little room.
func TestLinesHoldDownToTheLeastFloat(t *testing.T) {
	for _, text := range []string{"relu(x/1e10+1e298)-relu(-x/1e10-1e298)", "1e300*sawtooth(1,-x/1e308/4)"} {
		checked(t, request(t, "x=-1.7e308:0", text), network.Float64, 1e292)
	}
}

func TestUnusedVariablesAndSidesOfNoWidth(t *testing.T) {
	for _, dtype := range []network.Type{network.Float32, network.Float64} {
		for _, domain := range []string{"x=0:1,y=2:2,z=-1:1", "x=0:1,y=0.1:0.1,z=0:0", "x=1:1,y=pi:pi,z=0:0"} {
			if n := checked(t, request(t, domain, "sin(x*y)+log(y)"), dtype, 1e-3).Network; n.Inputs() != 3 {
				t.Errorf("on %s the network has %d inputs", domain, n.Inputs())
			}
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for _, c := range []struct {
		target
		part string
		at   float64
	}{
		{target{line, "2+1/x"}, "1/x", 0},
		{target{"x=0:1", "(x+1)*log(x)"}, "log(x)", 0},
		{target{"x=0:2", "tan(x)"}, "tan(x)", math.Pi / 2},
		{target{line, "sin(x)/x^2"}, "sin(x)/x^2", 0},
		{target{line, "x+step(x-0.5)"}, "step(x-0.5)", 0.5},
	} {
		_, err := request(t, c.domain, c.formulas).Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-4})
		fault, ok := errors.AsType[*formula.DomainError](err)
		if !ok || fault.Formula.String() != c.part || math.Abs(fault.Point[0]-c.at) > 1e-3 {
			t.Errorf("%s: got %v, want a fault of %s at %g", c.formulas, err, c.part, c.at)
		}
	}
}

func TestBadRequests(t *testing.T) {
	for want, spoil := range map[string]func(*build.Formula){
		"formula is missing": func(f *build.Formula) { f.Targets = nil },
		"domain is missing":  func(f *build.Formula) { f.Domain = formula.Domain{} },
		"limit is 256":       func(f *build.Formula) { f.Domain = request(t, "0:1"+strings.Repeat(",0:1", 256), "0").Domain },
		"unknown variable q": func(f *build.Formula) { f.Targets[0] = formula.Var("q") },
		"no such size":       func(f *build.Formula) { f.Minimize = 7 },
		"negative":           func(f *build.Formula) { f.MaxWidth = -1 },
		"give 1 or more":     func(f *build.Formula) { f.MaxWeight = 0.5 },
		"at most 1000":       func(f *build.Formula) { f.Targets[0] = formula.MustParse("sawtooth(5000,x)") },
		"10000 operations": func(f *build.Formula) {
			for range build.MaxOperations + 1 {
				f.Targets[0] = formula.Apply(formula.OpAdd, f.Targets[0], f.Targets[0])
			}
		},
	} {
		f := request(t, line, "x")
		spoil(&f)
		if _, err := f.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-4}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Every attempt at such a table misses its tolerance by only a little.
func TestRoundingAtAnInfiniteSlopeIsNotCalledOverflow(t *testing.T) {
	_, err := request(t, "x=0.9:1", "asin(x)").Solve(t.Context(), spec.Request{Type: network.Float32, Eps: 1e-5})
	if unreachable, ok := errors.AsType[*spec.UnreachableError](err); !ok || unreachable.Best > 1e-2 {
		t.Errorf("got %v", err)
	}
}

func TestOverflowIsRefused(t *testing.T) {
	_, err := request(t, "x=0:100,y=0:1", "y*exp(x)").Solve(t.Context(), spec.Request{Type: network.Float32, Eps: 1})
	if _, ok := errors.AsType[*spec.UnreachableError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := request(t, plane, "sin(x*y)").Solve(ctx, spec.Request{Type: network.Float64, Eps: 1e-9}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// manyVariables returns the sum of a term in each variable A and its neighbour B.
func manyVariables(t testing.TB, n int, term string) build.Formula {
	var sides, terms []string
	for i := range n {
		sides = append(sides, fmt.Sprintf("x%d=-1:1", i))
		terms = append(terms, strings.NewReplacer("A", fmt.Sprint("x", i), "B", fmt.Sprint("x", (i+1)%n)).Replace(term))
	}
	return request(t, strings.Join(sides, ","), strings.Join(terms, "+"))
}

func TestSameNetworkOnAnyNumberOfThreads(t *testing.T) {
	f := manyVariables(t, short.Unless(16, 4), "exp(A)+tanh(A-B)*A")
	first := checked(t, f, network.Float64, 1e-2).Network
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if !first.Equal(checked(t, f, network.Float64, 1e-2).Network) {
		t.Error("the networks differ")
	}
}
