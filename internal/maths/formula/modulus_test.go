package formula_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

func checkModulus(t *testing.T, e *formula.Expr, p *formula.Program, box formula.Box, a, b []float64) float64 {
	t.Helper()
	distances := []float64{interval.Point(a[0]).Shift(-b[0]).Mag(), interval.Point(a[1]).Shift(-b[1]).Mag()}
	bound := p.Modulus(box, distances)[0]
	if change := bigmath.Sub(reference(t, e, a[0], a[1]), reference(t, e, b[0], b[1])); !holds(interval.Symmetric(bound), change) {
		t.Fatalf("%v on %v changes by %.10g from %v to %v, over the bound %v", e, box, change, a, b, bound)
	}
	return bound
}

func TestModulusOfRandomFormulas(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for range short.Trials(1500) {
		e := randomFormula(rng, 1+rng.IntN(4))
		box := formula.Box{randomSide(rng), randomSide(rng)}
		p, err := formula.Compile([]string{"x", "y"}, e)
		if err != nil || p.Check(t.Context(), box, formula.Defined) != nil {
			continue
		}
		var a, b []float64
		for _, side := range box {
			x := randomPoint(rng, side)
			near := side.Meet(interval.Point(x).Widen(math.Ldexp(1, -rng.IntN(24))))
			a, b = append(a, x), append(b, randomPoint(rng, near))
		}
		checkModulus(t, e, p, box, a, b)
	}
}

func TestModulusWhereTheSlopeIsInfinite(t *testing.T) {
	const d = 0x1p-30
	for _, c := range []struct {
		text, domain string
		from         float64 // where the formula is steepest
		most         float64
	}{
		{"sqrt(x)+y", "x=0:1,y=0:1", 0, 3.1e-5},
		{"x^0.1*y", "x=0:1,y=0:1", 0, 0.126},
		{"cbrt(x)*y", "x=-1:1,y=0:1", -d / 2, 1.6e-3},
		{"asin(x)+y", "x=-1:1,y=0:1", -1, 6.8e-5},
		{"acos(x)+y", "x=-1:1,y=0:1", 1 - d, 6.8e-5},
		{"weierstrass(0.5,3,x)+y", "x=-1:1,y=0:1", 0, 4e-5},
	} {
		p, box := compile(t, c.text, c.domain)
		if bound := checkModulus(t, formula.MustParse(c.text), p, box, []float64{c.from, 1}, []float64{c.from + d, 1}); bound > c.most {
			t.Errorf("%s: the bound is %v, want at most %v", c.text, bound, c.most)
		}
	}
}

func TestSpread(t *testing.T) {
	for _, c := range []struct {
		text, domain string
		want         float64
	}{
		{"1e-6*sin(x)", "x=-pi:pi", 2e-6},
		{"1000+x*y/8", "x=-1:1,y=-1:1", 0.25},
		{"exp(-1e8*(x-0.3)^2)/50", "x=0:1", 0.02},
		{"sin(x)^2+cos(x)^2-1", "x=0:1", 0},
	} {
		p, box := compile(t, c.text, c.domain)
		if got, err := p.Spread(t.Context(), box, 0, 1); err != nil || got > c.want*(1+1e-9) || got < c.want*0.999 {
			t.Errorf("%s: got %v, %v, want %v", c.text, got, err, c.want)
		}
	}
}

func TestLogModulusOfRandomFormulas(t *testing.T) {
	rng, bounded := rand.New(rand.NewPCG(6, 6)), 0
	for range short.Trials(1000) {
		e := randomFormula(rng, 1+rng.IntN(4))
		box := formula.Box{randomSide(rng), randomSide(rng)}
		p, err := formula.Compile([]string{"x", "y"}, e)
		if err != nil || p.Check(t.Context(), box, formula.Defined) != nil {
			continue
		}
		var a, b, distances, logDistances []float64
		for _, side := range box {
			x := randomPoint(rng, side)
			y := randomPoint(rng, side.Meet(interval.Point(x).Widen(math.Ldexp(math.Abs(x), -1-rng.IntN(24)))))
			distance, logDistance := interval.Point(x).Shift(-y).Mag(), 0.0
			if x != y {
				logDistance = interval.DivUp(distance, min(math.Abs(x), math.Abs(y)))
			}
			a, b, distances, logDistances = append(a, x), append(b, y), append(distances, distance), append(logDistances, logDistance)
		}
		_, bounds := p.Moduli(box, distances, logDistances)
		bound := bounds[0]
		if math.IsInf(bound, 1) {
			continue
		}
		bounded++
		fa, fb := reference(t, e, a[0], a[1]), reference(t, e, b[0], b[1])
		if fa.Sign() != fb.Sign() || fa.Sign() != 0 && !holds(interval.Symmetric(bound), bigmath.Log(bigmath.Quo(fa, fb))) {
			t.Fatalf("%v on %v is %.17g at %v and %.17g at %v, past the bound %v", e, box, fa, a, fb, b, bound)
		}
	}
	if bounded < short.Trials(200) {
		t.Errorf("only %d formulas had a bound", bounded)
	}
}
