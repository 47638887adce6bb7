package formula

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Script is a program as people write it: statements that declare inputs, define values and functions,
// and give the outputs.
type Script struct {
	// Text has a statement on each line, and neither comments nor input statements.
	Text string
	// Domain holds the inputs. If none is declared it is empty, and any name without a definition is a variable.
	Domain Domain
	// Outputs share all that the program names. They have Names, unless it ends with a bare formula.
	Outputs []*Expr
	Names   []string

	source  string
	places  map[*Expr]int
	defined map[string]token // where each value and function is defined, inputs apart
	loops   loops
}

// IsScript reports whether a text uses more of the language than one formula can.
func IsScript(text string) bool {
	p := parser{text: text}
	if first := scan(text, 0); p.startsDefinition(first) || p.startsDeclaration(first) {
		return true
	}
	if !strings.Contains(text, "iterate") {
		return false
	}
	for t := scan(text, 0); t.kind != tokenEnd; t = scan(text, t.end()) {
		if t.text == "iterate" && scan(text, t.end()).text == "(" {
			return true
		}
	}
	return false
}

// Labels returns the names of the outputs, or else y, or y1, y2 and so on.
func (s *Script) Labels() []string {
	if s.Names != nil {
		return s.Names
	}
	labels := []string{"y"}
	for i := 0; i < len(s.Outputs) && len(s.Outputs) > 1; i++ {
		labels = append(labels[:i], fmt.Sprint("y", i+1))
	}
	return labels
}

// Loop returns the line of the iterate that takes the most steps, and their number, which may be 0.
func (s *Script) Loop() (line, steps int) {
	line, _ = position(s.source, s.loops.offset)
	return line, s.loops.steps
}

// Shortened returns the text of the program with no iterate taking more than so many steps.
func (s *Script) Shortened(steps int) string {
	var text strings.Builder
	done := 0
	for _, at := range slices.Sorted(slices.Values(slices.Concat(s.loops.starts, s.loops.ends))) {
		text.WriteString(s.source[done:at])
		if done = at; slices.Contains(s.loops.starts, at) {
			fmt.Fprintf(&text, "min(%d,", steps)
		} else {
			text.WriteString(")")
		}
	}
	return text.String() + s.source[done:]
}

// Locate adds a line and a column to an error that is about one of the program's operations. The script may be nil.
func (s *Script) Locate(err error) error {
	if fault, ok := errors.AsType[*DomainError](err); ok && s != nil {
		if offset, ok := s.places[fault.Formula]; ok {
			line, column := position(s.source, offset)
			return fmt.Errorf("line %d, column %d: %w", line, column, err)
		}
	}
	return err
}

// CheckInputs refuses an input that is given from outside the text, and that a definition would hide.
func (s *Script) CheckInputs(names []string) error {
	for _, name := range names {
		if at, ok := s.defined[name]; ok {
			line, column := position(s.source, at.offset)
			message := abbreviate(name) + " is an input, and cannot be defined too; leave it out of the domain, or remove its definition"
			return &SyntaxError{Text: s.source, Line: line, Column: column, Message: message}
		}
	}
	return nil
}
