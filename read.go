package relu2onnx

import (
	"context"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/verify"
)

// Verify checks a file against its own claim. A refutation is a verdict, not an error.
// [verify.File] can also check it against another target, domain or tolerance.
func Verify(ctx context.Context, path string) (*verify.Report, error) {
	return verify.File(ctx, path, verify.Options{})
}

// Load reads a file's network, and its claim if it has one, without checking that claim.
func Load(path string) (*importer.Model, error) {
	data, err := importer.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return importer.Decode(data)
}
