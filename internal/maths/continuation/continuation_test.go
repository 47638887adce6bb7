package continuation_test

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/continuation"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

// continued reads "formula on domain", and returns the formula and its continuation.
func continued(t *testing.T, text string) (*formula.Expr, *formula.Program, formula.Box, error) {
	t.Helper()
	typed, sides, _ := strings.Cut(text, " on ")
	d, err := formula.ParseDomain(sides)
	if err != nil {
		t.Fatal(err)
	}
	e := formula.MustParse(typed)
	p, err := formula.Compile(d.Names(), e)
	if err != nil {
		return e, nil, nil, err
	}
	q, box, err := continuation.OnDomain(t.Context(), p, d, 64)
	return e, q, box, err
}

// checkEqual holds a continuation to the typed formula in high precision. Points are often round, and so on seams
// and singularities. Where the typed formula has no value, it must have one at a point next to that.
func checkEqual(t *testing.T, e *formula.Expr, q *formula.Program, box formula.Box, rng *rand.Rand, points int) {
	t.Helper()
	names, results := q.Formulas()
	if back, err := formula.ParsePrinted(results[0].String()); err != nil || !back.Equal(results[0]) {
		t.Fatalf("%v does not parse back: %v", results[0], err)
	}
	for range points {
		point, at, beside := make(formula.Box, len(box)), map[string]*big.Float{}, map[string]*big.Float{}
		for i, side := range box {
			x := side.Lo + rng.Float64()*side.Width()
			x = min(max([]float64{x, x, math.Round(x), math.Round(2*x) / 2, 0}[rng.IntN(5)], side.Lo), side.Hi)
			point[i], at[names[i]] = interval.Point(x), bigmath.New(x)
			step := math.Copysign(0x1p-60*(1+rng.Float64()), side.Mid()-x)
			beside[names[i]] = bigmath.Add(at[names[i]], bigmath.New(step))
		}
		slack := 1e-30
		want, err := exact.Formula(e, at)
		if err != nil {
			slack = 1e-4 // enough for a fourth root
			if want, err = exact.Formula(e, beside); err != nil {
				t.Fatalf("%v becomes %v, but is undefined about %v: %v", e, results[0], point, err)
			}
		}
		var got [1]interval.Interval
		if q.EncloseChecked(point, got[:]); !bigmath.Within(want, got[0].Lo-slack, got[0].Hi+slack) || got[0].Width() > 1e-6*max(1, got[0].Mag()) {
			t.Fatalf("%v becomes %v, which is %v at %v; want %.17g", e, results[0], got[0], point, want)
		}
	}
}

func TestContinuousFormulasKeepTheirValues(t *testing.T) {
	cases, err := os.ReadFile("testdata/continuous.txt")
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for line := range strings.Lines(string(cases)) {
		if testing.Short() && rng.IntN(4) > 0 {
			continue
		}
		e, q, box, err := continued(t, strings.TrimSpace(line))
		if err != nil {
			t.Errorf("%v: %v", e, err)
			continue
		}
		checkEqual(t, e, q, box, rng, 12)
	}
}

func TestAStatedLimitAddsNothing(t *testing.T) {
	_, plain, _, err := continued(t, "(a-b)/log(a/b) on a=1:5,b=1:5")
	_, stated, _, statedErr := continued(t, "where(a==b,a,(a-b)/log(a/b)) on a=1:5,b=1:5")
	if err := errors.Join(err, statedErr); err != nil {
		t.Fatal(err)
	}
	_, want := plain.Formulas()
	if _, got := stated.Formulas(); !got[0].Equal(want[0]) {
		t.Errorf("got %v, want %v", got[0], want[0])
	}
}

func TestJumpsAndPolesAreRefusedWithTheirPlaces(t *testing.T) {
	for text, want := range map[string]string{
		"sign(x) on x=-1:1":                       "sign(x) makes a jump of 2 near x=0;",
		"3*sign(x) on x=0:1":                      "a jump of 3 near x=0;",
		"x/abs(x) on x=-1:1":                      "a jump of 2 near x=0;",
		"where(x<0.1,10*x,1.0000000001) on x=0:1": "a jump of 1e-10 near x=0.1;",
		"where(x<=0.0031308,12.92*x,1.055*x^(1/2.4)-0.055) on x=0:1": "a jump of 2.85e-08 near x=0.0031308;",
		"where(x<y,x,y+0.25) on x=0:1,y=0:1":                         "a jump of 0.25 near x=",
		"atan2(y,x) on y=-1:1,x=-2:-1":                               "a jump of 6.28 near y=0,x=-1",
		"where(x<0.1,10*x,1+1e-40) on x=0:1":                         "no jump near x=0.1;",
		"where(x==0,0,sin(x)/x) on x=-1:1":                           "a jump of 1 near x=0;",
		"sign(x)^2 on x=-1:1":                                        "no jump near x=0;",
		"step(x)*step(-x) on x=-1:1":                                 "no jump near x=0;",
		"where(x>0,log(x),0) on x=-1:1":                              "no jump near x=0;",
		"atan2(y,x) on y=-1:1,x=-1:1":                                "undefined at y=0,x=0",
		"sin(x)/x^2 on x=-1:1":                                       "undefined at x=0",
		"(sin(x)+1e-40)/x on x=-1:1":                                 "undefined at x=0",
		"sin(x)/x+1/y on x=-1:1,y=-1:1":                              "1/y is undefined at y=0",
		"sin(x)/(x*(x-3)) on x=-1:4":                                 "sin(x)/(x*(x-3)) is undefined at x=3",
		"x*y/(x^2+y^2) on x=-1:1,y=-1:1":                             "undefined at x=0,y=0",
		"exp(-x^2/t)/sqrt(t) on x=0:1,t=0:1":                         "undefined",
		"exp(-1/x)/(x-1) on x=0:2":                                   "undefined at x=1",
		"a/(a+b) on a=0:1,b=0:1":                                     "undefined at a=0,b=0",
		"a*b/(a+b) on a=-1:1,b=0:1":                                  "undefined at",
		"a*b/(a+b)^2 on a=0:1,b=0:1":                                 "undefined at a=0,b=0",
		"erfc(x/sqrt(t)) on x=0:1,t=0:1":                             "undefined at",
		"erfc(1/x) on x=-1:1":                                        "undefined at x=0",
		"exp(-1/x) on x=-1:1":                                        "undefined at x=0",
		"atan(1/x) on x=-1:1":                                        "undefined at x=0",
		"x*log(x) on x=-1:1":                                         "x*log(x) is undefined at x=-1",
		"0*log(x) on x=-1:1":                                         "undefined",
		"0*asin(x)/x on x=-5:5":                                      "undefined",
		"x*sqrt(x)/sqrt(x) on x=-1:1":                                "undefined",
		"(x>0)*sqrt(x) on x=-1:1":                                    "undefined at x=-1",
		"relu(x)/relu(x) on x=-1:1":                                  "undefined",
		"(sin(x)^2+cos(x)^2-1)/(sin(x)^2+cos(x)^2-1) on x=-1:1":      "undefined",
		"x/x on x=0:0":                                               "undefined at x=0",
		"sqrt(x^2+y^2-2.0000001*x*y*cos(t)) on x=1:2,y=1:2,t=-1:1":   "sqrt(",
		"where(x<1,x,(x*x-4)/(x-2)-2)+where(x<0,x,1) on x=-1:3":      "a jump of 1 near x=0;",
	} {
		_, _, _, err := continued(t, text)
		if _, ok := errors.AsType[*formula.DomainError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// randomText draws a formula whose parts tend to vanish together, or to switch, at round places.
func randomText(rng *rand.Rand, depth int) string {
	pick := func(texts ...string) string { return texts[rng.IntN(len(texts))] }
	u := pick("x", "x", "y", "(x-1)", "(x-y)", "(2*x+1)", "(x*y)", "abs(x)", "(abs(x)-1)", "hypot(x,y)", "(x^2-1)")
	vanishing := func() string {
		return strings.ReplaceAll(pick("#", "#", "#^2", "#^3", "sin(#)", "tanh(#)", "expm1(#)", "(1-cos(#))", "atan(#)", "erf(#)", "sinh(#)",
			"(exp(y+#)-exp(y))", "(atan(y+#)-atan(y))", "(sin(1+#)-sin(1))", "(cos(y+#)-cos(y))", "(cosh(y+#)-cosh(y))", "(tanh(1+#)-tanh(1))",
			"(sinh(y+#)-sinh(y))", "(tan(#/9+1)-tan(1))", "(sqrt(9+#)-3)", "(cbrt(8+#)-2)", "log(1+#/9)", "((9+#)^-1.5-1/27)", "(sigmoid(#)-0.5)",
			"asinh(#)", "asin(#/9)", "(softplus(#)-log(2))", "gelu(#)", "(sinc(#)-1)", "(#-sin(#))", "abs(#)", "sqrt(abs(#))", "cbrt(#)", "relu(#)",
			"#*log(abs(#))", "sqrt(#)", "(#+0.5)"), "#", u)
	}
	next := func() string {
		if depth == 0 {
			return pick("x", "y", "1", "exp(y)")
		}
		return randomText(rng, depth-1)
	}
	test := u + pick("<", "<=", ">", ">=") + "0"
	switch rng.IntN(8) {
	case 0, 1, 2:
		return "(" + vanishing() + "*" + next() + "/(" + vanishing() + "))"
	case 3:
		return "(1/(" + vanishing() + ")-1/(" + vanishing() + "))"
	case 4:
		return "(" + pick("sign("+u+")", "step("+u+")", "("+test+")") + "*" + vanishing() + "+" + next() + ")"
	case 5:
		shared := next()
		return "where(" + test + "," + shared + "+" + vanishing() + "," + shared + "*(1+" + vanishing() + "))"
	case 6:
		return "where(" + test + "," + vanishing() + "*" + next() + "," + vanishing() + ")"
	}
	return "where(" + test + "," + next() + "," + next() + ")"
}

func TestRandomFormulasAreRefusedOrKeepTheirValues(t *testing.T) {
	rng, trials, accepted := rand.New(rand.NewPCG(2, 2)), short.Trials(30), 0
	for range trials {
		e, q, box, err := continued(t, randomText(rng, rng.IntN(2))+" on x=-1.5:2,y=-1:1")
		if err == nil {
			accepted++
			checkEqual(t, e, q, box, rng, 12)
		}
	}
	if accepted < trials/8 {
		t.Errorf("only %d of %d formulas are accepted", accepted, trials)
	}
}

func FuzzContinuation(f *testing.F) {
	for _, seed := range []string{
		"sin(x)/x", "where(abs(x)<1,x,sign(x))", "np.where(x>=y,x-y,0)*(x<1)", "atan2(y,x+3)", "x*log(abs(x))", "math.log(2+y,2)/(y+1)",
		"exptail(2,x)/logsumexp(x,y,1)", "sqrt(x^2-2*x*y+y^2)", "exp(-1/x^2)", "(exptail(12,x)-1/479001600)/x",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := formula.Parse(text)
		if err != nil || len(text) > 100 {
			return
		}
		p, err := formula.Compile([]string{"x", "y"}, e)
		if err != nil {
			return
		}
		box := formula.Box{{Lo: -1.5, Hi: 2}, {Lo: -1, Hi: 1}}
		q, err := continuation.On(t.Context(), p, box)
		if err != nil {
			return
		}
		for _, x := range []float64{-1.5, -0.3, 0, 0.7, 1} {
			var typed, got [1]interval.Interval
			point := formula.Box{interval.Point(x), interval.Point(x / 2)}
			q.EncloseChecked(point, got[:])
			if p.Enclose(point, typed[:]) == nil && !typed[0].Sub(got[0]).Contains(0) {
				t.Errorf("at %v it is %v, and its continuation is %v", point, typed[0], got[0])
			}
		}
	})
}
