package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/relu2onnx/relu2onnx/internal/base/cleanup"
)

// MakeFolder is [os.MkdirAll], but end and [cleanup.Abandon] remove the new folders that are still empty.
func MakeFolder(path string) (end func(), err error) {
	var missing []string // innermost first
	for folder := filepath.Clean(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, folder)
	}
	return cleanup.Begin(func() error { return os.MkdirAll(path, 0o777) }, func() {
		for _, folder := range missing {
			_ = os.Remove(folder) // which fails if it holds anything
		}
	})
}
