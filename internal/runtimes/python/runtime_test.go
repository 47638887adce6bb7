package python_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/adapter"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/python"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/pytest"
	"github.com/relu2onnx/relu2onnx/network"
)

// fake returns a runtime whose Python is a shell script, and a count of its starts.
func fake(t *testing.T, script string, timeout time.Duration) (r *adapter.Runtime, starts func() int) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	path := filepath.Join(t.TempDir(), "python")
	if err := os.WriteFile(path, []byte("#!/bin/sh\necho >>\"$0.starts\"\n"+script+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	r, err := python.New("torch", python.Options{Python: path, Timeout: timeout})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r, func() int {
		log, _ := os.ReadFile(path + ".starts") // absent means none
		return len(log)
	}
}

func identity(t *testing.T) []byte {
	file, err := export.Marshal(networktest.New(t, network.Float32, network.Dense(1, []float64{1}, []float64{0})), nil)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestMissingLibraryIsNamed(t *testing.T) {
	r, starts := fake(t, `echo 'relu2onnx {"error":"no torch"}'`, 0)
	for range 2 {
		if _, err := r.Run(t.Context(), identity(t)); err == nil || !strings.Contains(err.Error(), "-m pip install torch onnx2torch") || starts() != 1 {
			t.Errorf("got %v after %d starts", err, starts())
		}
	}
}

func TestOneProcessServesEveryFile(t *testing.T) {
	// The wrapper prints, and the working folder holds a module that must not be imported.
	options := pytest.Options(t)
	t.Setenv("REAL_PYTHON", options.Python)
	t.Chdir(t.TempDir())
	if err := os.WriteFile("onnx2torch.py", []byte("raise SystemExit(9)"), 0o600); err != nil {
		t.Fatal(err)
	}
	unknownOperator := bytes.Replace(identity(t), []byte("\x04Gemm"), []byte("\x04Nope"), 1)
	torch, starts := fake(t, `printf welcome; exec "$REAL_PYTHON" "$@"`, options.Timeout)
	for _, r := range []*adapter.Runtime{torch, pytest.Runtime(t, "onnxruntime")} {
		if _, err := r.Run(t.Context(), unknownOperator); err == nil || !strings.HasPrefix(err.Error(), "loading the model: ") {
			t.Errorf("%s: a bad file gave %v", r.Name(), err)
		}
		for _, dtype := range networktest.Types {
			n := networktest.New(t, dtype, network.Dense(2, []float64{1, -2}, []float64{0}), network.Dense(1, []float64{3, -1}, []float64{0, 1}))
			for _, format := range []export.Format{{}, {MatMul: true, BatchOfOne: true}} {
				file, err := format.Marshal(n, nil)
				if err != nil {
					t.Fatal(err)
				}
				got, err := r.Run(t.Context(), file, []float64{4, 1}, []float64{0, 1, 1, 0})
				if want := [][]float64{{6, -1}, {0, 1, 3, 0}}; err != nil || !slices.EqualFunc(got, want, slices.Equal) || r.Version() == "" {
					t.Errorf("%s %q, %v, %+v: got %v and %v", r.Name(), r.Version(), dtype, format, got, err)
				}
			}
		}
	}
	if starts() != 1 {
		t.Errorf("Python was started %d times", starts())
	}
}
