package formula_test

import (
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

func TestCompileRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"x+z":                    "unknown variable z; the variables are x, y",
		"Pi*x":                   "spelt pi",
		"x+1/0":                  "1/0 is undefined",
		"x*log(-2)":              "log(-2) is undefined",
		"x+(-8)^(1/3)":           "is undefined",
		"x+tan(pi/2)":            "poles",
		"x*9^9^9^9":              "9^9^9 overflows",
		"x*1e400":                "1e400 overflows",
		"sawtooth(x,y)":          "constant integer",
		"sawtooth(0,x)":          "constant integer",
		"bspline(2.5,x)":         "in bspline(2.5,x), the degree",
		"bspline(101,x)":         "from 1 to 100",
		"weierstrass(1,2,x)":     "0 < p < 1",
		"weierstrass(0.5,0,x)":   "a > 0",
		"weierstrass(0.5,y,x)":   "constants",
		"max(bspline(0,x),y,1)":  "the degree",
		"clip(x,bspline(0,x),y)": "the degree",
	} {
		_, err := formula.Compile([]string{"x", "y"}, formula.MustParse(text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if _, err := formula.Compile([]string{"x"}); err == nil {
		t.Error("a program with no outputs is accepted")
	}
	for _, text := range []string{"x", "1/", "9^9^9^9"} {
		if e, err := formula.ParseConstant(text); err == nil {
			t.Errorf("%v is accepted as a constant", e)
		}
	}
}

func TestNestedParametersAreCompiledOnce(t *testing.T) {
	const depth = 200
	text := strings.Repeat("weierstrass(0.01,", depth) + "2" + strings.Repeat(",0)", depth)
	got, err := formula.Constant(formula.MustParse(text))
	if err != nil || math.Abs(got.Mid()-1/0.99) > 1e-14 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadBoxes(t *testing.T) {
	p, good := compile(t, "x", "x=0:1")
	for _, box := range []formula.Box{nil, {{}, {}}, {{Lo: 1, Hi: 0}}, {{Lo: math.NaN()}}, {{Hi: math.Inf(1)}}} {
		if _, err := enclose(p, box); err == nil {
			t.Errorf("Enclose accepts %v", box)
		}
		if _, err := p.Range(t.Context(), box, 0); err == nil {
			t.Errorf("Range accepts %v", box)
		}
	}
	if _, err := p.Range(t.Context(), good, 1); err == nil {
		t.Error("Range accepts a missing output")
	}
	if p.Eval([]float64{math.NaN()}, []float64{0}) == nil || p.Eval([]float64{0}, nil) == nil {
		t.Error("Eval accepts NaN, or no room for the output")
	}
}

func TestSeveralOutputsFromSeveralGoroutines(t *testing.T) {
	p, err := formula.Compile([]string{"x", "y"},
		formula.MustParse("(x+y)^2"), formula.MustParse("y"), formula.MustParse("1/4"), formula.MustParse("(x+y)*y"))
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for x := range 4 {
		group.Go(func() {
			for y := range 500 {
				x, y := float64(x), float64(y)
				var got [4]float64
				if err := p.Eval([]float64{x, y}, got[:]); err != nil || got != [4]float64{(x + y) * (x + y), y, 0.25, (x + y) * y} {
					t.Errorf("at %v, %v: got %v, %v", x, y, got, err)
				}
			}
			got, err := p.Range(t.Context(), formula.Box{{Lo: 0, Hi: 1}, {Lo: 1, Hi: 2}}, 3)
			if err != nil || got != (interval.Interval{Lo: 1, Hi: 6}) {
				t.Errorf("the range is %v, %v", got, err)
			}
		})
	}
	group.Wait()
}

func TestEvaluationDoesNotAllocate(t *testing.T) {
	p, box := compile(t, "sin(x*y)/sqrt(1+x^2)+bspline(3,x)+sawtooth(5,y)+weierstrass(1/2,3,x)", "x=1:2,y=0:1")
	// The count is rounded down, which forgives the pool an occasional miss.
	allocations := testing.AllocsPerRun(200, func() {
		var out [1]float64
		if _, err := enclose(p, box); err != nil || p.Eval([]float64{1, 2}, out[:]) != nil {
			t.Fatal("the evaluation fails")
		}
	})
	if allocations > 1 || allocations > 0 && !poolDropsItems() {
		t.Errorf("%v allocations a run", allocations)
	}
}

// poolDropsItems reports whether sync.Pool forgets on purpose, as it does
// under the race detector.
func poolDropsItems() bool {
	var pool sync.Pool
	for range 100 {
		pool.Put(new(int))
		if pool.Get() == nil {
			return true
		}
	}
	return false
}

func TestEnclosuresAtTheEdgeOfADomain(t *testing.T) {
	p, _ := compile(t, "sqrt(x-x^2)", "x=0:1")
	cell := formula.Box{{Lo: 0, Hi: 0.25}}
	proved, err := enclose(p, cell)
	if err != nil {
		t.Fatal(err)
	}
	var checked [1]interval.Interval
	p.EncloseChecked(cell, checked[:])
	for _, got := range []interval.Interval{proved, checked[0], p.Func()(interval.Variable(cell[0], 2))[0]} {
		if got.Lo != 0 || got.Hi < math.Sqrt(3)/4 || got.Hi > 0.5 {
			t.Errorf("got %v", got)
		}
	}
}

func TestSeriesAlongOneVariable(t *testing.T) {
	p, box := compile(t, "x^2+sqrt(y)+step(y-0.5)", "x=1:2,y=0:1")
	got := p.Series([]interval.Series{interval.Variable(box[0], 2), interval.Constant(box[1], 2)})[0]
	if got[1] != (interval.Interval{Lo: 2, Hi: 4}) || got[2] != interval.Point(1) {
		t.Errorf("got %v", got)
	}
}

// longSum is 0.3 on [4,n], since the shifts of a B-spline add up to 1.
func longSum(n int) string { return repeat("0.3*bspline(3,x-#)", "+", n) }

func TestRangeOfSeparateSumsReadsTheRightSides(t *testing.T) {
	p, box := compile(t, "a*(1-a)+exp(2)-c*(z-c)+b^2", "z=3:4,unused=5:6,b=-3:1,c=0:1,a=0:1")
	got, err := p.Range(t.Context(), box, 0)
	want := interval.Exp(interval.Point(2)).Add(interval.Interval{Lo: -3, Hi: 9.25})
	if err != nil || !got.Widen(1e-14).Encloses(want) || !want.Widen(1e-3).Encloses(got) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func TestLongSum(t *testing.T) {
	text := longSum(short.Trials(100_000))
	e := formula.MustParse(text)
	if e.String() != text || !e.Substitute(map[string]*formula.Expr{"x": formula.Var("x")}).Equal(e) || len(e.Variables()) != 1 {
		t.Error("the sum does not survive printing and substitution")
	}
	p, err := formula.Compile([]string{"x"}, e)
	if err != nil {
		t.Fatal(err)
	}
	if err := p.Check(t.Context(), formula.Box{{Lo: 0, Hi: 1e5}}, formula.Continuous); err != nil {
		t.Error(err)
	}
	if got, err := enclose(p, formula.Box{interval.Point(777.7)}); err != nil || !got.Contains(0.3) || got.Width() > 1e-14 {
		t.Errorf("got %v, %v", got, err)
	}
}

func BenchmarkParseAndCompile(b *testing.B) {
	for name, n := range map[string]int{"1e4 terms": 1e4, "1e5 terms": 1e5} {
		text := longSum(n)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				compile(b, text, "x=0:1")
			}
		})
	}
}

func BenchmarkEnclose(b *testing.B) {
	for _, text := range []string{"x*y", "1/(1+25*x^2)", "y-0.981*sin(x)", "bspline(3,x)", "weierstrass(1/2,7,y)"} {
		p, box := compile(b, text, "x=0.3:0.3001,y=0.75:0.75")
		b.Run(text, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := enclose(p, box); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkRange(b *testing.B) {
	for _, text := range []string{"sqrt(x-x^2)", "1/(x^2-x*y+1)", "sin(3*x*y+z)*cos(w*x-y)+z*exp(-w*z)"} {
		p, box := compile(b, text, "x=0:1,y=-1:1,z=-2:2,w=-1:2")
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				if _, err := p.Range(b.Context(), box, 0); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
