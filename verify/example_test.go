package verify_test

import (
	"context"
	"fmt"
	"log"

	"github.com/relu2onnx/relu2onnx/formula"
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
