package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/base/parallel"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/network"
)

// ErrRuntime marks an error of a runtime or of its decoder, on a file that is valid.
var ErrRuntime = errors.New("a runtime failed")

// File is [Bytes] for the file at path. Its errors name the file.
func File(ctx context.Context, path string, options Options) (*Report, error) {
	data, err := importer.ReadFile(path)
	if err != nil {
		return nil, err
	}
	report, err := Bytes(ctx, data, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

// Bytes checks an ONNX or .nnet file against its claim, or against the options that replace parts
// of it. A refutation is a verdict; an error means that there is none.
func Bytes(ctx context.Context, data []byte, options Options) (*Report, error) {
	ctx = cmp.Or(ctx, context.Background())
	progress.Start(ctx, "decoding", 0)
	model, data, err := decodeChain(data)
	if err != nil {
		return nil, err
	}
	n := model.Network
	if err := limits.CheckDimensions(n.Inputs(), n.Outputs()); err != nil {
		return nil, err
	}
	statement, target, err := options.resolve(ctx, n, model.Claim)
	if err != nil {
		return nil, err
	}
	if model.Clip != nil && !model.Clip.Encloses(statement.Box) {
		return nil, fmt.Errorf("the file clips its inputs to %v: give a domain inside that box", model.Clip)
	}
	space, err := newSpace(n.Type(), statement.Variables, statement.Box)
	if err != nil {
		return nil, err
	}
	var (
		second    *network.Network
		secondErr error
		decoding  parallel.Group
	)
	decoding.Go(func() { second, secondErr = confirmWeights(data, n) })
	search := searcher{n, target, space, effortFor(n, statement.Target, statement.unwrittenCost(target)), statement}
	probes, err := search.run(ctx)
	decoding.Wait()
	if err := cmp.Or(secondErr, err); err != nil {
		return nil, err
	}

	report := &Report{File: model, Network: n, Bytes: model.Size, Statement: statement, Checked: statement}
	if probes, err = report.deepen(ctx, search, probes, options); err != nil {
		return nil, err
	}
	x := make([]float64, 0, len(probes)*n.Inputs())
	for _, p := range probes {
		x = append(x, p.x...)
	}
	runs, failure := runAll(ctx, options.Runtimes, data, second, x)
	report.judgeAndDiagnose(ctx, probes, options.hasTolerance(), runs)
	if failure != nil {
		// A refutation stands, whichever runtime is missing from it.
		if report.Verdict != Refuted || len(runs) == 0 || ctx.Err() != nil {
			return nil, failure
		}
		report.Reason += "; " + failure.Error()
	}
	return report, nil
}
