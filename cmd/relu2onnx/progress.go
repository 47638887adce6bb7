package main

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/relu2onnx/relu2onnx/internal/base/progress"
)

// A meter shows the newest stage of a command that has printed nothing for a second. A nil one shows nothing.
// It ignores errors in drawing: the work goes on without its bar.
type meter struct {
	terminal io.Writer
	newest   func() *progress.Stage

	mutex   sync.Mutex
	timer   *time.Timer
	stopped bool
	shown   *progress.Stage
	total   int64
	bar     *progressbar.ProgressBar
}

const silence, frame = time.Second, 100 * time.Millisecond

// startMeter watches the stages that are reported under the returned context.
func startMeter(ctx context.Context, terminal io.Writer) (context.Context, *meter) {
	m := &meter{terminal: terminal}
	ctx, m.newest = progress.Watch(ctx)
	progress.Start(ctx, "reading", 0)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.timer = time.AfterFunc(silence, m.draw)
	return ctx, m
}

func (m *meter) draw() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.stopped {
		return
	}
	stage := m.newest()
	steps, total := stage.Steps()
	if steps >= total { // a full bar would vanish, though the work goes on
		total = 0
	}
	if stage != m.shown || total != m.total {
		m.erase()
		m.shown, m.total, m.bar = stage, total, newBar(m.terminal, stage.Name(), total)
	}
	if total == 0 {
		_ = m.bar.Add(1) // a spinner turns only at a step
	} else {
		_ = m.bar.Set64(steps)
	}
	m.timer.Reset(frame)
}

func (m *meter) erase() {
	if m.bar != nil {
		_ = m.bar.Clear()
	}
	m.shown, m.bar = nil, nil
}

// pause clears the line for a message.
func (m *meter) pause() (resume func()) {
	if m == nil {
		return func() {}
	}
	m.mutex.Lock()
	m.erase()
	return func() {
		m.timer.Reset(silence)
		m.mutex.Unlock()
	}
}

// stop clears the line for good.
func (m *meter) stop() {
	if m != nil {
		defer m.pause()()
		m.stopped = true
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func isRegular(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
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
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish(),
	)
}
