package relu2onnx

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestImportRules holds the order of the packages. A folder stands for all that is under it, and
// an import counts even if it is indirect.
func TestImportRules(t *testing.T) {
	const foundations = "internal interval formula network claim table"
	rules := []struct{ folders, forbidden, why string }{
		{"internal/base", "internal/maths network claim internal/analysis internal/formats internal/runtimes", "it knows nothing of the product"},
		{"internal/maths", "network claim internal/analysis internal/formats internal/runtimes", "the mathematics knows nothing of networks"},
		{"network claim internal/analysis", "internal/formats internal/runtimes", "what is proved does not depend on how it is read or run"},
		{"internal/formats", "internal/runtimes", "files do not depend on who runs them"},
		{foundations, "export importer build verify", "the foundations come first"},
		{"export importer", "build verify", "files do not depend on who makes or checks them"},
		{"importer", "export", "the reader must not repeat a mistake of the writer"},
		{"internal/formats/chainfile", "network/graph", "the reader that a proof relies on stays small"},
		{"internal/analysis", "encoding/csv", "what is proved of a table does not depend on how it was read"},
		{"verify", "build", "a builder's mistake must not hide itself"},
		{"build", "verify", "the verifier's mistake must not become a builder's"},
		{foundations + " export importer build", "gorgonia.org github.com/owulveryck/onnx-go", "a program that only builds links no runtime"},
		{foundations + " export importer build verify models cmd", "internal/testkit", "that is for tests"},
	}
	dependencies := listDependencies(t)
	for _, rule := range rules {
		for folder := range strings.FieldsSeq(rule.folders) {
			found := false
			for name, imports := range dependencies {
				if !isUnder(name, folder) || isUnder(name, "internal/testkit") {
					continue
				}
				found = true
				for forbidden := range strings.FieldsSeq(rule.forbidden) {
					if slices.ContainsFunc(imports, func(imported string) bool { return isUnder(imported, forbidden) }) {
						t.Errorf("%s imports from %s, but %s", name, forbidden, rule.why)
					}
				}
			}
			if !found {
				t.Errorf("there is no package under %s", folder)
			}
		}
	}
}

func isUnder(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }

// listDependencies returns what each package links. Our own are named by their folders.
func listDependencies(t *testing.T) map[string][]string {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	dependencies := map[string][]string{}
	for line := range strings.Lines(string(listing)) {
		names := strings.Fields(strings.ReplaceAll(line, "github.com/relu2onnx/relu2onnx/", ""))
		dependencies[names[0]] = names[1:]
	}
	return dependencies
}
