package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
)

// Rows yields the numbers in chosen columns of a sheet, row by row.
type Rows struct {
	*Sheet
	EveryRow bool // an empty row among the others is an error
	Started  bool // a row has been read, so no option that moves the start would mend a fault

	// The last Values of the columns are a table's outputs. With Holes, one that is missing reads as NaN.
	Values int
	Holes  bool

	whole  bool // a row may have no other columns
	single bool // the file has one column
	fewest int  // the cells that a row must have
}

// Rows returns the rest of a sheet. Whole says that it must have no other columns.
func (s *Sheet) Rows(columns []int, whole bool) (*Rows, error) {
	s.Chosen = columns
	if top := s.Top(); s.SeeksHeader() && top.numbersIn(columns) == len(columns) {
		if s.isAboveNumbers(slices.IndexFunc(s.Ahead, func(r Record) bool { return r.Row == top.Row })) {
			return nil, Advise("row %d could be data or a header: give "+dataFrom(top.Row)+" if it is data, or Header=%[1]d if it is the header", top.Row)
		}
	}
	rows := &Rows{Sheet: s, whole: whole, single: s.Width() == 1}
	// Only remarks may be left off the end of a row. Were a number missing, any could be the one.
	for width := cmp.Or(len(s.Header.Cells), s.Width()); width > 0 && rows.fewest == 0 && !whole; width-- {
		if last := s.Column(width - 1); slices.ContainsFunc(last, IsNumber) || last == nil && s.Header.Cell(width-1) != "" {
			rows.fewest = width
		}
	}
	return rows, nil
}

func (r Record) numbersIn(columns []int) (count int) {
	for _, column := range columns {
		if IsNumber(r.Cell(column)) {
			count++
		}
	}
	return count
}

// Read sets a value for each column, and returns the row that they are from, or io.EOF after
// the last. A value may be NaN or infinite.
func (s *Rows) Read(values []float64) (row int, err error) {
	r, err := s.nextData()
	if err != nil {
		return 0, err
	}
	if err := s.refuseStrayCells(r); err != nil {
		return 0, err
	}
	for j, column := range s.Chosen {
		if values[j], err = s.Number(r, column); err == nil {
			continue
		}
		switch isHole := j >= len(s.Chosen)-s.Values && r.IsHole(column); {
		case isHole && s.Holes:
			values[j] = math.NaN()
		case isHole:
			return 0, Extend(s.adviseOnStart(r, err), OrFill)
		case s.Holes && column >= r.Width:
			return 0, fmt.Errorf("row %d has only %d cells, so its columns may have shifted: write NaN for each value that is missing", r.Row, r.Width)
		default:
			return 0, s.adviseOnStart(r, err)
		}
	}
	switch {
	case r.Width >= s.fewest:
		s.Started = true
		return r.Row, nil
	case !s.Started && s.Width() <= r.Width:
		return 0, Advise("row %d has %d cells under a header of %d, so the names may be those of other columns: give "+dataFrom(r.Row)+byNumber, r.Row, r.Width, s.fewest)
	}
	return 0, fmt.Errorf("row %d has %d cells of %d, so the columns may have shifted: add the missing ones, even if they are empty", r.Row, r.Width, s.fewest)
}

// OrFill ends the error for a value that is missing.
const OrFill = "; or give Fill to interpolate what is missing"

var hole = regexp.MustCompile(`(?i)^(\p{Pd}*|[-+]?nan|` + missingNumber + `)$`)

// IsHole reports whether the record says that a cell has no value. One that ends early does not say which.
func (r Record) IsHole(column int) bool {
	return column < r.Width && hole.MatchString(r.Cell(column))
}

// nextData returns the next record that is meant for data.
func (s *Rows) nextData() (Record, error) {
	for {
		r, err := s.Next()
		if empty := s.emptyAbove(r); s.EveryRow && empty > 0 {
			return r, Advise("row %d is empty, so the results would not line up with the rows: fill it in, or give SkipEmpty", empty)
		}
		switch {
		case err != nil:
			return r, err
		case slices.Equal(r.Cells, s.Header.Cells) && !r.IsNumbers(): // where files were joined
		case (r.Width == 1 && !s.single || slices.Equal(r.Cells, s.rule) && !s.EveryRow) && r.isRule():
		case r.isTotal():
			return r, fmt.Errorf("%s: the row is labelled as a total: remove it, or change the label", Place(r.Row, r.Indent()))
		case !r.IsComment():
			return r, nil
		case s.frame.Comments == SkipComments:
		case r.reorders(s.Header):
			return r, Advise("row %d names the columns in another order than the header: give each order a file, or give Comments=skip if it is only a comment", r.Row)
		case slices.Contains(s.Chosen, 0) || r.numbersIn(s.Chosen) == 0:
		case s.frame.Comments == ReadComments:
			return r, nil
		default:
			return r, Advise("row %d starts as a comment does, but could be data: give Comments=read or Comments=skip", r.Row)
		}
	}
}

// reorders reports whether the record has just the names of the header, in another order.
func (r Record) reorders(header Record) bool {
	names, given := r.words().Cells, header.words().Cells
	return !slices.Equal(names, given) && slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(given)))
}

// emptyAbove returns a row above the record that may stand for missing values, or 0. Among rows
// of several cells, an empty line does not. Nor does the run of empty rows with which a
// spreadsheet pads the end of a file.
func (s *Rows) emptyAbove(r Record) int {
	switch atEnd := r.Cells == nil; {
	case atEnd && r.gap.count > 1:
		return 0
	case !atEnd && r.Width == 1 && s.single:
		return r.gap.line
	}
	return r.gap.cells
}

// refuseStrayCells refuses cells that belong to no column, since the others may have shifted.
func (s *Rows) refuseStrayCells(r Record) error {
	const commas = "put numbers with a decimal comma in quotes"
	if s.whole {
		stray := len(r.Cells) - 1
		if r.Indent() < s.Chosen[0] && s.Header.Cells == nil {
			stray = r.Indent()
		} else if stray <= slices.Max(s.Chosen) {
			return nil
		}
		err := fmt.Errorf("%s: there are more columns than the %d wanted: remove the others, or %s", Place(r.Row, stray), len(s.Chosen), commas)
		if !s.Started && (len(s.Ahead) == 0 || len(r.Cells) == s.Width()) {
			return Extend(err, "; or choose among them with Inputs")
		}
		return s.adviseOnStart(r, err)
	}
	for i := len(s.Header.Cells); i < len(r.Cells) && s.Header.Cells != nil; i++ {
		// A spreadsheet pads the header when there are notes beside the table.
		if i >= s.Header.Width && r.Cells[i] != "" || IsNumber(r.Cells[i]) {
			err := fmt.Errorf("%s: %.40q is under no name in the header: name the column, or %s", Place(r.Row, i), r.Cells[i], commas)
			if !s.Started {
				return Extend(err, "; or give "+dataFrom(r.Row)+byNumber)
			}
			return err
		}
	}
	return nil
}

// adviseOnStart adds to the error for an unreadable row how to start below it, if the table
// may not have begun yet.
func (s *Rows) adviseOnStart(r Record, err error) error {
	if errors.Is(err, ErrAmbiguous) {
		return err
	}
	isHeader := func(r Record) bool {
		return r.IsWords() && r.Cell(0) == s.Header.Cell(0) && r.Cell(1) == s.Header.Cell(1)
	}
	if i := slices.IndexFunc(s.Ahead, isHeader); s.Started && i >= 0 && !r.HasPoint() && !slices.ContainsFunc(s.Ahead[:i], Record.IsNumbers) {
		return fmt.Errorf("row %d heads a second table, and a file is read as one: give each a file, or join them with a column that tells them apart", s.Ahead[i].Row)
	}
	header, skip := r, r.Row // the last row above the numbers, and the last that would not be passed over anyway
	if !s.Started {
		for _, header = range append([]Record{r}, s.Ahead[:max(0, slices.IndexFunc(s.Ahead, Record.IsNumbers))]...) {
			if !s.SeeksHeader() || !header.IsWords() {
				skip = header.Row
			}
		}
		if s.SeeksHeader() {
			err = Extend(err, "; if it is no data, give Skip=%d", skip)
		} else {
			err = Extend(err, "; if it is no data, give "+s.StartAt(skip+1))
		}
	}
	if slices.ContainsFunc(header.Cells, isWord) && header.Filled() >= len(s.Chosen) && (!s.Started || s.Header.Cells == nil && header.IsWords()) {
		return Extend(err, "; if row %d is the header, give Header=%d", header.Row, header.Row)
	}
	return err
}
