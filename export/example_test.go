package export_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/formula"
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

func ExampleFormat_For() {
	n, err := network.New(network.Float64, network.Dense(2, []float64{0.5, -1}, []float64{3}))
	if err != nil {
		log.Fatal(err)
	}
	text, err := export.Format{}.For("plane.nnet").Marshal(n, nil)
	if err != nil {
		log.Fatal(err)
	}
	lines := strings.Fields(string(text))
	fmt.Println("weights", lines[len(lines)-2], "bias", lines[len(lines)-1])
	// Output: weights 0.5,-1, bias 3,
}

func ExampleWriteFiles() {
	box := formula.Box{{Lo: -1, Hi: 2}}
	n, err := network.New(network.Float32, network.Dense(1, []float32{2}, []float32{1}))
	if err != nil {
		log.Fatal(err)
	}
	model, modelErr := export.Marshal(n, nil)
	bounds, boundsErr := export.Bounds(box)
	folder, folderErr := os.MkdirTemp("", "example")
	if err := errors.Join(modelErr, boundsErr, folderErr); err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(folder, "line.onnx")
	err = export.WriteFiles(export.File{Path: path, Data: model}, export.File{Path: path + export.BoundsSuffix, Data: bounds})
	fmt.Println(os.ReadDir(folder))
	fmt.Print(string(bounds))
	if err := errors.Join(err, os.RemoveAll(folder)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [- line.onnx - line.onnx.bounds.json] <nil>
	// [{"key":0,"lower_bound":-1,"upper_bound":2}]
}
