package sheet

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

// recordReader cuts text into records.
type recordReader struct {
	*csv.Reader
	limiter *rowLimiter
	above   int // the lines of the file before those that are read
	last    int // the line on which the last record ended
	starts  []int
	sample  []byte // the start of the text, if a row there with a stray quote is to be cut all the same
}

// Quotes are strict: were they not, one that is left open would swallow rows unseen.
func newRecordReader(text io.Reader, separator byte, above int) *recordReader {
	limiter := &rowLimiter{text: text, separator: separator}
	reader := csv.NewReader(limiter)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = rune(separator), -1, true
	reader.TrimLeadingSpace = separator != '\t' // it would trim empty cells away
	return &recordReader{Reader: reader, limiter: limiter, above: above, last: above}
}

// quoteError is the row of a faulty quote.
type quoteError int

func (row quoteError) Error() string {
	return fmt.Sprintf(`row %d: a quote is out of place or not closed: put the whole cell in quotes, and write each " inside it as ""`, int(row))
}

// next returns the next record. The next call reuses its slice of cells. With an error,
// there is only the gap.
func (rr *recordReader) next() (r Record, err error) {
	rr.limiter.bytes, rr.limiter.separators = 0, 0
	for r.Cells == nil {
		from := rr.InputOffset()
		cells, err := rr.Read()
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return rr.withStrayQuote(r.gap, from, syntax)
		} else if err != nil {
			return r, err
		}
		line, start := rr.FieldPos(0)
		r.Row, r.Width = rr.above+line, len(cells)
		if len(cells) > 1 {
			_, second := rr.FieldPos(1)
			r.quoted = second-start == len(cells[0])+len(`"",`)
		}
		line, _ = rr.FieldPos(len(cells) - 1)
		end := rr.above + line + strings.Count(cells[len(cells)-1], "\n")
		for i := 0; rr.Comma == ' ' && i < len(cells); i++ {
			_, at := rr.FieldPos(i)
			rr.starts = append(rr.starts[:i], at)
			r.starts = rr.starts
		}
		switch {
		case len(cells) == 1 && cells[0] == "" && start == 1:
			cells[0] = `""` // this is how a table of one column tells a missing value from an empty line
		case rr.Comma == ' ' && len(cells) > 1 && cells[0] == "#": // a comment's mark is no column
			cells, r.Width, r.starts = cells[1:], r.Width-1, nil
			cells[0] = "# " + cells[0]
		}
		for i, cell := range cells {
			if cells[i] = strings.TrimSpace(cell); cells[i] != "" {
				r.Cells = cells[:i+1]
			}
		}
		if r.Cells != nil {
			if r.Row > rr.last+1 {
				r.gap.line = rr.last + 1
			}
			rr.last = end
		} else if r.Width > 1 {
			r.gap.cells = cmp.Or(r.gap.cells, r.Row)
			r.gap.count++
		}
	}
	return r, nil
}

// withStrayQuote cuts a line that was read from an offset, such as the title `a 5" disc`, and marks it as faulty.
func (rr *recordReader) withStrayQuote(above gap, from int64, syntax *csv.ParseError) (Record, error) {
	row := rr.above + syntax.StartLine
	if syntax.Line != syntax.StartLine || rr.InputOffset() > int64(len(rr.sample)) {
		return Record{gap: above}, quoteError(row)
	}
	lax := newRecordReader(bytes.NewReader(rr.sample[from:rr.InputOffset()]), byte(rr.Comma), 0)
	lax.LazyQuotes = true
	r, err := lax.next()
	if err != nil {
		return Record{gap: above}, quoteError(row)
	}
	if r.Row, r.gap, r.fault = row, above, quoteError(row); row > rr.last+1 {
		r.gap.line = rr.last + 1
	}
	rr.last = row
	return r, nil
}
