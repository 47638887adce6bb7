package verify

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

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
// among the cores. Each core calls newWorker once. The cuts do not depend on the number
// of cores, so neither does anything computed from them.
func inBatches(ctx context.Context, count, size int, newWorker func() func(first, end int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), (count+size-1)/size) {
		group.Go(func() error {
			work := newWorker()
			for ctx.Err() == nil {
				first := int(taken.Add(int64(size))) - size
				if first >= count {
					return nil
				}
				if err := work(first, min(first+size, count)); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
