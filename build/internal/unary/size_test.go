package unary_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/internal/unary"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

var common = []target{
	{"exp(x)", "-1:1"}, {"sin(x)", "-pi:pi"}, {"tanh(x)", "-4:4"},
	{"log(x)", "1:10"}, {"x*(1+erf(x/sqrt(2)))/2", "-4:4"}, {"1/(1+25*x^2)", "-1:1"},
}

var asymmetric = []target{
	{"x*exp(-x)", "0:5"}, {"sqrt(1+x)", "0:8"}, {"1/x", "1:5"}, {"exp(-x)*sin(3*x)", "0:3"},
	{"atan(x)+x^2/5", "-1:3"}, {"log(1+x^2)+sin(x)", "-2:3"}, {"x^x", "0.2:2"}, {"tan(x)", "0:1.3"},
	{"sin(x^2)", "0:3"}, {"exp(sin(x)+x/3)", "0:4"}, {"x/(1+x+x^2)", "-1:4"}, {"cbrt(x+2)*cos(x)", "-1:2"},
}

// oneLayer returns the nonzeros of one hidden layer with the best knots, as eps goes to 0:
// three times the integral of sqrt(c/(16 eps)), where c is the size of the second derivative.
func (f target) oneLayer(tb testing.TB, eps float64) float64 {
	tb.Helper()
	const steps = 500
	problem := f.problem(tb, double, eps)
	series, x, sum := problem.Program.Func(), problem.Box[0], 0.0
	for i := range steps {
		at := x.Lo + x.Width()*(float64(i)+0.5)/steps
		sum += math.Sqrt(2 * series(interval.Variable(interval.Point(at), 2))[2].Mag() / (16 * eps))
	}
	return 3 * sum * x.Width() / steps
}

// TestSizes prints the table of sizes under -v.
func TestSizes(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for _, test := range short.Cases([]struct {
		targets   []target
		eps, gain float64
	}{
		{common, 1e-4, 3}, {common, 1e-6, 11.7}, {common, 1e-9, 165},
		{asymmetric, 1e-4, 2.28}, {asymmetric, 1e-6, 9.8}, {asymmetric, 1e-9, 130},
	}) {
		logs := 0.0
		for _, f := range test.targets {
			plan, result := f.mustDesign(t, double, test.eps)
			gain := f.oneLayer(t, test.eps) / float64(plan.Size.Nonzeros)
			logs += math.Log(gain)
			t.Logf("%-24s %g %4d nonzeros %5.1fx  %s", f.formula, test.eps, plan.Size.Nonzeros, gain, plan.Description)
			if seen := claimtest.Check(t, result, rng); 2*seen.Approximation < result.Claim.Bound {
				t.Errorf("%v: the bound %g is loose beside the error %g", f, result.Claim.Bound, seen.Approximation)
			}
		}
		mean := math.Exp(logs / float64(len(test.targets)))
		if t.Logf("geometric mean at %g: %.2fx", test.eps, mean); mean < test.gain {
			t.Errorf("want at least %gx", test.gain)
		}
	}
}

func TestEffortIsLimited(t *testing.T) {
	f := target{"sin(x^2)", "0:20"}
	options := double
	options.Tolerance, options.Effort = 1e-6, 16
	problem := f.problem(t, options, options.Tolerance)
	_, err := unary.Design(t.Context(), problem.Targets[0], problem.Box[0], options)
	if unreachable, ok := errors.AsType[*unary.UnreachableError](err); !ok || !unreachable.Limited {
		t.Errorf("got the error %v, want one that names the limits", err)
	}
}

func TestNearTheLimitsOfPrecision(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	for _, f := range short.Cases(common) {
		_, result := f.mustDesign(t, single, 1e-5)
		claimtest.Check(t, result, rng)
		_, result = f.mustDesign(t, double, 1e-11)
		claimtest.Check(t, result, rng)
	}
}

func TestNoLargerThanOneLayer(t *testing.T) {
	shallow := double
	shallow.Goal.MaxDepth = 1
	for _, f := range short.Cases(common) {
		for _, eps := range []float64{0.3, 1e-2, 1e-3} {
			free, _ := f.mustDesign(t, double, eps)
			flat, _ := f.mustDesign(t, shallow, eps)
			if free.Size.Nonzeros > flat.Size.Nonzeros || float64(flat.Size.Nonzeros) > 1.02*f.oneLayer(t, eps)+9 {
				t.Errorf("%v within %g: %d nonzeros, %d in one layer, %.0f in theory", f, eps, free.Size.Nonzeros, flat.Size.Nonzeros, f.oneLayer(t, eps))
			}
		}
	}
}

func TestNoLargerThanHorner(t *testing.T) {
	for _, degree := range short.Cases([]int{2, 3, 5, 8}) {
		coefficients, text := []*formula.Expr{formula.Float(0)}, "0"
		for i := 1; i <= degree; i++ {
			coefficients = append(coefficients, formula.MustParse(fmt.Sprint("1/", i)))
			text += fmt.Sprintf("+x^%d/%d", i, i)
		}
		for _, eps := range []float64{1e-3, 1e-12} {
			textbook, err := book.Polynomial{Coefficients: coefficients}.Solve(context.Background(), spec.Request{Type: double.Type, Eps: eps})
			if err != nil {
				t.Fatal(err)
			}
			plan, result := target{text, "-1:1"}.mustDesign(t, double, eps)
			claimtest.Check(t, result, rand.New(rand.NewPCG(7, 7)))
			if most := textbook.Network.Measures().Nonzeros; plan.Size.Nonzeros > most {
				t.Errorf("%s within %g: %d nonzeros in %s, want at most %d", text, eps, plan.Size.Nonzeros, plan.Description, most)
			}
		}
	}
}

func BenchmarkDesign(b *testing.B) {
	for _, eps := range []float64{1e-4, 1e-6, 1e-9} {
		for _, f := range common {
			b.Run(fmt.Sprint(f.formula, ",", eps), func(b *testing.B) {
				for b.Loop() {
					plan, _ := f.mustDesign(b, double, eps)
					b.ReportMetric(float64(plan.Size.Nonzeros), "nonzeros")
				}
			})
		}
	}
}
