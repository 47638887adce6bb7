package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Decimal is the mark between a number's whole part and its fraction. The zero value
// leaves it to be found from the file.
type Decimal byte

// The marks.
const (
	Point Decimal = '.'
	Comma Decimal = ','
)

// String returns "point" or "comma".
func (d Decimal) String() string { return map[Decimal]string{Point: "point", Comma: "comma"}[d] }

// ErrAmbiguous is in the error for a number whose value depends on the decimal mark,
// in a file that does not show which mark it uses.
var ErrAmbiguous = errors.New("its mark could be a decimal one or group thousands")

var (
	typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")
	// The thousands of a number that uses each mark, and what follows them.
	grouped = map[Decimal]*regexp.Regexp{
		Point: regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((,\d{3})+|( \d{3})+|(['_]\d{3})+)(\.\d*)?$`),
		Comma: regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((\.\d{3})+|( \d{3})+|(['_]\d{3})+)(,\d+)?$`),
	}
	ungroup = map[Decimal]*strings.Replacer{
		Point: strings.NewReplacer(",", "", " ", "", "'", "", "_", ""),
		Comma: strings.NewReplacer(".", "", " ", "", "'", "", "_", ""),
	}
)

// Parse reads a number that is written with the mark. One too large is an infinity.
func (d Decimal) Parse(text string) (float64, bool) {
	if v, ok := d.parsePlain(text); ok {
		return v, true
	}
	if text = typography.Replace(text); grouped[d].MatchString(text) {
		text = ungroup[d].Replace(text)
	}
	return d.parsePlain(text)
}

func (d Decimal) parsePlain(text string) (float64, bool) {
	if d == Comma {
		if strings.Contains(text, ".") || strings.HasSuffix(text, ",") {
			return 0, false
		}
		text = strings.Replace(text, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(text, 64) // to which a label such as 1_2 is twelve
	return v, (err == nil || errors.Is(err, strconv.ErrRange)) && strings.IndexByte(text, '_') < 0
}

// IsNumber reports whether a cell is a number with either mark.
func IsNumber(text string) bool {
	if _, ok := Point.Parse(text); ok {
		return true
	}
	_, ok := Comma.Parse(text)
	return ok
}

// markOf returns the only mark with which the text is a number, if there is just one.
func markOf(text string) Decimal {
	if !strings.ContainsAny(text, ".,") {
		return 0
	}
	_, point := Point.Parse(text)
	switch _, comma := Comma.Parse(text); {
	case point && !comma:
		return Point
	case comma && !point:
		return Comma
	}
	return 0
}

// marks holds what is known of a sheet's decimal marks.
type marks struct {
	stated     Decimal   // by the caller
	of         []Decimal // each column, or 0
	hadInteger []bool    // in each column, before its mark was known
	common     *Decimal  // for the columns that show none, once it is needed
}

// Number returns the value of a record's cell, counted from 0. It may be NaN or
// infinite. The numbers of a column must all use one decimal mark.
func (s *Sheet) Number(r Record, column int) (float64, error) {
	m := &s.marks
	for len(m.of) <= column {
		m.of, m.hadInteger = append(m.of, m.stated), append(m.hadInteger, false)
	}
	text, mark := r.Cell(column), &m.of[column]
	if *mark == 0 && strings.ContainsAny(text, ".,") && IsNumber(text) {
		if *mark = s.findMark(r, column); *mark == 0 {
			return 0, fmt.Errorf("%s: %.40q is ambiguous: %w", Place(r.Row, column), text, ErrAmbiguous)
		}
	}
	switch v, ok := cmp.Or(*mark, Point).Parse(text); {
	case ok:
		m.hadInteger[column] = m.hadInteger[column] || *mark == 0 && isInteger(text)
		return v, nil
	case text == "":
		return 0, fmt.Errorf("%s: the cell is empty: fill it in, or remove the row", Place(r.Row, column))
	case IsNumber(text):
		return 0, fmt.Errorf("%s: %.40q is not a number with a decimal %v: use one mark throughout", Place(r.Row, column), text, *mark)
	}
	return 0, fmt.Errorf("%s: %.40q is not a number: correct it, or remove the row", Place(r.Row, column), text)
}

// findMark returns the decimal mark of a column, at its first number that has a mark. A
// number like 1,234 does not show it, but those below or beside it may. If none does, the
// result is 0.
func (s *Sheet) findMark(current Record, column int) Decimal {
	if mark := s.markIn(current, column); mark != 0 {
		return mark
	}
	if s.marks.common == nil {
		s.marks.common = new(s.commonMark(current))
	}
	if *s.marks.common == 0 && strings.Contains(current.Cell(column), ".") && !s.mayGroupWithPoints(current, column) {
		return Point
	}
	return *s.marks.common
}

// mayGroupWithPoints reports whether 1.500 could be a whole number. Spreadsheets that write
// it so separate with neither commas nor spaces. And a format that keeps the last zero of a
// fraction would have given one to every number in the column.
func (s *Sheet) mayGroupWithPoints(current Record, column int) bool {
	if s.records.Comma != ',' && s.records.Comma != ' ' {
		return true
	}
	cells := append(s.Column(column), current.Cell(column))
	padded := slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, ".") && strings.HasSuffix(cell, "0") })
	return padded && (s.marks.hadInteger[column] || slices.ContainsFunc(cells, isInteger))
}

func (s *Sheet) markIn(current Record, column int) Decimal {
	if column < len(s.marks.of) && s.marks.of[column] != 0 {
		return s.marks.of[column]
	}
	mark := markOf(current.Cell(column))
	for i := 0; mark == 0 && i < len(s.Ahead); i++ {
		mark = markOf(s.Ahead[i].Cell(column))
	}
	return mark
}

// commonMark returns the mark that the columns of numbers show, if they agree.
func (s *Sheet) commonMark(current Record) (common Decimal) {
	for column := range current.Cells {
		if s.Chosen != nil && !slices.Contains(s.Chosen, column) {
			continue
		}
		mark := s.markIn(current, column)
		if common = cmp.Or(common, mark); mark != 0 && mark != common {
			return 0
		}
	}
	return common
}

// HasDoubtfulMark reports whether some column ahead has numbers with a mark, and none that shows which it is.
func (s *Sheet) HasDoubtfulMark() bool {
	hasMark := func(cell string) bool { return strings.ContainsAny(cell, ".,") && IsNumber(cell) }
	return slices.ContainsFunc(Span(0, s.Width()), func(column int) bool {
		return s.markIn(Record{}, column) == 0 && slices.ContainsFunc(s.Column(column), hasMark)
	})
}
