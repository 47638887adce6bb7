package output

import (
	"errors"
	"os"
	"testing"
)

func TestFailedRenameUndoesThoseBefore(t *testing.T) {
	t.Chdir(t.TempDir())
	old := []string{"model", "outdated", "side"}
	for _, name := range old {
		if err := os.WriteFile(name, []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	side, sideErr := newDraft("side")
	fresh, freshErr := newDraft("fresh")
	model, modelErr := newDraft("model")
	if err := errors.Join(sideErr, freshErr, modelErr); err != nil {
		t.Fatal(err)
	}
	model.discard()
	if commit([]string{"outdated"}, side, fresh, model) == nil {
		t.Error("a draft that is gone was renamed")
	}
	side.discard()
	fresh.discard()
	for _, name := range old {
		if text, err := os.ReadFile(name); string(text) != name {
			t.Errorf("%s holds %q, %v", name, text, err)
		}
	}
	if entries, err := os.ReadDir("."); len(entries) != len(old) {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}
