package build_test

import (
	"math"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/internal/claimtest"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestPromisedSizes(t *testing.T) {
	for _, c := range []struct {
		target
		most int
	}{
		{target{plane, "x*y"}, 150},
		{target{line, "cos(1000*x)"}, 500},
		{target{plane, "hypot(x,y)"}, 200},
		{target{plane, "sqrt(x^2+y^2)"}, 200},
	} {
		if got := measured(t, request(t, c.domain, c.formulas), 1e-6).Nonzeros; got > c.most {
			t.Errorf("%s takes %d nonzeros, want at most %d", c.formulas, got, c.most)
		}
	}
}

// Each formula needs the blocks of the simpler one beside it, and no more.
func TestWorkIsShared(t *testing.T) {
	for formulas, simpler := range map[string]string{
		"sin(x*y);2*sin(y*x)+z":   "2*sin(x*y)",
		"x*y+x*z":                 "x*(y+z)",
		"x^2+2*x*y+y^2":           "(x+y)^2",
		"x^2+x*y+y^2":             "(x+y/2)^2+3*y^2/4",
		"exp(x+y)+exp(2*x+2*y)/9": "exp(2*x)+exp(4*x)/9",
		"x*exp(y)+x*sin(y)":       "x*(exp(y)+sin(y))",
		"exp(x)*y*sin(x)":         "(exp(x)*sin(x))*y",
		"exp(x)*exp(y)":           "exp(2*x)",
	} {
		got, want := measured(t, request(t, space, formulas), 1e-5).Nonzeros, measured(t, request(t, space, simpler), 1e-5).Nonzeros
		if got > want*5/4+20 {
			t.Errorf("%s takes %d nonzeros, and %s only %d", formulas, got, simpler, want)
		}
	}
}

func TestNeverAboveTheBook(t *testing.T) {
	parse := formula.MustParse
	unit := request(t, "x=0:1", "x").Domain
	for _, builder := range []block.Builder{
		book.Sawtooth{Folds: 1}, book.Sawtooth{Folds: 40}, book.Square{}, book.Multiply{Radius: parse("3")},
		book.Product{Factors: 3}, book.Product{Factors: 8},
		book.BSpline{Degree: 1, Dims: 2}, book.BSpline{Degree: 2, Dims: 1}, book.BSpline{Degree: 3, Dims: 2},
		book.Polynomial{Coefficients: []*formula.Expr{parse("1"), parse("-2"), parse("1/3"), parse("1")}},
		book.Cosine{Frequency: parse("30"), Phase: parse("1")},
		book.Texture{Frequency: parse("100"), Warp: parse("x^2/2"), Envelope: parse("1/(3+x)")},
		book.Weierstrass{P: parse("1/4"), A: parse("3")},
		book.Smooth{Target: parse("1/(3+x)"), Domain: unit},
	} {
		for _, eps := range []float64{1e-2, 1e-8} {
			classic, err := builder.Build(t.Context(), network.Float64, eps)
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
			if got, want := measured(t, f, eps).Nonzeros, classic.Network.Measures().Nonzeros; got > want {
				t.Errorf("%v at %g takes %d nonzeros, and %d by the book", f.Targets, eps, got, want)
			}
		}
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

func TestSmoothFunctionsReachTheLimitsOfEachType(t *testing.T) {
	for _, c := range smooth {
		t.Run(c.formulas, func(t *testing.T) {
			t.Parallel()
			checked(t, request(t, c.domain, c.formulas), network.Float32, 1e-5)
			checked(t, request(t, c.domain, c.formulas), network.Float64, 1e-11)
		})
	}
}

func TestBoundsAreWithinTwiceTheError(t *testing.T) {
	for _, c := range smooth {
		for _, eps := range []float64{1e-4, 1e-6, 1e-9} {
			result, rng := checked(t, request(t, c.domain, c.formulas), network.Float64, eps), seeded()
			program, err := formula.Compile(result.Claim.Variables, formula.MustParse(c.formulas))
			if err != nil {
				t.Fatal(err)
			}
			worst := 0.0
			for _, x := range claimtest.Inputs(result.Claim, 2000, rng) {
				var want [1]float64
				got, err := result.Network.Evaluate(x)
				if err != nil || program.Eval(x, want[:]) != nil {
					t.Fatal(err)
				}
				worst = max(worst, math.Abs(got[0]-want[0]))
			}
			if result.Claim.Bound > 2*worst {
				t.Errorf("%s at %g: the bound is %g, and the error only %g", c.formulas, eps, result.Claim.Bound, worst)
			}
		}
	}
}
