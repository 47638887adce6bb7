package parallel

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls do for every job below count, until one fails or ctx ends. It passes a worker
// below the given number, and no worker has two jobs at once. Which worker gets which job
// is left to chance, so no result may depend on it.
func Each(ctx context.Context, workers, count int, do func(worker, job int) error) error {
	group, running := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for worker := range min(workers, count) {
		group.Go(func() error {
			for job := int(taken.Add(1)) - 1; job < count && running.Err() == nil; job = int(taken.Add(1)) - 1 {
				if err := do(worker, job); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
