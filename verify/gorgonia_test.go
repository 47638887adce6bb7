package verify

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/relu2onnx/relu2onnx/network"
)

var types = []network.Type{network.Float32, network.Float64}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// draws returns values from next, rounded to the type.
func draws(t network.Type, count int, next func() float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = t.Round(next())
	}
	return values
}

// chainOf returns a network of the given sizes, the input's first, with weights from next.
func chainOf(t network.Type, next func() float64, sizes ...int) *network.Network {
	layers := make([]network.Layer, len(sizes)-1)
	for i := range layers {
		layers[i] = network.Dense(sizes[i], draws(t, sizes[i]*sizes[i+1], next), draws(t, sizes[i+1], next))
	}
	return must(network.New(t, layers...))
}

// With small integers nothing rounds, so every order of summation gives the same bits.
func TestGorgoniaIsExactOnIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	integer := func() float64 { return float64(random.IntN(5) - 2) }
	for _, dtype := range types {
		for _, sizes := range [][]int{{1, 1}, {1, 1, 1}, {3, 1, 4, 1}, {1, 5, 5, 5, 2}, {2, 130, 70, 3}} {
			for _, batch := range []int{0, 1, 2, 9, 2051} {
				n, x := chainOf(dtype, integer, sizes...), draws(dtype, batch*sizes[0], integer)
				got, want := must(Gorgonia(t.Context(), n, x)), must(n.Evaluate(x))
				if !slices.Equal(got, want) {
					t.Errorf("%v %v at batch %d: gorgonia differs from the evaluator", dtype, sizes, batch)
				}
			}
		}
	}
}

func TestGorgoniaIgnoresBatchAndCores(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for _, dtype := range types {
		n, x := chainOf(dtype, random.NormFloat64, 1, 9, 80, 9, 1), draws(dtype, 3000, random.NormFloat64)
		runtime.GOMAXPROCS(4)
		all := must(Gorgonia(t.Context(), n, x))
		runtime.GOMAXPROCS(1)
		for _, count := range []int{1, 7, 500} {
			if !slices.Equal(must(Gorgonia(t.Context(), n, x[11:][:count])), all[11:][:count]) {
				t.Errorf("%v: a batch of %d on one core gives other bits", dtype, count)
			}
		}
	}
}

func TestGorgoniaAtOverflowAndZero(t *testing.T) {
	for _, dtype := range types {
		// The first neuron overflows with the sign of x. The output does not read it.
		n := must(network.New(dtype,
			network.Dense(1, []float64{dtype.Max(), -1}, []float64{0, 0}),
			network.Dense(2, []float64{0, 1}, []float64{0})))
		y := must(Gorgonia(t.Context(), n, []float64{-2, 2, 0.5}))
		if y[0] != 2 || !math.IsNaN(y[1]) || math.Float64bits(y[2]) != 0 {
			t.Errorf("%v: got %v, want 2 where Relu meets -Inf, NaN where it meets +Inf, and +0", dtype, y)
		}
	}
}

func TestGraphCacheStaysBounded(t *testing.T) {
	cache := graphCache[float32]{batch: maxBatch}
	for inputs := 1; inputs < 150; inputs++ {
		must(cache.apply(network.NewLayer(inputs, network.Row{}), true, nil))
		if cache.values > 2*cachedValues {
			t.Fatalf("after %d shapes the cache holds %d values", inputs, cache.values)
		}
	}
}

func TestCollidesSeesEqualHashes(t *testing.T) {
	for names, want := range map[[2]string]bool{{"w0", "x0"}: false, {"46c2d9e4", "327fd678"}: true} {
		g := gorgonia.NewGraph()
		for _, name := range names {
			operand(g, name, make([]float64, 4), 2)
		}
		if collides(g) != want {
			t.Errorf("nodes named %q: collides is %v", names, !want)
		}
	}
}

func TestGorgoniaRefuses(t *testing.T) {
	n := chainOf(network.Float64, func() float64 { return 1 }, 2, 1)
	if _, err := Gorgonia(t.Context(), n, make([]float64, 3)); err == nil {
		t.Error("3 values passed for inputs of dimension 2")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Gorgonia(ctx, n, make([]float64, 4)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}
