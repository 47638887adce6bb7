package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/relu2onnx/relu2onnx/formula"
)

// Layout is how a CSV file arranges a grid. The zero value leaves it to be found.
type Layout string

const (
	// Long has one row for each point, in any order: its inputs, then its outputs.
	Long Layout = "long"
	// Matrix has the first input down the first column, the second along the first row,
	// and one output where they cross.
	Matrix Layout = "matrix"
)

// GridOptions say how to read a grid. The zero value finds all that it safely can.
type GridOptions struct {
	// Values names the columns that are outputs. The default is the last one.
	Values []string
	// Inputs names the columns that are inputs. The default is all the others.
	Inputs  []string
	Layout  Layout
	Decimal Decimal
}

// ReadGrid reads a grid from a CSV file. Each number becomes the nearest float64.
// docs/fit.md has the rules.
func ReadGrid(ctx context.Context, file io.Reader, options GridOptions) (*Grid, error) {
	names := slices.Concat(options.Inputs, options.Values)
	switch {
	case options.Layout != "" && options.Layout != Long && options.Layout != Matrix:
		return nil, fmt.Errorf("table: there is no layout %s: use %s or %s", quote(string(options.Layout)), Long, Matrix)
	case options.Layout == Matrix && len(names) > 0:
		return nil, errors.New("table: a matrix has no columns to name: leave out --inputs and --values")
	}
	sheet, err := newSheet(file, options.Decimal, "")
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(sheet.ahead, record.hasPoint)
	if first < 0 {
		if sheet.err != nil && !errors.Is(sheet.err, io.EOF) {
			return nil, sheet.err
		}
		return nil, errors.New("table: no row near the start has two numbers: give a row for each point, with its inputs and then its value")
	}
	header := findHeader(sheet.ahead, first, names)
	var g *Grid
	if options.Layout == Matrix || options.Layout == "" && len(names) == 0 && isMatrix(sheet.ahead, header, first) {
		g, err = readMatrix(ctx, sheet, first)
	} else {
		g, err = readLong(ctx, sheet, header, first, options)
	}
	if err == nil {
		err = g.Validate()
	}
	if err != nil {
		return nil, err
	}
	return g, nil
}

func (r record) count(is func(cell string) bool) (count int) {
	for _, cell := range r.cells {
		if is(cell) {
			count++
		}
	}
	return count
}

func (r record) filled() int { return r.count(func(cell string) bool { return cell != "" }) }

// hasPoint reports whether the record has numbers enough for an input and an output.
func (r record) hasPoint() bool { return !r.isComment() && r.count(isNumber) >= 2 }

// findHeader returns the record that names the columns, or -1. Of several in a row, the
// later ones hold units or remarks.
func findHeader(records []record, first int, names []string) int {
	if len(names) > 0 {
		if i := slices.IndexFunc(records[:first+1], func(r record) bool {
			return !r.isNumbers() && r.filled() > 1 && !slices.ContainsFunc(names, func(name string) bool { return r.find(name) == nil })
		}); i >= 0 {
			return i
		}
	}
	header := -1
	for i, r := range slices.Backward(records[:first]) {
		switch {
		case r.filled() < 2 || r.count(isNumber) > 0 || r.count(failedNumber.MatchString) == r.filled():
		case r.isComment() && (header >= 0 || len(r.cells) != len(records[first].cells)):
		case header < 0 || r.row+1 == records[header].row && r.filled() >= records[header].filled():
			header = i
		}
	}
	return header
}

// isMatrix reports whether the first numbers are the labels of columns: they follow a
// corner that is no number, and no header spans them. Were they a faulty row in long form
// instead, the labels of the rows would repeat, which a matrix refuses.
func isMatrix(records []record, header, first int) bool {
	if first+1 == len(records) {
		return false
	}
	top, next := records[first], records[first+1]
	corner := next.indent()
	return top.indent() >= corner && !isNumber(top.cell(corner)) && isNumber(next.cell(corner)) &&
		(header < 0 || records[header].filled() < next.filled())
}

// maxCells lets the largest grid have all its inputs beside each value.
const maxCells = (MaxInputs + 1) * MaxValues

// rows holds chosen columns of a sheet.
type rows struct {
	columns []int     // in the file
	lines   []int     // in the file, of each row
	numbers []float64 // row by row
}

func (t *rows) at(row, column int) float64 { return t.numbers[row*len(t.columns)+column] }

// readRows reads the rest of a sheet, which may have at most so many rows.
func readRows(ctx context.Context, sheet *csvSheet, header record, columns []int, most int) (*rows, error) {
	const batch = 1 << 12
	most = min(most, maxCells/len(columns))
	sheet.numeric = columns
	source, t := csvSource[float64]{sheet: sheet, header: header, columns: columns}, &rows{columns: columns}
	buffer := make([]float64, max(batch/len(columns), 1)*len(columns))
	var pieces [][]float64 // a slice that grows would leave several times its size behind
	for {
		count, err := source.read(buffer)
		if err = cmp.Or(err, ctx.Err()); err != nil || count == 0 {
			t.numbers = slices.Concat(pieces...)
			return t, err
		}
		numbers := buffer[:count*len(columns)]
		if i := slices.IndexFunc(numbers, isWild); i >= 0 {
			return nil, wildError(source.place(i/len(columns), i%len(columns)), numbers[i])
		}
		if t.lines = append(t.lines, source.rows...); len(t.lines) > most {
			return nil, errTooLarge
		}
		pieces = append(pieces, slices.Clone(numbers))
	}
}

func wildError(at string, v float64) error {
	return fmt.Errorf("table: %s: the value is %v: give a number of size at most %g", at, v, MaxMagnitude)
}

// variables returns the names that a file gives its inputs, fit to be printed, or default
// ones if they are missing or do not tell the inputs apart.
func variables(cells []string) []string {
	const longest = 200
	names := make([]string, len(cells))
	for a, cell := range cells {
		names[a] = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(strings.TrimLeft(cell, "# "), "\ufffd"),
			func(r rune) bool { return !unicode.IsGraphic(r) }), " ")
		if names[a] == "" || len(names[a]) > longest || slices.Contains(names[:a], names[a]) {
			return formula.DefaultNames(len(cells))
		}
	}
	return names
}
