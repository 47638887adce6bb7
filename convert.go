package relu2onnx

import (
	"context"

	"github.com/relu2onnx/relu2onnx/build/convert"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Convert builds and checks a network for the model at path, on a domain that is written as on
// the command line. A piecewise-linear model may go without a domain and Eps, and then gets no
// claim. To cut the model, pass a [convert.Model] or a [convert.Exact] to [Build].
func Convert(ctx context.Context, options Options, path, domain string) (*Model, error) {
	source, err := importer.Load(path, importer.Options{}) // which keeps no bytes, unlike Load
	if err != nil {
		return nil, err
	}
	if domain == "" {
		return Build(ctx, convert.Exact{Source: source}, options)
	}
	box, err := formula.ParseDomain(domain)
	if err != nil {
		return nil, err
	}
	return Build(ctx, convert.Model{Graph: source.GraphFor(box.Len()), Domain: box, Type: source.Type}, options)
}
