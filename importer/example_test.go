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

func ExampleDecode() {
	// |x| as relu(x) + relu(-x), in the short dialect of .nnet.
	const text = "2\n1,2,1\n0\n0\n0\n0\n0\n" + "1\n-1\n0\n0\n" + "1,1\n0\n"
	model, err := importer.Decode([]byte(text))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Network.Evaluate([]float64{-3, 0.5}))
	// Output: [3 0.5] <nil>
}

func ExampleDecodeDomain() {
	domain, err := importer.DecodeDomain([]byte(`
		(declare-const X_0 Real)
		(declare-const Y_0 Real)
		(assert (and (>= X_0 -0.5) (< X_0 2)))
		(assert (<= Y_0 3.99)) ; a condition on an output is passed over
	`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(domain)
	// Output: -0.5:2
}
