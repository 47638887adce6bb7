package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/relu2onnx/relu2onnx/internal/base/unpack"
	"github.com/relu2onnx/relu2onnx/internal/limits"
)

// maxPiped is far below the limit of a file, because a pipe's length shows only once it is in memory.
const maxPiped = 128 << 20

var (
	errTooLarge = errors.New("it is larger than the 2 GB that ONNX allows")
	errTooLong  = fmt.Errorf("a pipe or device may give at most %d MiB: save the model in a file", maxPiped>>20)
)

// ReadFile returns the contents of a file or pipe, unpacked if they are gzip, unless they are
// too long to be an ONNX model.
func ReadFile(path string) ([]byte, error) {
	data, err := readFile(path)
	if err == nil {
		data, err = unpack.Bytes(data)
	}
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
	if !info.Mode().IsRegular() {
		return readPipe(file)
	}
	if info.Size() > limits.FileBytes {
		return nil, errTooLarge
	}
	contents := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	size, err := contents.ReadFrom(io.LimitReader(file, limits.FileBytes+1))
	if size > limits.FileBytes {
		return nil, errTooLarge
	}
	return contents.Bytes(), err
}

// readPipe keeps pieces, since a buffer that doubles would take several times the limit.
func readPipe(pipe io.Reader) ([]byte, error) {
	const piece = 1 << 20
	var pieces [][]byte
	for len(pieces) <= maxPiped/piece {
		next := make([]byte, piece)
		size, err := io.ReadFull(pipe, next)
		pieces = append(pieces, next[:size])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return bytes.Join(pieces, nil), nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, errTooLong
}
