package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/relu2onnx/relu2onnx/internal/base/cleanup"
)

const (
	// timeToReport is how long an interrupted command has to end by itself, with its report.
	timeToReport = 200 * time.Millisecond
	// timeToWarn is how long the last message may take: standard error can be a full pipe.
	timeToWarn = 100 * time.Millisecond
)

// endOnSignal returns a context that a signal cancels. From then on no file changes, and
// the process ends soon, whatever the command is doing.
func endOnSignal() context.Context {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		signal.Ignore(syscall.SIGPIPE) // Ctrl-C ends the rest of a pipeline too
		cancel()
		deadline := time.After(timeToReport)
		cleanup.Abandon()
		<-deadline
		time.AfterFunc(timeToWarn, func() { os.Exit(int(statusInterrupted)) })
		fmt.Fprintln(os.Stderr, "relu2onnx: interrupted")
		os.Exit(int(statusInterrupted))
	}()
	return ctx
}
