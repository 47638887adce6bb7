package relu2onnx_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx"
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
