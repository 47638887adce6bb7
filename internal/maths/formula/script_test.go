package formula_test

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
)

// swap stands for an outside function.
type swap struct{}

func (swap) Inputs() int { return 2 }
func (swap) Call(args []*formula.Expr) ([]*formula.Expr, error) {
	return []*formula.Expr{args[1], args[0]}, nil
}

var errNoFile = errors.New("there is no such file")

func resolve(e formula.External) (formula.Function, error) {
	if fmt.Sprint(e) != `{table a #1\b.csv map[skip:2 values:A,B]}` && e.Path != "m" {
		return nil, errNoFile
	}
	return swap{}, nil
}

// programs maps each to its outputs, written out.
var programs = map[string]string{
	"d = x/2; d*d":                                 "x/2*(x/2)",
	"a = x\n(a+1)\n*2;":                            "(x+1)*2",
	"a = x +\n y # z\r-a":                          "-(x+y)",
	"a = x; b = y; -a":                             "-x",
	"a = 2\ninput x = 0:1\n-x":                     "-x",
	"f(x, y) = x-y; f(y, x)":                       "y-x",
	"k = 2; f() = k; g(k) = k*f(); g(x)":           "x*2",
	"s = (x, y); -s/2 + 3*s - (s*4)":               "-x/2+3*x-x*4 -y/2+3*y-y*4",
	"a, b, c = (x, y), 1; (u, v) = (c, a); u-v":    "1-x",
	"s = ((x, y), (1,),); max(s, 2)":               "max(x,y,1,2)",
	"twice(s) = 2*s; twice((x, y))":                "2*x 2*y",
	"f(a, b) = (b, a+b); iterate(f, 6/3, x, y)":    "x+y y+(x+y)",
	"f(s) = s/2; iterate(f, 2, x, y)":              "x/2/2 y/2/2",
	"f(s, u) = (s*u, u); iterate(f, 1, (x, y), 3)": "x*3 y*3 3",
	"f(n, x) = iterate(cos, n, x); f(2, y)+f(0,x)": "cos(cos(y))+x",
	"sinc(x) = x; e = 2; sinc(e)*np.sin(ln(x))":    "2*sin(log(x))",
	"input = 2; output = x; model = 3; iterate = 4; input*output+model/iterate":       "2*x+3/4",
	"L = 2\ninput x, y = -L:L, e = 0:1\noutput a, b = (y,\n # so\n x)\noutput e":      "y x e",
	"f = table('a #1\\b.csv', values=(\"A\", 'B'), skip=2); f(x, y)":                  "y x",
	"f = model(\"m\"); c = (x<y); g(a, b) = where(c, f(a, b)); iterate(f,2,g(x,1),y)": "where(x<y,1,x) y",
}

func TestProgramsMeanWhatIsWrittenOut(t *testing.T) {
	for text, want := range programs {
		script, err := formula.ParseScript(text, resolve)
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		again, err := formula.ParseScript(script.Text, resolve)
		if err != nil || fmt.Sprint(script.Outputs) != "["+want+"]" || fmt.Sprint(again.Outputs) != "["+want+"]" {
			t.Errorf("%q gives %v, as does its text %q (%v); want %s", text, script.Outputs, script.Text, err, want)
		}
	}
}

func TestKeywordsAreStillVariablesOfAFormula(t *testing.T) {
	for _, text := range []string{"input\n+output", "model*\ntable-iterate", "iterate\n-1"} {
		if e, err := formula.Parse(text); err != nil || e.String() != strings.ReplaceAll(text, "\n", "") {
			t.Errorf("%q: %v, %v", text, e, err)
		}
	}
}

func doubling(first, statement string, n int) string {
	for i := range n {
		first += "\n" + fmt.Sprintf(statement, i+1, i)
	}
	return first
}

// faults maps a program to the place of its error and some words of it.
var faults = map[string]string{
	"a = 1\r\n\r\nθ = 2 +* 3":         `3:8 not "*"`,
	"a = 1\na = 2":                    "2:1 already defined on line 1",
	"x = x+1; x":                      "1:5 before it is defined",
	"f(x) = k*x\nk = 2\nf(1)":         "1:8 before it is defined",
	"f(x) = f(x)":                     "1:8 calls itself",
	"f(x) = iterate(f, 2, x)":         "1:16 calls itself",
	"f(x) = g(x)\ng(x) = f(x)":        "1:8 only earlier ones",
	"f(x) = sinc(x)\nsinc(x) = f(x)":  "1:8 only earlier ones",
	"step(x) = x":                     "1:1 built in",
	"pi = 3":                          "1:1 built in",
	"f(x, x) = x":                     "1:6 two parameters",
	"f(x) = x; f(1, 2)":               "1:11 1 argument, not 2",
	"f(x) = x; f+1":                   "1:11 is a function",
	"k = 2; k(x+1)":                   "1:8 a product needs *",
	"h = 0,05":                        "1:6 decimal mark",
	"a, b = (1, 2, 3)":                "1:6 2 names for 3 values",
	"s = (x, y)\ns+1":                 "2:2 2 values on its left and 1",
	"s = (x, y)\ns*s":                 "2:2 only add and scale",
	"f(s) = s^2\nf((x, y))":           "1:9 in the call of f on line 2",
	"f(x) = (x, x); iterate(f, 2, x)": "1:24 as many as it takes",
	"iterate(g, 0, x)":                "1:9 unknown function g",
	"iterate(sin, 1.5, x)":            "1:14 whole number",
	"a = sin(x\nb = 2":                "1:8 never closed",
	"output y = x\n  + 1":             "2:3 in parentheses",
	"a = x\n  + 1\noutput a":          "2:3 in parentheses",
	"a = 2\ny = x^2\n  + a*x":         "3:3 in parentheses",
	"f(x) = x^2 # so far\n- x\n- 1":   "2:1 in parentheses",
	"input x = 0:1\noutput y = x*z":   "2:14 z is not defined",
	"input x = 1:0":                   "1:11 empty",
	"input x = 0:y":                   "1:11 constant",
	"input x\n":                       "1:8 a name and a range",
	"output s = (x, y)":               "1:8 name each",
	"output y = x; output y":          "1:22 already an output",
	"# nothing\na = 1":                "2:5 no result",
	"\nf = model(\"absent\")":         "2:5 no such file",
	"f = model(m.onnx)":               "1:11 quotes",
	"y = 2*model('m')":                "1:7 name the model first",
	doubling("s0 = (x, x)", "s%d = (s%d, s%[2]d)", 60): "14:7 more than 8192 values",
}

func TestFaultsInProgramsHaveALineAndAColumn(t *testing.T) {
	for text, want := range faults {
		_, err := formula.ParseScript(text, resolve)
		place, words, _ := strings.Cut(want, " ")
		fault, ok := errors.AsType[*formula.SyntaxError](err)
		if !ok || fmt.Sprint(fault.Line, ":", fault.Column) != place || !strings.Contains(fault.Message, words) {
			t.Errorf("%.80q: got %v, want %s", text, err, want)
		}
	}
}

func TestExplodingProgramsAreRefused(t *testing.T) {
	for _, text := range []string{
		doubling("f0(x) = sin(x)", "f%d(x) = f%d(f%[2]d(x))", 99) + "\nf99(x)",
		"f(x) = x; iterate(f, 2^31-1, x)",
		"f(x) = x+3^5000/7^2000; iterate(f, 1e9, 1)",
	} {
		if _, err := formula.Parse(text); err == nil || !strings.Contains(err.Error(), "far more operations") {
			t.Errorf("%.40q: %v", text, err)
		}
		if testing.Short() {
			break
		}
	}
}

// Written out, each of these has over 2^100 operations.
func TestNothingWritesOutASharedGraph(t *testing.T) {
	for _, text := range []string{
		"f(a) = (a+a)/2; iterate(f, 200, x+v1)",
		"f(a) = a+a; iterate(f, 200, x)+iterate(f, 200, v1)",
		doubling("f0(a) = a*v1", "f%d(a) = max(f%d(a), -f%[2]d(a))", 200) + "\nf200(x)",
	} {
		e := formula.MustParse(text)
		printed := e.String()
		back, err := formula.ParsePrinted(printed)
		if err != nil || !back.Equal(e) || len(printed) > 8000 || formula.Operations(back) > 410 {
			t.Fatalf("%.40q prints as %d bytes: %v", text, len(printed), err)
		}
		box := formula.Box{{Lo: -1, Hi: 1}, {Lo: 1, Hi: 2}}
		p, _ := formula.Compile([]string{"x", "v1"}, formula.Apply(formula.OpLog, e))
		if _, err := p.Range(t.Context(), box, 0); err == nil || len(err.Error()) > 300 {
			t.Errorf("%.40q: its logarithm gives %.300v", text, err)
		}
		p, _ = formula.Compile([]string{"x", "v1"}, e)
		if r, err := p.Range(t.Context(), box, 0); err != nil || !r.IsFinite() {
			t.Errorf("%.40q lies in %v: %v", text, r, err)
		}
	}
}

// Plain intervals overflow on these loops, so their ranges come from mean value forms.
func TestRangesOfLoopsHoldTheirValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, step := range []string{"(1-a^2)*b-a", "(1-a^2)*b-abs(a-1)", "(1-a^2)*b-max(a,b)+step(a-1.2)/9"} {
		e := formula.MustParse("f(a, b) = (a, b) + (b, " + step + ")/20; p, q = iterate(f, 50, x, y); 1/(9+q)")
		p, box := compile(t, e.String(), "x=1:1.1,y=2:2.1")
		if err := p.Check(t.Context(), box, formula.Defined); err != nil {
			t.Errorf("%s: %v", step, err)
			continue
		}
		covered := formula.Covered(t.Context(), p, box)
		for range 20 {
			x, y := randomPoint(rng, box[0]), randomPoint(rng, box[1])
			value, err := exact.Formula(e, map[string]*big.Float{"x": big.NewFloat(x), "y": big.NewFloat(y)})
			if v, _ := value.Float64(); err != nil || !covered.Encloses(interval.Point(v)) {
				t.Fatalf("%s at %v, %v is %v, outside %v", step, x, y, v, covered)
			}
		}
	}
}

func TestShortenedCapsEveryLoop(t *testing.T) {
	script, err := formula.ParseScript("f(x) = iterate(sin, 2*2, x)\niterate(f, 9, iterate(cos, 1, x))", nil)
	if err != nil {
		t.Fatal(err)
	}
	line, steps := script.Loop()
	if got := formula.MustParse(script.Shortened(2)).String(); line != 2 || steps != 9 || got != "sin(sin(sin(sin(cos(x)))))" {
		t.Errorf("line %d has %d steps, and 2 give %s", line, steps, got)
	}
}

func FuzzParseScript(f *testing.F) {
	for _, seeds := range []map[string]string{programs, faults} {
		for _, text := range slices.Sorted(maps.Keys(seeds)) {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		script, err := formula.ParseScript(text, resolve)
		if err != nil {
			checkOneLine(t, err)
			return
		}
		names := script.Domain.Names()
		for _, text := range []string{script.Text, script.Shortened(1<<31 - 1)} {
			again, err := formula.ParseScript(text, resolve)
			if err != nil || !slices.EqualFunc(formula.Bind(names, script.Outputs), formula.Bind(names, again.Outputs), (*formula.Expr).Equal) {
				t.Fatalf("%q is another program: %v", text, err)
			}
		}
		if e := formula.Bind(names, script.Outputs)[0]; formula.Operations(e) < 1000 {
			back, err := formula.ParsePrinted(e.String())
			if err != nil || !formula.Bind(names, []*formula.Expr{back})[0].Equal(e) {
				t.Fatalf("%.200s does not parse back: %v", e, err)
			}
		}
	})
}
