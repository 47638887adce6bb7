package gridfile

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// readLong reads a table with one row for each point, below the header if there is one.
func readLong(ctx context.Context, s *sheet.Sheet, o Options) (*grid.Grid, error) {
	s.PassUnits(false)
	inputs, outputs, err := divide(s, o)
	if err != nil {
		return nil, err
	}
	top, unchosen := s.Top(), len(o.chosen()) == 0
	rows, err := s.Rows(slices.Concat(inputs, outputs), s.Header.Cells == nil && unchosen)
	if err != nil {
		return nil, err
	}
	columns, lines, err := readColumns(ctx, rows, len(outputs), o.Fill)
	if err != nil {
		return nil, err
	}
	startIsStated := o.Frame.Header == sheet.NoHeader || o.Frame.Header > 0 && o.Frame.Skip > 0
	if !startIsStated && statesSizes(top, columns) {
		return nil, sheet.Advise("row %d could be a point, or the sizes of the table: give "+s.StartAt(top.Row)+" if it is a point, or "+s.StartAt(top.Row+1)+" if it is not", top.Row)
	}
	names := s.Header
	if names.IsNumbers() {
		names = sheet.Record{}
	}
	p := points{header: names, lines: lines, inputs: columns[:len(inputs)], outputs: columns[len(inputs):], fill: o.Fill}
	mayDrop := o.Inputs == nil && o.Values != nil
	g, err := p.gridOfFirstInputs(mayDrop)
	if p.ragged = o.Fill != ""; err != nil && p.ragged { // only now, so that a full table reads as it does without a rule
		g, err = p.gridOfFirstInputs(mayDrop)
	}
	if err == nil {
		nameOutputs(g, names, outputs, o)
	} else if names.Cells == nil && o.Layout == "" && unchosen && len(inputs) > 1 {
		err = sheet.Extend(err, "; if the first row and column label a matrix, give Layout=matrix")
	}
	return g, err
}

// gridOfFirstInputs is [points.grid] where outputs that were not asked for may be among the inputs. They are
// left out if the first of those make a grid, which scattered points would do by chance in one column.
func (p points) gridOfFirstInputs(mayDrop bool) (*grid.Grid, error) {
	g, err := p.grid()
	all, output := p.inputs, slices.MinFunc(p.outputs, func(a, b column) int { return a.index - b.index }).index
	for count := len(all) - 1; err != nil && count > 0 && mayDrop; count-- {
		// Any columns make a ragged grid too easily, so there only the output can show where the inputs end.
		if count > 1 && !p.ragged || all[count-1].index < output && output < all[count].index {
			p.inputs, p.dropped = all[:count], all[count:]
			if fewer, failure := p.grid(); failure == nil {
				return fewer, nil
			}
		}
	}
	return g, err
}

// nameOutputs sets how the grid's outputs are shown, and how a claim finds them again: by name
// if that leads back to them, and else by number.
func nameOutputs(g *grid.Grid, header sheet.Record, outputs []int, o Options) {
	var numbers []string
	for _, column := range outputs {
		number := strconv.Itoa(column + 1)
		numbers = append(numbers, number)
		if header.Cells != nil {
			g.Columns = append(g.Columns, cmp.Or(strings.ToValidUTF8(header.Cell(column), "\ufffd"), "column "+number))
		}
	}
	byName := func(chosen, names []string) bool {
		return len(chosen) == 0 || slices.EqualFunc(chosen, names, strings.EqualFold)
	}
	if o.Frame != (sheet.Frame{}) || o.Layout == Long && header.Cells == nil || !byName(o.Inputs, g.Variables) || !byName(o.Values, g.Columns) {
		g.Chosen = numbers
	} else if len(o.Values) > 0 || header.Cells != nil && isOwnName(header, outputs[0]) {
		g.Chosen = g.Columns
	}
}

// isOwnName reports whether a column's cell of the header is a name that leads back to it alone.
func isOwnName(header sheet.Record, column int) bool {
	name := header.Cell(column)
	return name != "" && len(name) <= longestName && utf8.ValidString(name) && !sheet.IsNumber(name) && slices.Equal(header.Find(name), []int{column})
}

// longestName limits those that a claim takes from a header.
const longestName = 200

// variables returns the names that a file gives its inputs, fit to be printed, or default
// ones if they are missing or do not tell the inputs apart.
func variables(cells ...string) []string {
	names := make([]string, len(cells))
	for a, cell := range cells {
		if mark, name, ok := strings.Cut(cell, " "); ok && sheet.Unmarked(mark) == "" && a == 0 {
			cell = name
		}
		cell = strings.ToValidUTF8(strings.TrimLeft(cell, "# "), "\ufffd")
		names[a] = strings.Join(strings.FieldsFunc(cell, func(r rune) bool { return !unicode.IsGraphic(r) }), " ")
		if names[a] == "" || len(names[a]) > longestName || slices.Contains(names[:a], names[a]) {
			return formula.DefaultNames(len(cells))
		}
	}
	return names
}
