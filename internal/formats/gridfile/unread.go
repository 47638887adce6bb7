package gridfile

import (
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
)

// This file names layouts that are not read, where the nearest fault would mislead.

// refuseAxesAbove returns an error if the first two rows of numbers are the axes of a matrix below them.
func refuseAxesAbove(s *sheet.Sheet) error {
	var rows []sheet.Record
	labelled := 0 // of the first three, those below a row of words
	for i, r := range s.Ahead {
		if r.IsNumbers() && len(r.Cells) > 1 {
			if rows = append(rows, r); len(rows) <= 3 && i > 0 && !s.Ahead[i-1].IsData() {
				labelled++
			}
		} else if len(rows) > 2 {
			break
		}
		if len(rows) > 3 && len(rows)-2 > max(len(rows[0].Cells), len(rows[1].Cells)) { // too many for either axis
			return nil
		}
	}
	if len(rows) < 4 {
		return nil
	}
	first, second, height, width := len(rows[0].Cells), len(rows[1].Cells), len(rows)-2, len(rows[2].Cells)
	fits := first == width && second == height || first == height && second == width
	// Without words between them, rows of one length are a table, and so is a matrix with no corner.
	if !fits || labelled < 3 && (second == first || second == first+1) || slices.ContainsFunc(rows[2:], func(r sheet.Record) bool { return len(r.Cells) != width }) {
		return nil
	}
	return fmt.Errorf("rows %d and %d seem to be the axes of the matrix at row %d, and that layout is not read: "+
		"put one axis above the matrix and the other in a column before it, or give a row for each point", rows[0].Row, rows[1].Row, rows[2].Row)
}

// hasCurveInRow reports whether each row ahead is a label and numbers, and could be a curve: then one of the chosen
// names is a label, or else no header spans the rows.
func hasCurveInRow(s *sheet.Sheet, chosen []string) (named, maybe bool) {
	var curves []sheet.Record
	for _, r := range s.Ahead {
		if !r.HasPoint() {
			continue
		}
		if curves != nil && (!sheet.HasLetter(r.Cells[0]) || sheet.IsNumber(r.Cells[0])) {
			return false, false
		}
		curves = append(curves, r)
	}
	if len(curves) < 2 {
		return false, false
	}
	named = slices.ContainsFunc(curves, func(r sheet.Record) bool {
		return slices.ContainsFunc(chosen, func(name string) bool { return !sheet.IsNumber(name) && slices.Equal(r.Find(name), []int{0}) })
	})
	return named, !slices.ContainsFunc(s.Ahead, func(r sheet.Record) bool { return r.Row < curves[0].Row && r.Filled() >= curves[0].Filled() })
}

const transpose = "that layout is not read, so transpose the table to make each curve a column"
