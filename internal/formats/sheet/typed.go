package sheet

import (
	"errors"
	"strconv"
)

// ParseHeader reads a [Frame.Header] as a user types it.
func ParseHeader(text string) (int, error) {
	if text == "none" {
		return NoHeader, nil
	}
	if row, err := strconv.Atoi(text); err == nil && row >= 1 {
		return row, nil
	}
	return 0, errors.New("give the number of a row, counted from 1, or none")
}

// ParseSkip reads a [Frame.Skip].
func ParseSkip(text string) (int, error) {
	if rows, err := strconv.Atoi(text); err == nil && rows >= 0 {
		return rows, nil
	}
	return 0, errors.New("give a number of rows, such as 1")
}

// ParseDecimal reads a mark, or its name.
func ParseDecimal(text string) (Decimal, error) {
	for _, mark := range []Decimal{Point, Comma} {
		if text == mark.String() || text == string(rune(mark)) {
			return mark, nil
		}
	}
	return 0, errors.New("use point or comma")
}
