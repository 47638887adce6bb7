package gridfile

import (
	"math"
	"slices"
	"strconv"

	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
)

// statesSizes reports whether the first row of the columns could give the number of rows below
// it, and then that of their columns, inputs or outputs. The other way round it is too like a
// point, unless there are fractions below.
func statesSizes(top sheet.Record, columns []column) bool {
	below, width := len(columns[0].numbers)-1, len(top.Cells)
	if below < 2 {
		return false
	}
	if rows := strconv.Itoa(below); top.Cell(0) != rows {
		return slices.Equal(top.Cells, []string{strconv.Itoa(width), rows}) && slices.ContainsFunc(columns, hasFraction)
	}
	return !slices.ContainsFunc(top.Cells[1:], func(cell string) bool {
		size, err := strconv.Atoi(cell)
		return err != nil || size < 1 || size > width && size != below
	})
}

func hasFraction(c column) bool {
	return slices.ContainsFunc(c.numbers, func(v float64) bool { return v != math.Trunc(v) })
}
