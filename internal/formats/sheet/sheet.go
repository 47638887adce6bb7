package sheet

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// Sheet reads the records of a CSV file, whatever its separator, and the numbers in them.
type Sheet struct {
	Chosen []int    // the columns that are read, or nil for all
	Header Record   // without cells if there is none
	Ahead  []Record // read, but not yet returned
	end    Record   // the gap that follows them
	err    error    // and what follows that

	rule    []string // the header's underline
	records *recordReader
	frame   Frame
	marks   marks
}

// titleBytes is how far down a file a title may have a stray quote.
const titleBytes = 32 << 10

// Open reads the start of a CSV file. The decimal mark may be 0, to have it found. The columns
// that will be wanted, if they are known, help to tell a separator from a decimal comma.
func Open(file io.Reader, frame Frame, decimal Decimal, wanted ...string) (*Sheet, error) {
	if err := frame.validate(); err != nil {
		return nil, err
	}
	if decimal != 0 && decimal != Point && decimal != Comma {
		return nil, errors.New("the decimal mark must be a point or a comma")
	}
	text, sample, err := OpenText(file)
	if err != nil {
		return nil, err
	}
	separator, unread := byte(0), frame.Skip // lines that need not even be CSV
	if frame.Header > 0 {
		unread = frame.Header - 1
	}
	if stated := statedSeparator.FindSubmatch(sample); stated != nil {
		separator, unread = stated[1][0], max(unread, 1)
	}
	if sample, err = skipLines(text, unread); err != nil {
		return nil, err
	}
	if separator == 0 {
		separator = findSeparator(sample, wanted)
	}
	s := &Sheet{records: newRecordReader(text, separator, unread), frame: frame, marks: marks{stated: decimal}}
	s.records.sample = bytes.Clone(sample[:min(len(sample), titleBytes)])
	if frame.Header > 0 {
		return s, s.takeStatedHeader()
	}
	s.readAhead()
	return s, nil
}

// readAhead reads the records of a sample. However long a header is, there is one after it.
func (s *Sheet) readAhead() {
	for end := s.Offset() + sampleBytes; s.err == nil && (s.Offset() < end || len(s.Ahead) < 2); {
		if s.end, s.err = s.records.next(); s.err == nil {
			s.Ahead = append(s.Ahead, s.end.clone())
		}
	}
}

// Offset returns how many bytes of records have been read.
func (s *Sheet) Offset() int64 { return s.records.InputOffset() }

// Next returns the next record, or io.EOF after the last. The call after it may reuse the
// slice of cells.
func (s *Sheet) Next() (r Record, err error) {
	switch {
	case len(s.Ahead) > 0:
		r, s.Ahead = s.Ahead[0], s.Ahead[1:]
		return r, r.fault
	case s.err != nil:
		return s.end, s.err
	}
	if r, err = s.records.next(); err != nil {
		s.end, s.err = r, err
	}
	return r, err
}

// Failure returns what cut the sample short, or else the error for its content.
func (s *Sheet) Failure(err error) error {
	if row, ok := errors.AsType[quoteError](s.err); ok && s.Header.Cells == nil {
		return Extend(s.err, "; if it is a title, give Skip=%d", int(row))
	} else if s.err != nil && !errors.Is(s.err, io.EOF) {
		return s.err
	}
	return err
}

// Top returns the first record ahead that is no comment. It has no cells if there is none.
func (s *Sheet) Top() Record {
	if i := slices.IndexFunc(s.Ahead, func(r Record) bool { return !r.IsComment() }); i >= 0 {
		return s.Ahead[i]
	}
	return Record{}
}

// Column returns the filled cells of a column, in the rows ahead that hold a number.
func (s *Sheet) Column(column int) (cells []string) {
	for _, r := range s.Ahead {
		if cell := r.Cell(column); cell != "" && r.IsData() {
			cells = append(cells, cell)
		}
	}
	return cells
}

// Width returns the cells of the widest row ahead that holds a number.
func (s *Sheet) Width() (width int) {
	for _, r := range s.Ahead {
		if len(r.Cells) > width && r.IsData() {
			width = len(r.Cells)
		}
	}
	return width
}
