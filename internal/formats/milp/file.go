package milp

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// A Format is a kind of file for a [Model].
type Format struct {
	syntax
	comment string // starts a line that readers skip
	write   func(m *Model, text *bytes.Buffer, names []string)
}

// The formats.
var (
	// LP is CPLEX's. HiGHS reads any word that starts with inf or nan as a number.
	LP = Format{comment: `\`, write: (*Model).writeLP, syntax: syntax{
		keywords: strings.Fields(`min minimize minimise minimum max maximize maximise maximum st bound bounds free
			bin binary binaries gen general generals integer integers semi semis sos end`),
		prefixes: []string{"inf", "nan"},
	}}
	// MPS is the free form, in which spaces separate the fields. HiGHS takes the keywords for sections.
	MPS = Format{comment: "*", write: (*Model).writeMPS, syntax: syntax{keywords: []string{"qsection", "csection", "qcmatrix"}}}
)

// Names returns those of the inputs and the outputs in a file.
func (f Format) Names(m *Model) []string { return m.names(f.syntax)[:m.Inputs+m.Outputs] }

// A Comment is a text under a key.
type Comment struct{ Key, Text string }

// Marshal returns the file of a model, after some comments. A long one takes several lines with the same key.
func (f Format) Marshal(m *Model, comments ...Comment) []byte {
	var text bytes.Buffer
	for _, c := range comments {
		for _, line := range wrap(c.Text) {
			fmt.Fprintf(&text, "%s %s %s\n", f.comment, c.Key, line)
		}
	}
	f.write(m, &text, m.names(f.syntax))
	return text.Bytes()
}

// wrap cuts a text into lines of printable ASCII that every reader has room for. Any other character is
// escaped as in JSON. No cut lies beside a space if that can be helped, since editors strip those.
func wrap(text string) (lines []string) {
	const width = 200
	var escaped strings.Builder
	for _, r := range text {
		if ' ' <= r && r <= '~' {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	for text = escaped.String(); len(text) > width; {
		cut := width
		for cut > width/2 && (text[cut-1] == ' ' || text[cut] == ' ') {
			cut--
		}
		lines, text = append(lines, text[:cut]), text[cut:]
	}
	return append(lines, text)
}

// number is the shortest text that reads back as x.
func number(x float64) string { return strings.ToLower(strconv.FormatFloat(x+0, 'g', -1, 64)) } // not -0, nor Inf

func rowName(i int) string { return "c" + strconv.Itoa(i+1) }
