package sheet

import (
	"regexp"
	"slices"
	"strings"
)

// This file reads what lies between a header and the data: units and an underline.

var (
	// unit matches the common ones. A letter that could as well be a level, as in H, L or T, is none.
	unit = regexp.MustCompile(`^([pnuµμmcdhkKMG]?(m|s|g|l|A|V|W|J|N|Pa|Hz|Ω|eV|Wh|Ah|VA|Nm|mol|bar|rad|cal)|[pnuµμm][FHLST]|[hKC%‰]|dB\w?|°\pL?|\p{Sc}|` +
		`(?i:(sec|second|min|minute|hr|hour|day|year|deg[CFK]?|degree|radian|ohm|volt|amp|watt|meter|metre|lb)s?|` +
		`rpm|rev|psi[ag]?|atm|ft|inch|lbf|mph|kph|hp|kts?|ppm|percent|kelvin|celsius|usd|eur))$`)
	unitWord = regexp.MustCompile(`[\pL°%‰\p{Sc}]+`)
	// dashes underline a header, or say that a quantity has no unit.
	dashes = regexp.MustCompile(`^\(?[\p{Pd}=+| ]+\)?$`)
	stroke = regexp.MustCompile(`^[-=_+|: ─]{3,}$`)
)

func (r Record) isRule() bool { return Count(r.Cells, stroke.MatchString) == r.Filled() }

// PassUnits passes over a row of units below a header, and an underline above or below that. Where every row
// counts, lone dashes are not enough, as they could be a row of missing values.
func (s *Sheet) PassUnits(everyRow bool) {
	for range 2 {
		if top := s.Top(); s.Header.Cells != nil && top.Cells != nil && (top.isRule() || s.isUnits(top, everyRow)) {
			if s.Ahead = slices.DeleteFunc(s.Ahead, func(r Record) bool { return r.Row == top.Row }); top.isRule() {
				s.rule = top.Cells
			}
		}
	}
}

// isUnits is false for any other words above numbers, since they could be a faulty point.
func (s *Sheet) isUnits(r Record, everyRow bool) (is bool) {
	cells := r.Cells
	if s.records.Comma == ' ' && r.startsWithMark() && !unit.MatchString(cells[0]) {
		cells = cells[1:]
	}
	for column, cell := range cells {
		cell = strings.TrimPrefix(cell, "1/")
		switch words := unitWord.FindAllString(cell, -1); {
		case IsNumber(cell) || IsMeantNumber(cell):
			return false
		case cell == "" || !slices.ContainsFunc(s.Column(column), IsNumber): // among remarks, a unit shows nothing
		case strings.HasPrefix(cell, "[") || words != nil && Count(words, unit.MatchString) == len(words):
			is = true
		case dashes.MatchString(cell):
			is = is || !everyRow || cell[0] == '('
		default:
			return false
		}
	}
	return is
}

// joinNames makes one name of the words above each stroke of an underline, as of "Top Xtr".
func (s *Sheet) joinNames() {
	first := slices.IndexFunc(s.Ahead, Record.IsData)
	at := slices.IndexFunc(s.Ahead[:max(first, 0)], Record.isRule)
	if at < 0 || s.Header.starts == nil || s.Ahead[at].starts == nil || len(s.Ahead[at].Cells) < 2 {
		return
	}
	rule, data := s.Ahead[at], s.Ahead[first]
	names := make([]string, len(rule.Cells))
	for i, word := range s.Header.Cells {
		column := rule.columnAt(s.Header, i)
		if column < 0 {
			return
		}
		names[column] = strings.TrimSpace(names[column] + " " + word)
	}
	if slices.Contains(names, "") {
		return
	}
	// Rows may go on past the underline. If they line up with it, every name but the last is still sure.
	if len(data.Cells) > len(names) && !slices.ContainsFunc(Span(0, len(names)), func(i int) bool { return rule.columnAt(data, i) != i }) {
		names = append(names[:len(names)-1], make([]string, len(data.Cells)-len(names)+1)...)
	}
	s.Header.Cells, s.Header.Width, s.Header.starts = names, len(names), nil
}

// columnAt returns the one cell of the record that lies above or below a cell of another, or -1.
func (r Record) columnAt(other Record, cell int) int {
	if other.starts == nil {
		return -1
	}
	from, to := other.starts[cell], other.starts[cell]+len(other.Cells[cell])
	column, _ := slices.BinarySearch(r.starts[:len(r.Cells)], to)
	meets := func(i int) bool { return i >= 0 && r.starts[i]+len(r.Cells[i]) > from }
	if !meets(column-1) || meets(column-2) {
		return -1
	}
	return column - 1
}
