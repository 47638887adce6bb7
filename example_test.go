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
)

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
	if _, err := relu2onnx.Write(ctx, path, cosine, relu2onnx.Options{Eps: 1e-9}); err != nil {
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
	fmt.Printf("%s, and cos(1) is %.7f\n", report.Verdict, y[0])

	if err := os.RemoveAll(folder); err != nil {
		log.Fatal(err)
	}
	// Output: proved, and cos(1) is 0.5403023
}
