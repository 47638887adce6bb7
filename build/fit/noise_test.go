package fit_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestNoisySplinesStillGetTables(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a second")
	}
	rng := rand.New(rand.NewPCG(11, 12))
	b := builder(t, grid.Cubic, [][]float64{even(1, 90)[0], even(1, 3)[0]}, func([]float64) float64 { return rng.NormFloat64() })
	result := build(t, b, network.Float64, 1e-3)
	// A table has about a cell of five weights for each point, and a broken line twenty times as many.
	if got, most := result.Network.Measures().Nonzeros, 3*90*15; got > most {
		t.Errorf("%d nonzeros, want at most %d", got, most)
	}
	if _, err := b.Solve(t.Context(), spec.Request{Type: network.Float32, Eps: 1e-4}); !errors.As(err, new(*spec.UnreachableError)) {
		t.Errorf("float32: got %v, want a refusal for rounding", err)
	}
}
