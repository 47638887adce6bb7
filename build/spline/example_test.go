package spline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/relu2onnx/relu2onnx/build/spline"
	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

func ExampleBesov() {
	box, err := formula.ParseDomain("x=0:1")
	if err != nil {
		log.Fatal(err)
	}
	result, err := spline.Besov{
		Function: spline.Function{Formula: formula.MustParse("abs(x-1/3)^0.7"), Domain: box},
		Space:    spline.Space{Degree: 3, S: 2.4, P: 1 / 1.8, R: 1},
		Terms:    1024,
	}.Construct(context.Background(), network.Float64, spline.AnyEps)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("proved bound %.1e, estimated L^1 error %.1e\n", result.Claim.Bound, result.EstimatedError)
	// Output: proved bound 1.8e-03, estimated L^1 error 3.2e-07
}
