package importer

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/relu2onnx/relu2onnx/internal/base/unpack"
	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/limits"
)

// A store reads the constant tensors of a file.
type store struct {
	room     *allowance
	dir      string           // the only folder that may hold external data, or ""
	external int64            // the bytes read from there
	earned   map[string]int64 // the bytes of each external file that have added to the allowance
}

// load requires a tensor whose data fills its shape exactly.
func (s *store) load(t *onnxpb.Tensor) *tensor {
	x := &tensor{kind: t.GetDataType(), encoding: encodings[t.GetDataType()]}
	if x.encoding == nil {
		refuse("the type %v is not supported", x.kind)
	}
	x.shape = chainfile.StoredShape(t)
	length := int64(x.shape.Size()) * int64(x.encoding.width)
	if x.raw = chainfile.Inline(t, x.encoding.width); t.GetDataLocation() != onnxpb.Tensor_DEFAULT {
		x.raw = s.readExternal(t.ExternalData, length)
	}
	if int64(len(x.raw)) != length {
		refuse("its %d bytes of %v do not make the shape %v: export the model again", len(x.raw), x.kind, x.shape)
	}
	return x
}

// externalFiles returns the paths of the files in folder that the graph's tensors name.
func externalFiles(g *onnxpb.Graph, folder string) []string {
	var paths []string
	add := func(t *onnxpb.Tensor) {
		for _, entry := range t.GetExternalData() {
			if entry.GetKey() == "location" && filepath.IsLocal(entry.GetValue()) {
				paths = append(paths, filepath.Join(folder, entry.GetValue()))
			}
		}
	}
	for _, t := range g.Initializer {
		add(t)
	}
	for _, node := range g.Node {
		for _, a := range node.Attribute {
			add(a.T)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (s *store) readExternal(entries []*onnxpb.Entry, length int64) []byte {
	fields := chainfile.ByName("external data key", entries, (*onnxpb.Entry).GetKey)
	count := func(key string, otherwise int64) int64 {
		if fields[key] == nil {
			return otherwise
		}
		n, err := strconv.ParseInt(fields[key].GetValue(), 10, 64)
		if err != nil || n < 0 {
			refuse("the %s of its external data is %s, and must be a count of bytes", key, quote(fields[key].GetValue()))
		}
		return n
	}
	location, offset := filepath.Clean(fields["location"].GetValue()), count("offset", 0)
	switch s.external += length; {
	case s.dir == "":
		refuse("it has external data, which cannot be read here: save the model with its weights inside")
	case !filepath.IsLocal(location):
		refuse("its external data %s must lie inside the model's folder", quote(location))
	case count("length", length) != length:
		refuse("its external data has %d bytes, and its shape needs %d", count("length", length), length)
	case s.external > limits.FileBytes:
		refuse("the model has over 2 GB of external data")
	}
	raw, err := s.readPart(location, offset, length)
	if err != nil {
		refuse("cannot read its external data %s: %w: keep that file, whole, beside the model", quote(location), cmp.Or(errors.Unwrap(err), err))
	}
	return raw
}

// readPart reads from a regular file, and follows no link out of the folder.
func (s *store) readPart(name string, offset, length int64) ([]byte, error) {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close() //nolint:errcheck // Nothing was written.
	info, err := root.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // Nothing was written.
	if err := unpack.RefusePointer(file); err != nil {
		refuse("cannot read its external data %s: %w", quote(name), err)
	}
	if offset > info.Size()-length {
		return nil, io.ErrUnexpectedEOF
	}
	// External data earns its allowance as the file's own bytes do, but tensors that overlap earn it once.
	earned := min(length, max(info.Size()-s.earned[name], 0))
	s.earned[name] += earned
	s.room.Earn(earned)
	s.room.Take(int(length), 1)
	raw := make([]byte, length)
	_, err = file.ReadAt(raw, offset)
	return raw, err
}
