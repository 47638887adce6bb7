package network_test

import (
	"fmt"
	"log"

	"github.com/relu2onnx/relu2onnx/network"
)

// The hat function, composed with itself, has two teeth.
func ExampleCompose() {
	hat, err := network.New(network.Float32,
		network.Dense(1, []float64{1, 1, 1}, []float64{0, -0.5, -1}),
		network.Dense(3, []float64{2, -4, 2}, []float64{0}))
	if err != nil {
		log.Fatal(err)
	}
	teeth, err := network.Compose(hat, hat)
	if err != nil {
		log.Fatal(err)
	}
	y, err := teeth.Evaluate([]float64{0, 0.25, 0.5, 0.75, 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v\n%+v\n", y, teeth.Measures())
	// Output:
	// [0 1 0 1 0]
	// {Depth:4 Width:3 Nonzeros:22 MaxWeight:4 Relus:8}
}

// One evaluator and one pair of buffers serve any number of batches.
func ExampleEvaluator() {
	absolute, err := network.New(network.Float32,
		network.Dense(1, []float32{1, -1}, []float32{0, 0}),
		network.Dense(2, []float32{1, 1}, []float32{0}))
	if err != nil {
		log.Fatal(err)
	}
	evaluator, err := network.NewEvaluator[float32](absolute, 0)
	if err != nil {
		log.Fatal(err)
	}
	x, y := []float32{-2, 0.5, 3}, make([]float32, 3)
	if err := evaluator.Evaluate(y, x); err != nil {
		log.Fatal(err)
	}
	fmt.Println(y)
	// Output: [2 0.5 3]
}
