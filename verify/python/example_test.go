package python_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/relu2onnx/relu2onnx/verify/python"
)

// This needs a Python on PATH that has onnxruntime.
func ExampleRuntime_Run() {
	file, err := os.ReadFile("../../models/tanh_f32.onnx")
	if err != nil {
		log.Fatal(err)
	}
	runtime, err := python.New("onnxruntime", python.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer runtime.Close()
	y, err := runtime.Run(context.Background(), file, []float64{-1, 0.5}, []float64{2}) // two batches
	if err != nil {
		fmt.Println(err) // it says what to install
		return
	}
	fmt.Printf("%.2f\n", y)
}

func ExampleNames() {
	fmt.Println(python.Names())
	// Output: [onnxruntime onnxruntime:none onnxruntime:basic onnxruntime:extended torch]
}
