package table

import (
	"bufio"
	"encoding/csv"
	"io"
	"strconv"

	"github.com/relu2onnx/relu2onnx/internal/formats/npy"
)

// Writer takes the rows of a table.
type Writer[T Float] interface {
	// Columns returns the length of a row.
	Columns() int
	// Write appends whole rows.
	Write(values []T) error
	// Finish completes the table. It leaves the file open.
	Finish() error
}

type csvWriter[T Float] struct {
	text    *bufio.Writer
	columns int
}

// NewCSVWriter returns a writer of CSV with the header y, or y1,y2,..., or else a name for each
// column. Each number has the digits to read back exactly, as a float64 too if T is float32.
func NewCSVWriter[T Float](file io.Writer, columns int, names ...string) Writer[T] {
	if file == nil || columns < 1 || len(names) != 0 && len(names) != columns {
		return badWriter[T]{}
	}
	w := &csvWriter[T]{bufio.NewWriterSize(file, 64<<10), columns}
	if len(names) > 0 {
		_ = csv.NewWriter(w.text).Write(names) // it shares w.text, which keeps any error
		return w
	}
	for j := range columns {
		name := []byte("y")
		if columns > 1 {
			name = strconv.AppendInt(name, int64(j+1), 10)
		}
		w.cell(name, j)
	}
	return w
}

func (w *csvWriter[T]) Columns() int { return w.columns }

func (w *csvWriter[T]) Write(values []T) error {
	for i, v := range values {
		w.cell(strconv.AppendFloat(w.text.AvailableBuffer(), float64(v), 'g', -1, 64), i%w.columns)
	}
	return w.text.Flush() // so that a later error leaves no half row
}

func (w *csvWriter[T]) cell(text []byte, column int) {
	end := byte(',')
	if column == w.columns-1 {
		end = '\n'
	}
	_, _ = w.text.Write(append(text, end)) // the buffer keeps its error for Flush
}

func (w *csvWriter[T]) Finish() error { return w.text.Flush() }

// NewNPYWriter returns a writer of an array of T with two axes.
func NewNPYWriter[T Float](file io.WriterAt, columns int) Writer[T] {
	if file == nil || columns < 1 {
		return badWriter[T]{}
	}
	return &npy.Writer[T]{File: file, Width: columns}
}

// badWriter stands for one that could not be made.
type badWriter[T Float] struct{}

func (badWriter[T]) Columns() int    { return 0 }
func (badWriter[T]) Write([]T) error { return errMissing }
func (badWriter[T]) Finish() error   { return errMissing }
