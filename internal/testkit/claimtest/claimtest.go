package claimtest

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

// Observed holds the largest errors seen.
type Observed struct{ Approximation, Rounding float64 }

// Check fails the test unless the result's claim is valid and holds on a few dozen
// inputs, or on a few in a short test.
func Check(t testing.TB, result *spec.Result, rng *rand.Rand) Observed {
	t.Helper()
	return CheckAt(t, result, Inputs(result.Claim, 2+short.Trials(22), rng), rng)
}

// CheckAt is [Check] on the given inputs, which the network's type must hold.
func CheckAt(t testing.TB, result *spec.Result, inputs [][]float64, rng *rand.Rand) Observed {
	t.Helper()
	c, n := result.Claim, result.Network
	if err := c.Validate(); err != nil {
		t.Fatal(err)
	}
	if err := c.Fits(n); err != nil {
		t.Fatal(err)
	}
	targets, err := c.Formulas(nil)
	if err != nil {
		t.Fatal(err)
	}
	targets = formula.Bind(c.Variables, targets)
	var seen Observed
	for _, x := range inputs {
		stored, wanted := Exact(n, x), make([]*big.Float, len(targets))
		for i, target := range targets {
			want, err := exact.Formula(target, bind(c.Variables, x))
			if err != nil {
				t.Fatalf("%v at %v: %v", target, x, err)
			}
			wanted[i] = want
			// The reference itself is good to about 200 bits.
			miss := distance(stored[i], want)
			if size, _ := want.Float64(); miss > c.ApproximationBound+0x1p-190*max(1, math.Abs(size)) {
				t.Fatalf("%v at %v: approximation error %g exceeds its bound %g", target, x, miss, c.ApproximationBound)
			}
			if c.For.IsExact() && !inBand(c.Band(i), stored[i], want) {
				t.Fatalf("%v at %v: %g is not within %v of %g in exact arithmetic", target, x, stored[i], c.Band(i), want)
			}
			seen.Approximation = max(seen.Approximation, miss)
		}
		for _, runtime := range Runtimes() {
			for i, y := range runtime.Run(n, x, rng) {
				miss := math.Inf(1)
				if !math.IsNaN(y) {
					miss = distance(stored[i], big.NewFloat(y))
				}
				if miss > c.RoundingBound {
					t.Fatalf("%v at %v in %+v: rounding error %g exceeds its bound %g", targets[i], x, runtime, miss, c.RoundingBound)
				}
				seen.Rounding = max(seen.Rounding, miss)
				if !c.Tolerance.IsZero() && !c.For.IsExact() && !InBand(c.Band(i), y, wanted[i]) {
					t.Fatalf("%v at %v in %+v: %g is not within %v of %g", targets[i], x, runtime, y, c.Tolerance, wanted[i])
				}
			}
		}
	}
	return seen
}

// InBand reports whether an output lies in its band around the target's value.
func InBand(b claim.Band, y float64, target *big.Float) bool { return inBand(b, newFloat(y), target) }

func inBand(b claim.Band, y, target *big.Float) bool {
	miss, width := newFloat(0).Sub(y, target), newFloat(b.Rel)
	width.Abs(width.Mul(width, target)).Add(width, newFloat(b.Abs))
	wrongSide := b.Side == claim.Below && miss.Sign() > 0 || b.Side == claim.Above && miss.Sign() < 0
	return !wrongSide && miss.Abs(miss).Cmp(width) <= 0
}

// Inputs returns points of the claim's box that its type holds. Their coordinates
// favour the ends, short dyadic fractions (where sawtooths break), the neighbours of
// those, and tiny numbers.
func Inputs(c *claim.Claim, count int, rng *rand.Rand) [][]float64 {
	points := make([][]float64, count)
	for k := range points {
		for _, side := range c.Box {
			fraction := rng.Float64()
			if k < 2 {
				fraction = float64(k)
			} else if rng.IntN(3) == 0 {
				cells := 1 << rng.IntN(12)
				fraction = float64(rng.IntN(cells+1)) / float64(cells)
			}
			x := c.Type.Round(side.Lo*(1-fraction) + side.Hi*fraction)
			switch pick := rng.IntN(12); {
			case k < 2:
			case pick == 0:
				x = c.Type.Next(x, rng.NormFloat64()*math.MaxFloat32)
			case pick == 1:
				x = c.Type.Round(rng.NormFloat64() * c.Type.Tiny())
			}
			points[k] = append(points[k], min(max(x, c.Type.RoundUp(side.Lo)), c.Type.RoundDown(side.Hi)))
		}
	}
	return points
}

func bind(names []string, x []float64) map[string]*big.Float {
	values := make(map[string]*big.Float, len(names))
	for i, name := range names {
		values[name] = newFloat(x[i])
	}
	return values
}

func distance(a, b *big.Float) float64 {
	d, _ := newFloat(0).Sub(a, b).Float64()
	return math.Abs(d)
}
