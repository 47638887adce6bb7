package network_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/network"
)

// TestTallyBoundsEveryOrder gives the tally exact ranges, so that its bound has no
// slack to hide behind, and checks that some order comes near it.
func TestTallyBoundsEveryOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, dtype := range []network.Type{network.Float32, network.Float64} {
		closest := 0.0
		for range 4000 {
			scale := []float64{1, 1, 0x1p40, dtype.Tiny()}[rng.IntN(4)]
			draw := func(size float64) float64 {
				if rng.IntN(4) == 0 {
					return dtype.Round(math.Ldexp(size, rng.IntN(5)-2))
				}
				return dtype.Round(size * rng.NormFloat64())
			}
			x, row := make([]float64, 1+rng.IntN(5)), network.Row{Bias: draw(scale) * float64(rng.IntN(2))}
			tally := network.NewTally(dtype, row.Bias)
			for i := range x {
				x[i] = draw(scale)
				row.Terms = append(row.Terms, network.Term{Input: i, Weight: draw(1)})
				tally.Add(row.Terms[i].Weight, interval.Point(x[i]))
			}
			n, err := network.New(dtype, network.NewLayer(len(x), row))
			if err != nil {
				t.Fatal(err)
			}
			want := claimtest.Exact(n, x)[0]
			result, _ := want.Float64()
			bound := tally.Rounding(math.Nextafter(math.Abs(result), math.Inf(1)))
			for _, runtime := range claimtest.Runtimes() {
				miss, _ := new(big.Float).Sub(want, big.NewFloat(runtime.Run(n, x, rng)[0])).Float64()
				if math.Abs(miss) > bound {
					t.Fatalf("%v %+v: row %v at %v errs by %g, above the bound %g", dtype, runtime, row, x, miss, bound)
				}
				closest = max(closest, math.Abs(miss)/bound)
			}
		}
		if closest < 0.9 {
			t.Errorf("%v: no error came nearer to its bound than %.2f", dtype, closest)
		}
	}
}

func TestTallyOverflowInOneOrder(t *testing.T) {
	tally := network.NewTally(network.Float32, -3e38)
	tally.Add(1, interval.Point(2e38))
	if tally.Overflows() {
		t.Error("a sum whose terms have opposite signs cannot overflow")
	}
	tally.Add(1, interval.Point(2e38))
	if !tally.Overflows() {
		t.Error("the positive terms overflow when they are added first")
	}
}

func TestTallyChargesLittleForASmallBias(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, dtype := range []network.Type{network.Float32, network.Float64} {
		for range 2000 {
			x, bias := dtype.Round(rng.NormFloat64()), dtype.Round(math.Ldexp(dtype.Roundoff()*rng.NormFloat64(), -rng.IntN(12)))
			weight := []float64{1, -4, dtype.Round(0.3)}[rng.IntN(3)]
			tally := network.NewTally(dtype, bias)
			tally.Add(weight, interval.Point(x))
			bound := tally.Rounding(math.Inf(1))
			if weight == 1 && bound > 4*math.Abs(bias) {
				t.Fatalf("%v: adding %g to %g is charged %g", dtype, bias, x, bound)
			}
			n, err := network.New(dtype, network.NewLayer(1, network.Row{Bias: bias, Terms: []network.Term{{Weight: weight}}}))
			if err != nil {
				t.Fatal(err)
			}
			want := claimtest.Exact(n, []float64{x})[0]
			for _, runtime := range claimtest.Runtimes() {
				if miss, _ := new(big.Float).Sub(want, big.NewFloat(runtime.Run(n, []float64{x}, rng)[0])).Float64(); math.Abs(miss) > bound {
					t.Fatalf("%v %+v: %g*%g+%g errs by %g, above the bound %g", dtype, runtime, weight, x, bias, miss, bound)
				}
			}
		}
	}
}
