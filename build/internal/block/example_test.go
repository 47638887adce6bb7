package block_test

import (
	"context"
	"fmt"
	"log"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// A construction only says how to wire its blocks. The bound follows from the calculus.
func ExampleProblem_Solve() {
	ctx := context.Background()
	domain, err := formula.ParseDomain("x=-1:1,y=-1:1")
	if err != nil {
		log.Fatal(err)
	}
	problem, err := block.NewProblem(ctx, spec.Request{Type: network.Float32, Eps: 1e-3}, domain, formula.Continuous, formula.MustParse("abs(x*y-0.25)"))
	if err != nil {
		log.Fatal(err)
	}
	result, err := problem.Solve(ctx, func(c *block.Circuit, in []block.Signal, tolerance float64) ([]block.Signal, error) {
		return []block.Signal{c.Abs(c.Multiply(in[0], in[1], tolerance).Shift(-0.25))}, nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Claim.Target, result.Claim.Bound <= 1e-3, result.Network.Measures().Width)
	// Output: [abs(x*y-0.25)] true 5
}

// A signal's guarantee follows it through every operation.
func ExampleCircuit() {
	c, x := block.NewCircuit([]interval.Interval{{Lo: -1, Hi: 1}}, block.Options{Type: network.Float32})
	square := c.Square(x[0], 1e-3)
	y := square.Scale(-3).Shift(1) // 1 - 3x^2
	fmt.Printf("%d layers, error %.1e, rounding %.0e\n", y.Level(), y.Error(), y.Noise())
	proved, err := c.Finish(y)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("depth %d, total %.1e\n", proved.Network.Depth(), proved.Total())
	// Output:
	// 6 layers, error 2.9e-03, rounding 2e-06
	// depth 7, total 2.9e-03
}
