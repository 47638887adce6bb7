package relu2onnx

import (
	"context"

	"github.com/relu2onnx/relu2onnx/build/fit"
	"github.com/relu2onnx/relu2onnx/table"
)

// Fit builds and checks a network for the lookup table in a CSV file, read between its points
// by a rule. To choose columns, or for a grid in memory, pass a [fit.Table] to [Build].
func Fit(ctx context.Context, options Options, path string, rule table.Interpolation) (*Model, error) {
	lookup, err := table.Load(ctx, path, table.GridOptions{}, rule)
	if err != nil {
		return nil, err
	}
	return Build(ctx, fit.Table{Lookup: lookup}, options)
}
