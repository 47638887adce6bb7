package formula

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A SyntaxError reports text that is not a formula, a domain or a program.
type SyntaxError struct {
	Text    string // the whole input
	Line    int    // from 1 in a program, and 0 in a formula or a domain, which is read as one line
	Column  int    // where the fault is, in characters from 1
	Message string // what is wrong, and how to put it right

	cause error
}

// Error returns one line, which quotes the text around the fault.
func (e *SyntaxError) Error() string {
	if e == nil {
		return "<nil>"
	}
	text, place, line := e.Text, "", 0
	for start := range lines(e.Text) {
		if line++; line >= e.Line {
			if line == e.Line {
				text, place = firstLine(e.Text[start:]), fmt.Sprintf("line %d, ", line)
			}
			break
		}
	}
	return fmt.Sprintf("formula: %scolumn %d of %q: %s", place, e.Column, around(text, e.Column), e.Message)
}

// Unwrap returns the error of a model or a table that a program calls, or nil.
func (e *SyntaxError) Unwrap() error {
	if e == nil {
		return nil
	}
	return e.cause
}

// around returns the part of a text that is near a column.
func around(text string, column int) string {
	const context = 30
	from, to, at := 0, len(text), 0
	for offset := range text {
		at++
		if at == column-context {
			from = offset
		} else if at > column+context {
			to = offset
			break
		}
	}
	excerpt := text[from:to]
	if from > 0 {
		excerpt = "..." + excerpt
	}
	if to < len(text) {
		excerpt += "..."
	}
	return excerpt
}

func (p *parser) syntaxError(at token, message string, cause error) error {
	e := &SyntaxError{Text: p.text, Column: 1 + utf8.RuneCountInString(p.text[:at.offset]), Message: message, cause: cause}
	if p.scope != nil {
		e.Line, e.Column = position(p.text, at.offset)
	}
	return e
}

func (p *parser) errorf(at token, format string, args ...any) error {
	return p.syntaxError(at, fmt.Sprintf(format, args...), nil)
}

// failure gives a place to an error that is not the parser's own.
func (p *parser) failure(at token, cause error) error {
	return p.syntaxError(at, strings.TrimPrefix(cause.Error(), "formula: "), cause)
}
