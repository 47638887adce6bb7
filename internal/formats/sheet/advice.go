package sheet

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// OptionError is a fault in reading a table that options can settle. Its message names them
// as fields with their values, such as "Header=1 SkipEmpty".
type OptionError struct {
	format string
	args   []any
}

// Advise is like fmt.Errorf, for a format that names options. Its arguments must name none.
func Advise(format string, args ...any) error { return &OptionError{format, args} }

// Extend adds such advice to an error.
func Extend(err error, format string, args ...any) error {
	if e, ok := errors.AsType[*OptionError](err); ok {
		return &OptionError{e.format + format, slices.Concat(e.args, args)}
	}
	return &OptionError{"%v" + format, slices.Concat([]any{err}, args)}
}

func (e *OptionError) Error() string { return e.Spell(strings.NewReplacer()) }

// Spell returns the message with its options respelled, and the text from the file as it was.
func (e *OptionError) Spell(options *strings.Replacer) string {
	return fmt.Sprintf(options.Replace(e.format), e.args...)
}

// Cause returns the message without its remedy.
func (e *OptionError) Cause() string {
	text := e.Error()
	return text[:max(0, strings.LastIndex(text, ": "))]
}

// dataFrom returns the options that make a row the first of a table that has no header.
func dataFrom(row int) string {
	if row == 1 {
		return "Header=none"
	}
	return fmt.Sprintf("Header=none Skip=%d", row-1)
}

// StartAt returns the options that make a row the first of the data, under the header that it has.
func (s *Sheet) StartAt(row int) string {
	if s.Header.Cells == nil {
		return dataFrom(row)
	}
	return fmt.Sprintf("Header=%d Skip=%d", s.Header.Row, row-1)
}

// Place names a cell whose column is counted from 0.
func Place(row, column int) string { return fmt.Sprintf("row %d, column %d", row, column+1) }
