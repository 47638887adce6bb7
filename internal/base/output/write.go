package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// File is a path and what to write there.
type File struct {
	Path string
	Data []byte
}

// Write writes all of the files or none: after an error, their folders hold what they held
// before. A file that is replaced keeps its permissions, and a symbolic link is followed. The
// file behind standard output, standard error or a name such as /dev/fd/3 is refused, since what
// it holds would be lost.
func Write(files ...File) error { return Replace(nil, files...) }

// Replace is [Write], and removes the outdated files in the same step.
func Replace(outdated []string, files ...File) error {
	var drafts []*draft
	for _, file := range files {
		d, err := newDraft(file.Path)
		if err != nil {
			return err
		}
		defer d.discard()
		if i := slices.IndexFunc(drafts, func(other *draft) bool { return other.destination == d.destination }); i >= 0 {
			return fmt.Errorf("%q and %q are one file: choose another name", drafts[i].path, d.path)
		}
		if err := d.fill(func(f *os.File) error { _, err := f.Write(file.Data); return err }); err != nil {
			return err
		}
		drafts = append(drafts, d)
	}
	return commit(outdated, drafts...)
}

// Stream is [Write] for contents that write puts into an empty draft. An
// error of write's own is returned as it is.
func Stream(path string, write func(draft *os.File) error) error {
	d, err := newDraft(path)
	if err != nil {
		return err
	}
	defer d.discard()
	if err := d.fill(write); err != nil {
		return err
	}
	return commit(nil, d)
}

// CheckWritable reports whether [Write] could create or replace path, so
// that a bad path can be refused before long work. It leaves nothing behind.
func CheckWritable(path string) error {
	d, err := newDraft(path)
	if err == nil {
		d.discard()
	}
	return err
}

// writeError names the user's path in place of the draft's.
func writeError(path string, err error) error {
	if errors.Is(err, errOpenStream) {
		return fmt.Errorf("cannot write %q: %w: name a file to which nothing is redirected", path, err)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	} else if failed, ok := errors.AsType[*os.LinkError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("cannot write %q: %w: choose a file in a folder that exists and is writable", path, err)
}
