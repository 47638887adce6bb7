package relu2onnx_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/pytest"
	"github.com/relu2onnx/relu2onnx/verify"
)

func Example_shippedModel() {
	const path = "models/multiply_f32_reproducible.onnx"
	report, err := relu2onnx.Verify(context.Background(), path)
	if err != nil || report.Verdict == verify.Refuted {
		log.Fatal(err, report)
	}
	y, err := report.Network.Evaluate([]float64{0.5, 0.5, -0.3, 0.9}) // two inputs, row by row
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f %v\n", y, report.Network.Reproducible())
	// Output: [0.250 -0.270] true
}

func TestRuntimesPageShowsTheGoExample(t *testing.T) {
	page, pageErr := os.ReadFile("docs/runtimes.md")
	source, sourceErr := os.ReadFile("runtimes_test.go")
	_, example, _ := strings.Cut(string(page), "```go\n")
	example, _, found := strings.Cut(example, "```")
	unindented := strings.ReplaceAll(string(source), "\n\t", "\n")
	if pageErr != nil || sourceErr != nil || !found || !strings.Contains(unindented, "Example_shippedModel() {\n"+example+"}") {
		t.Errorf("the Go example in docs/runtimes.md is not Example_shippedModel (%v, %v)", pageErr, sourceErr)
	}
}

func TestRuntimesPagePythonExamples(t *testing.T) {
	for _, program := range pytest.Examples(t, "docs/runtimes.md") {
		_, want, found := strings.Cut(program, "# prints ")
		if got := pytest.Script(t, ".", program); !found || got != want {
			t.Errorf("%sprinted %s", program, got)
		}
	}
}

// The files in testdata/ stand for those that users have kept, so none is ever written again.
func TestEveryClaimVersionStillVerifies(t *testing.T) {
	for version := 1; version <= claim.Version; version++ {
		path := filepath.Join("testdata", fmt.Sprintf("claim-v%d.onnx", version))
		file, err := os.ReadFile(path)
		if err != nil || !strings.Contains(string(file), fmt.Sprintf(`{"version":%d,`, version)) {
			t.Fatalf("keep a small file of claim version %d at %s (%v)", version, path, err)
		}
		report, err := relu2onnx.Verify(t.Context(), path)
		if err != nil || report.Verdict == verify.Refuted || report.Bound == nil {
			t.Errorf("%s: %v, %+v", path, err, report)
		}
	}
}
