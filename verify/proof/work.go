package proof

import (
	"context"
	"runtime"

	"github.com/relu2onnx/relu2onnx/internal/parallel"
)

// workPerCell is the work, in operations on coefficients, that counts as one cell.
const workPerCell = 1 << 8

// cells returns what one cell costs if it took so much work.
func cells(work int64) int64 { return 1 + work/workPerCell }

// crew is one worker for each core.
type crew[W any] []W

func newCrew[W any](newWorker func() W) crew[W] {
	workers := make(crew[W], runtime.GOMAXPROCS(0))
	for i := range workers {
		workers[i] = newWorker()
	}
	return workers
}

// each does the jobs below count. No result may depend on which worker did which job.
func (c crew[W]) each(ctx context.Context, count int, do func(worker W, job int)) error {
	return parallel.Each(ctx, len(c), count, func(worker, job int) error {
		do(c[worker], job)
		return nil
	})
}
