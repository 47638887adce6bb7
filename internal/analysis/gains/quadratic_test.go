package gains

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// All numbers are small multiples of 1/4, so the reference is exact.
func TestRemainderHoldsAndIsReached(t *testing.T) {
	rng, reached := rand.New(rand.NewPCG(9, 10)), 0
	quarters := func() float64 { return float64(rng.IntN(17)-8) / 4 }
	unit := func() float64 { return []float64{-1, 1, -1, 1, 0, 0.5}[rng.IntN(6)] }
	const trials = 400
	for trial := range trials {
		most := []int{1, 2, 3, maxQuadratic + 2}[trial%4]
		values := newZonotopes(1+rng.IntN(4), func(int) int { return 1 + rng.IntN(most) })
		for v := range values {
			values[v].slack = math.Abs(quarters()) * float64(rng.IntN(2))
			for k := range values[v].axes {
				values[v].axes[k] = quarters()
			}
		}
		products := make([]program.Product, 2+rng.IntN(4))
		for i := range products {
			weight := interval.Point(quarters()).Widen(float64(rng.IntN(4)/3) / 4)
			products[i] = program.Product{A: rng.IntN(len(values)), B: rng.IntN(len(values)), Weight: weight}
		}
		bounds, largest := remainder(products, values), 0.0
		for range 64 {
			point, offsets := make([]float64, most), make([]float64, len(values))
			for k := range point {
				point[k] = unit()
			}
			for v, z := range values {
				offsets[v] = z.slack * unit()
				for k, a := range z.axes {
					offsets[v] += a * point[k]
				}
			}
			sum := 0.0
			for _, q := range products {
				sum += (q.Weight.Mid() + q.Weight.Rad()*unit()) * offsets[q.A] * offsets[q.B]
			}
			if largest = max(largest, math.Abs(sum)); !bounds.Contains(sum) {
				t.Fatalf("trial %d: the remainder is %g, outside %v", trial, sum, bounds)
			}
		}
		if largest > 0.99*bounds.Mag() {
			reached++
		}
	}
	if reached < trials/8 {
		t.Errorf("only %d of %d bounds are reached", reached, trials)
	}
}
