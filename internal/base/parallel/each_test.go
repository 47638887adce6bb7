package parallel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// The counts are plain integers, so the race detector sees a worker with two jobs at once.
func TestEveryJobRunsOnce(t *testing.T) {
	byWorker, byJob := make([]int, 3), make([]int, 1000)
	err := Each(t.Context(), len(byWorker), len(byJob), func(worker, job int) error {
		byWorker[worker]++
		byJob[job]++
		return nil
	})
	if err != nil || slices.Min(byJob) != 1 || slices.Max(byJob) != 1 {
		t.Errorf("jobs ran %d to %d times, with the error %v", slices.Min(byJob), slices.Max(byJob), err)
	}
}

func TestFailureAndCancellationStopTheWork(t *testing.T) {
	fault := errors.New("fault")
	for _, want := range []error{fault, context.Canceled} {
		ctx, cancel := context.WithCancel(t.Context())
		done := 0
		err := Each(ctx, 1, 10, func(_, job int) error {
			if done++; job < 2 {
				return nil
			}
			if errors.Is(want, fault) {
				return fault
			}
			cancel()
			return nil
		})
		cancel()
		if !errors.Is(err, want) || done != 3 {
			t.Errorf("got %v after %d jobs, want %v after 3", err, done, want)
		}
	}
}

func TestPanicOfAWorkerReachesTheCaller(t *testing.T) {
	defer func() {
		if text := fmt.Sprint(recover()); !strings.HasPrefix(text, "job 7\n") || !strings.Contains(text, "each_test.go") {
			t.Errorf("recovered %q, want the value and the worker's stack", text)
		}
	}()
	t.Error(Each(t.Context(), 3, 100, func(_, job int) error {
		if job == 7 {
			panic("job 7")
		}
		return nil
	}))
}
