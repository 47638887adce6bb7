package output

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestEagerDraftHoldsAllThatWasWritten(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "a"), bytes.Repeat([]byte("abcdefg"), stretch/5)
	err := Stream(path, func(draft *os.File) error {
		if _, err := (Eager{draft}).WriteAt(want[100:], 100); err != nil {
			return err
		}
		_, err := Eager{draft}.WriteAt(want[:100], 0) // as a header is, after its stretch has gone
		return err
	})
	if got, _ := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
}
