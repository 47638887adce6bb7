// Package unpack gives the contents of a file as it is distributed: plain, or packed with gzip.
package unpack

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

// maxBytes limits what a packed file may unpack to.
const maxBytes = 1 << 30

const (
	gzipMagic  = "\x1f\x8b\x08"
	lfsPointer = "version https://git-lfs."
)

var (
	errTooLarge = fmt.Errorf("it unpacks to over %d GiB: unpack it first, with gunzip", maxBytes>>30)
	errPointer  = errors.New("it is a Git LFS pointer, and not the file that it stands for: fetch that with git lfs pull")
)

// Reader returns the contents of a file, and whether they are packed. It refuses a Git LFS pointer.
func Reader(file io.Reader) (contents io.Reader, packed bool, err error) {
	buffer := bufio.NewReader(file)
	switch start, err := buffer.Peek(len(lfsPointer)); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, false, err
	case string(start) == lfsPointer:
		return nil, false, errPointer
	case !bytes.HasPrefix(start, []byte(gzipMagic)):
		return buffer, false, nil
	}
	stream, err := gzip.NewReader(buffer)
	if err != nil {
		return nil, true, damaged(err)
	}
	return &limited{stream, maxBytes}, true, nil
}

// RefusePointer returns an error if a file that is read in parts is a Git LFS pointer.
func RefusePointer(file io.ReaderAt) error {
	start := make([]byte, len(lfsPointer))
	if n, _ := file.ReadAt(start, 0); string(start[:n]) == lfsPointer { // the next read meets any fault again
		return errPointer
	}
	return nil
}

// Size returns the length of a file's contents, in constant memory.
func Size(file io.Reader) (int64, error) {
	contents, _, err := Reader(file)
	if err != nil {
		return 0, err
	}
	return io.Copy(io.Discard, contents)
}

// Bytes is [Reader] for a file in memory. It measures first, so one past the limit takes no memory.
func Bytes(file []byte) ([]byte, error) {
	contents, packed, err := Reader(bytes.NewReader(file))
	if err != nil || !packed {
		return file, err
	}
	size, err := Size(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	unpacked := make([]byte, size)
	_, err = io.ReadFull(contents, unpacked)
	return unpacked, err
}

type limited struct {
	stream *gzip.Reader
	room   int
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.stream.Read(p)
	switch l.room -= n; {
	case l.room < 0:
		return 0, errTooLarge
	case err != nil && !errors.Is(err, io.EOF):
		return n, damaged(err)
	}
	return n, err
}

// damaged wraps nothing, so that no reader takes it for the end of the file.
func damaged(err error) error {
	return errors.New("it is gzip, but truncated or damaged (" + err.Error() + "): copy it again")
}
