package table

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
)

// record is a row of a CSV file that is not empty.
type record struct {
	row   int      // the line on which it starts, counted from 1
	cells []string // without the space around each, and without the empty ones at the end

	width int // the cells as written
}

// readRecord returns the next record. The next call reuses its slice of cells.
func readRecord(reader *csv.Reader) (record, error) {
	for {
		cells, err := reader.Read()
		if err != nil {
			return record{}, err
		}
		row, start := reader.FieldPos(0)
		if len(cells) == 1 && cells[0] == "" && start == 1 {
			// This is how a table of one column tells a missing value from an empty line.
			return record{row, []string{`""`}, 1}, nil
		}
		if reader.Comma == ' ' && len(cells) > 1 && cells[0] == "#" { // a comment's mark is no column
			cells = cells[1:]
			cells[0] = "# " + cells[0]
		}
		filled := 0
		for i, cell := range cells {
			if cells[i] = strings.TrimSpace(cell); cells[i] != "" {
				filled = i + 1
			}
		}
		if filled > 0 {
			return record{row, cells[:filled], len(cells)}, nil
		}
	}
}

// cell returns a cell, counted from 0. Those past the end are empty.
func (r record) cell(column int) string {
	if column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

func (r record) clone() record {
	r.cells = slices.Clone(r.cells)
	return r
}

// indent returns the number of empty cells at the start.
func (r record) indent() int {
	return slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
}

// isNumbers reports whether all cells are numbers or empty.
func (r record) isNumbers() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && !isNumber(cell) })
}

// A mistyped number starts like one, and spreadsheets and R have words for a missing one.
var failedNumber = regexp.MustCompile(`(?i)^([-+\x{2212}]?[.,]?\d|#?n/?a$|null$|#[a-z/0]+[!?]$|##+$|""$)`)

// isWords reports whether no cell is a number, or could have been meant for one.
func (r record) isWords() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return isNumber(cell) || failedNumber.MatchString(cell) })
}

// isTotal reports whether the record is labelled as the sum of those above.
func (r record) isTotal() bool {
	label := r.cells[r.indent()]
	return label[0] >= 'A' && totalLabel.MatchString(label)
}

var totalLabel = regexp.MustCompile(`(?i)^(grand |sub)?(totals?|sum):?$`)

// isComment is false for a spreadsheet's #N/A, and for a first column that holds #12.
func (r record) isComment() bool { return strings.HasPrefix(r.cells[0], "# ") }

// find returns the columns of a header that have the name: exactly, or if there are
// none, apart from letter case. NumPy puts a # before a header.
func (r record) find(name string) []int {
	var exact, folded []int
	for i, cell := range r.cells {
		if i == 0 {
			cell = strings.TrimLeft(cell, "# ")
		}
		switch {
		case cell == "":
		case cell == name:
			exact = append(exact, i)
		case strings.EqualFold(cell, name):
			folded = append(folded, i)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}
