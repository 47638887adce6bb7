package python

import (
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/relu2onnx/relu2onnx/internal/runtimes/adapter"
)

//go:embed serve.py
var script string

// packages are what pip must install for each runtime.
var packages = map[string]string{"onnxruntime": "onnxruntime", "torch": "torch onnx2torch", "opencv": "opencv-python-headless"}

// Names returns the runtimes that run as they do by default. After a colon comes
// onnxruntime's level of graph optimisation, which is otherwise the highest.
func Names() []string {
	return []string{"onnxruntime", "onnxruntime:none", "onnxruntime:basic", "onnxruntime:extended", "torch", "opencv"}
}

// Degraded returns the runtimes that flush subnormals or run every model in one type.
func Degraded() []string {
	return []string{"onnxruntime:flush", "torch:flush", "torch:float32", "torch:float16", "torch:bfloat16"}
}

// Options say how to run Python, or another program.
type Options struct {
	// Python is the interpreter's path or name. It defaults to python3 or python on PATH.
	Python string
	// Timeout limits each wait: for the start, for a model to load, and for a batch. It
	// defaults to a minute.
	Timeout time.Duration
}

// InterpreterError reports a Python that cannot run the runtime.
type InterpreterError string

func (e InterpreterError) Error() string { return string(e) }

// New returns a runtime from [Names] or [Degraded], which uses one thread of the CPU and starts
// when it is first needed. The caller must close it.
func New(name string, options Options) (*adapter.Runtime, error) {
	if !slices.Contains(Names(), name) && !slices.Contains(Degraded(), name) {
		return nil, fmt.Errorf("python: unknown runtime %q", name)
	}
	library, _, _ := strings.Cut(name, ":")
	command := func() (*exec.Cmd, error) {
		python, err := options.interpreter()
		if err != nil {
			return nil, InterpreterError(fmt.Sprintf("%v: install Python 3 and run `pip install %s`, or name a Python that has that", err, packages[library]))
		}
		return exec.Command(python, "-c", script, name), nil
	}
	explain := func(command *exec.Cmd, err error) error {
		if !errors.As(err, new(adapter.RefusalError)) {
			return InterpreterError(fmt.Sprintf("%v: name a working Python", err))
		}
		return InterpreterError(fmt.Sprintf("it cannot be imported (%v): install it with `%s -m pip install %s`, or name another Python",
			err, command.Path, packages[library]))
	}
	return adapter.New(name, adapter.Program{Command: command, Explain: explain, Timeout: options.Timeout}), nil
}

// Script returns the command that runs a file of Python.
func (o Options) Script(path string) (*exec.Cmd, error) {
	python, err := o.interpreter()
	if err != nil {
		return nil, InterpreterError(fmt.Sprintf("%v: install Python 3, or name one", err))
	}
	return exec.Command(python, "--", path), nil
}

func (o Options) interpreter() (string, error) {
	if o.Python != "" {
		return exec.LookPath(o.Python)
	}
	for _, name := range []string{"python3", "python"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("there is no python3 or python on PATH")
}
