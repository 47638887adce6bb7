package interval

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

// coefficient returns f⁽ᵏ⁾(x)/k! for k <= 5 by central differences. Their step of
// 2^-48 makes the error about 2^-96 times a higher derivative.
func coefficient(f reference, x *big.Float, k int) *big.Float {
	const h = 0x1p-48
	sum, weight := bigmath.New(0), 1.0
	for j := range k + 1 {
		y := f(bigmath.Add(x, bigmath.New((float64(k)/2-float64(j))*h)))
		sum = bigmath.Add(sum, bigmath.Mul(y, bigmath.New(weight)))
		weight = -weight * float64(k-j) / float64(j+1)
	}
	for j := range k {
		sum = bigmath.Quo(sum, bigmath.New(float64(j+1)*h))
	}
	return sum
}

// An expression is one function, as a series and as a reference.
type expression struct {
	text   string
	series Func
	exact  reference
}

var identity = expression{"x", func(x Series) Series { return x }, func(x *big.Float) *big.Float { return x }}

func number(c float64) expression {
	return expression{
		fmt.Sprint(c),
		func(x Series) Series { return Constant(Point(c), x.Order()) },
		func(*big.Float) *big.Float { return bigmath.New(c) },
	}
}

func (e expression) of(inner expression) expression {
	return expression{
		e.text + "(" + inner.text + ")",
		func(x Series) Series { return e.series(inner.series(x)) },
		func(x *big.Float) *big.Float { return e.exact(inner.exact(x)) },
	}
}

type operator struct {
	text   string
	series func(s, t Series) Series
	exact  func(x, y *big.Float) *big.Float
}

func (op operator) of(a, b expression) expression {
	return expression{
		op.text + "(" + a.text + ", " + b.text + ")",
		func(x Series) Series { return op.series(a.series(x), b.series(x)) },
		func(x *big.Float) *big.Float { return op.exact(a.exact(x), b.exact(x)) },
	}
}

func bigMax(x, y *big.Float) *big.Float { return slices.MaxFunc([]*big.Float{x, y}, (*big.Float).Cmp) }
func bigMin(x, y *big.Float) *big.Float { return slices.MinFunc([]*big.Float{x, y}, (*big.Float).Cmp) }

func intPower(n int) expression {
	return expression{
		fmt.Sprint("pow", n),
		func(x Series) Series { return x.PowInt(n) },
		func(x *big.Float) *big.Float { return bigmath.PowInt(x, n) },
	}
}

var (
	add   = operator{"add", Series.Add, bigmath.Add}
	sub   = operator{"sub", Series.Sub, bigmath.Sub}
	mul   = operator{"mul", Series.Mul, bigmath.Mul}
	div   = operator{"div", Series.Div, bigmath.Quo}
	pow   = operator{"pow", Series.Pow, bigmath.Pow}
	hypot = operator{"hypot", Series.Hypot, bigmath.Hypot}

	abs  = expression{"abs", Series.Abs, bigmath.Abs}
	sqrt = expression{"sqrt", Series.Sqrt, bigmath.Sqrt}
	sin  = expression{"sin", Series.Sin, bigmath.Sin}
	relu = expression{"relu", Series.Relu, func(x *big.Float) *big.Float { return bigMax(x, bigmath.New(0)) }}
	step = expression{"step", Series.Step, func(x *big.Float) *big.Float { return bigmath.New(float64(min(x.Sign()+1, 1))) }}
)

func TestSeriesEncloseDerivatives(t *testing.T) {
	const order = 5
	// The inner function has no zero coefficient, and stays within (0.1, 0.9).
	inner := div.of(add.of(identity, number(1.5)), add.of(intPower(2), number(3)))
	inner.text = "u"
	all := []expression{
		pow.of(inner, number(1.5)), pow.of(inner, number(-0.3)), pow.of(inner, number(3)), pow.of(inner, sin),
		intPower(7).of(inner), intPower(-3).of(inner), intPower(3).of(sin), hypot.of(inner, sin), mul.of(inner, sin),
		expression{"cbrt", Series.Cbrt, bigmath.Cbrt}.of(sub.of(inner, number(2))),
	}
	// Composition skips the products that a polynomial's degree makes zero.
	for degree := 1; degree <= 3; degree++ {
		all = append(all, sin.of(add.of(intPower(degree), mul.of(identity, number(0.75)))))
	}
	for _, e := range elementaries {
		all = append(all, expression{e.name, e.series, e.exact}.of(inner))
	}
	r := seeded()
	for _, e := range all {
		for range 4 {
			x := member(r, signedUnit)
			at := e.series(Variable(Point(x), order))
			around := e.series(Variable(span(x, x+randomFloat(r, -8, -4)), order))
			for k := range order + 1 {
				want := coefficient(e.exact, bigmath.New(x), k)
				if !holds(at[k].Widen(1e-25), want) || at[k].Width() > 1e-12*max(1, at[k].Mag()) {
					t.Errorf("%s at %v: coefficient %d is %v, want %.20g", e.text, x, k, at[k], want)
				}
				if !holds(around[k], want) || !around[k].IsFinite() {
					t.Errorf("%s near %v: coefficient %d is %v, want %.20g", e.text, x, k, around[k], want)
				}
			}
		}
	}
}

func TestSeriesWhereNotSmooth(t *testing.T) {
	var zero Interval
	square, cube := intPower(2), intPower(3)
	for _, c := range []struct {
		e    expression
		x    Interval
		want Series // the rest, up to order 4, is Entire
	}{
		{abs, zero, Series{zero, signedUnit}},
		{abs, unitRange, Series{unitRange, signedUnit}},
		{abs, Interval{-2, -1}, Series{{1, 2}, Point(-1), zero, zero, zero}},
		{relu, Interval{-1, 0}, Series{zero, unitRange}},
		{square.of(relu), zero, Series{zero, zero}},
		{abs.of(square), zero, Series{zero, zero}},
		{sqrt.of(square), zero, Series{zero}},
		{sqrt, unitRange, Series{unitRange}},
		{step, unitRange, Series{Point(1)}},
		{step, Interval{1, 2}, Series{Point(1), zero, zero, zero, zero}},
		{mul.of(number(0), step), signedUnit, Series{zero}},
		{relu.of(sub.of(step, number(2))), signedUnit, Series{zero}},
		{div.of(number(0), identity), unitRange, Series{zero}},
		{hypot.of(identity, number(0)), zero, Series{zero, signedUnit}},
		{pow.of(identity, number(2.5)), unitRange, Series{unitRange, {0, 2.5}, {0, 1.875}}},
		{pow.of(abs, number(1.5)), signedUnit, Series{unitRange, Symmetric(1.5)}},
		{cube, zero, Series{zero, zero, zero, Point(1), zero}},
		// A function that is zero throughout has no kink.
		{abs.of(relu), Interval{-2, -1}, Series{zero, zero, zero, zero, zero}},
		{sqrt.of(relu), Interval{-2, -1}, Series{zero, zero, zero}},
	} {
		want := append(slices.Clone(c.want), slices.Repeat(Series{Entire()}, 5-len(c.want))...)
		if got := c.e.series(Variable(c.x, 4)); !slices.Equal(got, want) {
			t.Errorf("%s over %v = %v, want %v", c.e.text, c.x, got, want)
		}
	}
}

// randomExpression returns a function that is defined everywhere, and whose
// kinks, cusps and jumps tend to fall on multiples of 1/2.
func randomExpression(r *rand.Rand, depth int) expression {
	if depth == 0 {
		return []expression{identity, identity, sub.of(identity, number(0.5)), number(0), number(-1)}[r.IntN(5)]
	}
	a := randomExpression(r, depth-1)
	if r.IntN(3) == 0 {
		operators := []operator{add, sub, mul, hypot, {"max", Series.Max, bigMax}, {"min", Series.Min, bigMin}}
		return operators[r.IntN(len(operators))].of(a, randomExpression(r, r.IntN(depth)))
	}
	functions := []expression{
		abs, relu, step, sin, intPower(2), intPower(3), sqrt.of(abs), sqrt.of(intPower(2)),
		pow.of(abs, number(1.5)), pow.of(relu, number(2.5)), {"cbrt", Series.Cbrt, bigmath.Cbrt},
		{"neg", Series.Neg, bigmath.Neg},
	}
	return functions[r.IntN(len(functions))].of(a)
}

// The Taylor form must hold at every order, about any point, across any kink.
func TestTaylorFormsHoldAcrossKinks(t *testing.T) {
	r := seeded()
	for range short.Trials(3000) {
		e, order := randomExpression(r, 1+r.IntN(4)), 1+r.IntN(5)
		x := Interval{0, math.Ldexp(1, 1-r.IntN(5))}
		x = x.Shift(float64(r.IntN(3)-1)/2 - x.Hi*float64(r.IntN(3))/2)
		s, bounds := e.series(Variable(x, order)), RangeOn(e.series, x, order)
		for _, at := range []float64{x.Lo, x.Hi, x.Mid(), member(r, x)} {
			// The slack allows for the reference's own rounding, where the value is a float.
			want := e.exact(bigmath.New(at))
			if !holds(bounds.Widen(1e-30), want) {
				t.Fatalf("RangeOn(%s, %v, %d) = %v misses %g at %v", e.text, x, order, bounds, want, at)
			}
			for _, c := range []float64{x.Lo, x.Mid(), x.Hi} {
				p, h := e.series(Variable(Point(c), order)), Point(at).Shift(-c)
				var polynomial Interval
				for k := range s {
					if form := polynomial.Add(s[k].Mul(PowInt(h, k))); !holds(form.Widen(1e-30), want) {
						t.Fatalf("%s over %v about %v: order %d gives %v at %v, want %g", e.text, x, c, k, form, at, want)
					}
					polynomial = polynomial.Add(p[k].Mul(PowInt(h, k)))
				}
			}
		}
	}
}

func TestSeriesOfExtremeIntervals(t *testing.T) {
	all := []expression{abs, relu, step, intPower(-2), intPower(5), pow.of(identity, identity), hypot.of(identity, sin)}
	for _, e := range elementaries {
		all = append(all, expression{e.name, e.series, e.exact})
	}
	for _, e := range all {
		for _, x := range extremes() {
			for _, order := range []int{0, 1, 3, 18} {
				s := e.series(Variable(x, order))
				rest := s[max(1, s.known()):]
				if s.Order() != order || slices.ContainsFunc(s, func(c Interval) bool { return !valid(c) }) ||
					slices.ContainsFunc(rest, func(c Interval) bool { return c != Entire() }) {
					t.Fatalf("%s over %v = %v", e.text, x, s)
				}
				if got := RangeOn(e.series, x, order); !valid(got) {
					t.Fatalf("RangeOn(%s, %v, %d) = %v", e.text, x, order, got)
				}
			}
		}
	}
}
