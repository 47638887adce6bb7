package verify

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime/debug"

	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/network"
)

// maxBatch hides what it costs to call an operator. It keeps a narrow layer in the processor's cache,
// and below the size from which gonum starts goroutines for each product.
const maxBatch = 192

// Gorgonia runs a network on gorgonia's own operators. It takes and returns what
// [network.Network.Evaluate] does, and its result does not depend on the batch or on the
// number of cores. An input at which a hidden neuron overflows upward gives NaN, as it
// does in any runtime that multiplies by the zeros of a matrix.
func Gorgonia(ctx context.Context, n *network.Network, x []float64) ([]float64, error) {
	ctx = cmp.Or(ctx, context.Background())
	if err := n.Validate(); err != nil {
		return nil, err
	}
	if len(x)%n.Inputs() != 0 {
		return nil, fmt.Errorf("verify: %d values are not a whole number of inputs of dimension %d", len(x), n.Inputs())
	}
	if n.Type() == network.Float32 {
		return runGorgonia[float32](ctx, n, x)
	}
	return runGorgonia[float64](ctx, n, x)
}

func runGorgonia[T network.Float](ctx context.Context, n *network.Network, x []float64) ([]float64, error) {
	count := len(x) / n.Inputs()
	// An even number of equal batches pads little and keeps two cores busy.
	largest := batchFor(n, maxBatch)
	batches := 2 * (1 + max(0, count-1)/(2*largest))
	batch := max((count+batches-1)/batches, minBatch)

	stage := progress.Start(ctx, "running gorgonia", (count+batch-1)/batch*n.Depth())
	y := make([]float64, count*n.Outputs())
	err := inBatches(ctx, count, batch, func() func(first, end int) error {
		w := newWorkspace[T](n, batch)
		return func(first, end int) error {
			return w.run(ctx, stage, n, x[first*n.Inputs():end*n.Inputs()], y[first*n.Outputs():end*n.Outputs()])
		}
	})
	if err != nil {
		return nil, err
	}
	return y, nil
}

// run takes one batch through a network, a layer at a time.
func (w *workspace[T]) run(ctx context.Context, stage *progress.Stage, n *network.Network, x, y []float64) error {
	batch, inputs, outputs := w.batch, n.Inputs(), n.Outputs()
	clear(w.factors[:inputs*batch])
	for i, v := range x {
		w.factors[i%inputs*batch+i/inputs] = T(v)
	}
	for column := range batch {
		w.factors[inputs*batch+column] = 1
	}
	overflowed := make([]bool, batch)
	for k, layer := range n.Layers() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if k > 0 {
			tameOverflow(w.sums[:(layer.Inputs()+1)*batch], overflowed)
		}
		if err := w.apply(layer, k > 0); err != nil {
			return fmt.Errorf("%w: gorgonia, at layer %d: %w", ErrRuntime, k+1, err)
		}
		stage.Add(1)
	}
	for i := range y {
		y[i] = float64(w.sums[i%outputs*batch+i/outputs])
		if overflowed[i/outputs] {
			y[i] = math.NaN()
		}
	}
	return nil
}

// tameOverflow prepares values for gorgonia's Rectify, which is x*(x>=0). That turns -Inf
// into NaN where ONNX's Relu gives 0, so -Inf becomes 0 beforehand. It also turns negatives
// into -0, which needs no care: each sum starts from +0. Columns with +Inf or NaN are marked.
func tameOverflow[T network.Float](values []T, overflowed []bool) {
	for i, v := range values {
		if math.IsNaN(float64(v * 0)) {
			values[i] = 0
			if !math.IsInf(float64(v), -1) {
				overflowed[i%len(overflowed)] = true
			}
		}
	}
}

// gorgoniaVersion returns the version that is linked in, or "" if the binary does not say.
func gorgoniaVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "gorgonia.org/gorgonia" {
				return module.Version
			}
		}
	}
	return ""
}
