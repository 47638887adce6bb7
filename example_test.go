package relu2onnx_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/table"
)

func ExampleCompile() {
	model, err := relu2onnx.Compile(context.Background(), relu2onnx.Options{Eps: 1e-4},
		"t=-pi:pi,w=-4:4,u=-2:2", "t+0.1*w", "w-0.981*sin(t)+0.1*u")
	if err != nil {
		log.Fatal(err)
	}
	next, err := model.Network.Evaluate([]float64{0.5, 1, 0})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %.2f %v\n", model.Claim.Type, next, model.Claim.Bound <= 1e-4)
	// Output: float32 [0.60 0.53] true
}

func ExampleConvert() {
	ctx := context.Background()
	smooth, err := relu2onnx.Convert(ctx, relu2onnx.Options{Eps: 0.05}, "build/convert/testdata/legacy_tanh_float64.onnx", "0:0.5")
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

func ExampleFit() {
	model, err := relu2onnx.Fit(context.Background(), relu2onnx.Options{Eps: 1e-5}, "testdata/squares.csv", table.Cubic)
	if err != nil {
		log.Fatal(err)
	}
	y, err := model.Network.Evaluate([]float64{1.5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s at %s = 1.5: %.4f\n", model.Network.Type(), model.Claim.Variables[0], y)
	// Output: float32 at x = 1.5: [2.2500]
}

func ExampleBuild() {
	model, err := relu2onnx.Build(context.Background(), book.Multiply{}, relu2onnx.Options{Eps: 1e-4})
	if err != nil {
		log.Fatal(err)
	}
	y, err := model.Network.Evaluate([]float64{0.5, -0.3, 0.9, 0.9})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s in %v: %.3f\n", model.Claim.Target[0], model.Network.Type(), y)
	// Output: x*y in float32: [-0.150 0.810]
}

func ExampleBuild_unreachable() {
	_, err := relu2onnx.Build(context.Background(), book.Square{}, relu2onnx.Options{Eps: 1e-9, Type: relu2onnx.Float32})
	if unreachable, ok := errors.AsType[*relu2onnx.UnreachableError](err); ok {
		fmt.Println(unreachable.Type, "can be proved to reach 1e-5:", unreachable.Best < 1e-5)
	}
	// Output: float32 can be proved to reach 1e-5: true
}

func ExampleWrite() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	ctx, path := context.Background(), filepath.Join(folder, "cos.onnx")

	cosine := book.Cosine{Frequency: formula.MustParse("10")}
	if _, err := relu2onnx.Write(ctx, path, cosine, relu2onnx.Options{Eps: 1e-4}); err != nil {
		log.Fatal(err)
	}

	// From here on, only the file is needed.
	report, err := relu2onnx.Verify(ctx, path)
	if err != nil {
		log.Fatal(err)
	}
	model, err := relu2onnx.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	y, err := model.Network.Evaluate([]float64{0.1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, and cos(1) is %.3f\n", report.Verdict, y[0])

	if err := os.RemoveAll(folder); err != nil {
		log.Fatal(err)
	}
	// Output: proved, and cos(1) is 0.540
}
