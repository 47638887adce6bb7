package table

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/relu2onnx/relu2onnx/internal/base/parallel"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
)

// Function maps rows to rows. A network's evaluator is one.
type Function[T Float] interface {
	// Evaluate writes to y a row for each row of x.
	Evaluate(y, x []T) error
}

// These limit a batch: it is worth several threads, and within the cache. They are empirical.
const batchValues, batchRows = 1 << 17, 1 << 15

// Map writes the function's value at each row of in to out, and finishes out. While it evaluates
// one batch, it reads the next and writes the last, so its memory is constant. After an error it
// does not wait for a read that is under way, so in must not be read again.
func Map[T Float](ctx context.Context, out Writer[T], f Function[T], in *Reader[T]) error {
	if ctx == nil || out == nil || out.Columns() < 1 || f == nil || in == nil {
		return errMissing
	}
	stage := progress.Start(ctx, "evaluating", 0)
	inputs, outputs := in.want.Count, out.Columns()
	batch := min(max(1, batchValues/max(inputs, outputs)), batchRows)
	x, nextX := make([]T, batch*inputs), make([]T, batch*inputs)
	y, lastY := make([]T, batch*outputs), make([]T, batch*outputs)

	var nextRows int
	read := func() (err error) {
		nextRows, err = in.Read(nextX)
		return err
	}
	reading, writing := start(read), start(func() error { return nil })
	for {
		var rows int
		err := await(ctx, reading)
		if err == nil {
			rows, x, nextX = nextRows, nextX, x
			reading = start(read)
			err = f.Evaluate(y[:rows*outputs], x[:rows*inputs])
		}
		switch failure := <-writing; {
		case failure != nil:
			return parallel.Raise(failure)
		case errors.Is(err, io.EOF):
			return out.Finish()
		case err != nil:
			return parallel.Raise(err)
		}
		y, lastY = lastY, y
		writing = start(func() error { return out.Write(lastY[:rows*outputs]) })
		stage.Add(rows)
	}
}

// start does work in the background, and sends its error or, for parallel.Raise, its panic.
func start(work func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- parallel.Catch(work) }()
	return done
}

// await gives up on a read when the context ends, since a pipe could hold it up for ever.
func await(ctx context.Context, done <-chan error) error {
	select {
	case err := <-done:
		return cmp.Or(ctx.Err(), err)
	case <-ctx.Done():
		return ctx.Err()
	}
}
