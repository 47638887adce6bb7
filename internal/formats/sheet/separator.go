package sheet

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// separators are the candidates. The first wins a tie.
const separators = ",;\t| "

// Spreadsheets may state the separator in a line of its own.
var statedSeparator = regexp.MustCompile(`^"?sep=([,;\t| :])"?\r?\n`)

// findSeparator returns the one that cuts the most numbers out of the start of a file.
// It counts their bytes, so "1,5;2,5" is cut at the semicolon.
func findSeparator(sample []byte, wanted []string) byte {
	best, most := separators[0], 0
	for _, separator := range []byte(separators) {
		score := 0
		for _, r := range sampleRecords(sample, separator) {
			// Text has spaces too, so they count only between numbers.
			if r.Width < 2 || separator == ' ' && !r.IsNumbers() {
				continue
			}
			for _, cell := range r.Cells {
				if IsNumber(cell) {
					score += len(cell)
				}
			}
		}
		if score > most && (separator != ' ' || best != '\t') {
			best, most = separator, score
		}
	}
	if (best == ' ' || best == '\t') && padsCommas(sampleRecords(sample, best)) {
		return ','
	}
	if best == '\t' && mixesBlanks(sampleRecords(sample, '\t'), sampleRecords(sample, ' ')) {
		return ' '
	}
	if best == ',' && len(wanted) == 1 && isLoneColumn(sampleRecords(sample, ';'), wanted[0]) {
		return ';'
	}
	return best
}

// padsCommas reports whether the blanks that made the records only pad the cells of "600  ,100  ,1759". The
// commas would be decimal ones if a header had none.
func padsCommas(blank []Record) (padded bool) {
	hasComma := func(cell string) bool { return strings.Contains(cell, ",") }
	isApart := func(cell string) bool { return cell != "" && cell[0] != ',' }
	for i, r := range blank {
		if !r.IsNumbers() || r.Filled() < 2 {
			continue
		}
		header := blank[max(i-1, 0)]
		if header.isNames() && len(header.Cells) == len(r.Cells) && !slices.ContainsFunc(header.Cells, hasComma) ||
			!isApart(r.Cells[r.Indent()]) || Count(r.Cells, isApart) > 1 {
			return false
		}
		padded = true
	}
	return padded
}

// mixesBlanks reports whether tabs are no more than blanks, given the records that each makes. The rows of
// numbers must then be equally long, so that no empty cell is lost, and tabs alone must fail to show it: they
// leave two numbers in a cell, or put as many numbers as there are names in other columns than those.
func mixesBlanks(tabbed, blank []Record) bool {
	byRow, width, mixed := map[int]Record{}, 0, false
	for _, r := range tabbed {
		byRow[r.Row] = r
	}
	var header Record
	for i, r := range blank {
		if !r.IsNumbers() || len(r.Cells) < 2 {
			continue
		}
		if width == 0 && i > 0 {
			header = byRow[blank[i-1].Row]
		}
		isLabels := width == 0 && i+1 < len(blank) && len(blank[i+1].Cells) == len(r.Cells)+1 // of a matrix
		if width = cmp.Or(width, len(r.Cells)); isLabels {
			width++
		} else if len(r.Cells) != width {
			return false
		}
		t := byRow[r.Row]
		padded := header.Filled() == width && header.IsWords() && header.Indent() == t.Indent() && len(header.Cells) != len(t.Cells) && t.Filled() == width
		mixed = mixed || padded || !t.IsNumbers() || t.Width == 1
	}
	return mixed
}

// isLoneColumn reports whether the name stands alone above a number. Then a comma in
// that number is no separator, or the header would have one too.
func isLoneColumn(records []Record, name string) bool {
	i := slices.IndexFunc(records, func(r Record) bool { return r.Width == 1 && len(r.Find(name)) == 1 })
	return i >= 0 && !isInteger(name) && i+1 < len(records) && records[i+1].IsNumbers()
}

// sampleRecords returns the first records that the separator gives, less the faulty ones.
func sampleRecords(sample []byte, separator byte) (records []Record) {
	const enough = 200
	reader := newRecordReader(bytes.NewReader(sample), separator, 0)
	for range enough {
		if r, err := reader.next(); err == nil {
			records = append(records, r.clone())
		} else if errors.Is(err, io.EOF) {
			break
		}
	}
	return records
}
