package spline_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"

	"github.com/relu2onnx/relu2onnx/build/spline"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

var inf = math.Inf(1)

func domain(text string) formula.Domain { return must.Get(formula.ParseDomain(text)) }

func besov(target, box string, degree int, s, p, r float64, terms int) spline.Besov {
	return spline.Besov{
		Function: spline.Function{Formula: formula.MustParse(target), Domain: domain(box)},
		Space:    spline.Space{Degree: degree, S: s, P: p, R: r},
		Terms:    terms,
	}
}

func cusp(terms int) spline.Besov { return besov("abs(x-1/3)^0.7", "x=0:1", 3, 2.4, 1/1.8, 1, terms) }
func jump(terms int) spline.Besov { return besov("step(x-1/3)", "x=0:1", 2, 1.5, 0.6, 1, terms) }

func cone(terms int) spline.Besov {
	return besov("hypot(x-1/3,y-0.4)^0.7", "x=0:1,y=0:1", 3, 2.6, 0.8, 1, terms)
}

// catalogue has every dimension, both kinds of sampling, and awkward boxes.
func catalogue() []spline.Besov {
	quick := []spline.Besov{
		cusp(100), jump(60),
		besov("sqrt(x-0.1)", "x=0.1:pi", 1, 0.9, 1, 4, 64),
		besov("1000*sin(t)", "t=1000:1007", 5, 4, 2, 2, 100),
		besov("exp(x)", "x=-1:1", 8, 7, 2, 2, 40),
		besov("0", "x=-3:-2", 2, 1, 2, 2, 20),
	}
	if testing.Short() {
		return append(quick, besov("abs(x-y)", "x=-1:1,y=-1:1.3", 2, 1.1, 2, 2, 100))
	}
	return append(quick,
		cusp(700), cone(200),
		besov("abs(x-y)", "x=-1:1,y=-1:1.3", 2, 1.1, 0.9, 1, 300),
		besov("step(x^2+y^2-0.5)", "x=0:1,y=0:1", 1, 0.9, 1, 1.5, 200),
		besov("cos(x*y)", "x=0:6,y=0:0.5", 2, 0.9, inf, inf, 1700),
		besov("hypot(x,y-z/3)", "x=-1:2,y=0:1,z=0:1", 2, 1.9, 0.8, 1, 200),
	)
}

// fewer returns the cases, or only the first in a short test.
func fewer[T any](cases ...T) []T { return short.Cases(cases) }

func name(b spline.Besov) string { return fmt.Sprint(b.Formula, " N=", b.Terms) }

func adaptive(t *testing.T, b spline.Besov) *spline.Spline {
	return must.Get(b.Adaptive(t.Context(), network.Float64, b.Space, b.Terms))
}

func evaluator(f *formula.Expr, d formula.Domain) func(x ...float64) float64 {
	program := must.Get(formula.Compile(d.Names(), f))
	return func(x ...float64) float64 {
		var y [1]float64
		return must.Get(&y, program.Eval(x, y[:]))[0]
	}
}

func randomPoint(box formula.Box, rng *rand.Rand) (x []float64) {
	for _, side := range box {
		x = append(x, min(side.Lo+rng.Float64()*(side.Hi-side.Lo), side.Hi))
	}
	return x
}

func TestRates(t *testing.T) {
	type series struct {
		problem     func(terms int) spline.Besov
		first, last int
	}
	for _, c := range fewer(series{cusp, 32, 1024}, series{jump, 32, 1024}, series{cone, 64, 2048}) {
		var terms, errs, uniformErrs []float64
		b := c.problem(0)
		for n := c.first; n <= c.last; n *= 2 {
			s, grid := adaptive(t, c.problem(n)), must.Get(b.Uniform(t.Context(), network.Float64, b.Space, n))
			if len(s.Terms()) > n || len(grid.Terms()) > n {
				t.Errorf("%v: %d and %d terms, want at most %d", b.Formula, len(s.Terms()), len(grid.Terms()), n)
			}
			terms = append(terms, math.Log(float64(n)))
			errs = append(errs, math.Log(must.Get(s.EstimateError(t.Context(), 1))))
			uniformErrs = append(uniformErrs, math.Log(must.Get(grid.EstimateError(t.Context(), 1))))
		}
		_, slope := stat.LinearRegression(terms, errs, nil, false)
		_, uniformSlope := stat.LinearRegression(terms, uniformErrs, nil, false)
		last, promised := len(terms)-1, -b.S/float64(b.Domain.Len())
		t.Logf("%v: %.2g to %.2g, slope %.2f; uniform %.2g to %.2g, slope %.2f", b.Formula,
			math.Exp(errs[0]), math.Exp(errs[last]), slope, math.Exp(uniformErrs[0]), math.Exp(uniformErrs[last]), uniformSlope)
		if slope > promised || slope >= uniformSlope || errs[last] >= uniformErrs[last] {
			t.Errorf("%v: the error must fall like N^%g or faster, and beat the uniform grid", b.Formula, promised)
		}
	}
}

func TestSplinesOfTheSameDegreeAreReproduced(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, b := range []spline.Besov{
		besov("x^3-x+bspline(3,4*x-1)", "x=0:1", 3, 2, 2, 2, 40),
		besov("x^3-x+bspline(3,4*x-1)", "x=0:1", 3, 0.3, 2, 2, 40),
		besov("x^2*y+bspline(2,x)*bspline(2,y+1)", "x=-2:2,y=0:2", 2, 1.4, 1, 1, 100),
		besov("x*y*z-y", "x=0:1,y=-1:3,z=1:2", 1, 0.9, 0.9, 1, 100),
	} {
		s, f := adaptive(t, b), evaluator(b.Formula, b.Domain)
		for range 50 {
			if x := randomPoint(s.Box(), rng); math.Abs(s.Eval(x)-f(x...)) > 1e-12 {
				t.Fatalf("%v at %v: got %v, want %v", b.Formula, x, s.Eval(x), f(x...))
			}
		}
	}
}

func TestEstimateAgreesWithGradedQuadrature(t *testing.T) {
	for _, b := range fewer(cusp(32), cusp(512), jump(128), besov("abs(x-1/3)^0.2", "x=-1:3", 2, 1.5, 1, 2, 128)) {
		s, f := adaptive(t, b), evaluator(b.Formula, b.Domain)
		miss := func(x float64) float64 { return math.Pow(math.Abs(f(x)-s.Eval([]float64{x})), b.R) }
		sum := 0.0
		for _, end := range []float64{s.Box()[0].Lo, s.Box()[0].Hi} {
			for reach := end - 1.0/3; math.Abs(reach) > 1e-10; reach /= 1.5 {
				near, far := 1.0/3+reach/1.5, 1.0/3+reach
				sum += quad.Fixed(miss, min(near, far), max(near, far), 40, nil, 0)
			}
		}
		if got, want := must.Get(s.EstimateError(t.Context(), b.R)), math.Pow(sum, 1/b.R); math.Abs(got/want-1) > 0.03 {
			t.Errorf("%s: got %g, want %g", name(b), got, want)
		}
	}
}

func TestEstimateOfTheLargestError(t *testing.T) {
	s := adaptive(t, cusp(100))
	if got, want := must.Get(s.EstimateError(t.Context(), inf)), must.Get(s.Distance(t.Context())); got > want.Hi || got < 0.95*want.Lo {
		t.Errorf("got %g, but it lies in %v", got, want)
	}
}

// The spline's formula shares no code with its patches.
func TestDistanceIsTrueAndTight(t *testing.T) {
	for _, b := range catalogue() {
		t.Run(name(b), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(2, 2))
			s := adaptive(t, b)
			distance := must.Get(s.Distance(t.Context()))
			if distance.Hi > 1.04*distance.Lo+1e-12 {
				t.Errorf("the enclosure %v is loose", distance)
			}
			f, sum := evaluator(b.Formula, b.Domain), evaluator(s.Formula(), b.Domain)
			for i := range short.Trials(400) {
				x := randomPoint(s.Box(), rng)
				y := s.Eval(x)
				if i < 20 && math.Abs(y-sum(x...)) > 1e-11*max(1, math.Abs(y)) {
					t.Fatalf("at %v Eval gives %v and the formula %v", x, y, sum(x...))
				}
				if miss := math.Abs(f(x...) - y); miss > distance.Hi {
					t.Fatalf("the error at %v is %g, above the bound %g", x, miss, distance.Hi)
				}
			}
		})
	}
}

func TestDistanceFindsWhatSamplingMisses(t *testing.T) {
	for _, spike := range []string{"exp(-1e20*(x-0.4321)^2)", "relu(1-1e9*abs(x-0.4321))", "step(1e-9-abs(x-0.4321))"} {
		b := cusp(64)
		b.Formula = formula.MustParse("x+" + spike)
		if got := must.Get(adaptive(t, b).Distance(t.Context())); !got.Widen(1e-12).Contains(1) || got.Hi > 1.04 {
			t.Errorf("%s: got %v, want about 1", spike, got)
		}
	}
}
