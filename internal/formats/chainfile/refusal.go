package chainfile

import (
	"errors"
	"fmt"
)

type refusal struct{ error }

// Refuse unwinds a reader from wherever it meets something that it cannot read, back to [Catch].
func Refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

// RefuseIf is [Refuse] for an error that may be nil.
func RefuseIf(err error) {
	if err != nil {
		panic(refusal{err})
	}
}

// Catch returns the refusal of read, if any.
func Catch(read func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	read()
	return nil
}

// Within says where a refusal of read took place.
func Within(place string, read func()) {
	if err := Catch(read); errors.Is(err, ErrTooMuch) {
		RefuseIf(err)
	} else if err != nil {
		Refuse("%s: %w", place, err)
	}
}

// Quote makes text from a file fit for a message of one line.
func Quote(text string) string { return fmt.Sprintf("%.80q", text) }
