package block_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

// The argument brings an error and a drift, and need not cover the support.
func TestBSplineOfASignal(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	domain, err := formula.ParseDomain("x=0:1")
	if err != nil {
		t.Fatal(err)
	}
	for range short.Trials(60) {
		options := block.Options{Type: []network.Type{network.Float32, network.Float64}[rng.IntN(2)], UnitWeights: rng.IntN(2) == 0}
		degree, scale, shift := 1+rng.IntN(12), float64(1+rng.IntN(16)), float64(rng.IntN(16)-6)/2
		eps := []float64{0.3, 1e-2}[rng.IntN(2)]
		target := formula.MustParse(fmt.Sprintf("bspline(%d,%v*x^2+(%v))", degree, scale, shift))
		problem, err := block.NewProblem(t.Context(), spec.Request{Type: options.Type, Eps: eps}, domain, formula.Continuous, target)
		if err != nil {
			t.Fatal(err)
		}
		problem.UnitWeights = options.UnitWeights
		result, err := problem.Solve(t.Context(), func(c *block.Circuit, x []block.Signal, tolerance float64) ([]block.Signal, error) {
			z := c.Square(x[0], tolerance/2/scale).Scale(scale).Shift(shift)
			return []block.Signal{c.BSpline(z, degree, tolerance/2)}, nil
		})
		if err != nil {
			t.Fatalf("%v with %+v: %v", target, options, err)
		}
		claimtest.Check(t, result, rng)
	}
}
