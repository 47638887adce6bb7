package proof

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestSawtoothIsProved(t *testing.T) {
	for _, dtype := range networktest.Types {
		for _, folds := range []int{1, 3, 20, 40} {
			p := problemOf(must.Get(book.Sawtooth{Folds: folds}.Solve(t.Context(), spec.Request{Type: dtype, Eps: 1e-4})))
			p.Budget = 2000
			if r := must.Get(Prove(t.Context(), p)); r.Total() > p.Bound {
				t.Errorf("%d folds in %v: got %+v for the bound %v", folds, dtype, r, p.Bound)
			}
		}
	}
}

// nearFolds returns hinges, folds and copies whose weights are powers of two. Some are exact.
func nearFolds(t *testing.T, dtype network.Type, random *rand.Rand) *network.Network {
	t.Helper()
	power := func(usual float64) float64 {
		if random.IntN(4) > 0 {
			return usual
		}
		return math.Ldexp([]float64{usual, usual, -usual, 0}[random.IntN(4)], random.IntN(7)-3)
	}
	layers := []network.Layer{network.Dense(1, []float64{1, 1, 1}, []float64{0, power(-0.5), power(-1)})}
	for range random.IntN(3) {
		a, b, c := power(2), power(-4), power(2)
		layers = append(layers, network.Dense(3, []float64{a, b, c, a, b, c, power(a), b, c}, []float64{0, power(-0.5), power(-1)}))
	}
	layers = append(layers, network.Dense(3, []float64{power(2), power(-4), power(2)}, []float64{float64(random.IntN(2)) * power(-0.25)}))
	for range random.IntN(3) {
		a, b := math.Ldexp(1, random.IntN(141)-130), math.Ldexp(1, random.IntN(21)-10)
		layers = append(layers, network.Dense(1, []float64{a, b}, []float64{0, 0}), network.Dense(2, []float64{b, a}, []float64{0}))
	}
	return networktest.New(t, dtype, append(layers, network.Dense(1, []float64{1}, []float64{0}))...)
}

func TestExactFoldsAndCopiesBoundEveryRuntime(t *testing.T) {
	random, exact := rand.New(rand.NewPCG(15, 16)), 0
	for i := range trials(1200) {
		dtype := networktest.Types[i%2]
		n, side := nearFolds(t, dtype, random), interval.Interval{Hi: []float64{1, 1, 0.6, 3, 40}[random.IntN(5)]}
		c := must.Get(newCircuit(n))
		bound := newRowBounder(c, newReducer(t.Context(), c, newBasis(1), 1<<30)).rounding(formula.Box{side})
		if bound < 1e-30 {
			exact++
		}
		for range 12 {
			scale := []float64{1, 1, 1, 0.125, dtype.Tiny(), 0x1p20 * dtype.Tiny()}[random.IntN(6)]
			x := []float64{dtype.RoundDown(side.Hi * random.Float64() * scale)}
			value := networktest.Exact(n, networktest.Rationals(x...))[0]
			for _, runtime := range claimtest.Runtimes() {
				if miss := rational(runtime.Run(n, x, random)[0]); !holds(interval.Symmetric(bound), miss.Sub(miss, value)) {
					t.Fatalf("network %d in %+v at %v errs by %v, and the bound is %v", i, runtime, x, interval.FromRat(miss), bound)
				}
			}
		}
	}
	if exact < trials(200) || exact > trials(1000) {
		t.Errorf("%d networks were found exact, so the test shows little", exact)
	}
}
