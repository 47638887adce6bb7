package table

import (
	"errors"
	"io"

	"github.com/relu2onnx/relu2onnx/internal/formats/npy"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
)

// csvSource yields the rows of a sheet in batches, as an array does.
type csvSource[T Float] struct {
	rows  *sheet.Rows
	row   []float64
	lines []int // in the file, for each row of the last batch
}

func openCSV[T Float](file io.Reader, want Columns) (npy.Source[T], error) {
	wanted := want.Names
	if want.Inputs != nil {
		wanted = want.Inputs
	}
	s, err := sheet.Open(file, want.Frame, want.Decimal, wanted...)
	if err != nil {
		return nil, err
	}
	rows, err := s.Match(want.Count, want.Names, want.Inputs)
	if err != nil {
		return nil, err
	}
	rows.EveryRow = !want.SkipEmpty
	return &csvSource[T]{rows: rows, row: make([]float64, want.Count)}, nil
}

func (c *csvSource[T]) Read(values []T) (int, error) {
	for c.lines = c.lines[:0]; len(values) > 0; values = values[len(c.row):] {
		line, err := c.rows.Read(c.row)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, err
		}
		c.lines = append(c.lines, line)
		for j, v := range c.row {
			values[j] = T(v)
		}
	}
	return len(c.lines), nil
}

func (c *csvSource[T]) Place(row, column int) string {
	return sheet.Place(c.lines[row], c.rows.Chosen[column])
}

func (c *csvSource[T]) Close() error { return nil }
