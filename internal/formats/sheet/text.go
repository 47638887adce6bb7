package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const (
	// sampleBytes is how much of a file decides its separator, header and decimal mark.
	sampleBytes = 256 << 10
	// MaxRowBytes limits the length of a row.
	MaxRowBytes = 8 << 20
	// maxRowSeparators limits the cells, each of which takes some 50 bytes however short it is.
	maxRowSeparators = 1 << 20
)

// OpenText returns a file as UTF-8 with newlines, and its start.
func OpenText(file io.Reader) (text *bufio.Reader, sample []byte, err error) {
	text = bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), sampleBytes)
	if sample, err = skipLines(text, 0); err != nil {
		return nil, nil, err
	}
	if bytes.IndexByte(sample[:min(len(sample), 16)], 0) >= 0 { // as in a workbook or an archive
		return nil, nil, errors.New("the file is neither text nor .npy: save it as CSV in UTF-8, or with numpy.save")
	}
	if bytes.IndexByte(sample, '\n') < 0 && bytes.IndexByte(bytes.TrimSuffix(sample, []byte("\r")), '\r') >= 0 {
		// Excel's "CSV (Macintosh)" ends its lines with a carriage return alone.
		text = bufio.NewReaderSize(transform.NewReader(text, runes.Map(returnToNewline)), sampleBytes)
		sample, err = skipLines(text, 0)
	}
	return text, sample, err
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// skipLines passes over lines, and returns a sample of what is then to be read.
func skipLines(text *bufio.Reader, lines int) (sample []byte, err error) {
	for lines > 0 && (err == nil || errors.Is(err, bufio.ErrBufferFull)) {
		if _, err = text.ReadSlice('\n'); err == nil {
			lines--
		}
	}
	if err == nil {
		sample, err = text.Peek(sampleBytes)
	}
	if errors.Is(err, io.EOF) {
		return sample, nil
	}
	return sample, err
}

// rowLimiter keeps a file without line ends from filling the memory. Where spaces separate, it makes each tab one.
type rowLimiter struct {
	text              io.Reader
	separator         byte
	bytes, separators int // read since the row began
}

func (l *rowLimiter) Read(p []byte) (int, error) {
	switch {
	case l.bytes >= MaxRowBytes:
		return 0, fmt.Errorf("a row is longer than %d MiB: look for a quote that is not closed, or use .npy", MaxRowBytes>>20)
	case l.separators > maxRowSeparators:
		return 0, fmt.Errorf("a row has over %d separators: end each row with a line break, or use .npy", maxRowSeparators)
	}
	n, err := l.text.Read(p)
	for i := 0; l.separator == ' ' && i < n; i++ {
		if p[i] == '\t' {
			p[i] = ' '
		}
	}
	l.bytes += n
	l.separators += bytes.Count(p[:n], []byte{l.separator})
	return n, err
}
