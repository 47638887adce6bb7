package gridfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/base/unpack"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
)

// Layout is how a CSV file arranges a grid. The zero value leaves it to be found.
type Layout string

// The layouts.
const (
	Long   Layout = "long"
	Matrix Layout = "matrix"
)

// Options say how to read a grid. The zero value finds all that it safely can.
type Options struct {
	// Values are the columns that are outputs, each by its name in the header or by its
	// number from 1. The default is the last one.
	Values []string
	// Inputs are the columns that are inputs, likewise. The default is all the others.
	Inputs  []string
	Layout  Layout
	Decimal sheet.Decimal
	// Frame's Header is, for a [Matrix], the row of its labels.
	Frame sheet.Frame
	// Fill is the rule for the values that the table lacks.
	Fill Fill
}

func (o Options) chosen() []string { return slices.Concat(o.Inputs, o.Values) }

// Load reads the grid in a CSV file and interpolates it. Its errors name the file.
func Load(ctx context.Context, path string, options Options, rule grid.Interpolation) (*grid.Lookup, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	g, err := Read(ctx, file, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return grid.NewLookup(g, rule)
}

// Read reads a valid grid from CSV. Each number becomes the nearest float64.
func Read(ctx context.Context, file io.Reader, o Options) (*grid.Grid, error) {
	switch {
	case o.Layout != "" && o.Layout != Long && o.Layout != Matrix:
		return nil, fmt.Errorf("there is no layout %.40q: use %s or %s", o.Layout, Long, Matrix)
	case o.Fill != "" && o.Fill != Extend && o.Fill != Hold:
		return nil, fmt.Errorf("there is no rule %.40q to fill by: use %s or %s", o.Fill, Extend, Hold)
	case o.Layout == Matrix && len(o.chosen()) > 0:
		return nil, sheet.Advise("a matrix has no columns to name: leave out Inputs and Values")
	case o.Layout == Matrix && o.Frame.Header > 0 && o.Frame.Skip > o.Frame.Header:
		return nil, sheet.Advise("a matrix goes on right below its labels: remove the rows between, and leave out Skip")
	}
	s, err := open(file, o.Frame, o.Decimal)
	if err != nil {
		return nil, err
	}
	if err := refuseAxesAbove(s); err != nil && o.Frame == (sheet.Frame{}) {
		return nil, err
	}
	namesRow, mayBeByRow := hasCurveInRow(s, o.chosen())
	g, err := readEitherLayout(ctx, s, o)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && namesRow && mayBeByRow:
		return nil, errors.New("the names label rows, so each row seems to be a curve: " + transpose)
	case err != nil && mayBeByRow:
		return nil, sheet.Extend(err, "; if each row is a curve, "+transpose)
	case err != nil:
		return nil, err
	}
	if err = g.Validate(); errors.Is(err, grid.ErrOnePoint) {
		err = sheet.Extend(err, ", or name the other inputs with Inputs")
	}
	return g, err
}

// open is [sheet.Open] for a file that may be packed.
func open(file io.Reader, frame sheet.Frame, decimal sheet.Decimal) (*sheet.Sheet, error) {
	contents, _, err := unpack.Reader(file)
	if err != nil {
		return nil, err
	}
	return sheet.Open(contents, frame, decimal)
}

func readEitherLayout(ctx context.Context, s *sheet.Sheet, o Options) (*grid.Grid, error) {
	if err := s.TakeNamedHeader(o.chosen()); err != nil {
		return nil, err
	}
	if o.Layout != Matrix {
		s.TakeHeaderBelowTitles()
	}
	first := slices.IndexFunc(s.Ahead, sheet.Record.HasPoint)
	switch {
	case first < 0:
		return nil, s.Failure(refuseWithoutPoints(s))
	case o.Layout == Matrix && s.Header.Cells != nil:
		return readMatrix(ctx, s, s.Header, 0, o)
	case o.Layout == Matrix && s.SeeksHeader() && first > 0 && isBelowLabels(s.Ahead[first], s.Ahead[first-1]):
		return nil, sheet.Advise("row %d could label the matrix, but not with numbers: write them as plain numbers, or give Header=%d if that row has the labels", s.Ahead[first-1].Row, s.Ahead[first].Row)
	case o.Layout == Matrix:
		return readMatrix(ctx, s, s.Ahead[first], first+1, o)
	case !s.SeeksHeader():
		return readLong(ctx, s, o)
	}
	// What starts with a number and is as wide as the first point is a faulty row, and the header is above it.
	top := s.Ahead[first]
	isRow := func(r sheet.Record) bool {
		return r.Row == top.Row || len(r.Cells) == len(top.Cells) && sheet.IsNumber(r.Cells[0])
	}
	header := s.FindHeader(slices.IndexFunc(s.Ahead, isRow), 2)
	matrix := o.Layout == "" && len(o.chosen()) == 0 && isMatrix(s.Ahead, header, first)
	if matrix && !top.IsNumbering() {
		return readMatrix(ctx, s, top, first+1, o)
	} else if matrix {
		s.Ahead, header = s.Ahead[first:], -1
	}
	if err := s.Start(header, 2); err != nil && matrix {
		return nil, sheet.Advise("row %d could label a matrix, or be the header 0,1,... that pandas writes: give Layout=matrix if it is a matrix, or Header=%[1]d if it is the header", top.Row)
	} else if err != nil {
		return nil, err
	}
	return readLong(ctx, s, o)
}

// refuseWithoutPoints names a cell that was meant for a number, if there is one.
func refuseWithoutPoints(s *sheet.Sheet) error {
	for _, r := range s.Ahead {
		column := slices.IndexFunc(r.Cells, func(cell string) bool { return !sheet.IsNumber(cell) && sheet.IsMeantNumber(cell) })
		if column >= 0 && r.IsData() {
			return fmt.Errorf("%s: %.40q is not a number: write the column as plain numbers", sheet.Place(r.Row, column), r.Cells[column])
		}
	}
	return errors.New("no row near the start has two numbers: give a row for each point, with its inputs and then its value")
}

// maxCells lets the largest grid have all its inputs beside each value.
const maxCells = (grid.MaxInputs + 1) * grid.MaxValues

// column is the numbers in a column of a file.
type column struct {
	index   int // from 0
	numbers []float64
}

// readColumns reads the rest of a sheet, whose rows each end in so many of a grid's values. With a rule
// to fill by, those may be missing, and are then NaN. It also returns the line of each row.
func readColumns(ctx context.Context, rows *sheet.Rows, values int, fill Fill) (columns []column, lines []int, err error) {
	for _, index := range rows.Chosen {
		columns = append(columns, column{index: index})
	}
	inputs := len(columns) - values
	rows.Values, rows.Holes = values, fill != ""
	for row := make([]float64, len(columns)); ; {
		line, err := rows.Read(row)
		if errors.Is(err, io.EOF) {
			return columns, lines, nil
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		if lines = append(lines, line); len(lines)*values > grid.MaxValues || len(lines)*len(row) > maxCells {
			return nil, nil, grid.ErrTooLarge
		}
		for j, v := range row {
			if isHole := j >= inputs && math.IsNaN(v); isHole && fill == "" {
				return nil, nil, sheet.Extend(refuseOutOfRange(line, columns[j].index, v), sheet.OrFill)
			} else if !isHole && grid.IsOutOfRange(v) {
				return nil, nil, refuseOutOfRange(line, columns[j].index, v)
			}
			columns[j].numbers = append(columns[j].numbers, v+0) // not -0
		}
	}
}

func refuseOutOfRange(row, column int, v float64) error {
	return fmt.Errorf("%s: the value is %v: give a number of size at most %g", sheet.Place(row, column), v, grid.MaxMagnitude)
}
