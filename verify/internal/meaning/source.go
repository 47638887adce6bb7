package meaning

import (
	"context"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/factored"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/analysis/surrogate"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Table returns the stated program with a table's outputs for its outputs' targets. Its ranges, and
// its distances from the table, are proved on the box.
func Table(ctx context.Context, lookup *grid.Lookup, box formula.Box, stated certificate.Program) (*program.Program, error) {
	if surrogate.IsStated(stated) {
		source, err := surrogate.OfTable(lookup, box)
		if err != nil {
			return nil, err
		}
		return source.Program(ctx, stated)
	}
	return factored.Program(ctx, lookup, box, stated, true)
}

// Model returns a model's own program, or else the stated surrogate with that program's outputs for its outputs'
// targets.
func Model(ctx context.Context, own *program.Program, stated certificate.Program) (*program.Program, error) {
	if !surrogate.IsStated(stated) {
		return own, nil
	}
	source, err := surrogate.OfModel(own)
	if err != nil {
		return nil, err
	}
	return source.Program(ctx, stated)
}
