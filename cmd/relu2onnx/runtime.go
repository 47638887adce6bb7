package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx/internal/runtimes/adapter"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/python"
	"github.com/relu2onnx/relu2onnx/verify"
)

// runtimeFlags are the flags that choose runtimes.
type runtimeFlags struct {
	names   []string
	options python.Options
}

func addRuntimeFlags(cmd *cobra.Command, offered []string) *runtimeFlags {
	f := &runtimeFlags{}
	cmd.Flags().StringSliceVar(&f.names, "runtime", offered[:1], "the `LIST` of runtimes, such as gorgonia,onnxruntime,torch,opencv,exec:./adapter")
	cmd.Flags().StringVar(&f.options.Python, "python", "", "the Python `PROGRAM` for onnxruntime, torch, opencv and exec:FILE.py (default python3 or python on PATH)")
	cmd.Flags().DurationVar(&f.options.Timeout, "timeout", adapter.DefaultTimeout, "the `TIME` that a runtime may take to start, to load a model or to run a batch")
	complete(cmd, "runtime", cobra.FixedCompletions(offered, cobra.ShellCompDirectiveNoFileComp))
	complete(cmd, "timeout", cobra.NoFileCompletions)
	return f
}

// open returns the runtimes that were named, none of which has started yet.
func (f *runtimeFlags) open(newRuntime func(string, python.Options) (verify.Runtime, error)) ([]verify.Runtime, error) {
	switch {
	case len(f.names) == 0:
		return nil, errors.New("--runtime: name at least one, such as gorgonia")
	case f.options.Timeout <= 0:
		return nil, errors.New("--timeout: give a positive time, such as 90s")
	}
	var runtimes []verify.Runtime
	for _, name := range f.names {
		runtime, err := newRuntime(strings.TrimSpace(name), f.options)
		if err != nil {
			return nil, fmt.Errorf("--runtime: %w", err)
		}
		if _, ok := runtime.(*adapter.Runtime); ok {
			runtime = advisedRuntime{runtime}
		}
		if !slices.ContainsFunc(runtimes, func(r verify.Runtime) bool { return r.Name() == runtime.Name() }) {
			runtimes = append(runtimes, runtime)
		}
	}
	return runtimes, nil
}

// advisedRuntime adds the advice at once, since a runtime's error may end up inside a report.
type advisedRuntime struct{ verify.Runtime }

func (r advisedRuntime) Run(ctx context.Context, file []byte, batches ...[]float64) ([][]float64, error) {
	outputs, err := r.Runtime.Run(ctx, file, batches...)
	return outputs, advise(err)
}

func closeAll(runtimes []verify.Runtime) {
	for _, runtime := range runtimes {
		runtime.Close()
	}
}
