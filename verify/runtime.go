package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/base/parallel"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/python"
	"github.com/relu2onnx/relu2onnx/network"
)

// Runtime runs ONNX files, one at a time.
type Runtime interface {
	Name() string
	// Version is known after the first run, if at all.
	Version() string
	// Run returns a file's outputs for each batch of inputs. Both are stored row by row.
	Run(ctx context.Context, file []byte, batches ...[]float64) ([][]float64, error)
	Close()
}

// RuntimeNames returns the names that [NewRuntime] knows, besides exec:PROGRAM.
func RuntimeNames() []string { return append([]string{gorgoniaRuntime{}.Name()}, python.Names()...) }

// RuntimeOptions say how to run Python, and how long to wait for any program.
type RuntimeOptions = python.Options

// NewRuntime returns a runtime that can serve many checks. The caller must close it.
// The name exec:PROGRAM stands for any program that speaks the protocol of docs/runtimes.md.
func NewRuntime(name string, options RuntimeOptions) (Runtime, error) {
	switch {
	case name == gorgoniaRuntime{}.Name():
		return gorgoniaRuntime{}, nil
	case slices.Contains(python.Names(), name):
		return python.New(name, options)
	case strings.HasPrefix(name, ExecPrefix):
		return newExec(name[len(ExecPrefix):], options)
	}
	return nil, fmt.Errorf("unknown runtime %q: use %s, or %sPROGRAM", name, strings.Join(RuntimeNames(), ", "), ExecPrefix)
}

// gorgoniaRuntime is [Gorgonia] on the weights that onnx-go finds.
type gorgoniaRuntime struct{}

func (gorgoniaRuntime) Name() string    { return "gorgonia" }
func (gorgoniaRuntime) Version() string { return gorgoniaVersion() }
func (gorgoniaRuntime) Close()          {}

func (gorgoniaRuntime) Run(ctx context.Context, file []byte, batches ...[]float64) ([][]float64, error) {
	model, file, err := decodeChain(file)
	if err != nil {
		return nil, err
	}
	n, err := confirmWeights(file, model.Network)
	if err != nil {
		return nil, err
	}
	y := make([][]float64, len(batches))
	for i, x := range batches {
		if y[i], err = Gorgonia(ctx, n, x); err != nil {
			return nil, err
		}
	}
	return y, nil
}

// runAll runs at least 8 inputs in each runtime, side by side; n is what onnx-go found in the
// file. It returns the outputs of those that worked, and one error for all that did not.
func runAll(ctx context.Context, runtimes []Runtime, file []byte, n *network.Network, x []float64) ([]outputs, error) {
	if slices.Contains(runtimes, nil) {
		return nil, errors.New("a runtime is nil: make each with NewRuntime")
	}
	if len(runtimes) == 0 {
		runtimes = []Runtime{gorgoniaRuntime{}}
	}
	all, failures := make([]outputs, len(runtimes)), make([]error, len(runtimes))
	var group parallel.Group
	for i, runtime := range runtimes {
		group.Go(func() {
			var y []float64
			y, failures[i] = runOne(ctx, runtime, file, n, x)
			all[i] = outputs{runtime.Name(), runtime.Version(), y, runtime}
		})
	}
	group.Wait()
	var failure error
	for _, err := range slices.DeleteFunc(failures, func(err error) bool { return err == nil }) {
		if failure != nil {
			err = fmt.Errorf("%w; %w", failure, err)
		}
		failure = err
	}
	return slices.DeleteFunc(all, func(o outputs) bool { return o.y == nil }), failure
}

func runOne(ctx context.Context, runtime Runtime, file []byte, n *network.Network, x []float64) ([]float64, error) {
	if runtime == (gorgoniaRuntime{}) {
		return Gorgonia(ctx, n, x)
	}
	progress.Start(ctx, "running "+runtime.Name(), 0)
	// Runtimes choose their kernels by the batch size.
	one, eight := n.Inputs(), 8*n.Inputs()
	batches := slices.AppendSeq([][]float64{x[:one], x[one:eight]}, slices.Chunk(x[eight:], batchFor(n, 4096)*n.Inputs()))
	results, err := runtime.Run(ctx, file, batches...)
	y := slices.Concat(results...)
	if want := len(x) / n.Inputs() * n.Outputs(); err == nil && len(y) != want {
		err = fmt.Errorf("it gave %d values in place of %d", len(y), want)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrRuntime, runtime.Name(), err)
	}
	return y, nil
}
