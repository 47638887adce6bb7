package main

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/relu2onnx/relu2onnx/internal/progress"
)

// showProgress shows the stages reported under the returned context, if standard error
// is a terminal and the work takes over a second. Call hide before printing anything.
func (a *app) showProgress(ctx context.Context) (_ context.Context, hide func()) {
	if file, ok := a.stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return ctx, func() {}
	}
	ctx, newest := progress.Watch(ctx)
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() { drawProgress(a.stderr, newest, done) })
	return ctx, func() {
		close(done)
		drawing.Wait()
	}
}

// drawProgress ignores errors in drawing: the work goes on without its bar.
func drawProgress(terminal io.Writer, newest func() *progress.Stage, done <-chan struct{}) {
	var shown *progress.Stage
	var bar *progressbar.ProgressBar
	erase := func() {
		if bar != nil {
			_ = bar.Clear()
		}
	}
	defer erase()
	for wait := time.Second; ; wait = 100 * time.Millisecond {
		select {
		case <-done:
			return
		case <-time.After(wait):
		}
		stage := newest()
		if stage == nil {
			continue
		}
		steps, total := stage.Steps()
		if stage != shown {
			erase()
			shown, bar = stage, newBar(terminal, stage.Name(), total)
		}
		_ = bar.Set64(steps)
	}
}

func newBar(terminal io.Writer, name string, total int64) *progressbar.ProgressBar {
	if total == 0 {
		total = -1 // a spinner
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(terminal),
		progressbar.OptionSetDescription(name),
		progressbar.OptionSetWidth(24),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish(),
	)
}
