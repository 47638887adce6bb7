package formula

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenNumber
	tokenName
	tokenString // in quotes, which it includes; there are no escapes
	tokenBreak  // a line break that ends a statement, which only the parser can tell
	tokenSymbol // an operator of two characters, or any one character that starts no other token
)

type token struct {
	kind     tokenKind
	text     string
	exponent string // of a number: the text after its "e"
	offset   int    // in bytes
}

func (t token) end() int { return t.offset + len(t.text) }

// scan returns the first token of text at or after the given offset. A comment runs from # to the end of its line.
func scan(text string, offset int) token {
	rest := strings.TrimLeftFunc(text[offset:], unicode.IsSpace)
	for strings.HasPrefix(rest, "#") {
		rest = strings.TrimLeftFunc(rest[len(firstLine(rest)):], unicode.IsSpace)
	}
	t := token{kind: tokenSymbol, offset: len(text) - len(rest)}
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		t.kind = tokenEnd
	case digits(strings.TrimPrefix(rest, ".")) > 0:
		t.kind = tokenNumber
		size, t.exponent = scanNumber(rest)
	case startsName(first):
		t.kind = tokenName
		size = len(rest) - len(strings.TrimLeftFunc(rest, continuesName))
	case len(rest) > 1 && infixOps[rest[:2]].isInfix():
		size = 2
	case first == '"' || first == '\'':
		if end := 1 + strings.IndexAny(rest[1:], rest[:1]+lineBreaks); end > 0 && rest[end] == rest[0] {
			t.kind, size = tokenString, end+1
		}
	}
	t.text = rest[:size]
	return t
}

// lineBreaks are the characters at which editors end a line.
const lineBreaks = "\n\r\u0085\u2028\u2029"

func breaksLine(text string) bool { return strings.ContainsAny(text, lineBreaks) }

func firstLine(text string) string {
	if end := strings.IndexAny(text, lineBreaks); end >= 0 {
		return text[:end]
	}
	return text
}

// lines yields the offset at which each line of a text starts.
func lines(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for start := 0; yield(start); {
			if start += len(firstLine(text[start:])); start == len(text) {
				return
			}
			_, size := utf8.DecodeRuneInString(text[start:])
			if strings.HasPrefix(text[start:], "\r\n") {
				size++
			}
			start += size
		}
	}
}

// position returns the line and the column of an offset, both from 1.
func position(text string, offset int) (line, column int) {
	last := 0
	for start := range lines(text[:offset]) {
		line, last = line+1, start
	}
	return line, 1 + utf8.RuneCountInString(text[last:offset])
}

// scanNumber measures the number that starts text, such as 1, 1., .5 or 1.5e-3.
func scanNumber(text string) (size int, exponent string) {
	size = digits(text)
	if strings.HasPrefix(text[size:], ".") {
		size += 1 + digits(text[size+1:])
	}
	rest := text[size:]
	if len(rest) < 2 || rest[0] != 'e' && rest[0] != 'E' {
		return size, ""
	}
	start := 1
	if rest[1] == '+' || rest[1] == '-' {
		start++
	}
	n := digits(rest[start:])
	if n == 0 {
		return size, ""
	}
	return size + start + n, rest[1 : start+n]
}

// digits counts the decimal digits that start text.
func digits(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, isDigit))
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// IsName reports whether a text is one name and nothing else.
func IsName(text string) bool {
	t := scan(text, 0)
	return t.kind == tokenName && t.text == text
}

// startsName leaves out π, which would be a variable that looks like the
// constant, and modifier letters such as the superscript in eˣ.
func startsName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) && r != 'π' && !unicode.Is(unicode.Lm, r)
}

func continuesName(r rune) bool { return startsName(r) || isDigit(r) }
