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

// hinge returns relu(x - knot).
func hinge(knot float64) *network.Network {
	n, err := network.New(network.Float64,
		network.Dense(1, []float64{1}, []float64{-knot}),
		network.Dense(1, []float64{1}, []float64{0}))
	if err != nil {
		log.Fatal(err)
	}
	return n
}

// A sparse layer lists only its nonzero weights. This network is max(x, y) = relu(x - y) + y.
func ExampleNewLayer() {
	larger, err := network.New(network.Float64,
		network.NewLayer(2,
			network.Row{Terms: []network.Term{{Input: 0, Weight: 1}, {Input: 1, Weight: -1}}},
			network.Row{Terms: []network.Term{{Input: 1, Weight: 1}}},
			network.Row{Terms: []network.Term{{Input: 1, Weight: -1}}}),
		network.Dense(3, []float64{1, 1, -1}, []float64{0}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(larger.Evaluate([]float64{3, 5, -1, -4})) // two inputs, row by row
	fmt.Println(network.Matrix[float64](larger.Layer(0)))
	// Output:
	// [5 -1] <nil>
	// [1 -1 0 1 0 -1] [0 0 0]
}

// Three hinges of one input add up to the hat function.
func ExampleCombine() {
	hat, err := network.Combine(network.Shared, []float64{2, -4, 2}, hinge(0), hinge(0.5), hinge(1))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(hat.Evaluate([]float64{-1, 0.25, 0.5, 0.75, 2}))
	// Output: [0 0.5 1 0.5 0] <nil>
}

// Parts of different depths run side by side, here each on an input of its own.
func ExampleParallel() {
	both, err := network.Parallel(network.Separate, hinge(1), hinge(2).Extend(4))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(both.Inputs(), both.Outputs(), both.Depth())
	fmt.Println(both.Evaluate([]float64{10, 20}))
	// Output:
	// 2 2 4
	// [9 18] <nil>
}

// Large weights are traded for depth, and nothing is rounded.
func ExampleNetwork_Bound() {
	large := hinge(1000)
	small, err := large.Bound()
	if err != nil {
		log.Fatal(err)
	}
	for _, n := range []*network.Network{large, small} {
		y, err := n.Evaluate([]float64{1234.5})
		fmt.Println(n.Depth(), n.Measures().MaxWeight, y, err)
	}
	// Output:
	// 2 1000 [234.5] <nil>
	// 15 1 [234.5] <nil>
}
