package spline_test

import (
	"context"
	"fmt"
	"log"
	"math"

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

// With no number of terms, a small one is found that meets eps.
func ExampleBesov_eps() {
	box, err := formula.ParseDomain("x=-1:1")
	if err != nil {
		log.Fatal(err)
	}
	result, err := spline.Besov{
		Function: spline.Function{Formula: formula.MustParse("abs(x-1/3)"), Domain: box},
		Space:    spline.Space{Degree: 2, S: 1.9, P: 0.6, R: math.Inf(1)},
	}.Construct(context.Background(), network.Float64, 1e-3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Terms, result.Claim.Bound <= 1e-3)
	// Output: 192 true
}

// The steps one by one, for a Go function with a jump.
func ExampleFunction_Adaptive() {
	ctx := context.Background()
	box, err := formula.ParseDomain("x=0:1")
	if err != nil {
		log.Fatal(err)
	}
	f := spline.Function{Func: func(x []float64) float64 { return math.Floor(1.5 * x[0]) }, Domain: box}
	s, err := f.Adaptive(ctx, network.Float64, spline.Space{Degree: 2, S: 1.5, P: 0.6, R: 1}, 100)
	if err != nil {
		log.Fatal(err)
	}
	miss, err := s.EstimateError(ctx, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d terms, %.3f at 0.9, an L^1 error of about %.0e\n", len(s.Terms()), s.Eval([]float64{0.9}), miss)
	result, err := s.Network(ctx, 1e-6)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the network is within 1e-6 of the spline:", result.Claim.Bound <= 1e-6)
	// Output:
	// 40 terms, 1.000 at 0.9, an L^1 error of about 1e-03
	// the network is within 1e-6 of the spline: true
}
