package relu2onnx

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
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

func TestArchitectureListsThePackagesInOrder(t *testing.T) {
	page, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	const module = "github.com/relu2onnx/relu2onnx"
	_, table, _ := strings.Cut(string(page), "## Packages")
	table, _, _ = strings.Cut(table, "\n## ")
	var order []string
	for _, row := range regexp.MustCompile("(?m)^\\| (`.*?) \\|").FindAllStringSubmatch(table, -1) {
		for name := range strings.SplitSeq(row[1], ", ") {
			order = append(order, path.Join(module, strings.Trim(name, "`")))
		}
	}
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if count := strings.Count(string(listing), "\n"); err != nil || count != len(order) {
		t.Errorf("the page lists %d of %d packages (%v)", len(order), count, err)
	}
	for line := range strings.Lines(string(listing)) {
		names := strings.Fields(line)
		place := slices.Index(order, names[0])
		if place < 0 {
			t.Errorf("the page lacks %s", names[0])
			continue
		}
		for _, imported := range names[1:] {
			if slices.Contains(order[place:], imported) {
				t.Errorf("%s imports %s, which the page lists after it", names[0], imported)
			}
		}
	}
}
