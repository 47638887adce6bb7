package npy

import (
	"encoding/binary"
	"fmt"
	"io"
)

// writtenHeaderBytes is the length of every header that we write.
const writtenHeaderBytes = 128

// Writer writes an array of T with two axes.
type Writer[T Float] struct {
	File   io.WriterAt
	Width  int
	values int64
}

// Columns returns the length of a row.
func (w *Writer[T]) Columns() int { return w.Width }

func (w *Writer[T]) Write(values []T) error {
	_, err := w.File.WriteAt(bytesOf(values), writtenHeaderBytes+w.values*int64(SizeOf[T]()))
	w.values += int64(len(values))
	return err
}

// Finish writes the header, which counts the rows.
func (w *Writer[T]) Finish() error {
	start := binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), writtenHeaderBytes-10)
	dict := fmt.Sprintf("{'descr': '%cf%d', 'fortran_order': False, 'shape': (%d, %d), }", nativeOrder, SizeOf[T](), w.values/int64(w.Width), w.Width)
	_, err := w.File.WriteAt(fmt.Appendf(start, "%-*s\n", writtenHeaderBytes-len(start)-1, dict), 0)
	return err
}
