package verify

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/runtimes/adapter"
)

// ExecPrefix opens the name of a runtime that is the user's own program.
const ExecPrefix = "exec:"

// newExec returns a program that speaks the protocol of docs/runtimes.md. No shell sees its name.
func newExec(program string, options RuntimeOptions) (Runtime, error) {
	if program == "" {
		return nil, fmt.Errorf("name a program after %s, as in %[1]s./adapter", ExecPrefix)
	}
	command := func() (*exec.Cmd, error) {
		if strings.EqualFold(filepath.Ext(program), ".py") {
			return options.Script(program)
		}
		return exec.Command(program), nil
	}
	explain := func(_ *exec.Cmd, err error) error {
		if errors.As(err, new(adapter.RefusalError)) {
			return fmt.Errorf("it cannot start: %w", err)
		}
		return fmt.Errorf("%w: name a program on PATH, or the path of one such as ./adapter, with no arguments", err)
	}
	return adapter.New(ExecPrefix+program, adapter.Program{Command: command, Explain: explain, Timeout: options.Timeout}), nil
}
