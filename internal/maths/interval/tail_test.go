package interval

import (
	"fmt"
	"math"
	"math/big"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

// tailOf takes known Taylor coefficients off a function, in high precision.
func tailOf(name string, t *Tail, f reference, domain Interval, coefficients ...[2]float64) (all []elementary) {
	for k := 1; k < len(coefficients); k++ {
		exact := func(x *big.Float) *big.Float {
			at := func(n int) *big.Float {
				return bigmath.Quo(bigmath.New(coefficients[n][0]), bigmath.New(coefficients[n][1]))
			}
			if x.Sign() == 0 {
				return at(k)
			}
			y := f(x)
			for n := range k {
				y = bigmath.Quo(bigmath.Sub(y, at(n)), x)
			}
			return y
		}
		over, series := func(a Interval) Interval { return t.Over(k, a) }, func(s Series) Series { return t.Series(k, s) }
		all = append(all, elementary{fmt.Sprint(name, k), over, series, exact, domain, nil})
	}
	return all
}

// continued lists the functions that the catalogue's tests of tightness do not suit.
func continued() []elementary {
	type c = [2]float64
	none, wide := c{0, 1}, Symmetric(30)
	gauss := func(x *big.Float) *big.Float {
		return bigmath.Mul(bigmath.Erf(x), bigmath.Quo(bigmath.Sqrt(bigmath.Pi()), bigmath.New(2)))
	}
	all := []elementary{
		{"Sinc", Sinc, Series.Sinc, bigmath.Sinc, wide, nil},
		{"XLogX", XLogX, Series.XLogX, bigmath.XLogX, Interval{0x1p-20, 30}, nil},
		{"ErfcRecip", ErfcRecip, Series.ErfcRecip, bigmath.ErfcRecip, wide, nil},
		{"ExpInv", ExpInv, Series.ExpInv, bigmath.ExpInv, wide, nil},
		{"Acosh", Acosh, Series.Acosh, bigmath.Acosh, Interval{1 + 0x1p-20, 30}, nil},
	}
	all = append(all, tailOf("Exp", ExpTail, bigmath.Exp, wide, c{1, 1}, c{1, 1}, c{1, 2}, c{1, 6})...)
	all = append(all, tailOf("Log", LogTail, bigmath.Log1p, Interval{-0.99, 30}, none, c{1, 1}, c{-1, 2}, c{1, 3})...)
	all = append(all, tailOf("Sin", SinTail, bigmath.Sin, wide, none, c{1, 1}, none, c{-1, 6})...)
	all = append(all, tailOf("Sinh", SinhTail, bigmath.Sinh, wide, none, c{1, 1}, none)...)
	all = append(all, tailOf("Tanh", TanhTail, bigmath.Tanh, wide, none, c{1, 1}, none, c{-1, 3})...)
	all = append(all, tailOf("Atan", AtanTail, bigmath.Atan, wide, none, c{1, 1}, none)...)
	return append(all, tailOf("Erf", ErfTail, gauss, Symmetric(6), none, c{1, 1}, none)...)
}

func TestContinuedFunctionsHoldTheirDerivatives(t *testing.T) {
	const order = 3
	r := seeded()
	for _, e := range continued() {
		for range short.Trials(30) {
			start := randomFloat(r, -7, 3) + float64(r.IntN(2))*max(e.domain.Lo, 0)
			a, ok := span(start, start+randomFloat(r, -8, 3)).Intersect(e.domain)
			x := member(r, a)
			if !ok || math.Abs(x) < 0x1p-10 {
				continue
			}
			at, around := e.series(Variable(Point(x), order)), e.series(Variable(a, order))
			if want := e.exact(bigmath.New(x)); !holds(e.over(a), want) || !holds(e.over(Point(x)), want) {
				t.Errorf("%s over %v is %v, which misses %.20g at %v", e.name, a, e.over(a), want, x)
			}
			for k := range order + 1 {
				want := coefficient(e.exact, bigmath.New(x), k)
				if !holds(at[k].Widen(1e-25), want) || at[k].Width() > 1e-10*max(1, at[k].Mag()) {
					t.Errorf("%s at %v: coefficient %d is %v, want %.20g", e.name, x, k, at[k], want)
				}
				if !holds(around[k].Widen(1e-25), want) || !around[k].IsFinite() {
					t.Errorf("%s over %v: coefficient %d is %v, want %.20g at %v", e.name, a, k, around[k], want, x)
				}
			}
		}
	}
}

func TestContinuedFunctionsAreAccurateAtTheirLimits(t *testing.T) {
	for _, e := range continued() {
		for _, x := range []float64{0, 0x1p-70, -1e-9, 1e-4, 1, 1 + 2*unit, 1 / math.E, -4.4934, 1e300} {
			if e.name == "XLogX" && x >= 0 || e.name == "Acosh" && x >= 1 || e.domain.Contains(x) {
				got, want := e.over(Point(x)), e.exact(bigmath.New(x))
				if !holds(got.Widen(1e-40), want) || got.Width() > 1e-14*max(1, got.Mag()) {
					t.Errorf("%s(%v) = %v, want %.20g", e.name, x, got, want)
				}
			}
		}
		for _, x := range extremes() {
			for _, order := range []int{0, 2, tailTerms} {
				if s := e.series(Variable(x, order)); s.Order() != order || !valid(s[0]) || !valid(s[order]) {
					t.Fatalf("%s over %v = %v", e.name, x, s)
				}
				if testing.Short() || x != unitRange && order > 0 {
					break
				}
			}
		}
	}
}

// Along a line through the quadrants, each difference quotient lies in the slopes.
func TestProdSumBoundsItsSlopesAcrossTheAxes(t *testing.T) {
	r := seeded()
	for range short.Trials(200) {
		p, q, shift := randomFloat(r, -2, 2), randomFloat(r, -2, 2), float64(r.IntN(3)-1)
		at := func(x float64) *big.Float {
			return bigmath.ProdSum(bigmath.Mul(bigmath.New(p), bigmath.New(x)), bigmath.Add(bigmath.Mul(bigmath.New(q), bigmath.New(x)), bigmath.New(shift)))
		}
		over := span(randomFloat(r, -2, 2), randomFloat(r, -2, 2))
		x := Variable(over, 1)
		s := x.Scale(Point(p)).ProdSum(x.Scale(Point(q)).Add(Constant(Point(shift), 1)))
		a, b := over.Lo, member(r, over)
		if a == b {
			continue
		}
		if want := bigmath.Quo(bigmath.Sub(at(b), at(a)), bigmath.Sub(bigmath.New(b), bigmath.New(a))); !holds(s[1].Widen(1e-25), want) {
			t.Fatalf("prodsum(%v x, %v x + %v) over %v has the slopes %v, which miss %.20g", p, q, shift, over, s[1], want)
		}
	}
}

func TestFunctionsOfTwoHoldTheirValuesAndDerivatives(t *testing.T) {
	r := seeded()
	for _, op := range []struct {
		operator
		over func(a, b Interval) Interval
	}{
		{operator{"atan2", Series.Atan2, bigmath.Atan2}, Atan2},
		{operator{"prodsum", Series.ProdSum, bigmath.ProdSum}, ProdSum},
		{operator{"logaddexp", Series.LogAddExp, bigmath.LogAddExp}, LogAddExp},
	} {
		for range short.Trials(200) {
			a, b := span(randomFloat(r, -2, 9), float64(r.IntN(5)-2)), span(randomFloat(r, -2, 9), randomFloat(r, -2, 2))
			for _, x := range []float64{a.Lo, a.Hi, member(r, a)} {
				if y := member(r, b); !holds(op.over(a, b), op.exact(bigmath.New(x), bigmath.New(y))) {
					t.Fatalf("%s(%v, %v) = %v misses the value at %v, %v", op.text, a, b, op.over(a, b), x, y)
				}
			}
		}
		e := op.of(sin, sub.of(number(0.5), intPower(2)))
		for range short.Trials(20) {
			x := randomFloat(r, -2, 2)
			for k, c := range e.series(Variable(Point(x), 3)) {
				if want := coefficient(e.exact, bigmath.New(x), k); !holds(c.Widen(1e-25), want) || c.Width() > 1e-10*max(1, c.Mag()) {
					t.Errorf("%s at %v: coefficient %d is %v, want %.20g", e.text, x, k, c, want)
				}
			}
		}
	}
	if got := LogAddExp(Point(1e308), Point(1e308)); !got.IsFinite() {
		t.Errorf("LogAddExp overflows to %v", got)
	}
}
