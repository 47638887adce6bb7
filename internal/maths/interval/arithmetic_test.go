package interval

import (
	"math"
	"math/big"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

func rat(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

// tightest reports whether a is the tightest interval around y.
func tightest(a Interval, y *big.Float) bool {
	if a.IsPoint() {
		return holds(a, y)
	}
	return ulps(a) == 1 && big.NewFloat(a.Lo).Cmp(y) < 0 && big.NewFloat(a.Hi).Cmp(y) > 0
}

// wide has the bits to add any two floats exactly.
func wide() *big.Float { return new(big.Float).SetPrec(2200) }

var operations = []struct {
	name     string
	down, up func(a, b float64) float64
	over     func(a, b Interval) Interval
	exact    func(z, x, y *big.Float) *big.Float
}{
	{"Add", AddDown, AddUp, Interval.Add, (*big.Float).Add},
	{"Sub", SubDown, SubUp, Interval.Sub, (*big.Float).Sub},
	{"Mul", MulDown, MulUp, Interval.Mul, (*big.Float).Mul},
	{"Div", DivDown, DivUp, Interval.Div, (*big.Float).Quo},
}

func TestDirectedRoundingIsTightest(t *testing.T) {
	r := seeded()
	for i := range short.Trials(40_000) {
		a, b := anyFloat(r), anyFloat(r)
		if i%4 == 0 { // products near underflow, and so near minResidual
			a, b = randomFloat(r, -560, -470), randomFloat(r, -560, -470)
		}
		for _, op := range operations {
			if op.name == "Div" && b == 0 {
				continue
			}
			got := Interval{op.down(a, b), op.up(a, b)}
			if !tightest(got, op.exact(wide(), big.NewFloat(a), big.NewFloat(b))) {
				t.Fatalf("%s(%x, %x) = %v", op.name, a, b, got)
			}
		}
		e := r.IntN(4400) - 2200
		if got := Point(a).Ldexp(e); !tightest(got, wide().SetMantExp(big.NewFloat(a), e)) {
			t.Fatalf("Ldexp(%x, %d) = %v", a, e, got)
		}
		a = math.Abs(a)
		if got := (Interval{Sqrt(Point(a)).Lo, SqrtUp(a)}); i%8 == 1 && !tightest(got, bigmath.Sqrt(big.NewFloat(a))) {
			t.Fatalf("Sqrt(%x) = %v", a, got)
		}
	}
}

func TestRoundingToFloat32IsTightest(t *testing.T) {
	edges := []float64{0, least, 0x1p-150, 0x1p-149, 0x1p-126, 1, math.MaxFloat32, math.MaxFloat32 + 0x1p102, 0x1p128, huge, inf}
	r := seeded()
	for range short.Trials(5000) {
		edges = append(edges, anyFloat(r), randomFloat(r, -155, 130))
	}
	for _, edge := range edges {
		for _, x := range []float64{edge, -edge, math.Nextafter(edge, inf), math.Nextafter(edge, -inf)} {
			nearest, side := big.NewFloat(x).Float32()
			lo, hi := nearest, nearest
			switch side {
			case big.Below:
				hi = math.Nextafter32(nearest, float32(inf))
			case big.Above:
				lo = math.Nextafter32(nearest, float32(-inf))
			case big.Exact:
			}
			got, want := Interval{RoundDown(x, 32), RoundUp(x, 32)}, Interval{float64(lo) + 0, float64(hi) + 0}
			if got != want || math.Signbit(got.Lo) != math.Signbit(want.Lo) || math.Signbit(got.Hi) != math.Signbit(want.Hi) {
				t.Fatalf("%x rounds to %v, want %v", x, got, want)
			}
			if RoundDown(x, 64) != x || RoundUp(x, 64) != x {
				t.Fatalf("%x changes in float64", x)
			}
		}
	}
}

func TestArithmeticIsTheHullOfItsCorners(t *testing.T) {
	r := seeded()
	for range short.Trials(50_000) {
		a, b := span(anyFloat(r), anyFloat(r)), span(anyFloat(r), anyFloat(r))
		for _, op := range operations {
			if op.name == "Div" && b.Contains(0) {
				continue
			}
			want := Interval{inf, -inf}
			for _, x := range []float64{a.Lo, a.Hi} {
				for _, y := range []float64{b.Lo, b.Hi} {
					want = want.Hull(Interval{op.down(x, y), op.up(x, y)})
				}
			}
			if got := op.over(a, b); got != want {
				t.Fatalf("%v %s %v = %v, want %v", a, op.name, b, got, want)
			}
		}
		if got, want := a.Scale(b.Lo), a.Mul(Point(b.Lo)); got != want {
			t.Fatalf("%v.Scale(%g) = %v, want %v", a, b.Lo, got, want)
		}
		if m := a.Mid(); !a.Contains(m) || !holds(Symmetric(a.Rad()), wide().Sub(big.NewFloat(a.Lo), big.NewFloat(m))) ||
			!holds(Symmetric(a.Rad()), wide().Sub(big.NewFloat(a.Hi), big.NewFloat(m))) {
			t.Fatalf("%v has Mid %g and Rad %g", a, m, a.Rad())
		}
	}
}

// extremes returns every interval whose ends are among some awkward values.
func extremes() (all []Interval) {
	ends := []float64{-inf, -huge, -1, -least, math.Copysign(0, -1), 0, least, 0.5, 1, 3, huge, inf}
	for _, lo := range ends {
		for _, hi := range ends {
			if a := (Interval{lo, hi}); valid(a) {
				all = append(all, a)
			}
		}
	}
	return all
}

// Every result must be a valid interval that meets the results on its subsets.
func TestExtremeOperands(t *testing.T) {
	binary := map[string]func(a, b Interval) Interval{
		"Add": Interval.Add, "Sub": Interval.Sub, "Mul": Interval.Mul, "Div": Interval.Div,
		"Min": Interval.Min, "Max": Interval.Max, "Hypot": Hypot, "Pow": Pow,
	}
	for _, e := range elementaries {
		binary[e.name] = func(a, _ Interval) Interval { return e.over(a) }
	}
	for _, n := range []int{math.MinInt, -7, -2, -1, 0, 3, 6, math.MaxInt} {
		binary["PowInt"+big.NewInt(int64(n)).String()] = func(a, _ Interval) Interval { return PowInt(a, n) }
	}
	all := extremes()
	for name, f := range binary {
		for _, a := range all {
			for _, b := range all {
				got, part := f(a, b), f(Point(a.Mid()), Point(b.Mid()))
				if _, meets := got.Intersect(part); !valid(got) || !meets {
					t.Fatalf("%s(%v, %v) = %v, but %v at the midpoints", name, a, b, got, part)
				}
			}
		}
	}
}

type knownCase struct{ got, want Interval }

func checkKnown(t *testing.T, cases map[string]knownCase) {
	t.Helper()
	for name, c := range cases {
		if c.got != c.want {
			t.Errorf("%s = %v, want %v", name, c.got, c.want)
		}
	}
}

func TestKnownArithmetic(t *testing.T) {
	left, right := Interval{1, 4}.Bisect()
	checkKnown(t, map[string]knownCase{
		"0 * Entire":        {Point(0).Mul(Entire()), Point(0)},
		"[0,1] * [1,Inf]":   {unitRange.Mul(Interval{1, inf}), Interval{0, inf}},
		"1 / [0,2]":         {Point(1).Div(Interval{0, 2}), Interval{0.5, inf}},
		"1 / [-0,2]":        {Point(1).Div(Interval{math.Copysign(0, -1), 2}), Interval{0.5, inf}},
		"1 / [-2,0]":        {Point(1).Div(Interval{-2, 0}), Interval{-inf, -0.5}},
		"[0,1] / [0,1]":     {unitRange.Div(unitRange), Interval{0, inf}},
		"[-1,1] / [0,1]":    {signedUnit.Div(unitRange), Entire()},
		"1 / [-1,1]":        {Point(1).Div(signedUnit), Entire()},
		"1 / 0":             {Point(1).Div(Point(0)), Entire()},
		"[1,Inf] / [1,Inf]": {Interval{1, inf}.Div(Interval{1, inf}), Interval{0, inf}},
		"[-2,1]²":           {Interval{-2, 1}.Sqr(), Interval{0, 4}},
		"|[-2,-1]|":         {Interval{-2, -1}.Abs(), Interval{1, 2}},
		"relu [-2,1]":       {Interval{-2, 1}.Relu(), unitRange},
		"widen":             {Point(1).Widen(0.5), Interval{0.5, 1.5}},
		"shift":             {unitRange.Shift(2), Interval{2, 3}},
		"scale by Inf":      {unitRange.Scale(inf), Interval{0, inf}},
		"Point(NaN)":        {Point(math.NaN()), Entire()},
		"Symmetric(NaN)":    {Symmetric(math.NaN()), Entire()},
		"meet":              {Interval{-1, 0.5}.Meet(Interval{0, inf}), Interval{0, 0.5}},
		"meet at an end":    {unitRange.Meet(Interval{1, 2}), Point(1)},
		"meet nowhere":      {unitRange.Meet(Point(2)), Entire()},
		"left half":         {left, Interval{1, 2.5}},
		"right half":        {right, Interval{2.5, 4}},
	})
	if got := Point(1).Sub(Point(1)).String(); got != "[0, 0]" {
		t.Errorf("1 - 1 prints as %s", got)
	}
	if _, ok := unitRange.Intersect(Point(2)); ok {
		t.Error("[0, 1] meets 2")
	}
}

func TestFromRatIsTightestForShortFractions(t *testing.T) {
	r := seeded()
	integer := func() int64 { return 1 + r.Int64N(1<<[]int{3, 30, 53, 54, 55}[r.IntN(5)]) }
	for range short.Trials(3000) {
		a, b := integer(), integer()
		x := big.NewRat(a-b, []int64{1, integer()}[r.IntN(2)])
		got := FromRat(x)
		lo, hi := rat(got.Lo).Cmp(x), rat(got.Hi).Cmp(x)
		if isExact := lo == 0 && hi == 0; !isExact && (lo >= 0 || hi <= 0 || math.Nextafter(got.Lo, got.Hi) != got.Hi) {
			t.Fatalf("FromRat(%v) = %v", x, got)
		}
	}
}

func TestFromRatHoldsWhatUnderflows(t *testing.T) {
	tiniest := Interval{Hi: math.SmallestNonzeroFloat64}
	for _, e := range []uint{1075, 1076, 1100, 5000} {
		x := new(big.Rat).SetFrac(big.NewInt(1), new(big.Int).Lsh(big.NewInt(1), e))
		if above, below := FromRat(x), FromRat(new(big.Rat).Neg(x)); above != tiniest || below != tiniest.Neg() {
			t.Errorf("2^-%d is in %v, and its negative in %v", e, above, below)
		}
	}
}

func TestFromRatIsTightest(t *testing.T) {
	r := seeded()
	for range short.Trials(3000) {
		if a, b := anyFloat(r), anyFloat(r); b != 0 {
			if got, want := FromRat(new(big.Rat).Quo(rat(a), rat(b))), Point(a).Div(Point(b)); got != want {
				t.Fatalf("FromRat(%g/%g) = %v, want %v", a, b, got, want)
			}
		}
	}
}
