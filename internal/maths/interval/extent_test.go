package interval

import (
	"context"
	"errors"
	"math"
	"math/big"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
)

func TestRangeOnIsExactForParabolasAndMonotoneCells(t *testing.T) {
	parabola := func(x Series) Series { return x.Mul(x).Sub(x) }
	checkKnown(t, map[string]knownCase{
		"x² - x":           {RangeOn(parabola, Interval{0, 4}, 2), Interval{-0.25, 12}},
		"x² - x, natural":  {RangeOn(parabola, Interval{0, 4}, 0), Interval{-4, 16}},
		"x² - x, monotone": {RangeOn(parabola, Interval{1, 4}, 1), Interval{0, 12}},
		"x² - x, point":    {RangeOn(parabola, Point(3), 2), Point(6)},
		"relu(x) - x":      {RangeOn(sub.of(relu, identity).series, unitRange, 3), Point(0)},
	})
}

// expError is e^x less its Taylor polynomial of degree 14, with the coefficients
// rounded, plus 1e-12 sin 9x, which puts the extremes inside [-1, 1].
func expError() expression {
	coefficients := []float64{1}
	for k := 1; k <= 14; k++ {
		coefficients = append(coefficients, coefficients[k-1]/float64(k))
	}
	polynomial := number(0)
	for k := range coefficients {
		polynomial = add.of(mul.of(polynomial, identity), number(coefficients[len(coefficients)-1-k]))
	}
	ripple := mul.of(number(1e-12), sin.of(mul.of(number(9), identity)))
	return add.of(sub.of(expression{"exp", Series.Exp, bigmath.Exp}, polynomial), ripple)
}

var extentCases = []struct {
	name     string
	e        expression
	x        Interval
	maxCells int
}{
	{"polynomial", expError(), signedUnit, 200},
	{"chord of sin", sub.of(sin, mul.of(number(0.8775), identity)), Interval{0.499, 0.501}, 10},
	{"chord of sqrt", sub.of(sqrt, mul.of(number(1e6), identity)), Interval{0, 1e-12}, 60},
	{"cusp", sub.of(pow.of(abs.of(sub.of(identity, number(0.3))), number(1.5)), mul.of(number(0.1), identity)), Interval{0.25, 0.4}, 30},
	{"jump", sub.of(step.of(sub.of(identity, number(0.3))), identity), unitRange, 40},
	{"loose natural form", div.of(number(1), add.of(sub.of(intPower(2), identity), number(1))), Interval{-3, 3}, 40},
	{"zero under a root", sub.of(add.of(sqrt.of(relu), sin), identity), Interval{-0.002, -0.001}, 10},
}

func TestExtent(t *testing.T) {
	const rel = 0.01
	for _, c := range extentCases {
		got, err := Extent(t.Context(), c.e.series, c.x, ExtentOptions{Rel: rel})
		inner, ok := witnessed(got)
		if err != nil || !ok || !got.Converged || got.Cells > c.maxCells || !inner.Widen(rel*inner.Width()).Encloses(got.Proved) {
			t.Errorf("%s: %+v, %v", c.name, got, err)
		}
		exact := func(x float64) *big.Float { return c.e.exact(bigmath.New(x)) }
		for _, w := range []Witness{got.Min, got.Max} {
			if !c.x.Contains(w.At) || !holds(w.Value, exact(w.At)) {
				t.Errorf("%s: false witness %+v", c.name, w)
			}
		}
		// A search to the limit of rounding finds the points most likely to refute the first.
		best, err := Extent(t.Context(), c.e.series, c.x, ExtentOptions{})
		if err != nil || best.Cells > defaultMaxCells/10 {
			t.Errorf("%s: with no tolerance, %+v, %v", c.name, best, err)
		}
		points := []float64{best.Min.At, best.Max.At}
		for r := seeded(); len(points) < 200; {
			points = append(points, member(r, c.x))
		}
		for _, x := range points {
			if y := exact(x); !holds(got.Proved, y) || !holds(best.Proved, y) {
				t.Fatalf("%s: %v or %v misses %g at %v", c.name, got.Proved, best.Proved, y, x)
			}
		}
	}
}

func TestExtentLimits(t *testing.T) {
	f := expError().series
	full, _ := Extent(t.Context(), f, signedUnit, ExtentOptions{Abs: 1e-14})
	short, err := Extent(t.Context(), f, signedUnit, ExtentOptions{Abs: 1e-14, MaxCells: 6})
	if err != nil || !full.Converged || short.Converged || short.Cells > 6 || !short.Proved.Encloses(full.Proved) {
		t.Errorf("with 6 cells %+v, %v; with all %+v", short, err, full)
	}

	pole, err := Extent(t.Context(), Series.Tan, Interval{1, 2}, ExtentOptions{Rel: 0.01})
	if err != nil || pole.Converged || pole.Proved != Entire() || pole.Cells > 200 {
		t.Errorf("across a pole: %+v, %v", pole, err)
	}
	point, err := Extent(t.Context(), Series.Exp, Point(1), ExtentOptions{})
	if _, ok := witnessed(point); err != nil || ok || point.Proved != Exp(Point(1)) {
		t.Errorf("at a point: %+v, %v", point, err)
	}

	for _, x := range []Interval{Entire(), {1, 0}, {math.NaN(), 0}} {
		if _, err := Extent(t.Context(), f, x, ExtentOptions{}); err == nil {
			t.Errorf("Extent accepts %v", x)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Extent(ctx, f, signedUnit, ExtentOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancellation, the error is %v", err)
	}
}

// witnessed returns the interval between a value that the function gets down to and one that
// it gets up to, and false if rounding hides any difference between the two.
func witnessed(r ExtentResult) (Interval, bool) {
	inner := Interval{r.Min.Value.Hi, r.Max.Value.Lo}
	return inner, inner.Lo <= inner.Hi
}
