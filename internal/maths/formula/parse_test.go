package formula_test

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

// grouped prints e in prefix form, which shows its tree.
func grouped(e *formula.Expr) string {
	if len(e.Args()) == 0 {
		return e.String()
	}
	parts := []string{e.Op().String()}
	for _, arg := range e.Args() {
		parts = append(parts, grouped(arg))
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func TestParseAndPrint(t *testing.T) {
	for _, c := range []struct{ text, tree, printed string }{
		{"1 + 2*x", "(+ 1 (* 2 x))", "1+2*x"},
		{"a-b-c", "(- (- a b) c)", "a-b-c"},
		{"a-(b-c)", "(- a (- b c))", "a-(b-c)"},
		{"a+(b+c)", "(+ a (+ b c))", "a+(b+c)"},
		{"(a/b)*c", "(* (/ a b) c)", "a/b*c"},
		{"-x^2", "(- (^ x 2))", "-x^2"},
		{"(-x)^2", "(^ (- x) 2)", "(-x)^2"},
		{"-x*y", "(* (- x) y)", "-x*y"},
		{"-(x*y)", "(- (* x y))", "-(x*y)"},
		{"a**b**c", "(^ a (^ b c))", "a^b^c"},
		{"(a^b)^c", "(^ (^ a b) c)", "(a^b)^c"},
		{"2^-x*y", "(* (^ 2 (- x)) y)", "2^-x*y"},
		{"a/-b/c", "(/ (/ a (- b)) c)", "a/-b/c"},
		{"+x - -(1)", "(- x (- 1))", "x--1"},
		{"e^pi*1E-3", "(* (^ e pi) 1E-3)", "e^pi*1E-3"},
		{".5+5.", "(+ .5 5.)", ".5+5."},
		{"max(a,\n\tb_1, θ)", "(max a b_1 θ)", "max(a,b_1,θ)"},
		{"np.where((x+1 <= 2*y), x, -y)", "(where (<= (+ x 1) (* 2 y)) x (- y))", "where(x+1<=2*y,x,-y)"},
		{"(x>0)*x", "(* (> x 0) x)", "(x>0)*x"},
		{"((a<b)>=c)", "(>= (< a b) c)", "((a<b)>=c)"},
		{"sign*sign(ln)+ln(where)", "(+ (* sign (sign ln)) (log where))", "sign*sign(ln)+log(where)"},
		{"where(x==y+1,1,(x!=0))", "(where (<= (abs (- x (+ y 1))) 0) 1 (> (abs (- x 0)) 0))", "where(abs(x-(y+1))<=0,1,(abs(x-0)>0))"},
		{"np.square(x+1)*math.radians(a)", "(* (^ (+ x 1) 2) (/ (* pi a) 180))", "(x+1)^2*(pi*a/180)"},
		{"np.sinc(x+1)", "(sinc (* pi (+ x 1)))", "sinc(pi*(x+1))"},
		{"math.log(x,2)", "(/ (log x) (log 2))", "log(x)/log(2)"},
		{"np.power(np.e,math.pi)", "(^ (exp 1) pi)", "exp(1)^pi"},
		{"scipy.stats.norm.cdf(np.arctan2(y,x))", "(normcdf (atan2 y x))", "normcdf(atan2(y,x))"},
	} {
		e := formula.MustParse(c.text)
		if got := grouped(e); got != c.tree {
			t.Errorf("%q parses as %s, want %s", c.text, got, c.tree)
		}
		if got := e.String(); got != c.printed {
			t.Errorf("%q prints as %s, want %s", c.text, got, c.printed)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for _, c := range []struct {
		text   string
		column int
		advice string
	}{
		{"", 1, "empty"},
		{"1+Ln(x)", 3, "write log"},
		{"arctg(x)", 1, "write atan"},
		{"Sin(x)", 1, "write sin"},
		{"sqtr(x)", 1, "write sqrt"},
		{"sigmiod(x)", 1, "write sigmoid"},
		{"square(x)", 1, "write x^2"},
		{"ln x", 1, "log(x)"},
		{"x(1+x)", 1, "a product needs *"},
		{"2x", 2, "2*x"},
		{"2e", 2, "2*e"},
		{"2(x+1)", 2, "2*("},
		{"(x)(y)", 4, ")*("},
		{"sin x", 1, "sin(x)"},
		{"sin^2(x)", 1, "sin(x)"},
		{"x²", 2, "^2"},
		{"θ−1", 2, "write -"},
		{"−1", 1, "write -"},
		{"2*π", 3, "spelt pi"},
		{"|x|", 1, "abs(x)"},
		{"y=x", 3, "right-hand side"},
		{"np.max(x,1)", 1, "no certain meaning"},
		{"np.log(x,2)", 1, "no certain meaning"},
		{"torch.logsumexp(x,0)", 1, "no certain meaning"},
		{"my.sin(x)", 1, "unknown"},
		{"np.x", 1, "no point"},
		{"maximum(x,y,z)", 1, "2 arguments, not 3"},
		{"sinc x", 1, "sinc(x)"},
		{"x<1", 2, "where(x<1,p,q)"},
		{"x==1", 2, "where(x<1,p,q)"},
		{"x^2 if x>0 else 0", 5, "where(x<1,p,q)"},
		{"where((x>0)&(x<1),x,0)", 12, "nest one where"},
		{"np.square(x,y)", 1, "no certain meaning"},
		{"where(0<x<1,1,2)", 10, "do not chain"},
		{"1.2.3", 4, "one point"},
		{"0,5", 2, "point"},
		{"1+(x", 3, "never closed"},
		{"x)", 2, "closes nothing"},
		{"x+\n", 4, "text ends"},
		{"x+*y", 3, `not "*"`},
		{"x\xff", 2, `\xff`},
		{"sin()", 1, "1 argument, not 0"},
		{"log(x,2)", 1, "1 argument, not 2"},
		{"min(x)", 1, "at least 2"},
		{"clip(x,1)", 1, "clip(x,lo,hi)"},
		{"max(x,)", 7, `not ")"`},
		{"1e999999999", 1, "exponent"},
		{"1e-99999999999999999999999", 1, "exponent"},
		{strings.Repeat("9", 1e6), 1, "longer"},
		{strings.Repeat("(", 1e5) + "x" + strings.Repeat(")", 1e5), 10001, "nested"},
		{strings.Repeat("-", 1e5) + "x", 10001, "nested"},
		{strings.Repeat("x^", 1e5) + "x", 20001, "nested"},
		{strings.Repeat(" ", 65<<20), 1, "longer"},
	} {
		_, err := formula.Parse(c.text)
		syntax, ok := errors.AsType[*formula.SyntaxError](err)
		if !ok {
			t.Errorf("%.20q: got %v, want a syntax error", c.text, err)
			continue
		}
		if syntax.Column != c.column || !strings.Contains(syntax.Message, c.advice) {
			t.Errorf("%.20q: got %v, want column %d and %q", c.text, err, c.column, c.advice)
		}
		checkOneLine(t, err)
	}
}

func checkOneLine(t *testing.T, err error) {
	t.Helper()
	if text := err.Error(); strings.ContainsAny(text, "\r\n") || len(text) > 2000 {
		t.Errorf("the error is not one short line: %.300q", text)
	}
}

func checkRoundTrip(t *testing.T, e *formula.Expr) {
	t.Helper()
	back, err := formula.Parse(e.String())
	if err != nil || !back.Equal(e) {
		t.Fatalf("%.200s does not parse back: %v", e, err)
	}
}

func TestRandomFormulasRoundTripWithNoSpareParentheses(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range short.Trials(2000) {
		e := randomFormula(rng, 4)
		checkRoundTrip(t, e)
		text := e.String()
		var open []int
		for i, r := range text {
			switch r {
			case '(':
				open = append(open, i)
			case ')':
				start := open[len(open)-1]
				open = open[:len(open)-1]
				if bare, err := formula.Parse(text[:start] + text[start+1:i] + text[i+1:]); err == nil && bare.Equal(e) {
					t.Fatalf("%s does not need the parenthesis at %d", text, start)
				}
			}
		}
	}
}

func TestRat(t *testing.T) {
	for text, want := range map[string]string{
		"0.1": "1/10", "1/1.8": "5/9", "010": "10", "-2^-2": "-1/4", "(-2/3)^3": "-8/27", "0^0": "1",
		"1e400/1e399": "10", "step(0.3-3*0.1)": "1", "clip(5,-1,2)+min(3,1,2)*abs(-2)-relu(-1)": "4",
		"x": "", "pi": "", "1/0": "", "0^-1": "", "2^0.5": "", "9^9^9^9": "",
	} {
		got := ""
		if r, ok := formula.MustParse(text).Rat(); ok {
			got = r.RatString()
		}
		if got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}

func TestNumbersAreExact(t *testing.T) {
	values := []*big.Rat{big.NewRat(-1, 3), big.NewRat(1, 10), big.NewRat(0, 1), big.NewRat(-7, 1)}
	floats := []float64{0.1, -0.375, math.MaxFloat64, -math.SmallestNonzeroFloat64}
	rng := rand.New(rand.NewPCG(2, 2))
	for range short.Trials(300) {
		floats = append(floats, math.Ldexp(rng.NormFloat64(), rng.IntN(2080)-1070))
	}
	for _, x := range floats {
		values = append(values, new(big.Rat).SetFloat64(x))
		if got, err := formula.Constant(formula.Float(x)); err != nil || got.Lo != x || got.Hi != x {
			t.Errorf("Float(%v) is %v, %v", x, got, err)
		}
	}
	for _, want := range values {
		e := formula.Number(want)
		checkRoundTrip(t, e)
		if got, ok := e.Rat(); !ok || got.Cmp(want) != 0 {
			t.Errorf("Number(%v) is %v", want, e)
		}
	}
}

func TestExprIsImmutable(t *testing.T) {
	r := big.NewRat(3, 1)
	args := []*formula.Expr{formula.Number(r), formula.Var("x")}
	e := formula.Apply(formula.OpMul, args...)
	r.SetInt64(4)
	args[1], e.Args()[1] = nil, nil
	value, _ := e.Args()[0].Rat()
	value.SetInt64(5)
	if !e.Equal(formula.MustParse("3*x")) {
		t.Errorf("3*x has become %v", e)
	}
}

func TestSubstitute(t *testing.T) {
	e := formula.MustParse("y^x+sin(2)*z").Substitute(map[string]*formula.Expr{
		"x": formula.Var("y"), "y": formula.MustParse("x-1"), "2": formula.Var("w"),
	})
	if got, want := e.String(), "(x-1)^y+sin(2)*z"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := e.Variables(); !slices.Equal(got, []string{"x", "y", "z"}) {
		t.Errorf("the variables are %v", got)
	}
	folded := formula.MustParse("x*x").Substitute(map[string]*formula.Expr{"x": formula.Float(1.5)})
	if r, ok := folded.Rat(); !ok || !folded.IsConstant() || r.Cmp(big.NewRat(9, 4)) != 0 {
		t.Errorf("%v is %v", folded, r)
	}
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"0.50*x", "5e-1*(x)", true}, {"0.5", "1/2", false}, {"1", "2", false}, {"x", "y", false},
		{"x+y", "y+x", false}, {"min(x,y)", "min(x,y,y)", false}, {"sin(x)", "cos(x)", false},
	} {
		if got := formula.MustParse(c.a).Equal(formula.MustParse(c.b)); got != c.want {
			t.Errorf("%s equals %s: got %v", c.a, c.b, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"x", "-x^-2**y", "min(1e-3,.5,5.)/(pi-e)", "2x", "9^9^9^9", "x²−1", "1/(x-y)", "sqrt(x-x^2)",
		"bspline(3,x)*sawtooth(4,y)", "weierstrass(1/2,7,x)", "clip(x,y,step(x))", "sin(pi*x)^1e30",
		"where(x==0,np.square(y),(x!=y))", "np.where((x<=y),sign(x),(y>0))", "scipy.special.sinc(math.log(x,2)+np.e)", "logsumexp(atan2(y,x),exptail(2,x))",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := formula.Parse(text)
		if err != nil {
			checkOneLine(t, err)
			return
		}
		checkRoundTrip(t, e)
		p, err := formula.Compile([]string{"x", "y"}, e)
		if err == nil {
			_, err = enclose(p, formula.Box{{Lo: 0, Hi: 1}, {Lo: -2, Hi: 3}})
		}
		if err != nil {
			checkOneLine(t, err)
		}
	})
}

func TestTooManySymbolsAreRefusedBeforeATreeIsMade(t *testing.T) {
	if testing.Short() {
		t.Skip("it cannot be made smaller, and has one goroutine")
	}
	text := strings.Repeat("x+", 1<<22) + "x"
	var err error
	allocations := testing.AllocsPerRun(1, func() { _, err = formula.Parse(text) })
	if err == nil || !strings.Contains(err.Error(), "symbols") || allocations > 100 {
		t.Errorf("got %v after %v allocations", err, allocations)
	}
}

func TestLongNamesAreAbbreviated(t *testing.T) {
	_, err := formula.Constant(formula.Var("a" + strings.Repeat("θ", 1000) + "z"))
	if want := " a" + strings.Repeat("θ", 55) + "..." + strings.Repeat("θ", 23) + "z;"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}
