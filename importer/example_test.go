package importer_test

import (
	"fmt"
	"log"

	"github.com/relu2onnx/relu2onnx/importer"
)

func ExampleLoad() {
	model, err := importer.Load("testdata/legacy_gelu_erf.onnx", importer.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Type, model.Graph.Inputs(), model.Graph.Outputs(), "plain chain:", model.Network != nil)
	// Output: float32 2 2 plain chain: false
}
