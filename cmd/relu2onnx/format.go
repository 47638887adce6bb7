package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// roundedUp writes an upper bound with three digits, never below its value.
func roundedUp(x float64) string { return rounded(x, 1) }

// roundedDown writes a lower bound with three digits, never above its value.
func roundedDown(x float64) string { return rounded(x, -1) }

// rounded writes x >= 0 so that, read back as a float64, it errs only in the given direction.
func rounded(x, direction float64) string {
	if x == 0 || math.IsInf(x, 0) {
		return exact(x)
	}
	text := strconv.FormatFloat(x, 'e', 2, 64)
	// Both are FormatFloat's own output. Past the largest float64 the first is +Inf, rightly.
	nearest, _ := strconv.ParseFloat(text, 64)
	if (nearest-x)*direction >= 0 {
		return text
	}
	mantissa, exponent, _ := strings.Cut(text, "e")
	digits, _ := strconv.ParseFloat(mantissa, 64)
	moved, _ := strconv.ParseFloat(strconv.FormatFloat(digits+direction/100, 'f', 2, 64)+"e"+exponent, 64)
	return strconv.FormatFloat(moved, 'e', 2, 64)
}

// exact writes the shortest decimal that reads back as x.
func exact(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

// printable quotes text that could otherwise steer the terminal or break the line.
func printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(c rune) bool { return !strconv.IsGraphic(c) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// printableJSON escapes the characters that JSON allows in a string, but [printable] does not.
func printableJSON(text []byte) string {
	var escaped strings.Builder
	for _, c := range string(text) {
		if strconv.IsGraphic(c) {
			escaped.WriteRune(c)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

// shortened cuts text that would flood a report.
func shortened(text string) string {
	const limit = 200
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit]) + "..."
}
