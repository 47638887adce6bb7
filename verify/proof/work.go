package proof

import (
	"context"
	"runtime"

	"github.com/relu2onnx/relu2onnx/internal/base/parallel"
)

// workPerCell is the work, in operations on coefficients, that counts as one cell.
const workPerCell = 1 << 8

// The prices of steps that are not about one such operation. They are empirical, so that a budget is
// about the same time for every network.
const (
	workPerFit, workPerSquare = 10, 12 // for each piece of a broken line
	skipsPerWork              = 8      // nodes that an enclosure passes over
	generatorsPerWork         = 32
)

// cells returns what one cell costs if it took so much work.
func cells(work int64) int64 { return 1 + work/workPerCell }

// workers holds up to one worker for each core. Each is made when it is first needed.
type workers[W any] struct {
	made      []W
	newWorker func() W
}

func newWorkers[W any](newWorker func() W) *workers[W] {
	return &workers[W]{[]W{newWorker()}, newWorker}
}

func (c *workers[W]) first() W { return c.made[0] }

// each does the jobs below count. No result may depend on which worker did which job.
func (c *workers[W]) each(ctx context.Context, count int, do func(worker W, job int)) error {
	if count == 1 {
		do(c.first(), 0)
		return ctx.Err()
	}
	for len(c.made) < min(count, runtime.GOMAXPROCS(0)) {
		c.made = append(c.made, c.newWorker())
	}
	return parallel.Each(ctx, len(c.made), count, func(worker, job int) error {
		do(c.made[worker], job)
		return nil
	})
}
