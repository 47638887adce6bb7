package gains

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// The reference is the least on a grid of small dyadic numbers, which is exact.
func TestLeastOfSquaresHoldsAndIsNearlyReached(t *testing.T) {
	const trials, steps = 300, 16
	rng, reached := rand.New(rand.NewPCG(11, 12)), 0
	quarters := func() float64 { return float64(rng.IntN(17)-8) / 4 }
	for trial := range trials {
		values := newZonotopes(2+rng.IntN(6), func(int) int { return 1 + rng.IntN(2) })
		n := &program.Node{Op: program.Sum, Form: program.Form{Bias: interval.Point(1 + math.Abs(quarters()))}}
		for v := range values {
			z := &values[v]
			z.centre, z.slack = quarters(), math.Abs(quarters())*float64(rng.IntN(2))/4
			for k := range z.axes {
				z.axes[k] = quarters()
			}
			z.mid, z.rad = z.centre, spreadOf(z.axes, z.slack)
			z.measure()
			weight := interval.Point(0.5 + math.Abs(quarters())).Widen(float64(rng.IntN(4)/3) / 64)
			n.Products = append(n.Products, program.Product{A: v, B: v, Weight: weight})
		}
		least := math.Inf(1)
		for i := range (2*steps + 1) * (2*steps + 1) {
			point, sum := []float64{float64(i%(2*steps+1))/steps - 1, float64(i/(2*steps+1))/steps - 1}, n.Bias.Lo
			for v, z := range values {
				a := z.centre
				for k, axis := range z.axes {
					a += axis * point[k]
				}
				a = max(math.Abs(a)-z.slack, 0)
				sum += n.Products[v].Weight.Lo * a * a
			}
			least = min(least, sum)
		}
		bound := leastOfSquares(n, values, &zonotope{axes: make([]float64, 2)})
		if !isSumOfSquares(n) || !(bound <= least) {
			t.Fatalf("trial %d: the sum reaches %g, below the bound %g", trial, least, bound)
		}
		if bound > 0.9*least {
			reached++
		}
	}
	if reached < trials*3/4 {
		t.Errorf("only %d of %d bounds are nearly reached", reached, trials)
	}
}
