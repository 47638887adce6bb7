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

// Load reads any model that [importer.Load] can, and its claim if it has one, without
// checking that claim. The result has a network only if the file is a plain chain.
func Load(path string) (*importer.Model, error) { return importer.Load(path, importer.Options{}) }
