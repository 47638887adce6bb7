package build_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestPromisedSizes(t *testing.T) {
	for _, c := range short.Cases([]struct {
		target
		most int
	}{
		{target{plane, "x*y"}, 150},
		{target{line, "cos(1000*x)"}, 500},
		{target{plane, "hypot(x,y)"}, 200},
		{target{plane, "sqrt(x^2+y^2)"}, 200},
	}) {
		if got := measured(t, request(t, c.domain, c.formulas), 1e-6).Nonzeros; got > c.most {
			t.Errorf("%s takes %d nonzeros, want at most %d", c.formulas, got, c.most)
		}
	}
}

// Each formula needs the blocks of the simpler one beside it, and no more.
func TestWorkIsShared(t *testing.T) {
	for _, pair := range short.Cases([][2]string{
		{"sin(x*y);2*sin(y*x)+z", "2*sin(x*y)"},
		{"x*y+x*z", "x*(y+z)"},
		{"x^2+2*x*y+y^2", "(x+y)^2"},
		{"x^2+x*y+y^2", "(x+y/2)^2+3*y^2/4"},
		{"exp(x+y)+exp(2*x+2*y)/9", "exp(2*x)+exp(4*x)/9"},
		{"x*exp(y)+x*sin(y)", "x*(exp(y)+sin(y))"},
		{"exp(x)*y*sin(x)", "(exp(x)*sin(x))*y"},
		{"exp(x)*exp(y)", "exp(2*x)"},
	}) {
		formulas, simpler := pair[0], pair[1]
		got, want := measured(t, request(t, space, formulas), 1e-5).Nonzeros, measured(t, request(t, space, simpler), 1e-5).Nonzeros
		if got > want*5/4+20 {
			t.Errorf("%s takes %d nonzeros, and %s only %d", formulas, got, simpler, want)
		}
	}
}

func TestNeverAboveTheBook(t *testing.T) {
	parse := formula.MustParse
	unit := request(t, "x=0:1", "x").Domain
	for _, builder := range short.Cases([]spec.Builder{
		book.Sawtooth{Folds: 1}, book.Sawtooth{Folds: 40}, book.Square{}, book.Multiply{Radius: parse("3")},
		book.Product{Factors: 3}, book.Product{Factors: 8},
		book.BSpline{Degree: 1, Dims: 2}, book.BSpline{Degree: 2, Dims: 1}, book.BSpline{Degree: 3, Dims: 2},
		book.Polynomial{Coefficients: []*formula.Expr{parse("1"), parse("-2"), parse("1/3"), parse("1")}},
		book.Cosine{Frequency: parse("30"), Phase: parse("1")},
		book.Texture{Frequency: parse("100"), Warp: parse("x^2/2"), Envelope: parse("1/(3+x)")},
		book.Weierstrass{P: parse("1/4"), A: parse("3")},
		book.Smooth{Target: parse("1/(3+x)"), Domain: unit},
	}) {
		for _, eps := range []float64{0.3, 1e-2, 1e-8} {
			compareWithBook(t, builder, network.Float64, eps)
		}
	}
	compareWithBook(t, book.Continuous{Target: parse("sqrt(x)"), Domain: unit}, network.Float64, 0.3)
	compareWithBook(t, book.Sawtooth{Folds: 3}, network.Float32, 1e-7)
	compareWithBook(t, book.Square{}, network.Float32, 3e-6)
}

func compareWithBook(t *testing.T, builder spec.Builder, dtype network.Type, eps float64) {
	t.Helper()
	classic, err := builder.Solve(t.Context(), spec.Request{Type: dtype, Eps: eps})
	if err != nil {
		t.Fatal(err)
	}
	f := request(t, "0:1", classic.Claim.Target[0])
	var sides []formula.Side
	for i, side := range classic.Claim.Box {
		sides = append(sides, formula.Side{Name: classic.Claim.Variables[i], Lo: formula.Float(side.Lo), Hi: formula.Float(side.Hi)})
	}
	if f.Domain, err = formula.NewDomain(sides...); err != nil {
		t.Fatal(err)
	}
	if got, want := checked(t, f, dtype, eps).Network.Measures().Nonzeros, classic.Network.Measures().Nonzeros; got > want {
		t.Errorf("%v at %g takes %d nonzeros, and %d by the book", f.Targets, eps, got, want)
	}
}

// smooth lists the functions on which sizes are published.
var smooth = []target{
	{line, "exp(x)"},
	{"x=-pi:pi", "sin(x)"},
	{"x=-4:4", "tanh(x)"},
	{"x=1:10", "log(x)"},
	{"x=-4:4", "x*(1+erf(x/sqrt(2)))/2"},
	{line, "1/(1+25*x^2)"},
}

// lopsided lists smooth functions without symmetry. No method or constant was tuned on them.
var lopsided = []target{
	{"x=0:4", "log1p(x)*exp(-x/3)"},
	{"x=-1:2", "sigmoid(3*x)+x^3/9"},
	{"x=0.5:6", "sqrt(x)*cos(x/2)"},
	{"x=-2:1", "exp(x-x^2/3)/(3+x)"},
	{"x=1:8", "log(x)/x"},
	{"x=-0.6:0.9", "asin(x)*(2+x)"},
	{"x=0:3", "erf(x)*cosh(x/2)"},
	{"x=-3:2", "softplus(2*x)+sin(x)/2"},
}

// oneLayer returns the nonzeros of one hidden layer with the best knots, as eps goes to 0:
// three times the integral of sqrt(c/(16 eps)), where c is the size of the second derivative.
func oneLayer(t *testing.T, c *claim.Claim) float64 {
	t.Helper()
	const steps = 500
	program, err := formula.Compile(c.Variables, formula.MustParse(c.Target[0]))
	if err != nil {
		t.Fatal(err)
	}
	f, x, sum := program.Func(), c.Box[0], 0.0
	for i := range steps {
		at := x.Lo + x.Width()*(float64(i)+0.5)/steps
		sum += math.Sqrt(2 * f(interval.Variable(interval.Point(at), 2))[2].Mag() / (16 * c.Eps))
	}
	return 3 * sum * x.Width() / steps
}

// TestSizeTable prints the sizes, and their gains over one hidden layer, under -v.
func TestSizeTable(t *testing.T) {
	type list struct {
		targets []target
		gains   [3]float64
	}
	all := []list{{smooth, [3]float64{3, 11.7, 165}}, {lopsided, [3]float64{1.8, 7.5, 100}}}
	for _, list := range short.Unless(all, []list{{smooth[:1], [3]float64{2.6, 9.6, 157}}}) {
		tolerances, logs := [3]float64{1e-4, 1e-6, 1e-9}, [3]float64{}
		for _, c := range list.targets {
			row := fmt.Sprintf("| `%s` | `%s` |", c.formulas, c.domain)
			for i, eps := range tolerances {
				result := checked(t, request(t, c.domain, c.formulas), network.Float64, eps)
				nonzeros := result.Network.Measures().Nonzeros
				gain := oneLayer(t, result.Claim) / float64(nonzeros)
				logs[i] += math.Log(gain)
				row += fmt.Sprintf(" %d (%.1fx) |", nonzeros, gain)
				if worst := observed(t, result); result.Claim.Bound > 2*worst {
					t.Errorf("%s at %g: the bound is %g, and the error only %g", c.formulas, eps, result.Claim.Bound, worst)
				}
			}
			t.Log(row)
		}
		for i, eps := range tolerances {
			mean := math.Exp(logs[i] / float64(len(list.targets)))
			if t.Logf("geometric mean at %g: %.2fx", eps, mean); mean < list.gains[i] {
				t.Errorf("want at least %gx", list.gains[i])
			}
		}
	}
}

func TestSmoothFunctionsReachTheLimitsOfEachType(t *testing.T) {
	for _, c := range short.Cases(smooth) {
		t.Run(c.formulas, func(t *testing.T) {
			t.Parallel()
			checked(t, request(t, c.domain, c.formulas), network.Float32, 1e-5)
			checked(t, request(t, c.domain, c.formulas), network.Float64, 1e-11)
		})
	}
}

// observed returns the largest error of a network with one output at some inputs.
func observed(t *testing.T, result *spec.Result) float64 {
	t.Helper()
	program, err := formula.Compile(result.Claim.Variables, formula.MustParse(result.Claim.Target[0]))
	if err != nil {
		t.Fatal(err)
	}
	worst := 0.0
	for _, x := range claimtest.Inputs(result.Claim, 2000, seeded()) {
		var want [1]float64
		got, err := result.Network.Evaluate(x)
		if err != nil || program.Eval(x, want[:]) != nil {
			t.Fatal(err)
		}
		worst = max(worst, math.Abs(got[0]-want[0]))
	}
	return worst
}

func TestDeepCompositionsBuild(t *testing.T) {
	n := short.Unless(20, 3)
	checked(t, request(t, plane, strings.Repeat("sin(y+", n)+"x"+strings.Repeat(")", n)), network.Float64, 1e-4)
}

func TestHalvesMakeUpForRounding(t *testing.T) {
	checked(t, request(t, "x=0:5", "cos(x)+sqrt(x+1)"), network.Float32, 1e-5)
}

// Unfolded, the sine would take hundreds of millions of hinges.
func TestAFastWaveIsFolded(t *testing.T) {
	if got := measured(t, request(t, plane, "sin(1e6*x)+x*y"), 1e-5).Nonzeros; got > 1000 {
		t.Errorf("got %d nonzeros", got)
	}
}

// With fixed biases this takes 40% more. The first plan shows how far the estimates are off.
func TestBiasesFollowTheFirstPlan(t *testing.T) {
	if got := measured(t, request(t, "x=-2:2", "log(1+cos(7*x)^2)*exp(x)"), 1e-7).Nonzeros; got > 900 {
		t.Errorf("it takes %d nonzeros, want at most 900", got)
	}
}
