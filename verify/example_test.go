package verify_test

import (
	"context"
	"fmt"
	"log"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify"
)

func ExampleFile() {
	const path = "../models/sin_f32_reproducible.onnx"
	for _, options := range []verify.Options{{}, {Target: []*formula.Expr{formula.MustParse("sin(x)+0.001")}}} {
		report, err := verify.File(context.Background(), path, options)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(report.Target, report.Verdict)
	}
	// Output:
	// [sin(x)] proved
	// [sin(x)+0.001] refuted
}

// A file with no claim is checked against a target, a domain and a tolerance.
func ExampleBytes() {
	abs, err := network.New(network.Float32, network.Dense(1, []float32{1, -1}, []float32{0, 0}), network.Dense(2, []float32{1, 1}, []float32{0}))
	if err != nil {
		log.Fatal(err)
	}
	file, err := export.Marshal(abs, nil)
	if err != nil {
		log.Fatal(err)
	}
	domain, err := formula.ParseDomain("x=-1:1")
	if err != nil {
		log.Fatal(err)
	}
	options := verify.Options{Target: []*formula.Expr{formula.MustParse("sqrt(x^2+0.01)")}, Domain: domain, Eps: 0.11}
	report, err := verify.Bytes(context.Background(), file, options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s; the worst error seen is %.3f\n", report.Verdict, report.ObservedError)
	// Output: proved; the worst error seen is 0.100
}

func ExampleGorgonia() {
	model, err := importer.Load("../models/tanh_f32.onnx", importer.Options{})
	if err != nil {
		log.Fatal(err)
	}
	y, err := verify.Gorgonia(context.Background(), model.Network, []float64{-1, 0.5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", y)
	// Output: [-0.762 0.462]
}
