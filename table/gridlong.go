package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// readLong reads a table with one row for each point. The header is a record, or -1.
func readLong(ctx context.Context, sheet *csvSheet, header, first int, options GridOptions) (*Grid, error) {
	var names record
	// Before the first point, what is not plainly words is a faulty row, and is read as one.
	start := header + 1
	for start < first && (sheet.ahead[start].isWords() || sheet.ahead[start].isComment()) {
		start++
	}
	var columns []int
	if header >= 0 {
		// A column without a name, such as the row numbers that pandas writes, is left out.
		names = sheet.ahead[header]
		for column, name := range names.cells {
			if name != "" && !isRemarks(sheet.ahead[first:], column) {
				columns = append(columns, column)
			}
		}
	} else {
		// The next row shows whether the first lacks a cell at either end.
		r, next := sheet.ahead[first], sheet.ahead[min(first+1, len(sheet.ahead)-1)]
		if !next.hasPoint() {
			next = r
		}
		for column := min(r.indent(), next.indent()); column < max(len(r.cells), len(next.cells)); column++ {
			columns = append(columns, column)
		}
	}
	sheet.ahead = sheet.ahead[start:]
	inputs, outputs, err := options.choose(names, columns)
	if err != nil {
		return nil, err
	}
	t, err := readRows(ctx, sheet, names, slices.Concat(inputs, outputs), MaxValues/len(outputs))
	if err != nil {
		return nil, err
	}
	g, err := t.grid(names, len(inputs), len(outputs))
	// Outputs that were not asked for are among the other columns. They are left out where the
	// first of those make a full grid, which scattered points would do by chance in one column.
	for count := len(inputs) - 1; err != nil && count > 0 && options.Inputs == nil && options.Values != nil; count-- {
		if count > 1 || inputs[0] < slices.Min(outputs) && slices.Min(outputs) < inputs[1] {
			if fewer, failure := t.grid(names, count, len(outputs)); failure == nil {
				g, err = fewer, nil
			}
		}
	}
	switch {
	case err != nil && header < 0 && options.Layout == "" && len(inputs) > 1:
		return nil, fmt.Errorf("%w; if the first row and column label a matrix, give --layout matrix", err)
	case err != nil:
		return nil, err
	}
	if g.Chosen = len(options.Values) > 0; header >= 0 {
		for _, column := range outputs {
			g.Columns = append(g.Columns, strings.ToValidUTF8(names.cells[column], "\ufffd"))
		}
	}
	return g, nil
}

// isRemarks reports whether a column holds words, and nothing that is or was meant for a number.
func isRemarks(records []record, column int) bool {
	var cells record
	for _, r := range records {
		if r.hasPoint() {
			cells.cells = append(cells.cells, r.cell(column))
		}
	}
	return cells.filled() > 0 && cells.isWords()
}

// choose divides the columns into inputs and outputs.
func (o GridOptions) choose(header record, columns []int) (inputs, outputs []int, err error) {
	named := csvSource[float64]{header: header}
	names := slices.Concat(o.Inputs, o.Values)
	for i, name := range names {
		switch {
		case header.cells == nil:
			return nil, nil, errors.New("table: there is no header in which to find the named columns: add one")
		case header.find(name) == nil:
			return nil, nil, fmt.Errorf("table: row %d: no column is named %s: choose from %.200q", header.row, quote(name), strings.Join(header.cells, ", "))
		case slices.Contains(names[:i], name):
			return nil, nil, fmt.Errorf("table: the column %s is named twice: name it once", quote(name))
		}
	}
	if err := named.matchNames(names); err != nil {
		return nil, nil, err
	}
	inputs, outputs = named.columns[:len(o.Inputs)], named.columns[len(o.Inputs):]
	others := slices.DeleteFunc(columns, func(column int) bool { return slices.Contains(named.columns, column) })
	if len(outputs) == 0 && len(others) > 0 {
		others, outputs = others[:len(others)-1], others[len(others)-1:]
	}
	if len(inputs) == 0 {
		inputs = others
	}
	if len(inputs) == 0 || len(outputs) == 0 || len(outputs) > MaxOutputs {
		return nil, nil, fmt.Errorf("table: the columns give %d inputs and %d outputs: there must be 1 to %d and 1 to %d", len(inputs), len(outputs), MaxInputs, MaxOutputs)
	}
	return inputs, outputs, nil
}

// grid takes the first columns for the inputs and the last for the outputs.
func (t *rows) grid(header record, inputs, outputs int) (*Grid, error) {
	if inputs > MaxInputs {
		return nil, fmt.Errorf("table: %d columns would be inputs, and at most %d can be: name the outputs with --values and the inputs with --inputs", inputs, MaxInputs)
	}
	g, cells := &Grid{}, make([]string, inputs)
	places, points := make([]int64, len(t.lines)), int64(1) // below 2^63, as no axis has 2^21 points
	for a := range inputs {
		axis := make([]float64, len(t.lines))
		for row := range axis {
			axis[row] = t.at(row, a) + 0 // not -0
		}
		slices.Sort(axis)
		axis = slices.Clone(slices.Compact(axis))
		for row := range places {
			i, _ := slices.BinarySearch(axis, t.at(row, a))
			places[row] = places[row]*int64(len(axis)) + int64(i)
		}
		g.Axes, points, cells[a] = append(g.Axes, axis), points*int64(len(axis)), header.cell(t.columns[a])
	}
	g.Variables = variables(cells)
	order := sortedOrder(places)
	for i := 1; i < len(order); i++ {
		if places[order[i]] == places[order[i-1]] {
			return nil, fmt.Errorf("table: rows %d and %d are duplicates, both for %s: remove one",
				t.lines[order[i-1]], t.lines[order[i]], g.describe(places[order[i]]))
		}
	}
	if points > int64(len(order)) {
		gap := 0
		for gap < len(order) && places[order[gap]] == int64(gap) {
			gap++
		}
		return nil, fmt.Errorf("table: the grid is missing %d of its %d points, the first at %s: %s",
			points-int64(len(order)), points, g.describe(int64(gap)), t.remedy(g, points))
	}
	for column := len(t.columns) - outputs; column < len(t.columns); column++ {
		values := make([]float64, len(order))
		for i, row := range order {
			values[i] = t.at(row, column)
		}
		g.Values = append(g.Values, values)
	}
	return g, nil
}

// describe writes a point of the grid as "x=1, y=2".
func (g *Grid) describe(point int64) string {
	parts := make([]string, len(g.Axes))
	for a, axis := range slices.Backward(g.Axes) {
		parts[a] = fmt.Sprintf("%.40s=%v", g.Variables[a], axis[point%int64(len(axis))])
		point /= int64(len(axis))
	}
	return strings.Join(parts, ", ")
}

// remedy says what to do about missing points. An input that only one row has may be mistyped.
func (t *rows) remedy(g *Grid, points int64) string {
	if points > 2*int64(len(t.lines)) {
		return "give a row for every combination of the inputs, or name the outputs with --values and the inputs with --inputs"
	}
	for a, axis := range g.Axes {
		counts := map[float64]int{}
		for row := range t.lines {
			counts[t.at(row, a)]++
		}
		for row, line := range t.lines {
			if v := t.at(row, a); counts[v] == 1 && points > 2*int64(len(axis)) {
				return fmt.Sprintf("add their rows, or correct %s, where alone %.40s is %v", place(int64(line), t.columns[a]), g.Variables[a], v)
			}
		}
	}
	return "add a row for each"
}
