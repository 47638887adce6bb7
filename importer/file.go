package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/relu2onnx/relu2onnx/internal/onnxpb"
)

var errTooLarge = errors.New("it is larger than the 2 GB that ONNX allows")

// ReadFile returns the contents of a file or pipe, unless they are too long to
// be an ONNX model.
func ReadFile(path string) ([]byte, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("importer: cannot read %q: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return data, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // Nothing was written.
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > onnxpb.MaxSize {
		return nil, errTooLarge
	}
	contents := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	size, err := contents.ReadFrom(io.LimitReader(file, onnxpb.MaxSize+1))
	if size > onnxpb.MaxSize {
		return nil, errTooLarge
	}
	return contents.Bytes(), err
}
