package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const (
	// sampleBytes is how much of a file decides its separator, header and decimal mark.
	sampleBytes = 256 << 10
	maxRowBytes = 8 << 20
	// maxRowSeparators limits the cells, each of which takes some 50 bytes however short it is.
	maxRowSeparators = 1 << 20
)

// csvSheet reads the records of a CSV file, whatever its separator, and the numbers in them.
type csvSheet struct {
	text    *rowLimiter
	records *csv.Reader
	ahead   []record // read, but not yet returned
	err     error    // what follows them

	stated  Decimal   // by the caller
	marks   []Decimal // of each column, once they are known
	common  *Decimal  // for the columns that show none, once it is needed
	numeric []int     // the columns that hold numbers, or nil for all
}

// newSheet reads the start of a CSV file. The decimal mark may be 0, to have it found. Lone is
// the name of the only column that is wanted, if there is one.
func newSheet(file io.Reader, decimal Decimal, lone string) (*csvSheet, error) {
	buffer := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), sampleBytes)
	sample, err := buffer.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("table: %w", err)
	}
	if bytes.IndexByte(sample[:min(len(sample), 16)], 0) >= 0 { // as in a workbook or an archive
		return nil, errors.New("table: the file is neither text nor .npy: save it as CSV in UTF-8, or with numpy.save")
	}
	var text io.Reader = buffer
	if bytes.IndexByte(sample, '\n') < 0 && bytes.IndexByte(bytes.TrimSuffix(sample, []byte("\r")), '\r') >= 0 {
		// Excel's "CSV (Macintosh)" ends its lines with a carriage return alone.
		sample, text = bytes.Map(returnToNewline, sample), transform.NewReader(buffer, runes.Map(returnToNewline))
	}
	separator := findSeparator(sample, lone)
	s := &csvSheet{text: &rowLimiter{text: text, separator: []byte(string(separator))}, stated: decimal}
	s.records = newRecordReader(s.text, separator)
	// However long a header is, the sample has a record after it.
	for s.err == nil && (s.records.InputOffset() < sampleBytes || len(s.ahead) < 2) {
		var r record
		if r, s.err = s.read(); s.err == nil {
			s.ahead = append(s.ahead, r.clone())
		}
	}
	if statedSeparator.Match(sample) && len(s.ahead) > 0 {
		s.ahead = s.ahead[1:]
	}
	return s, nil
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// next returns the next record that is no comment, or io.EOF after the last. The call
// after it may reuse the slice of cells.
func (s *csvSheet) next() (r record, err error) {
	for {
		if len(s.ahead) > 0 {
			r, s.ahead = s.ahead[0], s.ahead[1:]
		} else if s.err != nil {
			return record{}, s.err
		} else if r, s.err = s.read(); s.err != nil {
			return record{}, s.err
		}
		if !r.isComment() {
			return r, nil
		}
	}
}

// preamble returns the titles and the header: the records before the first that holds
// only numbers. Reading goes on from there.
func (s *csvSheet) preamble() []record {
	count := slices.IndexFunc(s.ahead, record.isNumbers)
	if count < 0 {
		count = len(s.ahead)
	}
	preamble := s.ahead[:count:count]
	s.ahead = s.ahead[count:]
	return preamble
}

func (s *csvSheet) read() (record, error) {
	s.text.bytes, s.text.separators = 0, 0
	r, err := readRecord(s.records)
	if err == nil || errors.Is(err, io.EOF) {
		return r, err
	}
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		return r, fmt.Errorf(`table: row %d: a quote is out of place or not closed: put the whole cell in quotes, and write each " inside it as ""`, syntax.StartLine)
	}
	return r, fmt.Errorf("table: %w", err)
}

// rowLimiter keeps a file without line ends from filling the memory.
type rowLimiter struct {
	text              io.Reader
	separator         []byte
	bytes, separators int // read since the row began
}

func (l *rowLimiter) Read(p []byte) (int, error) {
	switch {
	case l.bytes >= maxRowBytes:
		return 0, fmt.Errorf("a row is longer than %d MiB: look for a quote that is not closed, or use .npy", maxRowBytes>>20)
	case l.separators > maxRowSeparators:
		return 0, fmt.Errorf("a row has over %d separators: end each row with a line break, or use .npy", maxRowSeparators)
	}
	n, err := l.text.Read(p)
	l.bytes, l.separators = l.bytes+n, l.separators+bytes.Count(p[:n], l.separator)
	return n, err
}
