package relu2onnx

import (
	"os/exec"
	"strings"
	"testing"
)

func TestImportRules(t *testing.T) {
	for _, rule := range []struct {
		why       string
		packages  []string
		forbidden []string
	}{
		{"a builder's mistake could hide itself", []string{"./verify/..."}, []string{"github.com/relu2onnx/relu2onnx/build"}},
		{"a program that only builds would link a runtime", []string{"./build/...", "./export"}, []string{"gorgonia.org", "github.com/owulveryck/onnx-go"}},
	} {
		listing, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, rule.packages...)...).Output()
		if err != nil || !strings.Contains(string(listing), "relu2onnx/network\n") {
			t.Fatalf("go list -deps %v gave %v and %q", rule.packages, err, listing)
		}
		for dependency := range strings.FieldsSeq(string(listing)) {
			for _, prefix := range rule.forbidden {
				if strings.HasPrefix(dependency+"/", prefix+"/") {
					t.Errorf("%v import %s, so %s", rule.packages, dependency, rule.why)
				}
			}
		}
	}
}
