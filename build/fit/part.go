package fit

import (
	"cmp"
	"context"
	"errors"

	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// Part is for package build. It returns the plan of a table that a program calls with arguments in a box,
// with residuals of at most about half the tolerance.
func Part(ctx context.Context, lookup *grid.Lookup, box formula.Box, t network.Type, tolerance float64) (*compile.Plan, error) {
	if _, err := (Table{lookup}).Goal(); err != nil {
		return nil, err
	}
	if len(box) != lookup.Inputs() || !t.Valid() || !(tolerance > 0) {
		return nil, errors.New("a part of a table needs a side for each input, a type and a positive tolerance")
	}
	f := fitter{Lookup: lookup, dtype: t, box: box, looseness: func(int) float64 { return 1 }}
	if err := f.refuseJumps(func(grid.Repeat) float64 { return tolerance }); err != nil {
		return nil, err
	}
	d, err := f.divide(cmp.Or(ctx, context.Background()), tolerance)
	if err != nil {
		return nil, err
	}
	return d.plan()
}
