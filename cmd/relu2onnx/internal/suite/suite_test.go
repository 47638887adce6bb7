package suite_test

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/relu2onnx/relu2onnx/cmd/relu2onnx/internal/suite"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/python"
	"github.com/relu2onnx/relu2onnx/internal/testkit/pytest"
	"github.com/relu2onnx/relu2onnx/verify"
)

var allCases = sync.OnceValues(func() ([]suite.Case, error) { return suite.Cases(context.Background()) })

// written returns a folder with the suite, and the cases as they are read from there.
func written(t testing.TB) (string, []suite.Case) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "cases")
	cases, err := allCases()
	if err == nil {
		err = suite.Write(t.Context(), dir, cases)
	}
	if err == nil {
		cases, err = suite.Read(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir, cases
}

func run(t testing.TB, cases []suite.Case, names ...string) []suite.Column {
	t.Helper()
	var runtimes []verify.Runtime
	for _, name := range names {
		var options python.Options
		if name != "gorgonia" && !strings.HasPrefix(name, "emulated") {
			options = pytest.Options(t)
		}
		runtime, err := suite.NewRuntime(name, options)
		if err != nil {
			t.Fatal(err)
		}
		defer runtime.Close()
		runtimes = append(runtimes, runtime)
	}
	columns, err := suite.Run(t.Context(), cases, runtimes)
	if err != nil {
		t.Fatal(err)
	}
	return columns
}

func requirePass(t testing.TB, columns []suite.Column) {
	t.Helper()
	for _, c := range columns {
		if len(c.With(suite.Pass)) != len(c.Results) || len(c.Results) < 30 || c.Diagnosis() != nil {
			t.Errorf("%s: %d of %d pass: %q", c.Runtime, len(c.With(suite.Pass)), len(c.Results), c.Diagnosis())
		}
	}
}

func only(cases []suite.Case, words ...string) []suite.Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c suite.Case) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(c.Name, word) })
	})
}

// some is [only] for cases that were not written.
func some(t *testing.T, words ...string) []suite.Case {
	t.Helper()
	cases, err := allCases()
	if err != nil {
		t.Fatal(err)
	}
	return only(cases, words...)
}

// With a tolerance of 0, a pass shows that every runtime gives the same outputs.
func TestSoundRuntimesPass(t *testing.T) {
	_, cases := written(t)
	for _, c := range only(cases, "reproducible", "probe", "deep") {
		if c.Tolerance != (suite.Tolerance{}) {
			t.Errorf("%s has the tolerance %+v", c.Name, c.Tolerance)
		}
	}
	var batches []int
	for _, x := range only(cases, "sin_f32_reproducible")[0].Inputs {
		batches = append(batches, len(x))
	}
	if !slices.Equal(batches, []int{1, 1, 7, 4096}) {
		t.Errorf("the batch sizes are %v", batches)
	}
	t.Run("Go", func(t *testing.T) { requirePass(t, run(t, cases, "gorgonia")) })
	sound := slices.DeleteFunc(python.Names(), func(name string) bool { return name == "opencv" })
	t.Run("Python", func(t *testing.T) { requirePass(t, run(t, cases, sound...)) })
}

// These have no float64, and may flush subnormals.
func TestFloat32RuntimesKeepThoseClaims(t *testing.T) {
	t.Setenv("INFERENCE_PRECISION_HINT", "f32")
	for library, name := range map[string]string{"OpenCV": "opencv", "OpenVINO": "exec:../../../../examples/openvino/adapter.py"} {
		t.Run(library, func(t *testing.T) {
			pytest.Python(t)
			column := run(t, some(t, "digits", "tanh_f32", "pendulum_f32", "exp_f64"), name)[0]
			if broken := column.With(suite.Error); len(broken) > 0 && library == "OpenCV" && strings.Contains(broken[0].Message, "cannot be imported") {
				t.Skip("OpenCV is too large for .ci/python-packages.txt: set RELU2ONNX_PYTHON to a Python that has it too")
			}
			want := []string{"float64: runs in float32", "cure for float64: " + library + " has no float64: build the network in float32"}
			if got := column.Diagnosis(); len(column.With(suite.Fail)) != 2 || len(got) != 3 || !slices.Equal(got[:2], want) {
				t.Errorf("got %q, and the failures %v", got, column.With(suite.Fail))
			}
		})
	}
}

func TestTolerancesAreAlsoWrittenForOnnxruntime(t *testing.T) {
	dir, cases := t.TempDir(), some(t, "exp_f64", "float32_integers")
	if err := suite.Write(t.Context(), dir, cases); err != nil || len(cases) != 2 {
		t.Fatal(err, len(cases))
	}
	for _, c := range cases {
		var got suite.Tolerance
		text, err := os.ReadFile(filepath.Join(dir, c.Name, "config.txt"))
		if err == nil {
			_, err = fmt.Sscanf(string(text), "per_sample_tolerance: %g\nrelative_per_sample_tolerance: %g\n", &got.Absolute, &got.Relative)
		}
		if err != nil || got != c.Tolerance {
			t.Errorf("%s: %q (%v), want %+v", c.Name, text, err, c.Tolerance)
		}
	}
}

// torchFlushesBfloat16 asks PyTorch itself. A processor's own bfloat16 products, as in AVX-512 BF16 and
// AMX, treat subnormals as zero, and PyTorch uses them for matrices that are large enough.
func torchFlushesBfloat16(t *testing.T) bool {
	const program = `
import torch
torch.set_num_threads(1)
x = torch.full((64, 32), 2.0**-127, dtype=torch.bfloat16)
y = torch.nn.functional.linear(x, torch.eye(32, dtype=torch.bfloat16), torch.zeros(32, dtype=torch.bfloat16))
assert x.all()
print("kept" if y.all() else "flushed", end="")
`
	return pytest.Script(t, t.TempDir(), program) == "flushed"
}

func TestDegradedRuntimesAreDiagnosed(t *testing.T) {
	_, cases := written(t)
	both := func(fault string) []string { return []string{"float32: " + fault, "float64: " + fault} }
	want := map[string][]string{
		"tf32":     {"float32: runs in TF32"},
		"float16":  both("runs in half precision (float16)"),
		"bfloat16": both("runs in half precision (bfloat16)"),
		"float32":  {"float64: runs in float32"},
		"flush":    both("flushes subnormals"),
	}
	cases = only(cases, "probe", "tanh_f32", "exp_f64")
	for _, name := range suite.RuntimeNames()[len(verify.RuntimeNames()):] {
		t.Run(name, func(t *testing.T) {
			_, mode, _ := strings.Cut(name, ":")
			faults := slices.Clone(want[mode])
			if name == "torch:bfloat16" && torchFlushesBfloat16(t) {
				faults[0] += " and flushes subnormals"
			}
			column := run(t, cases, name)[0]
			got := slices.DeleteFunc(column.Diagnosis(), func(line string) bool { return strings.HasPrefix(line, "cure for ") })
			if len(got) == 0 || !slices.Equal(got[:len(got)-1], faults) {
				t.Errorf("got %q, want %q", got, faults)
			}
			if cured := len(got) < len(column.Diagnosis()); cured == (mode == "flush") {
				t.Errorf("the cures are amiss in %q", column.Diagnosis())
			}
			// Claims allow for flushing, and for nothing else here.
			modelFails := slices.ContainsFunc(column.With(suite.Fail), func(r suite.Result) bool { return !strings.Contains(r.Case, "probe") })
			if modelFails == (mode == "flush") {
				t.Errorf("the failures are %v", column.With(suite.Fail))
			}
		})
	}
}

func TestOneWrongBitFails(t *testing.T) {
	dir, _ := written(t)
	path := filepath.Join(dir, "test_deep_chain_float64", "test_data_set_1", "output_0.pb")
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	data[len(data)-8] ^= 1
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	cases, err := suite.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	columns := run(t, only(cases, "deep", "probe"), "gorgonia")
	if got := columns[0].Diagnosis(); len(got) != 2 || !strings.HasPrefix(got[0], "no probe failed") {
		t.Errorf("the diagnosis is %q", got)
	}

	text, err := suite.JUnit(columns)
	if err != nil {
		t.Fatal(err)
	}
	var report struct {
		Failures []struct {
			Message string `xml:"message,attr"`
		} `xml:"testsuite>testcase>failure"`
	}
	if err := xml.Unmarshal(text, &report); err != nil || len(report.Failures) != 1 || !strings.Contains(report.Failures[0].Message, "output [63,3]") {
		t.Errorf("%v in\n%s", err, text)
	}

	if err := os.WriteFile(path, data[:len(data)-8], 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := suite.Read(dir); err == nil || !strings.Contains(err.Error(), "not a float64 tensor") {
		t.Errorf("a truncated tensor gave %v", err)
	}
}

func TestAModelThatIsNoChainIsRefused(t *testing.T) {
	dir := t.TempDir()
	model, err := os.ReadFile("../../../../build/convert/testdata/legacy_tanh_float64.onnx")
	if err == nil {
		err = os.CopyFS(dir, fstest.MapFS{"test_tanh/model.onnx": {Data: model}, "test_tanh/data.json": {Data: []byte("{}")}})
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := suite.Read(dir); err == nil || !strings.Contains(err.Error(), "Tanh") {
		t.Errorf("got %v, want an error that names the operator", err)
	}
}

// The page's example hands the folder to ONNX's own loader and harness.
func TestONNXHarnessRunsIt(t *testing.T) {
	programs := pytest.Examples(t, "../../../../docs/suite.md")
	dir, cases := written(t)
	if got := pytest.Script(t, filepath.Dir(dir), programs[0]); strings.Count(got, "passed") != len(cases) {
		t.Errorf("%d cases gave\n%s", len(cases), got)
	}
}

func BenchmarkThreeRuntimes(b *testing.B) {
	for b.Loop() {
		cases, err := suite.Cases(b.Context())
		if err := errors.Join(err, suite.Write(b.Context(), b.TempDir(), cases)); err != nil {
			b.Fatal(err)
		}
		requirePass(b, run(b, cases, "gorgonia", "onnxruntime", "torch"))
	}
}
