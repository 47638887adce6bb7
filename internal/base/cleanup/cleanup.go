package cleanup

import (
	"context"
	"slices"
	"sync"
)

var (
	lock      sync.Mutex
	pending   []*func() // how to undo each thing, oldest first
	abandoned bool
)

// Atomically runs a short step, so that [Abandon] comes wholly before or after it.
// In the first case the step is left out, and the error is [context.Canceled].
func Atomically(step func() error) error {
	lock.Lock()
	defer lock.Unlock()
	if abandoned {
		return context.Canceled
	}
	return step()
}

// Begin calls start [Atomically]. If that succeeds, undo runs once: in end or in [Abandon].
func Begin(start func() error, undo func()) (end func(), err error) {
	once := sync.OnceFunc(undo)
	err = Atomically(func() error {
		if err := start(); err != nil {
			return err
		}
		pending = append(pending, &once)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return func() {
		once()
		lock.Lock()
		defer lock.Unlock()
		pending = slices.DeleteFunc(pending, func(other *func()) bool { return other == &once })
	}, nil
}

// Abandon undoes all that has begun and not ended, newest first, and lets nothing more begin.
func Abandon() {
	lock.Lock()
	defer lock.Unlock()
	abandoned = true
	for _, undo := range slices.Backward(pending) {
		(*undo)()
	}
}
