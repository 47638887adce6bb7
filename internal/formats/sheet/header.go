package sheet

import (
	"math"
	"slices"
)

// SeeksHeader reports whether a header has been neither found nor ruled out.
func (s *Sheet) SeeksHeader() bool { return s.frame.Header == 0 && s.Header.Cells == nil }

// takeHeader makes a record the header, and goes on from the record Ahead[next].
func (s *Sheet) takeHeader(header Record, next int) {
	s.Header, s.Ahead = header, s.Ahead[next:]
	// A mark before the names, as in "% speed torque", stands above no column. Before a comma
	// it may be a name itself.
	spansHeader := func(r Record) bool { return r.IsData() && r.Width >= len(header.Cells) }
	spare := s.records.Comma == ' ' && s.Width() < len(header.Cells) || s.records.Comma == '\t' && !slices.ContainsFunc(s.Ahead, spansHeader)
	if spare && header.startsWithMark() {
		s.Header.Cells, s.Header.Width = header.Cells[1:], header.Width-1
		s.Header.starts = header.starts[min(1, len(header.starts)):]
	}
	s.joinNames()
}

func (r Record) startsWithMark() bool {
	return len(r.Cells) > 1 && r.Cells[0] != "" && Unmarked(r.Cells[0]) == ""
}

// takeStatedHeader takes the header that the frame gives, and skips the rows below it.
func (s *Sheet) takeStatedHeader() error {
	header, err := s.Next()
	if err != nil || header.Row != s.frame.Header {
		return s.Failure(Advise("row %d is empty or past the end: give Header the row that names the columns", s.frame.Header))
	}
	header = header.clone()
	first, err := s.Next()
	for err == nil && first.Row <= s.frame.Skip {
		first, err = s.Next()
	}
	if first.Row == s.frame.Skip+1 {
		first.gap = gap{}
	}
	if err == nil {
		s.Ahead = []Record{first.clone()}
	}
	s.readAhead()
	s.takeHeader(header, 0)
	return nil
}

// TakeNamedHeader takes the record that has the chosen names, unless data could be above it. Of several, it
// is the first that is as wide as the numbers below, or else the first.
func (s *Sheet) TakeNamedHeader(chosen []string) error {
	if !s.SeeksHeader() || len(chosen) == 0 {
		return nil
	}
	names := slices.DeleteFunc(slices.Clone(chosen), isInteger)
	var header Record
	at, below, width, pastNumbers := -1, Record{}, s.Width(), false
	for i, r := range s.Ahead {
		if r.IsNumbers() && (at >= 0 || len(names) == 0) {
			break
		}
		if pastNumbers = pastNumbers || r.IsNumbers(); pastNumbers && r.IsComment() {
			continue
		}
		if r.Row >= below.Row {
			if below = s.numbersFrom(i + 1); below.Cells == nil {
				below.Row = math.MaxInt
			}
		}
		if len(r.Cells) == 1 && !r.hasNames(names) && len(r.words().Cells) == width && (r.IsComment() || width > 1) {
			r = r.words() // it has a separator of its own
		}
		isTitle := r.Filled() < 2 && width > 1 && r.Width < width
		if len(names) > 0 && r.hasNames(names) && !isTitle || len(names) == 0 && r.hasNames(chosen) && s.isAboveNumbers(i) && !r.isSentence(below) {
			if at < 0 || header.isSentence(below) && !r.isSentence(below) {
				at, header = i, r
			}
		}
	}
	if at < 0 {
		return nil
	}
	if above := s.dataAbove(at, header, min(2, len(chosen))); above > 0 {
		return Advise("row %d could be data, but the header is below it: move the header up, or give Header=%d to start there", above, header.Row)
	}
	s.takeHeader(header, at+1)
	if s.records.Comma == ' ' && s.Header.startsWithMark() {
		return Advise("row %d: %.40q could be a column's name or a comment's mark: give Header=%[1]d if it is a name, or else "+dataFrom(header.Row+1)+byNumber, header.Row, header.Cells[0])
	}
	return nil
}

// numbersFrom returns the first record from Ahead[i] on that is all numbers. It has no cells if there is none.
func (s *Sheet) numbersFrom(i int) Record {
	if k := slices.IndexFunc(s.Ahead[i:], Record.IsNumbers); k >= 0 {
		return s.Ahead[i+k]
	}
	return Record{}
}

// isSentence reports whether the record is unlike a header of the numbers: it has another width, or
// numbers among words that blanks separate.
func (r Record) isSentence(numbers Record) bool {
	width := len(r.Cells)
	if r.startsWithMark() && width > len(numbers.Cells) {
		width--
	}
	return numbers.Cells != nil && (width != len(numbers.Cells) || r.starts != nil && slices.Contains(r.Cells, "="))
}

// dataAbove returns a row above the header Ahead[i] that could be data and no title, or 0. A row of data has
// at least so many numbers.
func (s *Sheet) dataAbove(i int, header Record, fewest int) int {
	below := s.numbersFrom(i + 1)
	for _, r := range s.Ahead[:i] {
		shared := 0 // the columns in which both have a number
		for column, cell := range r.Cells {
			if IsNumber(cell) && (below.Cells == nil || IsNumber(below.Cell(column))) {
				shared++
			}
		}
		asWide := r.HasPoint() && len(r.Cells) == len(header.Cells) && 2*shared > below.Filled()
		if asWide || r.IsNumbers() && r.Filled() >= fewest {
			return r.Row
		}
	}
	return 0
}

// TakeHeaderBelowTitles takes an underlined header if a title above it has numbers, and is unlike the data.
func (s *Sheet) TakeHeaderBelowTitles() {
	first := slices.IndexFunc(s.Ahead, Record.IsNumbers)
	rule := slices.IndexFunc(s.Ahead[:max(first, 0)], Record.isRule)
	if !s.SeeksHeader() || rule < 0 {
		return
	}
	header := first - 1
	for header >= 0 && (s.Ahead[header].isRule() || s.isUnits(s.Ahead[header], false)) {
		header--
	}
	if header < 0 || !slices.ContainsFunc(s.Ahead[header:first], Record.isRule) || !slices.ContainsFunc(s.Ahead[:header], Record.IsData) {
		return
	}
	if r := s.Ahead[header]; r.isNames() && r.Filled() > 1 && s.dataAbove(header, r, 2) == 0 {
		s.takeHeader(r, header+1)
	}
}

// byNumber ends the advice to do without a header.
const byNumber = ", and the columns by number"

// isAboveNumbers reports whether the record Ahead[i] has a word where the next has a number.
func (s *Sheet) isAboveNumbers(i int) bool {
	for column, cell := range s.Ahead[i].Cells {
		if i+1 < len(s.Ahead) && HasLetter(cell) && !IsNumber(cell) && IsNumber(s.Ahead[i+1].Cell(column)) {
			return true
		}
	}
	return false
}

// FindHeader returns the record that heads at least so many columns, above the data that start
// at Ahead[first], or -1. Of several with no empty row between, it is the first: the others
// could be data, and are left to be read.
func (s *Sheet) FindHeader(first, columns int) int {
	header, width := -1, s.Width()
	doubleSpaced := first+1 < len(s.Ahead) && s.Ahead[first+1].gap.line > 0
	for i, r := range slices.Backward(s.Ahead[:first]) {
		switch {
		case header >= 0 && s.Ahead[i+1].gap.line > 0 && !doubleSpaced:
			return header
		case !r.isNames():
		case r.IsComment():
			if header < 0 && first < len(s.Ahead) && r.Filled() > 1 && len(r.Cells) == len(s.Ahead[first].Cells) && !s.Ahead[first].IsNumbering() {
				header = i
			}
		case s.isTitle(i, columns):
		case header >= 0 && s.records.Comma == ' ' && len(r.Cells) > max(width, len(s.Ahead[header].Cells)): // a sentence
		case header < 0 || r.Filled() >= s.Ahead[header].Filled():
			header = i
		}
	}
	return header
}

// isTitle reports whether the words of Ahead[i] are no header of so many columns. Above a
// single column, only several words and an empty row tell a title from a header.
func (s *Sheet) isTitle(i, columns int) bool {
	r := s.Ahead[i]
	setApart := i+1 < len(s.Ahead) && s.Ahead[i+1].gap.line > 0 && len(r.words().Cells) > 1
	narrow := len(r.Cells) < columns || r.Filled() < min(2, columns)
	return r.IsComment() || narrow || columns == 1 && setApart
}

// Start takes the header that [Sheet.FindHeader] found. Without one it passes over titles, and
// takes a first row that numbers the columns.
func (s *Sheet) Start(header, columns int) error {
	if header >= 0 {
		s.takeHeader(s.Ahead[header], header+1)
		return nil
	}
	first := 0
	for first < len(s.Ahead) && (s.Ahead[first].IsComment() || s.Ahead[first].IsWords() && s.isTitle(first, columns)) {
		first++
	}
	if first > 0 && first < len(s.Ahead) {
		s.Ahead[first].gap = gap{} // it sets the title apart
	}
	if first+1 < len(s.Ahead) && s.Ahead[first].IsNumbering() {
		return s.takeNumbering(first)
	}
	// A comment with numbers could be a labelled row.
	kept := slices.DeleteFunc(s.Ahead[:first], func(r Record) bool { return Count(r.Cells, IsNumber) < columns })
	s.Ahead = append(kept, s.Ahead[first:]...)
	return nil
}

// IsNumbering reports whether the record is 0,1,..., as pandas heads columns that have no
// names. The cell above its index is empty.
func (r Record) IsNumbering() bool {
	return len(r.Cells) > 1 && countsFrom(0, r.Cells[min(r.Indent(), 1):])
}

// takeNumbering takes such a record for the header. It could as well be data, unless no value
// below is written as its cells are.
func (s *Sheet) takeNumbering(first int) error {
	top := s.Ahead[first]
	s.takeHeader(top, first+1)
	alike := slices.ContainsFunc(s.Ahead, func(r Record) bool { return !r.IsComment() && slices.ContainsFunc(r.Cells[top.Indent():], isInteger) })
	const doubt = "row %d could be data, or the header 0,1,... that pandas writes: "
	switch {
	case top.Indent() == 0 && alike:
		return Advise(doubt+"give "+dataFrom(top.Row)+" if it is data, or Header=%[1]d if it is the header", top.Row)
	case top.Indent() > 0 && (alike || !s.HasRowNumbers()):
		return Advise(doubt+"fill in its first cell if it is data, or give Header=%[1]d if it is the header", top.Row)
	}
	return nil
}

// HasRowNumbers reports whether the first column has no name and only numbers the rows:
// from 0 as pandas does, or from 1 and in quotes as R does.
func (s *Sheet) HasRowNumbers() bool {
	if s.Header.Cells == nil || s.Header.Cells[0] != "" {
		return false
	}
	index := s.Column(0)
	return countsFrom(0, index) || s.Header.quoted && countsFrom(1, index)
}
