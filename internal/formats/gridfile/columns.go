package gridfile

import (
	"regexp"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
)

const chooseColumns = "name the outputs with Values and the inputs with Inputs, or give their numbers"

// divide returns the columns that are inputs and those that are outputs.
func divide(s *sheet.Sheet, o Options) (inputs, outputs []int, err error) {
	chosen, err := s.Pick(o.chosen())
	if err != nil {
		return nil, nil, err
	}
	inputs, outputs = chosen[:len(o.Inputs)], chosen[len(o.Inputs):]
	others, err := otherColumns(s, inputs, outputs)
	if err != nil {
		return nil, nil, err
	}
	if len(outputs) == 0 && len(others) > 0 {
		others, outputs = others[:len(others)-1], others[len(others)-1:]
	}
	if len(inputs) == 0 {
		inputs = others
	}
	if len(inputs) == 0 || len(outputs) == 0 || len(outputs) > grid.MaxOutputs {
		return nil, nil, sheet.Advise("the columns give %d inputs and %d outputs, and there must be 1 to %d and 1 to %d: "+chooseColumns,
			len(inputs), len(outputs), grid.MaxInputs, grid.MaxOutputs)
	}
	return inputs, outputs, nil
}

// otherColumns returns the columns of numbers that are not chosen. It leaves out remarks and
// row numbers, and refuses a column that could be either those or data.
func otherColumns(s *sheet.Sheet, inputs, outputs []int) (others []int, err error) {
	last := s.Width() - 1 // of the columns with a number
	for last > 0 && !slices.ContainsFunc(s.Column(last), sheet.IsNumber) {
		last--
	}
	for _, column := range span(s) {
		if slices.Contains(inputs, column) || slices.Contains(outputs, column) || column == 0 && s.HasRowNumbers() {
			continue
		}
		cells, unnamed := s.Column(column), s.Header.Cells != nil && s.Header.Cell(column) == ""
		hasNumber := slices.ContainsFunc(cells, sheet.IsNumber)
		isMostly := func(kind func(string) bool) bool { return 2*sheet.Count(cells, kind) >= len(cells) }
		// A column that is no input matters only if it is the last, and so the output.
		mayBeInput := len(inputs) == 0 && (len(outputs) == 0 || column < slices.Max(outputs) || others == nil)
		mayBeOutput := len(outputs) == 0 && column >= last
		switch {
		case hasNumber && !unnamed:
			others = append(others, column)
		case !mayBeInput && !mayBeOutput || unnamed && !hasNumber:
		case unnamed:
			return nil, sheet.Advise("column %d has no name, and could be data or the labels of the rows: "+chooseColumns, column+1)
		case cells == nil:
			return nil, sheet.Advise("column %d is empty: fill it in, or to leave it out, "+chooseColumns, column+1)
		case isMostly(sheet.IsMeantNumber) || mayBeOutput && isMostly(quantity.MatchString):
			return nil, sheet.Advise("column %d could be data, but %.40q is not a number: write it as plain numbers, or to leave it out, "+chooseColumns, column+1, cells[0])
		}
	}
	return others, nil
}

// quantity matches what has a number in it, or stands for 0 or 1.
var quantity = regexp.MustCompile(`(?i)\d|^(true|false|yes|no|on|off)$`)

// span returns the columns of the table.
func span(s *sheet.Sheet) []int {
	if s.Header.Cells != nil {
		return sheet.Span(0, len(s.Header.Cells))
	}
	// The next row shows whether the first lacks a cell at either end.
	first := slices.IndexFunc(s.Ahead, sheet.Record.HasPoint)
	r, next := s.Ahead[first], s.Ahead[min(first+1, len(s.Ahead)-1)]
	if !next.HasPoint() {
		next = r
	}
	return sheet.Span(min(r.Indent(), next.Indent()), max(len(r.Cells), len(next.Cells)))
}
