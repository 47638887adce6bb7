package verify

import (
	"context"
	"runtime"

	"github.com/relu2onnx/relu2onnx/internal/base/parallel"
	"github.com/relu2onnx/relu2onnx/network"
)

const (
	batchValues = 1 << 19 // what one layer should hold for a whole batch
	minBatch    = 8       // never 1, which gorgonia treats as a case of its own
)

// batchFor returns how many inputs to run together: limit, or fewer if the network is wide.
func batchFor(n *network.Network, limit int) int {
	return min(max(batchValues/n.Measures().Width, minBatch), limit)
}

// inBatches cuts the indices below count into runs of the given size and shares them
// among the cores. Each core calls newWorker at most once. The cuts do not depend on the number
// of cores, so neither does anything computed from them.
func inBatches(ctx context.Context, count, size int, newWorker func() func(first, end int) error) error {
	workers := make([]func(first, end int) error, runtime.GOMAXPROCS(0))
	return parallel.Each(ctx, len(workers), (count+size-1)/size, func(worker, batch int) error {
		if workers[worker] == nil {
			workers[worker] = newWorker()
		}
		return workers[worker](batch*size, min((batch+1)*size, count))
	})
}
