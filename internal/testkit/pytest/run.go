package pytest

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/relu2onnx/relu2onnx/internal/runtimes/adapter"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/python"
)

// Script runs a Python program in a folder and returns what it prints. The test ends if it fails.
func Script(t testing.TB, folder, program string, args ...string) string {
	t.Helper()
	var messages strings.Builder
	command := exec.CommandContext(t.Context(), Python(t), append([]string{"-c", program}, args...)...)
	command.Dir, command.Stderr = folder, &messages
	output, err := command.Output()
	if err != nil {
		t.Fatalf("Python: %v\n%s%s", err, output, &messages)
	}
	return string(output)
}

// Options names the interpreter of [Python], with a timeout that a busy machine does not reach.
func Options(t testing.TB) python.Options {
	t.Helper()
	return python.Options{Python: Python(t), Timeout: 5 * time.Minute}
}

// Runtime returns a runtime of package python, which is closed when the test ends.
func Runtime(t testing.TB, name string) *adapter.Runtime {
	t.Helper()
	runtime, err := python.New(name, Options(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(runtime.Close)
	return runtime
}

// Case is a model with one input of shape [N,d], and a batch to run it on.
type Case struct {
	Name   string    // identifies the case in a failure
	Model  []byte    // the ONNX file
	Inputs []float64 // row by row; rounded to the model's type
}

const checker = `
import onnx, sys
for i, name in enumerate(sys.argv[1:]):
    print(name)
    onnx.checker.check_model(str(i), full_check=True)
`

// Run puts each model through onnx.checker with full_check and runs it in
// onnxruntime. It returns each case's outputs, row by row. The test ends if a model
// is rejected or gives an output that is not finite.
func Run(t testing.TB, cases ...Case) [][]float64 {
	t.Helper()
	runtime, folder := Runtime(t, "onnxruntime"), t.TempDir()
	outputs, names := make([][]float64, len(cases)), make([]string, len(cases))
	for i, c := range cases {
		y, err := runtime.Run(t.Context(), c.Model, c.Inputs)
		if err != nil {
			t.Fatalf("case %q: %v", c.Name, err)
		}
		if slices.ContainsFunc(y[0], func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
			t.Fatalf("case %q: an output is not finite", c.Name)
		}
		if err := os.WriteFile(filepath.Join(folder, strconv.Itoa(i)), c.Model, 0o600); err != nil {
			t.Fatal(err)
		}
		outputs[i], names[i] = y[0], c.Name
	}
	Script(t, folder, checker, names...)
	return outputs
}
