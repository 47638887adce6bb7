package interval

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

// Rounding to float64 hides a radius that is somewhat too small, so these tests
// look at the balls themselves.

func (a ball) centre() *big.Float { return bigmath.Add(bigmath.New(a.hi), bigmath.New(a.lo)) }

func (a ball) holds(y *big.Float) bool { return holds(Symmetric(a.rad), bigmath.Sub(y, a.centre())) }

// randomBall returns a ball about hi and a number on its edge.
func randomBall(r *rand.Rand, hi float64) (ball, *big.Float) {
	a := normalized(hi, float64(hi*randomFloat(r, -55, -53)), 0)
	a.rad = 0
	if r.IntN(2) == 0 {
		a.rad = math.Abs(hi * randomFloat(r, -110, -22))
	}
	return a, bigmath.Add(a.centre(), bigmath.New(math.Copysign(a.rad, randomFloat(r, 0, 0))))
}

func TestBallArithmetic(t *testing.T) {
	r := seeded()
	for i := range short.Trials(20_000) {
		a, x := randomBall(r, math.Abs(randomFloat(r, -3, 3)))
		b, y := randomBall(r, randomFloat(r, -3, 3))
		if i%4 == 0 {
			b, y = randomBall(r, -a.hi)
		}
		e := r.IntN(1500) - 1200
		for name, ok := range map[string]bool{
			"add":      a.add(b).holds(bigmath.Add(x, y)),
			"mul":      a.mul(b).holds(bigmath.Mul(x, y)),
			"div":      a.div(b).holds(bigmath.Quo(x, y)),
			"sqrt":     a.sqrt().holds(bigmath.Sqrt(x)),
			"ldexp":    a.ldexp(e).holds(new(big.Float).SetMantExp(x, e)),
			"interval": holds(b.interval(), y),
		} {
			if !ok {
				t.Fatalf("%s loses its value at %x, %x", name, a, b)
			}
		}
	}
}

func TestBallsRefuseWhatTheyCannotBound(t *testing.T) {
	for name, a := range map[string]ball{
		"wide divisor":  one.div(ball{hi: 1, rad: 0.5}),
		"zero divisor":  one.div(ball{}),
		"root of zero":  ball{}.sqrt(),
		"beyond radius": expm1Series.at(one),
		"zero times it": unknown.mul(ball{}),
	} {
		if got := a.interval(); got != Entire() {
			t.Errorf("%s gives %v", name, got)
		}
	}
}

func TestKernels(t *testing.T) {
	scaled := func(f func(ball) (ball, int)) func(ball) ball {
		return func(x ball) ball {
			m, k := f(x)
			return m.ldexp(k)
		}
	}
	for _, c := range []struct {
		name   string
		f      func(ball) ball
		exact  reference
		domain Interval
	}{
		{"exp", scaled(scaledExp), bigmath.Exp, Interval{-30, 30}},
		{"log1p", log1pOf, bigmath.Log1p, Interval{-0.9, 2}},
		{"sin", func(x ball) ball { return phase{rest: x}.sin(0) }, bigmath.Sin, Symmetric(0.786)},
		{"cos", func(x ball) ball { return phase{rest: x}.sin(1) }, bigmath.Cos, Symmetric(0.786)},
		{"atan", func(x ball) ball { return angle(x, one) }, bigmath.Atan, Interval{0, 4}},
		{"erfc near 0", scaled(scaledErfc), bigmath.Erfc, Interval{-1, 2}},
		{"erfc", scaled(scaledErfc), bigmath.Erfc, Interval{2, 17}},
	} {
		r := seeded()
		for range short.Trials(800) {
			a, x := randomBall(r, member(r, c.domain))
			// No function here magnifies a relative error 1000 times.
			allowed := 2*unit + 1000*a.rad/math.Abs(a.hi)
			if y := c.f(a); !y.holds(c.exact(x)) || y.rad > allowed*math.Abs(y.hi) {
				t.Fatalf("%s(%x) = %x", c.name, a, y)
			}
		}
	}
}

func TestConstants(t *testing.T) {
	n := bigmath.New
	for name, ok := range map[string]bool{
		"Pi":            tightest(Pi(), bigmath.Pi()),
		"E":             tightest(E(), bigmath.Exp(n(1))),
		"ln2":           ln2.holds(bigmath.Log(n(2))),
		"log2E":         log2E.holds(bigmath.Quo(n(1), bigmath.Log(n(2)))),
		"log10E":        log10E.holds(bigmath.Quo(n(1), bigmath.Log(n(10)))),
		"sqrtHalf":      sqrtHalf.holds(bigmath.Sqrt(n(0.5))),
		"twoOverSqrtPi": twoOverSqrtPi.holds(bigmath.Quo(n(2), bigmath.Sqrt(bigmath.Pi()))),
		"pi":            pi.holds(bigmath.Pi()),
		"halfPiTail":    halfPiTail.holds(bigmath.Sub(bigmath.Asin(n(1)), n(halfPi.hi))),
	} {
		if !ok {
			t.Errorf("%s is wrong", name)
		}
	}
}

// Each exponent reads a different stretch of the bits of 2/π.
func TestReductionAtEveryExponent(t *testing.T) {
	r := seeded()
	for e := range 1024 {
		x := randomFloat(r, e, e)
		p := radians(x)
		want := [...]reference{bigmath.Sin, bigmath.Cos}[p.quarter&1](bigmath.New(x))
		if (p.quarter+1)&2 != 0 {
			want = bigmath.Neg(want)
		}
		if !p.rest.holds(bigmath.Asin(want)) || p.rest.rad > 0x1p-100 {
			t.Fatalf("radians(%x) = %x", x, p)
		}
	}
}

func TestValleys(t *testing.T) {
	for name, c := range map[string]struct {
		valley
		f reference
	}{"Silu": {siluValley, bigmath.Silu}, "Gelu": {geluValley, bigmath.Gelu}} {
		lo, hi := bigmath.New(c.bottom.Lo), bigmath.New(c.bottom.Hi)
		if coefficient(c.f, lo, 1).Sign() >= 0 || coefficient(c.f, hi, 1).Sign() <= 0 {
			t.Errorf("%s does not turn in %v", name, c.bottom)
		}
		// Within an ulp of the turn, the value is within 1e-30 of the least.
		if gap := bigmath.Sub(c.f(lo), bigmath.New(c.least)); !bigmath.Within(gap, 1e-30, 1e-16) {
			t.Errorf("%s turns %g above its lower bound", name, gap)
		}
	}
}
