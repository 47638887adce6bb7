package importer_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestExternalData(t *testing.T) {
	outside := t.TempDir()
	folder := filepath.Join(outside, "model")
	must.Succeed(t, os.MkdirAll(filepath.Join(folder, "sub"), 0o700))
	var weights []byte
	inline, err := importer.Decode(edited(t, network.Float32, func(f file) { weights = f.tensor("W1").RawData }))
	must.Succeed(t, err)
	for _, dir := range []string{outside, filepath.Join(folder, "sub")} {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, "data"), slices.Concat([]byte("skip"), weights), 0o600))
	}
	must.Succeed(t, os.WriteFile(filepath.Join(folder, "pointer"), []byte("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 28\n"), 0o600))
	must.Succeed(t, os.Symlink(filepath.Join(outside, "data"), filepath.Join(folder, "link")))
	for _, c := range []struct{ location, offset, length, want string }{
		{"sub/data", "4", "24", ""},
		{"./sub/../sub/data", "4", "24", ""},
		{"../data", "4", "24", "must lie inside the model's folder"},
		{filepath.Join(outside, "data"), "4", "24", "must lie inside the model's folder"},
		{"link", "4", "24", "escapes"},
		{"pointer", "4", "24", "git lfs pull"},
		{"sub", "4", "24", "not a regular file"},
		{"lost", "4", "24", `cannot read its external data "lost"`},
		{"sub/data", "5", "24", "unexpected EOF"},
		{"sub/data", "-4", "24", "must be a count of bytes"},
		{"sub/data", "4", "20", "its shape needs 24"},
	} {
		path := filepath.Join(folder, "model.onnx")
		must.Succeed(t, os.WriteFile(path, edited(t, network.Float32, func(f file) {
			w := f.tensor("W1")
			w.RawData, w.DataLocation = nil, onnxpb.Tensor_EXTERNAL.Enum()
			w.ExternalData = []*onnxpb.Entry{
				{Key: new("location"), Value: &c.location}, {Key: new("offset"), Value: &c.offset}, {Key: new("length"), Value: &c.length},
			}
		}), 0o600))
		m, err := importer.Load(path, importer.Options{})
		if c.want != "" {
			must.Fail(t, err, c.want)
		} else if must.Succeed(t, err); m.Graph.Digest() != inline.Graph.Digest() {
			t.Errorf("the weights from %s differ", c.location)
		} else if want := []string{path, filepath.Join(folder, "sub", "data")}; !slices.Equal(m.Files, want) {
			t.Errorf("got the files %q, want %q", m.Files, want)
		}
	}
}
