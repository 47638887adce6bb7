package output_test

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/base/output"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
)

func TestWriteFilePermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o027))
	must.Succeed(t, os.WriteFile("old", nil, 0o600))
	for path, want := range map[string]fs.FileMode{"new": 0o640, "old": 0o600} {
		must.Succeed(t, write(path, []byte("data")))
		info, err := os.Stat(path)
		must.Succeed(t, err)
		if info.Mode() != want {
			t.Errorf("the %s file has the mode %v, want %v", path, info.Mode(), want)
		}
	}
}

func TestWriteFileFollowsALink(t *testing.T) {
	t.Chdir(t.TempDir())
	must.Succeed(t, os.WriteFile("file", []byte("old"), 0o600))
	must.Succeed(t, os.Symlink("file", "link"))
	must.Succeed(t, write("link", []byte("new")))
	wantFile(t, "file", "new")
}

func TestWriteFileDoesNotReplaceAPipe(t *testing.T) {
	t.Chdir(t.TempDir())
	must.Succeed(t, syscall.Mkfifo("pipe", 0o600))
	must.Fail(t, write("pipe", nil), "not a regular file")
}

// A limit on file size stands for a disk that fills during the write.
func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must.Succeed(t, os.WriteFile("file", []byte("old"), 0o600))
	var limit syscall.Rlimit
	must.Succeed(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must.Succeed(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	err := write("file", make([]byte, 2<<20))
	must.Succeed(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	must.Fail(t, err, `cannot write "file": file too large`)
	wantFile(t, "file", "old")
	wantEntries(t, ".", 1)
}

func TestWriteFileKeepsALinkToNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	must.Succeed(t, os.MkdirAll("a/b", 0o700))
	must.Succeed(t, os.Symlink("a/b", "deep"))
	must.Succeed(t, os.Symlink("deep/../file", "link"))
	must.Succeed(t, write("link", []byte("new")))
	wantFile(t, "a/file", "new")
	must.Fail(t, output.Write(output.File{Path: "link"}, output.File{Path: "a/file"}), "are one file")
	wantFile(t, "link", "new")
}

func TestWriteFileSparesTheFileBehindADescriptor(t *testing.T) {
	t.Chdir(t.TempDir())
	must.Succeed(t, os.WriteFile("log", []byte("old"), 0o600))
	log, err := os.OpenFile("log", os.O_WRONLY|os.O_APPEND, 0)
	must.Succeed(t, err)
	must.Succeed(t, os.Symlink(fmt.Sprint("/dev/fd/", log.Fd()), "link"))
	must.Succeed(t, os.Symlink("/proc/self/fd", "open"))
	for _, folder := range []string{"/dev/fd/", "/proc/self/fd/", "/proc/thread-self/fd/", "open/"} {
		must.Fail(t, write(fmt.Sprint(folder, log.Fd()), nil), "open stream")
	}
	must.Fail(t, write("link", nil), "open stream")
	must.Succeed(t, log.Close())
	wantFile(t, "log", "old")
}
