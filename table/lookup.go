package table

import (
	"context"
	"errors"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/formats/gridfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
)

type (
	// Grid has Variables that name its inputs, ascending Axes, and for each output the Values at
	// every combination of the axes' points, with the last input varying fastest. Where a file gave a point
	// values that differ, Values has the middle of their range, and Repeats has that range.
	Grid = grid.Grid
	// Lookup is a grid with a rule for reading it: the target of a claim about a table.
	Lookup = grid.Lookup
	// Interpolation is a rule for reading a grid between its points.
	Interpolation = grid.Interpolation
	// GridOptions say how to read a grid: Values and Inputs by name or number, Layout ("long" or
	// "matrix"), Decimal ('.' or ','), Frame, and the rule to Fill by ("extend" or "hold"). The zero value finds
	// all that it safely can.
	GridOptions = gridfile.Options
	// Frame says which rows of a CSV file are its table: the row of its Header, how many to Skip,
	// and whether to "skip" or "read" Comments that could be data.
	Frame = sheet.Frame
)

// The rules, the Header of a table that has none, and the limits of a [Grid].
const (
	Linear   = grid.Linear
	Cubic    = grid.Cubic
	NoHeader = sheet.NoHeader

	MaxInputs    = grid.MaxInputs
	MaxOutputs   = grid.MaxOutputs
	MaxValues    = grid.MaxValues
	MaxMagnitude = grid.MaxMagnitude
)

var errMissing = errors.New("table: give a context, and what to read or write")

// NewLookup checks a grid and interpolates it. The empty rule is [Linear].
func NewLookup(g *Grid, rule Interpolation) (*Lookup, error) { return grid.NewLookup(g, rule) }

// Load reads the grid in a CSV file and interpolates it. Its errors name the file.
func Load(ctx context.Context, path string, options GridOptions, rule Interpolation) (*Lookup, error) {
	if ctx == nil {
		return nil, errMissing
	}
	return gridfile.Load(ctx, path, options, rule)
}
