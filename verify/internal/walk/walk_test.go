package walk

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestWalkGivesBreakpointsInOrder(t *testing.T) {
	// relu(relu(x-y) - 1/2) bends where x = y and where x-y = 1/2.
	w := New(networktest.New(t, network.Float64,
		network.Dense(2, []float64{1, -1}, []float64{0}),
		network.Dense(1, []float64{1}, []float64{-0.5}),
		network.Dense(1, []float64{1}, []float64{0})))
	for depth, want := range [][]float64{{1, 0}, {0.5, 0.5, 1, 0}, {0.5, 0.5, 0.75, 0.25, 1, 0}} {
		var got []float64
		done := w.Walk(t.Context(), Segment{[]float64{0, 1}, []float64{1, 0}}, depth+1, 1<<20, func(p Piece) bool {
			got = append(got, p.End()...)
			return true
		})
		if !done || !slices.Equal(got, want) {
			t.Errorf("depth %d: the pieces end at %v (done: %v), want %v", depth+1, got, done, want)
		}
	}
}

func TestExactAgainstRationalArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() float64 {
		return math.Ldexp([]float64{0, 1, -1, random.NormFloat64()}[random.IntN(4)], random.IntN(2)*(random.IntN(700)-400))
	}
	for range 100 {
		n := networktest.Random(t, network.Float64, draw, 2, 4, 4, 3, 2)
		w := New(n)
		for range 3 {
			x := []float64{draw(), draw()}
			got := w.Exact(t.Context(), x, 1<<30)
			for j, want := range networktest.Exact(n, networktest.Rationals(x...)) {
				if got[j] != interval.FromRat(want) {
					t.Fatalf("output %d at %v is %v, and not %v", j, x, got[j], interval.FromRat(want))
				}
			}
		}
	}
}
