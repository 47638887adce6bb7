package relu2onnx

import (
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// onlyMath imports no other package, as the limits need none.
type onlyMath struct{ types.Importer }

func (o onlyMath) Import(path string) (*types.Package, error) {
	if path != "math" {
		return nil, os.ErrNotExist
	}
	return o.Importer.Import(path)
}

// constants returns the constants of the package in a folder, exported or not.
func constants(t *testing.T, folder string, imports types.Importer) map[string]constant.Value {
	paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	positions, files := token.NewFileSet(), []*ast.File(nil)
	for _, path := range paths {
		file, err := parser.ParseFile(positions, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(path, "_test.go") {
			files = append(files, file)
		}
	}
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: imports, IgnoreFuncBodies: true, Error: func(error) {}}
	_, _ = config.Check(folder, positions, files, info) // it goes on past the missing imports
	values := map[string]constant.Value{}
	for name, object := range info.Defs {
		if c, ok := object.(*types.Const); ok {
			values[name.Name] = c.Val()
		}
	}
	return values
}

func TestDocumentedLimitsAreTheConstants(t *testing.T) {
	page, err := os.ReadFile("docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m) ([0-9,e]+) \\| `([a-z/]+)\\.(\\w+)` \\|$").FindAllStringSubmatch(string(page), -1)
	if want := strings.Count(string(page), "\n|") - 2; len(rows) != want {
		t.Fatalf("%d of %d rows have a number and a constant", len(rows), want)
	}
	imports, packages := onlyMath{importer.Default()}, map[string]map[string]constant.Value{}
	for _, row := range rows {
		stated, folder, name := constant.MakeFromLiteral(strings.ReplaceAll(row[1], ",", ""), token.FLOAT, 0), row[2], row[3]
		if packages[folder] == nil {
			packages[folder] = constants(t, folder, imports)
		}
		if got := packages[folder][name]; got == nil || !constant.Compare(got, token.EQL, stated) {
			t.Errorf("%s.%s is %v, and docs/limits.md says %s", folder, name, got, row[1])
		}
	}
}
