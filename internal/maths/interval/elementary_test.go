package interval

import (
	"math"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

func TestFunctionsAtPoints(t *testing.T) {
	const maxUlps = 3
	for _, e := range elementaries {
		for _, x := range e.arguments(short.Trials(400)) {
			got, want := e.over(Point(x)), e.exact(bigmath.New(x))
			if !holds(got, want) || ulps(got) > maxUlps {
				t.Errorf("%s(%v) = %v, %d ulps wide; want %.20g", e.name, x, got, ulps(got), want)
			}
		}
	}
}

// Points are checked against the reference above, so they can stand in for it.
func TestFunctionsOnIntervals(t *testing.T) {
	const steps = 200
	for _, e := range elementaries {
		r := seeded()
		for range short.Trials(200) {
			start := anyFloat(r)
			a, ok := span(start, start+randomFloat(r, -6, 2)).Intersect(e.domain)
			got := e.over(a)
			if !ok || e.name == "Tan" && got == Entire() {
				continue
			}
			seen := e.over(Point(a.Lo)).Hull(e.over(Point(a.Hi)))
			for i := range steps {
				seen = seen.Hull(e.over(Point(min(a.Lo+a.Width()*float64(i)/steps, a.Hi))))
			}
			if !seen.IsFinite() {
				continue
			}
			if !got.Widen(4 * unit * got.Mag()).Encloses(seen) {
				t.Fatalf("%s(%v) = %v misses %v", e.name, a, got, seen)
			}
			// A grid misses an extremum by at most π²/8 times its step squared.
			step := a.Width() / steps
			if a.Mag() < 1e9 && !seen.Widen(1.3*step*step).Encloses(got) {
				t.Fatalf("%s(%v) = %v is wider than %v", e.name, a, got, seen)
			}
		}
	}
}

func TestTanFindsEveryPole(t *testing.T) {
	r := seeded()
	for range short.Trials(500) {
		x := randomFloat(r, -1, 45)
		a := span(x, x+randomFloat(r, -3, 0)*1.5)
		pole := bigmath.Cos(bigmath.New(a.Lo)).Sign() != bigmath.Cos(bigmath.New(a.Hi)).Sign()
		if got := Tan(a); got.IsFinite() == pole {
			t.Fatalf("Tan(%v) = %v", a, got)
		}
	}
}

func TestPowersAtPoints(t *testing.T) {
	r := seeded()
	for i := range short.Trials(1500) {
		x, y, n := anyFloat(r), anyFloat(r), r.IntN(60)-20
		if got := Hypot(Point(x), Point(y)); !holds(got, bigmath.Hypot(bigmath.New(x), bigmath.New(y))) || ulps(got) > 4 {
			t.Errorf("Hypot(%v, %v) = %v", x, y, got)
		}
		if x == 0 {
			continue
		}
		got := PowInt(Point(x), n)
		if !holds(got, bigmath.PowInt(bigmath.New(x), n)) || ulps(got) > 10 && got.Mig() > 0x1p-1000 {
			t.Errorf("PowInt(%v, %d) = %v", x, n, got)
		}
		x = math.Abs(x)
		if i%2 == 0 && x != 1 { // exponents that use the whole range of the result
			y = member(r, Symmetric(760)) / math.Log(x)
		}
		if math.Abs(y*math.Log(x)) > 1e6 || y == math.Floor(y) && math.Abs(y) <= 4 {
			continue
		}
		if got := Pow(Point(x), Point(y)); !holds(got, bigmath.Pow(bigmath.New(x), bigmath.New(y))) || ulps(got) > 4 {
			t.Errorf("Pow(%v, %v) = %v", x, y, got)
		}
	}
}

func TestPowIsTheHullOfItsCorners(t *testing.T) {
	r := seeded()
	for range short.Trials(5000) {
		a := span(math.Abs(randomFloat(r, -2, 1)), math.Abs(randomFloat(r, -2, 1)))
		b := span(randomFloat(r, -2, 2), randomFloat(r, -2, 2))
		want := powAt(a.Lo, b.Lo).Hull(powAt(a.Lo, b.Hi)).Hull(powAt(a.Hi, b.Lo)).Hull(powAt(a.Hi, b.Hi))
		if got := Pow(a, b); got != want {
			t.Fatalf("Pow(%v, %v) = %v, want %v", a, b, got, want)
		}
	}
}

func TestKnownValues(t *testing.T) {
	p := Point
	checkKnown(t, map[string]knownCase{
		"sin 0":           {Sin(p(0)), p(0)},
		"cos 0":           {Cos(p(0)), p(1)},
		"tan 0":           {Tan(p(0)), p(0)},
		"sinpi -3":        {SinPi(p(-3)), p(0)},
		"cospi [0,1/2]":   {CosPi(Interval{0, 0.5}), unitRange},
		"sinpi [0,1]":     {SinPi(unitRange), unitRange},
		"cos [-1,4]":      {Cos(Interval{-1, 4}), signedUnit},
		"sin Entire":      {Sin(Entire()), signedUnit},
		"exp [-Inf,0]":    {Exp(Interval{-inf, 0}), unitRange},
		"exp 1e300":       {Exp(p(1e300)), Interval{huge, inf}},
		"exp -1e300":      {Exp(p(-1e300)), Interval{0, least}},
		"expm1 [-Inf,0]":  {Expm1(Interval{-inf, 0}), Interval{-1, 0}},
		"log [-1,1]":      {Log(signedUnit), Interval{-inf, 0}},
		"log [1,Inf]":     {Log(Interval{1, inf}), Interval{0, inf}},
		"log 0":           {Log(p(0)), Entire()},
		"log1p [-2,0]":    {Log1p(Interval{-2, 0}), Interval{-inf, 0}},
		"log2":            {Log2(Interval{least, 8}), Interval{-1074, 3}},
		"log10":           {Log10(Interval{10, 1e22}), Interval{1, 22}},
		"sqrt [-1,4]":     {Sqrt(Interval{-1, 4}), Interval{0, 2}},
		"sqrt -1":         {Sqrt(p(-1)), Entire()},
		"cbrt":            {Cbrt(Interval{-27, 0.125}), Interval{-3, 0.5}},
		"acos [1,2]":      {Acos(Interval{1, 2}), p(0)},
		"acos -1":         {Acos(p(-1)), Pi()},
		"asin 2":          {Asin(p(2)), Entire()},
		"atan Entire":     {Atan(Entire()), Symmetric(Pi().Hi / 2)},
		"sinh Entire":     {Sinh(Entire()), Entire()},
		"cosh Entire":     {Cosh(Entire()), Interval{1, inf}},
		"tanh Entire":     {Tanh(Entire()), signedUnit},
		"erf Entire":      {Erf(Entire()), signedUnit},
		"erfc [0,Inf]":    {Erfc(Interval{0, inf}), unitRange},
		"sigmoid [0,Inf]": {Sigmoid(Interval{0, inf}), Interval{0.5, 1}},
		"softplus Entire": {Softplus(Entire()), Interval{0, inf}},
		"silu [-Inf,0]":   {Silu(Interval{-inf, 0}), Interval{siluValley.least, 0}},
		"gelu -1e300":     {Gelu(p(-1e300)), Interval{-least, 0}},
		"step [-1,0]":     {Step(Interval{-1, 0}), unitRange},
		"hypot":           {Hypot(Interval{-3, 1}, p(4)), Interval{4, 5}},
		"3^20":            {PowInt(p(3), 20), p(3486784401)},
		"[-2,1]^3":        {PowInt(Interval{-2, 1}, 3), Interval{-8, 1}},
		"[-2,1]^-2":       {PowInt(Interval{-2, 1}, -2), Interval{0.25, inf}},
		"[-2,0]^-1":       {PowInt(Interval{-2, 0}, -1), Interval{-inf, -0.5}},
		"[-2,1]^-1":       {PowInt(Interval{-2, 1}, -1), Entire()},
		"[0,1]^1.5":       {Pow(unitRange, p(1.5)), unitRange},
		"[0,1]^-1.5":      {Pow(unitRange, p(-1.5)), Interval{1, inf}},
		"[0,1]^[0,1]":     {Pow(unitRange, unitRange), unitRange},
		"[-3,2]^2 by Pow": {Pow(Interval{-3, 2}, p(2)), Interval{0, 4}},
		"0^0 by Pow":      {Pow(p(0), p(0)), Entire()},
	})
}
