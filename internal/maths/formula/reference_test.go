package formula_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

// reference evaluates a formula that has been proved defined at (x, y).
func reference(t *testing.T, e *formula.Expr, x, y float64) *big.Float {
	t.Helper()
	value, err := exact.Formula(e, map[string]*big.Float{"x": bigmath.New(x), "y": bigmath.New(y)})
	if err != nil {
		t.Fatalf("%v at %v, %v: %v", e, x, y, err)
	}
	return value
}

// holds allows for the reference's own rounding, even under a root.
func holds(a interval.Interval, value *big.Float) bool {
	slack := bigmath.New(0x1p-100)
	return bigmath.Add(value, slack).Cmp(big.NewFloat(a.Lo)) >= 0 && bigmath.Sub(value, slack).Cmp(big.NewFloat(a.Hi)) <= 0
}

// checkTaylor compares Taylor's theorem about c, at each order, with the value
// of the formula at x. Both lie in box[0], and y lies in box[1].
func checkTaylor(t *testing.T, e *formula.Expr, p *formula.Program, box formula.Box, c, x float64, value *big.Float) {
	t.Helper()
	const order = 6
	expand := func(side interval.Interval) interval.Series {
		return p.Series([]interval.Series{interval.Variable(side, order), interval.Constant(box[1], order)})[0]
	}
	atCentre, remainder := expand(interval.Point(c)), expand(box[0])
	var polynomial interval.Interval
	for k := range order + 1 {
		power := interval.PowInt(interval.Point(x).Shift(-c), k)
		if form := polynomial.Add(remainder[k].Mul(power)); !holds(form, value) {
			t.Fatalf("%v on %v: order %d about %v gives %v at %v, want %.20g", e, box, k, c, form, x, value)
		}
		polynomial = polynomial.Add(atCentre[k].Mul(power))
	}
}

func TestRandomFormulasAgainstReference(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	count := short.Trials(1500)
	proved := 0
	for range count {
		e := randomFormula(rng, 1+rng.IntN(4))
		box := formula.Box{randomSide(rng), randomSide(rng)}
		p, err := formula.Compile([]string{"x", "y"}, e)
		if err != nil || p.Check(t.Context(), box, formula.Defined) != nil {
			continue
		}
		proved++
		span, err := p.Range(t.Context(), box, 0)
		if err != nil || !span.IsFinite() {
			t.Fatalf("%v on %v has the range %v, %v", e, box, span, err)
		}
		form, gradient := formula.MeanValue(p, box)
		middle := interval.Centre(box)
		for range 4 {
			x, y := randomPoint(rng, box[0]), randomPoint(rng, box[1])
			value := reference(t, e, x, y)
			if !holds(span, value) || !holds(form, value) {
				t.Fatalf("%v on %v has the ranges %v and %v, but is %.20g at %v, %v", e, box, span, form, value, x, y)
			}
			if len(gradient) == 2 && !holds(p.Value(middle).Add(gradient[0].Mul(middle[0].Neg().Shift(x))).Add(gradient[1].Mul(middle[1].Neg().Shift(y))), value) {
				t.Fatalf("%v on %v has the slopes %v, but is %.20g at %v, %v", e, box, gradient, value, x, y)
			}
			for _, cell := range []formula.Box{box, {interval.Point(x), interval.Point(y)}} {
				var checked [1]interval.Interval
				p.EncloseChecked(cell, checked[:])
				if got, err := enclose(p, cell); !holds(checked[0], value) || err == nil && !holds(got, value) {
					t.Fatalf("%v on %v is in %v and %v, but is %.20g at %v, %v", e, cell, checked[0], got, value, x, y)
				}
			}
			checkTaylor(t, e, p, formula.Box{box[0], interval.Point(y)}, randomPoint(rng, box[0]), x, value)
		}
	}
	if proved < count/2 {
		t.Errorf("only %d of %d formulas are proved defined", proved, count)
	}
}

func TestSpecialFunctionsAgainstReference(t *testing.T) {
	type special struct {
		text   string
		lo, hi float64
		width  float64 // allowed at a point
	}
	cases := []special{
		{"weierstrass(1/2,7,x)", -3, 3, 1e-14},
		{"weierstrass(0.3,3,x)", 0, 1e-300, 1e-14},
		{"weierstrass(0.01,1.5,x)", -2, 2, 1e-14},
		{"weierstrass(1/4,1/3,x)", -9, 9, 1e-14},
		{"sawtooth(1100,x)", 0, 0x1p-1060, 0},
		{"sawtooth(1030,x)", 0, 0x1p-1000, 0},
	}
	for _, s := range []int{1, 2, 7, 50, 60} {
		cases = append(cases, special{fmt.Sprintf("sawtooth(%d,x)", s), -0.25, 1.25, 0})
	}
	for _, m := range []int{1, 2, 3, 4, 9, 30, formula.MaxBSplineDegree} {
		cases = append(cases, special{fmt.Sprintf("bspline(%d,x)", m), -1, float64(m + 2), 2e-15})
	}
	rng := rand.New(rand.NewPCG(4, 4))
	for _, c := range cases {
		e := formula.MustParse(c.text)
		p, _ := compile(t, c.text, "x=0:1,y=0:0")
		for range short.Trials(40) {
			lo := c.lo + rng.Float64()*(c.hi-c.lo)
			if rng.IntN(3) == 0 {
				lo = math.Round(2*lo) / 2
			}
			side := interval.Interval{Lo: lo, Hi: lo + math.Ldexp(c.hi-c.lo, -rng.IntN(1+rng.IntN(60)))}
			x := randomPoint(rng, side)
			value := reference(t, e, x, 0)
			got, err := enclose(p, formula.Box{interval.Point(x), {}})
			if err != nil || !holds(got, value) || got.Width() > c.width {
				t.Fatalf("%s at %v: got %v, %v; want %.20g", c.text, x, got, err, value)
			}
			checkTaylor(t, e, p, formula.Box{side, {}}, randomPoint(rng, side), x, value)
		}
	}
}

func TestSpecialFunctionsOnIntervals(t *testing.T) {
	for _, c := range []struct {
		text, domain string
		want         interval.Series
	}{
		{"sawtooth(3,x)", "x=1/32:1/16", interval.Series{{Lo: 0.25, Hi: 0.5}, {Lo: 8, Hi: 8}, {}}},
		{"sawtooth(3,x)", "x=1/16:5/32", interval.Series{{Lo: 0.5, Hi: 1}, {Lo: -8, Hi: 8}, interval.Entire()}},
		{"sawtooth(2000,x)", "x=0.5:0.75", interval.Series{{Lo: 0, Hi: 1}, interval.Entire()}},
		{"sawtooth(3,x)", "x=2:3", interval.Series{{}, {}, {}}},
		{"bspline(1,x)", "x=0.5:1.25", interval.Series{{Lo: 0.5, Hi: 1}, {Lo: -1, Hi: 1}, interval.Entire()}},
		{"bspline(2,x)", "x=0.25:0.5", interval.Series{{Lo: 1.0 / 32, Hi: 0.125}, {Lo: 0.25, Hi: 0.5}, {Lo: 0.5, Hi: 0.5}, {}}},
		{"bspline(2,x)", "x=3:4", interval.Series{{}, {}, {Lo: 0, Hi: 0.5}, interval.Entire()}},
		{"weierstrass(1/2,2,x)", "x=-5:5", interval.Series{{Lo: -2, Hi: 2}, interval.Entire()}},
	} {
		p, box := compile(t, c.text, c.domain)
		got := p.Func()(interval.Variable(box[0], c.want.Order()))
		for k := range got {
			if got[k] != c.want[k] {
				t.Errorf("%s on %s: got %v, want %v", c.text, c.domain, got, c.want)
				break
			}
		}
	}
}
