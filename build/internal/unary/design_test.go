package unary_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/square"
	"github.com/relu2onnx/relu2onnx/build/internal/unary"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

type target struct{ formula, domain string }

func (f target) problem(tb testing.TB, options unary.Options, eps float64) *block.Problem {
	tb.Helper()
	domain, err := formula.ParseDomain("x=" + f.domain)
	if err != nil {
		tb.Fatal(err)
	}
	problem, err := block.NewProblem(context.Background(), spec.Request{Type: options.Type, Eps: eps},
		domain, formula.Continuous, formula.MustParse(f.formula))
	if err != nil {
		tb.Fatal(err)
	}
	problem.UnitWeights = options.UnitWeights
	return problem
}

// design returns a plan for a claim of eps, and the network that it wires.
func (f target) design(tb testing.TB, options unary.Options, eps float64) (*unary.Plan, *spec.Result, error) {
	tb.Helper()
	problem := f.problem(tb, options, eps)
	options.Tolerance = problem.Limit()
	plan, err := unary.Design(context.Background(), problem.Targets[0], problem.Box[0], options)
	if err != nil {
		return nil, nil, err
	}
	c, in := block.NewCircuit(problem.Box, problem.Options)
	proved, err := c.Finish(plan.Wire(c, in[0]))
	if err != nil {
		tb.Fatal(err)
	}
	if proved.Total() > options.Tolerance || proved.Network.Measures() != plan.Size {
		tb.Fatalf("%v within %g: wired %+v within %g, but planned %+v", f, eps, proved.Network.Measures(), proved.Total(), plan.Size)
	}
	return plan, problem.Claim(proved), nil
}

func (f target) mustDesign(tb testing.TB, options unary.Options, eps float64) (*unary.Plan, *spec.Result) {
	tb.Helper()
	plan, result, err := f.design(tb, options, eps)
	if err != nil {
		tb.Fatalf("%v within %g in %v: %v", f, eps, options.Type, err)
	}
	return plan, result
}

var (
	single = unary.Options{Type: network.Float32}
	double = unary.Options{Type: network.Float64}
)

func TestHardTargets(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, test := range short.Cases([]struct {
		target
		nonzeros int // at 1e-6
	}{
		{target{"cos(1000*x)", "-1:1"}, 240},
		{target{"exp(sin(1e6*x+1))", "-1:1"}, 335},
		{target{"sqrt(x)", "0:1"}, 320},
		{target{"sqrt(1-x^2)", "-1:1"}, 470},
		{target{"cbrt(x)", "-1:1"}, 1200},
		{target{"abs(x-0.3)^1.5", "-1:1"}, 190},
		{target{"log(x)", "1e-6:1"}, 550},
		{target{"exp(x)", "-20:5"}, 390},
		{target{"sin(x)", "1000:1005"}, 195},
		{target{"max(sin(3*x),x^2)", "-1:2"}, 200},
		{target{"exp(-1e6*(x-0.3)^2)", "-1:1"}, 340},
		{target{"tanh(x)", "-3:7"}, 255},
		{target{"x^2", "-1:1"}, 62},
		{target{"abs(x)+relu(x-0.3)", "-1:1"}, 9},
		{target{"2*x+1", "-1:1"}, 2},
		{target{"1+1e-9*sin(x)", "0:9"}, 1},
		{target{"exp(x)", "1:1"}, 1},
	}) {
		plan, result := test.mustDesign(t, double, 1e-6)
		claimtest.Check(t, result, rng)
		if plan.Size.Nonzeros > test.nonzeros {
			t.Errorf("%v: %d nonzeros in %s, want at most %d", test.target, plan.Size.Nonzeros, plan.Description, test.nonzeros)
		}
	}
}

// A symmetry that fails only on a sliver, between any samples, must not be believed.
func TestBrokenSymmetry(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	const spike = "+1e-3*relu(1-1e7*abs(x+0.4375001))"
	for _, f := range short.Cases([]string{"cos(x)", "sin(x)", "cos(100*x)"}) {
		_, result := target{f + spike, "-1:1"}.mustDesign(t, double, 1e-4)
		claimtest.CheckAt(t, result, [][]float64{{-0.4375001}, {0.4375001}, {-0.43750005}}, rng)
	}
}

func randomTarget(rng *rand.Rand) target {
	number := func() string { return fmt.Sprintf("(%v)", float64(rng.IntN(41)-20)/8) }
	forms := []string{"sin(%s)", "cos(7*%s)", "tanh(%s)", "gelu(%s)", "exp(-(%s)^2)", "abs(%s)", "sqrt(abs(%s)+0.01)", "atan(%s)", "(%s)^3/9", "softplus(%s)", "sin(%s)^3"}
	term := func() string { return fmt.Sprintf(forms[rng.IntN(len(forms))], "("+number()+"*x+"+number()+")") }
	f := []string{term(), term() + "+" + number() + "*x", term() + "*" + term(), number() + "-" + term()}[rng.IntN(4)]
	lo := float64(rng.IntN(25)-16) / 4
	return target{f, fmt.Sprint(lo, ":", lo+float64(1+rng.IntN(20))/4)}
}

func TestRandomTargets(t *testing.T) {
	// The checks draw by the size of a network, which must not change the cases.
	rng, checks := rand.New(rand.NewPCG(3, 3)), rand.New(rand.NewPCG(3, 4))
	runs := 48
	if testing.Short() {
		runs = 6
	}
	refused := 0
	for range runs {
		f, options, eps := randomTarget(rng), double, math.Ldexp(1, -3-rng.IntN(26))
		if rng.IntN(3) == 0 {
			options, eps = single, math.Ldexp(1, -3-rng.IntN(10))
		}
		options.Goal.Relus = rng.IntN(3) == 0
		switch rng.IntN(6) {
		case 0:
			options.Goal.MaxDepth, eps = 1+rng.IntN(8), max(eps, 1e-4)
		case 1:
			options.Goal.MaxWidth, eps = 4+rng.IntN(8), max(eps, 1e-4)
		case 2:
			options.UnitWeights = true
		}
		plan, result, err := f.design(t, options, eps)
		if errors.As(err, new(*unary.UnreachableError)) && options.Type == network.Float32 {
			refused++
			continue
		} else if err != nil {
			t.Fatalf("%v within %g for %+v: %v", f, eps, options, err)
		}
		claimtest.Check(t, result, checks)
		if goal := options.Goal; goal.MaxDepth > 0 && plan.Size.Depth > goal.MaxDepth+1 || goal.MaxWidth > 0 && plan.Size.Width > goal.MaxWidth {
			t.Errorf("%v for %+v: %+v", f, goal, plan.Size)
		}
	}
	if refused > runs/16 {
		t.Errorf("refused %d of %d", refused, runs)
	}
}

// The argument here has several terms, a bias, a loose range and rounding that takes it outside
// the interval. One plan serves several circuits at once.
func TestWireOnAComputedArgument(t *testing.T) {
	for _, f := range short.Cases([]string{"sqrt(x+1.01)", "tanh(3*x)", "cos(40*x)", "gelu(4*x)"}) {
		options := unary.Options{Type: network.Float32, Tolerance: 1e-3, InputTerms: 3}
		plan, err := unary.Design(context.Background(), formula.MustParse(f), interval.Symmetric(1), options)
		if err != nil {
			t.Fatal(err)
		}
		argument := map[string]*formula.Expr{"x": formula.MustParse("(x-300)/3")}
		problem := target{formula.MustParse(f).Substitute(argument).String(), "297:303"}.problem(t, options, 1)
		var group sync.WaitGroup
		var proved [2]block.Proved
		for i := range proved {
			group.Go(func() {
				c, in := block.NewCircuit(problem.Box, problem.Options)
				z := in[0].Times(interval.Point(1).Div(interval.Point(3))).Shift(-100)
				var err error
				if proved[i], err = c.Finish(plan.Wire(c, c.Relu(z).Sub(c.Relu(z.Neg())))); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		if !proved[0].Network.Equal(proved[1].Network) || proved[0].Ideal > options.Tolerance {
			t.Errorf("%s: the two networks differ, or err by %g", f, proved[0].Ideal)
		}
		claimtest.Check(t, problem.Claim(proved[0]), rand.New(rand.NewPCG(4, 4)))
	}
}

// From the last float before 1 to 1, acos falls by 1.5e-8. At 0, floats are as fine as a root needs.
func TestSteepEnds(t *testing.T) {
	_, _, err := target{"acos(x)", "0:1"}.design(t, double, 1e-9)
	if refusal, ok := errors.AsType[*unary.UnreachableError](err); !ok || refusal.Best < 7e-9 || refusal.Best > 2e-8 {
		t.Errorf("acos: got %#v", err)
	}
	if _, _, err := (target{"sqrt(x)", "0:1"}).design(t, double, 1e-9); err != nil {
		t.Errorf("sqrt: %v", err)
	}
}

func TestRefusals(t *testing.T) {
	limits := func(goal square.Goal) unary.Options { return unary.Options{Type: network.Float64, Goal: goal} }
	for _, test := range []struct {
		target
		options           unary.Options
		eps               float64
		limited, overflow bool
	}{
		{target{"sin(x)", "0:3"}, double, 1e-300, false, false},
		{target{"sin(x)", "0:3"}, single, 2e-7, false, false},
		{target{"exp(x)", "0:100"}, single, 1, false, true},
		{target{"sin(x)", "0:3"}, limits(square.Goal{MaxWidth: 1}), 1e-3, true, false},
		{target{"sin(x)", "0:3"}, limits(square.Goal{MaxDepth: 1, MaxWidth: 10}), 1e-4, true, false},
	} {
		_, _, err := test.design(t, test.options, test.eps)
		refusal, ok := errors.AsType[*unary.UnreachableError](err)
		if !ok || refusal.Limited != test.limited || math.IsInf(refusal.Best, 0) != (test.limited || test.overflow) || refusal.Best < test.eps {
			t.Errorf("%+v: got %#v", test, err)
		}
	}
	cancelled, cancel := context.WithCancel(context.Background())
	cancel()
	_, err := unary.Design(cancelled, formula.MustParse("sin(x)"), interval.Symmetric(1), unary.Options{Type: network.Float64, Tolerance: 1e-9})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}
