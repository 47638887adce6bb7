package parallel

import (
	"context"
	"sync"
	"sync/atomic"
)

// Each calls do for every job below count, until one fails or ctx ends. It passes a worker
// below the given number, and no worker has two jobs at once. Which worker gets which job
// is left to chance, so no result may depend on it. A panic of do is raised in the caller.
func Each(ctx context.Context, workers, count int, do func(worker, job int) error) error {
	var (
		group   Group
		taken   atomic.Int64
		first   sync.Once
		failure error
	)
	for worker := range min(workers, count) {
		group.Go(func() {
			defer taken.Store(int64(count)) // however this worker ends, no job may start after it
			for job := int(taken.Add(1)) - 1; job < count && ctx.Err() == nil; job = int(taken.Add(1)) - 1 {
				if err := do(worker, job); err != nil {
					first.Do(func() { failure = err })
					return
				}
			}
		})
	}
	group.Wait()
	if failure != nil {
		return failure
	}
	return ctx.Err()
}
