package interval

import (
	"math"
	"math/big"
	"math/rand/v2"

	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
)

type reference = func(*big.Float) *big.Float

// An elementary is one function in its three forms.
type elementary struct {
	name   string
	over   func(Interval) Interval
	series Func
	exact  reference
	domain Interval // as far as the reference can go
	hard   []float64
}

const (
	huge  = math.MaxFloat64
	least = math.SmallestNonzeroFloat64
)

var (
	inf = math.Inf(1)

	reals     = Interval{-huge, huge}
	positives = Interval{least, huge}
	moderate  = Interval{-2000, 2000}

	expEdges   = []float64{math.Ln2 / 2, 709.782712893384, 710.4758600739439, 708.3964185322641, 745.1332191019411, 751, expLimit, saturated, 18.7, 37.5}
	logEdges   = []float64{math.Sqrt2, math.Sqrt2 / 2, 10, 1e22, 1e23, 0.1, 0.25, 1 / tiny, 27, 0x1p-1023}
	erfEdges   = []float64{0.5625, 5.9, 26.5, 27.2, erfLimit, 38.5, erfLimit * math.Sqrt2, math.Sqrt2 / 2, saturated, 0.7517915246935645}
	atanEdges  = []float64{0.4143, 1 / 0.4143, 0.38275, 0.92385, 1 / tiny}
	turnEdges  = []float64{0.25, 0.75, 1.5, 0x1p51 + 0.5, 0x1p52 + 1, 0x1p53 + 2, 0x1p54}
	angleEdges = []float64{
		math.Pi / 4, math.Pi / 2, math.Pi, 3 * math.Pi / 2, 355, 0x1p30, 1e22, 29 * math.Pi / 2, 204551 * math.Pi / 2,
		6381956970095103 * 0x1p797, // the float nearest to a multiple of π/2
	}
)

var elementaries = []elementary{
	{"Sqrt", Sqrt, Series.Sqrt, bigmath.Sqrt, Interval{0, huge}, []float64{minResidual}},
	{"Cbrt", Cbrt, Series.Cbrt, bigmath.Cbrt, reals, logEdges},
	{"Exp", Exp, Series.Exp, bigmath.Exp, moderate, expEdges},
	{"Expm1", Expm1, Series.Expm1, bigmath.Expm1, moderate, expEdges},
	{"Log", Log, Series.Log, bigmath.Log, positives, logEdges},
	{"Log1p", Log1p, Series.Log1p, bigmath.Log1p, Interval{-1 + unit, huge}, logEdges},
	{"Log2", Log2, Series.Log2, bigmath.Log2, positives, logEdges},
	{"Log10", Log10, Series.Log10, bigmath.Log10, positives, logEdges},
	{"Sin", Sin, Series.Sin, bigmath.Sin, reals, angleEdges},
	{"Cos", Cos, Series.Cos, bigmath.Cos, reals, angleEdges},
	{"Tan", Tan, Series.Tan, bigmath.Tan, reals, angleEdges},
	{"SinPi", SinPi, Series.SinPi, bigmath.SinPi, reals, turnEdges},
	{"CosPi", CosPi, Series.CosPi, bigmath.CosPi, reals, turnEdges},
	{"Asin", Asin, Series.Asin, bigmath.Asin, signedUnit, atanEdges},
	{"Acos", Acos, Series.Acos, bigmath.Acos, signedUnit, atanEdges},
	{"Atan", Atan, Series.Atan, bigmath.Atan, reals, atanEdges},
	{"Sinh", Sinh, Series.Sinh, bigmath.Sinh, moderate, expEdges},
	{"Cosh", Cosh, Series.Cosh, bigmath.Cosh, moderate, expEdges},
	{"Tanh", Tanh, Series.Tanh, bigmath.Tanh, moderate, expEdges},
	{"Erf", Erf, Series.Erf, bigmath.Erf, reals, erfEdges},
	{"Erfc", Erfc, Series.Erfc, bigmath.Erfc, Interval{-huge, 40}, erfEdges},
	{"Sigmoid", Sigmoid, Series.Sigmoid, bigmath.Sigmoid, moderate, expEdges},
	{"Softplus", Softplus, Series.Softplus, bigmath.Softplus, moderate, expEdges},
	{"Silu", Silu, Series.Silu, bigmath.Silu, moderate, expEdges},
	{"Gelu", Gelu, Series.Gelu, bigmath.Gelu, Interval{-56, huge}, erfEdges},
	{"NormCDF", NormCDF, Series.NormCDF, bigmath.NormCDF, Interval{-56, huge}, erfEdges},
	{"Asinh", Asinh, Series.Asinh, bigmath.Asinh, reals, logEdges},
	{"Atanh", Atanh, Series.Atanh, bigmath.Atanh, Interval{-1 + unit, 1 - unit}, logEdges},
}

var edges = []float64{0, least, 0x1p-1022, 1e-300, 1e-160, tiny, 1e-9, 0.5, 1, 2, 3, 1e160, huge}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// randomFloat returns a float of either sign whose exponent lies in [lo, hi].
func randomFloat(r *rand.Rand, lo, hi int) float64 {
	x := math.Ldexp(math.Float64frombits(1023<<52|r.Uint64()>>12), lo+r.IntN(hi-lo+1))
	if r.IntN(2) == 0 {
		return -x
	}
	return x
}

// anyFloat favours edge cases, short mantissas and ordinary sizes.
func anyFloat(r *rand.Rand) float64 {
	switch r.IntN(6) {
	case 0:
		return math.Copysign(edges[r.IntN(len(edges))], randomFloat(r, 0, 0))
	case 1:
		return randomFloat(r, -1074, 1023)
	case 2:
		return float64(r.IntN(65)-32) / 8
	case 3:
		return randomFloat(r, -70, 40)
	}
	return randomFloat(r, -4, 4)
}

func span(a, b float64) Interval { return Interval{min(a, b), max(a, b)} }

// member returns a random member of a finite interval.
func member(r *rand.Rand, a Interval) float64 {
	t := float64(r.Float64())
	return min(max(float64(a.Lo*(1-t))+float64(a.Hi*t), a.Lo), a.Hi)
}

// arguments returns the hard arguments of e, their neighbours, and n random ones.
func (e elementary) arguments(n int) []float64 {
	var xs []float64
	keep := func(x float64) {
		if e.domain.Contains(x) {
			xs = append(xs, x)
		}
	}
	for _, list := range [][]float64{edges, e.hard} {
		for _, x := range list {
			for _, y := range []float64{x, math.Nextafter(x, 0), math.Nextafter(x, inf)} {
				keep(y)
				keep(-y)
			}
		}
	}
	for r, want := seeded(), len(xs)+n; len(xs) < want; {
		keep(anyFloat(r))
	}
	return xs
}

func holds(a Interval, y *big.Float) bool { return bigmath.Within(y, a.Lo, a.Hi) }

func valid(a Interval) bool { return a.Lo <= a.Hi && a.Lo < inf && a.Hi > -inf }

// ulps returns the number of steps from a.Lo to a.Hi.
func ulps(a Interval) uint64 {
	rank := func(x float64) uint64 {
		if x < 0 {
			return -math.Float64bits(-x)
		}
		return math.Float64bits(math.Abs(x))
	}
	return rank(a.Hi) - rank(a.Lo)
}
