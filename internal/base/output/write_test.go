package output_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/base/output"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
)

func write(path string, data []byte) error { return output.Write(output.File{Path: path, Data: data}) }

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %.20q, %v, want %q", path, got, err, want)
	}
}

func wantEntries(t *testing.T, folder string, want int) {
	t.Helper()
	if entries, err := os.ReadDir(folder); err != nil || len(entries) != want {
		t.Errorf("the folder holds %v, %v, want %d entries", entries, err, want)
	}
}

func TestWriteFileCreatesAndReplaces(t *testing.T) {
	t.Chdir(t.TempDir())
	must.Succeed(t, output.CheckWritable("model.onnx"))
	wantEntries(t, ".", 0)
	for _, text := range []string{"the first", "second"} {
		must.Succeed(t, write("model.onnx", []byte(text)))
		must.Succeed(t, output.CheckWritable("model.onnx"))
		wantFile(t, "model.onnx", text)
		wantEntries(t, ".", 1)
	}
}

func TestBadPathsAreRefused(t *testing.T) {
	folder := t.TempDir()
	locked := filepath.Join(folder, "locked")
	must.Succeed(t, os.WriteFile(locked, []byte("old"), 0o444))
	for path, want := range map[string]string{
		"":                                    "the name is empty",
		folder:                                "it is a folder",
		locked:                                "it is read-only",
		filepath.Join(locked, "a"):            "cannot write",
		filepath.Join(folder, "missing", "a"): "cannot write",
		filepath.Join(folder, "missing") + string(filepath.Separator): "cannot write",
	} {
		must.Fail(t, output.CheckWritable(path), want)
		must.Fail(t, write(path, []byte("new")), want)
	}
	wantFile(t, locked, "old")
	wantEntries(t, folder, 1)
}

func TestFilesAppearTogetherOrNotAtAll(t *testing.T) {
	folder := t.TempDir()
	first, second := filepath.Join(folder, "first"), filepath.Join(folder, "second")
	must.Succeed(t, output.Write(output.File{Path: first, Data: []byte("a")}, output.File{Path: second, Data: []byte("b")}))
	if output.Write(output.File{Path: first}, output.File{Path: filepath.Join(folder, "no", "third")}, output.File{Path: second}) == nil {
		t.Error("a file was written to a folder that does not exist")
	}
	wantFile(t, first, "a")
	wantFile(t, second, "b")
	wantEntries(t, folder, 2)
}

func TestNamesOfOtherFormatsAreRefused(t *testing.T) {
	for _, path := range []string{"a.c", "a.lp", "a.TFLite", "a.pt", "a.json", "a.onnx.gz", "a.csv", "a.png", "a.txt"} {
		must.Fail(t, output.CheckExtension(path, ".onnx", ".nnet"), "end the name in .onnx or .nnet")
	}
	for _, path := range []string{"a.onnx", "a.ONNX", "a.nnet", "a", "a.c/model", "eps0.001", "net.v2", "a.onnx.tmp", "tmp.Xq3kZ81bLw"} {
		must.Succeed(t, output.CheckExtension(path, ".onnx", ".nnet"))
	}
}

func TestOnlyNewAndEmptyFoldersAreRemoved(t *testing.T) {
	old := t.TempDir()
	for _, keep := range []bool{false, true} {
		end, err := output.MakeFolder(filepath.Join(old, "a", "b"))
		if err == nil && keep {
			err = os.WriteFile(filepath.Join(old, "a", "b", "file"), nil, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		end()
		if entries, err := os.ReadDir(old); err != nil || (len(entries) == 1) != keep {
			t.Errorf("the folder holds %v, %v", entries, err)
		}
	}
}
