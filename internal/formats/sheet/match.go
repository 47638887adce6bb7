package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Match finds the header, and returns the rows of a function's count inputs. Those are the
// chosen columns if there are any, else those with its names, and else all columns in order.
func (s *Sheet) Match(count int, names, chosen []string) (*Rows, error) {
	if len(s.Ahead) == 0 && s.Header.Cells == nil {
		return nil, s.Failure(errors.New("the file is empty, or all of it is skipped: give one row for each input"))
	}
	wanted := names
	if chosen != nil {
		wanted, names = chosen, nil
	}
	if err := s.TakeNamedHeader(wanted); err != nil {
		return nil, err
	}
	s.TakeHeaderBelowTitles()
	s.PassUnits(true)
	if err := s.passPreamble(count, names); err != nil {
		return nil, err
	}
	if names != nil && !s.Header.IsNumbers() {
		if !s.Header.hasNames(names) {
			return nil, s.Header.refuseNames(names)
		}
		chosen = names
	}
	if chosen != nil {
		columns, err := s.Pick(chosen)
		if err != nil {
			return nil, err
		}
		return s.Rows(columns, false)
	}
	// A table may start some columns in, but not because its first cell is missing.
	first := max(0, min(s.Top().Indent(), len(s.Top().Cells)-count))
	if s.HasRowNumbers() {
		if s.Width() <= count {
			return nil, Advise("column 1 seems to number the rows, and the others are fewer than the %d wanted: add one, or choose by number with Inputs", count)
		}
		first = 1
	}
	return s.Rows(Span(first, first+count), true)
}

// Span returns the columns from start to the one before end.
func Span(start, end int) (columns []int) {
	for column := start; column < end; column++ {
		columns = append(columns, column)
	}
	return columns
}

// passPreamble passes over titles, and over a header if no names are wanted, but never over
// what may be a faulty row of numbers.
func (s *Sheet) passPreamble(count int, names []string) error {
	if !s.SeeksHeader() {
		return nil
	}
	first := slices.IndexFunc(s.Ahead, func(r Record) bool { return !r.IsWords() && !r.IsComment() })
	if first < 0 {
		if first = len(s.Ahead); first > 1 {
			return s.Failure(fmt.Errorf("rows 1 to %d hold no numbers: the table must start among them", s.Ahead[first-1].Row))
		}
	}
	for i := first - 1; i >= 0 && names != nil; i-- {
		if err := s.refuseOtherNames(i, names); err != nil {
			return err
		}
	}
	err := s.Start(s.FindHeader(first, count), count)
	s.PassUnits(true)
	if s.Header.IsComment() || len(s.Ahead) > 0 && len(s.Header.Cells) != s.Width() && !s.Header.IsNumbering() {
		s.Header = Record{} // no column is taken by its name
	}
	return err
}

func (r Record) refuseNames(names []string) error {
	return Advise("row %d: the header has no column named %.40q: rename one, or choose the columns with Inputs, by name or number", r.Row, names[max(r.lacking(names), 0)])
}

// refuseOtherNames returns an error if Ahead[i] could name the columns otherwise than as
// these names in this order.
func (s *Sheet) refuseOtherNames(i int, names []string) error {
	r := s.Ahead[i]
	if r.isNames() && !s.isTitle(i, len(names)) || slices.ContainsFunc(names, func(name string) bool { return r.Find(name) != nil }) {
		return r.refuseNames(names)
	}
	text := strings.Join(r.Cells, " ")
	var places []int // of the names that it mentions
	for _, name := range names {
		if word, err := regexp.Compile(`(?i)(^|[^\pL\d])` + regexp.QuoteMeta(name) + `($|[^\pL\d])`); err == nil && word.MatchString(text) {
			places = append(places, word.FindStringIndex(text)[0])
		}
	}
	inOrder := len(places) == len(names) && slices.IsSorted(places)
	marked := Unmarked(text) != text
	if inOrder || places == nil && (!marked || len(r.words().Cells) != len(names)) {
		return nil
	}
	return Advise("row %d could name the columns, but not as %.200q: choose them by number with Inputs, or give Skip=%[1]d to take them in order", r.Row, strings.Join(names, ", "))
}
