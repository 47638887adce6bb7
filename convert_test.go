package relu2onnx_test

import (
	"context"
	"fmt"
	"log"

	"github.com/relu2onnx/relu2onnx"
)

func ExampleConvert() {
	ctx := context.Background()
	smooth, err := relu2onnx.Convert(ctx, relu2onnx.Options{Eps: 0.05}, "build/convert/testdata/legacy_tanh_float64.onnx", "-2:2")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(smooth.Claim.Source, smooth.Claim.Bound <= 0.05)

	// A piecewise-linear model needs no box.
	chain, err := relu2onnx.Convert(ctx, relu2onnx.Options{}, "build/convert/testdata/dynamo_relu_residual.onnx", "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(chain.Network.Type(), chain.Claim == nil, chain.Report.Verdict)
	// Output:
	// the model with SHA-256 f40c1e72a244 true
	// float32 true tested
}
