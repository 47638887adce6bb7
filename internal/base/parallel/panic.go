package parallel

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// panicError carries a panic from a worker, where it would end the process, to the goroutine
// that waits for the worker, where a caller can recover it.
type panicError struct {
	value any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprintf("%v\n\nin the worker %s", e.value, e.stack) }

// Catch returns the error of work, or its panic as an error for [Raise].
func Catch(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &panicError{value, debug.Stack()}
		}
	}()
	return work()
}

// Raise panics with an error that [Catch] made of a panic, and returns any other.
func Raise(err error) error {
	if caught, ok := errors.AsType[*panicError](err); ok {
		panic(caught)
	}
	return err
}
