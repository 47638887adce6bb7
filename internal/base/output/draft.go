package output

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/base/cleanup"
)

// A draft is a file in its destination's folder, from where a rename is atomic.
type draft struct {
	file        *os.File
	path        string // as the caller gave it
	destination string // with links followed
	discard     func() // removes the file, unless it has been renamed
}

func newDraft(path string) (*draft, error) {
	destination, old, err := resolve(path)
	if err != nil {
		return nil, writeError(path, err)
	}
	d := &draft{path: path, destination: destination}
	d.discard, err = cleanup.Begin(func() (err error) {
		// Unlike os.CreateTemp, this leaves a new file's permissions to the umask.
		d.file, err = os.OpenFile(hiddenBeside(destination), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		return err
	}, func() {
		// After a rename there is nothing left for these to do, and both fail.
		_ = d.file.Close()
		_ = os.Remove(d.file.Name())
	})
	if err != nil {
		return nil, writeError(path, err)
	}
	if old != nil {
		if err := d.file.Chmod(old.Mode().Perm()); err != nil {
			d.discard()
			return nil, writeError(path, err)
		}
	}
	return d, nil
}

func hiddenBeside(path string) string {
	folder, _ := filepath.Split(path)
	return folder + ".relu2onnx-" + rand.Text()
}

// fill puts the contents on the disk, and closes the file.
func (d *draft) fill(write func(*os.File) error) error {
	err := write(d.file)
	if err == nil {
		err = cmp.Or(d.file.Sync(), d.file.Close())
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == d.file.Name() {
		return writeError(d.path, failed)
	}
	return err
}

// commit renames the drafts and removes the outdated files, all or none. Until the last
// draft is in place, the old files are only set aside, so that each step can be undone.
func commit(outdated []string, drafts ...*draft) error {
	return cleanup.Atomically(func() error {
		var r renames
		defer r.undo()
		for _, path := range outdated {
			if err := r.setAside(path); err != nil {
				return fmt.Errorf("cannot remove %q: %w: choose another name", path, errors.Unwrap(err))
			}
		}
		for i, d := range drafts {
			if i < len(drafts)-1 {
				if err := r.setAside(d.destination); err != nil {
					return writeError(d.path, err)
				}
			}
			if err := r.rename(d.file.Name(), d.destination); err != nil {
				return writeError(d.path, err)
			}
		}
		r.keep()
		return nil
	})
}

// renames are those of one commit.
type renames struct {
	done  []struct{ from, to string }
	aside []string
}

func (r *renames) rename(from, to string) error {
	err := os.Rename(from, to)
	if err == nil {
		r.done = append(r.done, struct{ from, to string }{from, to})
	}
	return err
}

func (r *renames) setAside(path string) error {
	hidden := hiddenBeside(path)
	r.aside = append(r.aside, hidden)
	if err := r.rename(path, hidden); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// keep makes the renames final.
func (r *renames) keep() {
	for _, hidden := range r.aside {
		_ = os.Remove(hidden) // there may have been nothing to set aside
	}
	r.done = nil
}

func (r *renames) undo() {
	for _, step := range slices.Backward(r.done) {
		_ = os.Rename(step.to, step.from) // if this fails too, the file is at least not lost
	}
}
