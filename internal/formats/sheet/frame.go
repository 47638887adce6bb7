package sheet

import "errors"

// Frame says which rows of a CSV file are its table. Rows are the file's lines, counted
// from 1. The zero value finds all that it safely can.
type Frame struct {
	// Header is the row that names the columns, or [NoHeader]. Rows above it are passed over.
	Header int
	// Skip passes over this many rows at the top of the file, apart from the Header.
	Skip int
	// Comments is "skip" or "read", for a row that starts with "# " where the mark could be
	// part of a label and the rest data. If it is empty, such a row is an error.
	Comments string
}

// NoHeader says that the first row after those that are skipped is data.
const NoHeader = -1

// The values of [Frame.Comments].
const (
	SkipComments = "skip"
	ReadComments = "read"
)

func (f Frame) validate() error {
	switch {
	case f.Header < NoHeader || f.Skip < 0:
		return errors.New("the header's row and the rows to skip must not be negative")
	case f.Comments != "" && f.Comments != SkipComments && f.Comments != ReadComments:
		return errors.New("comments must be skipped or read")
	}
	return nil
}
