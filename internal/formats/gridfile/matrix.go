package gridfile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
)

// isMatrix reports whether the first numbers are the labels of columns: they follow a
// corner that is no number, and no header spans them. Were they a faulty row in long form
// instead, the labels of the rows would repeat with other values, which is refused.
func isMatrix(records []sheet.Record, header, first int) bool {
	if first+1 == len(records) {
		return false
	}
	top, next := records[first], records[first+1]
	corner := next.Indent()
	return top.Indent() >= corner && !sheet.IsNumber(top.Cell(corner)) && sheet.IsNumber(next.Cell(corner)) &&
		(header < 0 || records[header].Filled() < next.Filled())
}

// isBelowLabels reports whether the first numbers could be a row of a matrix whose labels are words.
func isBelowLabels(top, above sheet.Record) bool {
	return sheet.IsNumber(top.Cell(min(top.Indent(), above.Indent()))) && !above.IsComment() && above.Filled() >= max(2, top.Filled()-1)
}

// readMatrix reads a two-way table whose labels are in top, and whose rows start at Ahead[first].
func readMatrix(ctx context.Context, s *sheet.Sheet, top sheet.Record, first int, o Options) (*grid.Grid, error) {
	s.Header, s.Ahead = sheet.Record{}, s.Ahead[first:]
	corner, lacking := top.Indent(), 0
	if next := s.Top(); next.Cells != nil {
		corner = min(corner, next.Indent())
		if top.Indent() == corner && top.IsNumbers() && top.Width == next.Width-1 { // the corner is left out
			lacking = 1
		}
	}
	span, labels := sheet.Span(corner, len(top.Cells)+lacking), []float64(nil)
	for _, column := range span[1:] {
		label, err := s.Number(top, column-lacking)
		if err != nil {
			return nil, err
		}
		if grid.IsOutOfRange(label) {
			return nil, refuseOutOfRange(top.Row, column, label)
		}
		labels = append(labels, label+0) // not -0
	}
	rows, err := s.Rows(span, true)
	if err != nil {
		return nil, err
	}
	rows.Started = true // with the labels
	columns, lines, err := readColumns(ctx, rows, len(labels), o.Fill)
	if err != nil {
		return nil, err
	}
	p := points{inputs: []column{{index: 0}, {index: 1}}, outputs: make([]column, 1), fill: o.Fill}
	rowName, columnName, isNamed := strings.Cut(top.Cell(corner), `\`)
	p.header.Cells = []string{strings.TrimSpace(rowName), strings.TrimSpace(columnName)}
	heads := columns[0].numbers
	for row, line := range lines {
		p.lines = append(p.lines, slices.Repeat([]int{line}, len(labels))...)
		p.inputs[0].numbers = append(p.inputs[0].numbers, slices.Repeat(heads[row:row+1], len(labels))...)
		p.inputs[1].numbers = append(p.inputs[1].numbers, labels...)
		for _, c := range columns[1:] {
			p.outputs[0].numbers = append(p.outputs[0].numbers, c.numbers[row])
		}
	}
	g, err := p.grid()
	if err != nil || g.Repeats == nil {
		return g, err
	}
	const twins = "%s %d and %d of the matrix are duplicates, both labelled %v: if the table jumps there, give the step a width; if they agree, remove one"
	if first, second := firstTwins(labels); second > 0 {
		return nil, fmt.Errorf("row %d: "+twins, top.Row, "columns", corner+first+2, corner+second+2, labels[first])
	}
	if isNamed || o.Layout == Matrix {
		return g, nil
	}
	// It may be no matrix at all.
	first, second := firstTwins(heads)
	err = sheet.Advise("column %d: "+twins+" or give Layout=matrix", corner+1, "rows", lines[first], lines[second], heads[first])
	if top.Cell(corner) == "" {
		err = sheet.Extend(err, "; if it has a row for each point, fill in %s", sheet.Place(top.Row, corner))
	} else if sheet.HasLetter(top.Cell(corner)) {
		err = sheet.Extend(err, "; if it has a row for each point below a header, give Layout=long Header=%d", top.Row)
	}
	return nil, err
}

// firstTwins returns the indices of the first two labels that are equal, or zeros.
func firstTwins(labels []float64) (first, second int) {
	seen := map[float64]int{}
	for i, label := range labels {
		if earlier, ok := seen[label]; ok {
			return earlier, i
		}
		seen[label] = i
	}
	return 0, 0
}
