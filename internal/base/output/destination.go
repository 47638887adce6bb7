package output

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

var errOpenStream = errors.New("it is standard output, standard error or another open stream")

// resolve returns the name to write to, and the file that has it now, if any.
func resolve(path string) (destination string, old fs.FileInfo, err error) {
	old, err = os.Stat(path)
	switch {
	case path == "":
		return "", nil, errors.New("the name is empty")
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", nil, err
	case old.IsDir():
		return "", nil, errors.New("it is a folder")
	case !old.Mode().IsRegular():
		return "", nil, errors.New("it is not a regular file")
	case isBehind(old, os.Stdout), isBehind(old, os.Stderr):
		return "", nil, errOpenStream
	case old.Mode().Perm()&0o222 == 0:
		return "", nil, errors.New("it is read-only")
	}
	destination, err = followLinks(path)
	return destination, old, err
}

func isBehind(file fs.FileInfo, stream *os.File) bool {
	info, err := stream.Stat()
	return err == nil && os.SameFile(file, info)
}

var holdsDescriptors = regexp.MustCompile(`^/(dev|proc/.+)/fd$`).MatchString

// followLinks is [filepath.EvalSymlinks] for a file that need not exist yet. It refuses
// to pass through the name of a file descriptor.
func followLinks(path string) (string, error) {
	const maxLinks = 255
	for range maxLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(cmp.Or(folder, "."))
		if err != nil {
			return "", err
		}
		if holdsDescriptors(folder) {
			return "", errOpenStream
		}
		path = filepath.Join(folder, name)
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil // it is no link
		}
		if path = target; !filepath.IsAbs(target) {
			path = folder + string(filepath.Separator) + target // Join would cancel a ".." against a link
		}
	}
	return "", errors.New("it has too many links")
}
