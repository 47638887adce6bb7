package relu2onnx

import (
	"context"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/base/output"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// File is a Path, and the Data to write there.
type File = output.File

// SolverFiles returns the two files that go beside a model at path: its box, as OMLT reads
// it, and a range for each of its neurons, proved from the weights.
func (m *Model) SolverFiles(ctx context.Context, path string) ([]File, error) {
	if m == nil || m.Claim == nil {
		return nil, ErrNoBox
	}
	layers, err := proof.Ranges(ctx, m.Network, m.Claim.Box)
	if err != nil {
		return nil, err
	}
	return m.solverFiles(path, layers)
}

// neuronRanges proves those of a model that was just built, if the options are a solver's or a verifier's, and has its
// report say how many neurons can switch. It returns nil otherwise, since that can take seconds.
func (m *Model) neuronRanges(ctx context.Context, o Options) ([][]interval.Interval, error) {
	switch {
	case o.Bounds && m.Claim == nil:
		return nil, ErrNoBox
	case m.Claim == nil || !o.Bounds && !o.For.IsExact() && o.Preferences.Minimize != spec.Binaries:
		return nil, nil
	}
	layers, err := proof.Ranges(ctx, m.Network, m.Claim.Box)
	m.Report.Binaries = new(proof.Switching(layers))
	return layers, err
}

func (m *Model) solverFiles(path string, layers [][]interval.Interval) ([]File, error) {
	bounds, err := export.Format{BatchOfOne: m.Batch == 1}.Bounds(m.Claim.Box)
	if err != nil {
		return nil, err
	}
	ranges, err := export.Ranges(m.Bytes, m.Claim.Box, layers)
	if err != nil {
		return nil, err
	}
	return []File{{Path: path + export.BoundsSuffix, Data: bounds}, {Path: path + export.RangesSuffix, Data: ranges}}, nil
}
