package export_test

import (
	"fmt"
	"log"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/network"
)

func ExampleMarshal() {
	n, err := network.Scale(network.Float32, 1, 10)
	if err != nil {
		log.Fatal(err)
	}
	data, err := export.Marshal(n, nil)
	if err != nil {
		log.Fatal(err)
	}
	model, err := importer.Decode(data)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Input, model.Output, model.Opset, model.Network.Equal(n))
	// Output: x y 13 true
}
