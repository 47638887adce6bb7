package convert

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// workers returns how many calls [each] makes at once.
func workers() int { return min(runtime.GOMAXPROCS(0), batchSize) }

// each calls do(worker, i) for i below n, until ctx ends. No worker, of those below the given
// count, makes two calls at once.
func each(ctx context.Context, count, n int, do func(worker, i int)) error {
	var next atomic.Int64
	var group sync.WaitGroup
	for worker := range min(count, n) {
		group.Go(func() {
			for i := int(next.Add(1) - 1); i < n && ctx.Err() == nil; i = int(next.Add(1) - 1) {
				do(worker, i)
			}
		})
	}
	group.Wait()
	return ctx.Err()
}
