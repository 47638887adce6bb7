package sheet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Find returns the columns of a header that have the name: exactly, or if there are
// none, apart from letter case.
func (r Record) Find(name string) []int {
	var exact, folded []int
	for i, cell := range r.Cells {
		if i == 0 && !strings.EqualFold(cell, name) {
			cell = Unmarked(cell)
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

// lacking returns the first name that a header does not have, or -1.
func (r Record) lacking(names []string) int {
	return slices.IndexFunc(names, func(name string) bool { return r.Find(name) == nil })
}

func (r Record) hasNames(names []string) bool { return r.lacking(names) < 0 }

// Pick returns the columns that are chosen by their names, or by their numbers from 1.
func (s *Sheet) Pick(chosen []string) (columns []int, err error) {
	header, width := s.Header, max(s.Width(), len(s.Header.Cells))
	numbered := func(item string) int {
		if number, err := strconv.Atoi(item); err == nil && number >= 1 && number <= width {
			return number - 1
		}
		return -1
	}
	allNumbers := !slices.ContainsFunc(chosen, func(item string) bool { return numbered(item) < 0 })
	for _, item := range chosen {
		column, found := numbered(item), header.Find(item)
		switch {
		case allNumbers && header.hasNames(chosen) && found[0] != column:
			return nil, Advise("row %d: %.40q is the name of column %d and the number of another: give "+dataFrom(header.Row+1)+byNumber, header.Row, item, found[0]+1)
		case allNumbers || found == nil && column >= 0:
		case len(found) == 1:
			column = found[0]
		case len(found) > 1:
			return nil, fmt.Errorf("row %d: columns %d and %d are both named %.40q: rename one", header.Row, found[0]+1, found[1]+1, item)
		case header.Cells != nil:
			return nil, fmt.Errorf("row %d: no column is named %.40q: choose from %.200q, or by number from 1 to %d", header.Row, item, strings.Join(header.Cells, ", "), width)
		default:
			return nil, fmt.Errorf("there is no header in which to find the column %.40q: choose by number from 1 to %d", item, width)
		}
		if slices.Contains(columns, column) {
			return nil, fmt.Errorf("column %d is named twice, the second time as %.40q: name it once, or give names that differ in letter case a column each", column+1, item)
		}
		columns = append(columns, column)
	}
	return columns, nil
}
