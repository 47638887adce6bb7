package sheet

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Record is a row of a CSV file that is not empty.
type Record struct {
	Row   int      // the line on which it starts, counted from 1
	Cells []string // without the space around each, and without the empty ones at the end
	Width int      // the cells as written

	starts []int // of the cells in the line, where blanks separate them
	quoted bool  // the first of several cells is in quotes
	gap    gap
	fault  error // of a quote, so that the record can only be a title or a header
}

// gap is what lies between a record and the one above. Each row is the first of its kind, or 0.
type gap struct {
	line  int // that has nothing, or nothing but separators
	cells int // that has separators
	count int // of the latter
}

// Cell returns a cell, counted from 0. Those past the end are empty.
func (r Record) Cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

func (r Record) clone() Record {
	r.Cells, r.starts = slices.Clone(r.Cells), slices.Clone(r.starts)
	return r
}

// Indent returns the number of empty cells at the start.
func (r Record) Indent() int { return slices.IndexFunc(r.Cells, isFilled) }

// Filled returns the number of cells that are not empty.
func (r Record) Filled() int { return Count(r.Cells, isFilled) }

// Count returns how many cells are of a kind.
func Count(cells []string, is func(cell string) bool) (count int) {
	for _, cell := range cells {
		if is(cell) {
			count++
		}
	}
	return count
}

// IsNumbers reports whether all cells are numbers or empty.
func (r Record) IsNumbers() bool { return Count(r.Cells, IsNumber) == r.Filled() }

// IsWords reports whether no cell is a number, or could have been meant for one.
func (r Record) IsWords() bool {
	return !slices.ContainsFunc(r.Cells, IsNumber) && !slices.ContainsFunc(r.Cells, IsMeantNumber)
}

// IsData reports whether the record has a number, and is no comment.
func (r Record) IsData() bool { return !r.IsComment() && slices.ContainsFunc(r.Cells, IsNumber) }

// HasPoint reports whether the record has numbers enough for an input and an output, and is no comment.
func (r Record) HasPoint() bool { return !r.IsComment() && Count(r.Cells, IsNumber) >= 2 }

// IsComment is false for a spreadsheet's #N/A, and for a first column that holds #12.
func (r Record) IsComment() bool {
	return strings.HasPrefix(r.Cell(0), "# ") || r.Width == 1 && r.Cell(0) == "#"
}

// isNames reports whether the cells could head columns. A name may start with a digit.
func (r Record) isNames() bool {
	lead := r.Cells[r.Indent()]
	return slices.ContainsFunc(r.Cells, isWord) && !slices.ContainsFunc(r.Cells, IsNumber) && (HasLetter(lead) || !IsMeantNumber(lead))
}

var totalLabel = regexp.MustCompile(`(?i)^(grand |sub)?(totals?|sum):?$`)

// isTotal reports whether the record is labelled as the sum of those above.
func (r Record) isTotal() bool {
	label := r.Cells[r.Indent()]
	return label[0] >= 'A' && totalLabel.MatchString(label)
}

// words returns the record as it would be with any separator, spaces included.
func (r Record) words() Record {
	r.Cells = strings.FieldsFunc(Unmarked(strings.Join(r.Cells, " ")), func(c rune) bool {
		return unicode.IsSpace(c) || strings.ContainsRune(",;|", c)
	})
	r.Width, r.starts = len(r.Cells), nil
	return r
}

const missingNumber = `[#<]?n[./]?a[.>]?|null|nil|none|missing|\?+|#nv|""`

var meantNumber = regexp.MustCompile(`(?i)^(([<>]=?|['≤≥~≈±])? ?[-+−]?\p{Sc}? ?[.,]?\d|` +
	`(\(\p{Sc}?[\d.,]+\)|#[a-z/0]+[!?]|##+|` + missingNumber + `)$)`)

// IsMeantNumber reports whether a cell starts as a number does, also after a currency or a sign
// of comparison, or is what programs write for a missing number.
func IsMeantNumber(cell string) bool { return meantNumber.MatchString(cell) }

// HasLetter reports whether a cell has one, in any script.
func HasLetter(cell string) bool { return strings.ContainsFunc(cell, unicode.IsLetter) }

// Unmarked returns a header's first cell without what NumPy, MATLAB and others put before it.
func Unmarked(cell string) string { return strings.TrimLeft(cell, "#%!;/*@$&> ") }

func isFilled(cell string) bool { return cell != "" }

func isWord(cell string) bool { return HasLetter(cell) && !IsMeantNumber(cell) }

// isInteger reports whether a cell is written as a whole number, without a mark or an exponent.
func isInteger(cell string) bool {
	_, err := strconv.Atoi(cell)
	return err == nil
}

// countsFrom reports whether the cells are first, first+1, and so on.
func countsFrom(first int, cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(first+i) {
			return false
		}
	}
	return len(cells) > 0
}
