package export

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFile writes data to path whole or not at all: after an error, the folder
// holds what it held before. A file that is replaced keeps its permissions, and
// a symbolic link to a file is followed.
func WriteFile(path string, data []byte) error { return WriteFiles(File{path, data}) }

// File is a path and what to write there.
type File struct {
	Path string
	Data []byte
}

// WriteFiles is [WriteFile] for files that belong together. None appears until all are
// on the disk under other names. They are then renamed, the last one first.
func WriteFiles(files ...File) error {
	if len(files) == 0 {
		return nil
	}
	return StreamFile(files[0].Path, func(draft *os.File) error {
		if _, err := draft.Write(files[0].Data); err != nil {
			return err
		}
		if err := draft.Sync(); err != nil {
			return err
		}
		return WriteFiles(files[1:]...)
	})
}

// StreamFile is [WriteFile] for contents that write puts into an empty draft. An
// error of write's own is returned as it is.
func StreamFile(path string, write func(draft *os.File) error) error {
	return withDraft(path, func(draft *os.File, destination string) error {
		if err := write(draft); err != nil {
			if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == draft.Name() {
				return writeError(path, failed)
			}
			return err
		}
		err := cmp.Or(draft.Sync(), draft.Close())
		if err == nil {
			err = os.Rename(draft.Name(), destination)
		}
		if err != nil {
			return writeError(path, err)
		}
		return nil
	})
}

// CheckWritable reports whether [WriteFile] could create or replace path, so
// that a bad path can be refused before long work. It leaves nothing behind.
func CheckWritable(path string) error {
	return withDraft(path, func(*os.File, string) error { return nil })
}

// withDraft lends use an empty file in the destination's folder, from where a
// rename is atomic, and removes that file unless use has renamed it.
func withDraft(path string, use func(draft *os.File, destination string) error) error {
	destination, old, err := resolve(path)
	if err != nil {
		return writeError(path, err)
	}
	// Unlike os.CreateTemp, this leaves a new file's permissions to the umask.
	folder, _ := filepath.Split(destination)
	draft, err := os.OpenFile(folder+".relu2onnx-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return writeError(path, err)
	}
	defer func() {
		// After a rename there is nothing left for these to do, and both fail.
		_ = draft.Close()
		_ = os.Remove(draft.Name())
	}()
	if old != nil {
		if err := draft.Chmod(old.Mode().Perm()); err != nil {
			return writeError(path, err)
		}
	}
	return use(draft, destination)
}

// resolve returns the name to write to, and the file that has it now, if any.
func resolve(path string) (destination string, old fs.FileInfo, err error) {
	old, err = os.Stat(path)
	switch {
	case path == "":
		return "", nil, errors.New("the name is empty")
	case errors.Is(err, fs.ErrNotExist):
		return path, nil, nil
	case err != nil:
		return "", nil, err
	case old.IsDir():
		return "", nil, errors.New("it is a folder")
	case !old.Mode().IsRegular():
		return "", nil, errors.New("it is not a regular file")
	case old.Mode().Perm()&0o222 == 0:
		return "", nil, errors.New("it is read-only")
	}
	destination, err = filepath.EvalSymlinks(path)
	return destination, old, err
}

// writeError names the user's path in place of the draft's.
func writeError(path string, err error) error {
	return fmt.Errorf("export: cannot write %q: %w: choose a file in a folder that exists and is writable",
		path, cmp.Or(errors.Unwrap(err), err))
}
