package output

import "os"

// stretch is the part of a file that is sent to the disk at a time. It is empirical.
const stretch = 2 << 20

// Eager is a draft that goes to the disk while it is being filled in order, so that little is left to wait for at the end.
type Eager struct{ Draft *os.File }

// WriteAt implements [io.WriterAt].
func (e Eager) WriteAt(data []byte, offset int64) (int, error) {
	n, err := e.Draft.WriteAt(data, offset)
	if from, to := offset/stretch*stretch, (offset+int64(n))/stretch*stretch; from < to {
		startWriteback(e.Draft, from, to-from)
	}
	return n, err
}
