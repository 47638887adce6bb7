// Package limits holds the error of a job that is too large, and the check of a network's size.
package limits

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/relu2onnx/relu2onnx/network"
)

const (
	// Weights is the most nonzero weights of a network, beyond twice those of a source model.
	Weights = 1 << 24
	// Layers is the most layers of a network. The importer reads 2^20 messages, and a layer takes 7.
	Layers = 149_000
	// FileBytes is the length of the largest message that protobuf allows.
	FileBytes = math.MaxInt32
)

// TooLargeError says that a job would need more of something than its limit allows.
type TooLargeError struct {
	What  string // in the plural
	Limit int64
	// Remedy is nil if it is to raise eps or shrink the problem.
	Remedy error
}

func (e *TooLargeError) Error() string {
	if e == nil {
		return "the job is too large"
	}
	remedy := cmp.Or(e.Remedy, errShrink)
	return fmt.Sprintf("the job is too large, as it needs more than %s %s: %v", humanize.Comma(e.Limit), e.What, remedy)
}

// Unwrap returns the remedy, by which the command knows what flag to name.
func (e *TooLargeError) Unwrap() error {
	if e == nil {
		return nil
	}
	return e.Remedy
}

var errShrink = errors.New("raise eps or shrink the problem")

// IsTooLarge reports whether err is or wraps a [*TooLargeError].
func IsTooLarge(err error) bool {
	_, ok := errors.AsType[*TooLargeError](err)
	return ok
}

// Size is what the limits on a network apply to.
type Size struct {
	Layers, Weights int
	// Entries counts the numbers in the matrices and biases. A file stores zeros too.
	Entries int64
	// ClaimBytes is the length of the texts of the claim and its certificate, if that is known.
	ClaimBytes int
}

// maxEntries is far beyond every limit. Counts stop there, so that none wraps around.
const maxEntries = 1 << 58

// Bytes bounds the size of the network's ONNX file.
func (s Size) Bytes(t network.Type) int64 {
	const perLayer = 256 // names, shapes and lengths; the file as a whole takes as many
	return min(s.Entries, maxEntries)*int64(t.Bits()/8) + perLayer*int64(s.Layers+1) + int64(s.ClaimBytes)
}

// Check returns a [*TooLargeError] if a network has more than the given weights, or if it could
// not be written and read back.
func (s Size) Check(t network.Type, weights int) error {
	switch {
	case s.Layers > Layers:
		return &TooLargeError{What: "layers", Limit: Layers}
	case s.Weights > weights:
		return &TooLargeError{What: "nonzero weights", Limit: int64(weights)}
	case s.Bytes(t) > FileBytes:
		return &TooLargeError{What: "bytes, the 2 GB that ONNX allows", Limit: FileBytes}
	}
	return nil
}

// SizeOf measures a network.
func SizeOf(n *network.Network) Size {
	s := Size{Layers: n.Depth()}
	for _, l := range n.Layers() {
		s.Weights += l.Nonzeros()
		entries := float64(l.Outputs()) * (float64(l.Inputs()) + 1) // exact for any layer that can be written
		s.Entries = min(s.Entries+int64(min(entries, maxEntries)), maxEntries)
	}
	return s
}
