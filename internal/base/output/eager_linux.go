package output

import (
	"os"

	"golang.org/x/sys/unix"
)

func startWriteback(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE) // the final Sync reports any failure
}
