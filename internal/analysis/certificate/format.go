package certificate

import (
	"fmt"
	"math"
	"strconv"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Version is the version of the text that this package writes, and the newest it reads.
const Version = 1

// newerError says that a certificate has a later version than [Version].
type newerError struct{ Version int }

func (e *newerError) Error() string {
	return fmt.Sprintf("certificate: version %d is newer than version %d, which this program reads: update relu2onnx", e.Version, Version)
}

// operations is indexed by the first entry of a node.
var operations = []program.Op{program.Sum, program.Apply, program.Max, program.Hypot}

const (
	// maxBytes limits the text.
	maxBytes = 64 << 20
	// maxInteger limits every integer, so that differences fit 32 bits.
	maxInteger = 1 << 30

	// The bulk of a text measures the memory and time that it calls for, with its references and runs
	// expanded. A list counts listBulk, a string its length, and a number, a space or a member of a run 1.
	listBulk = 8
	maxBulk  = 1 << 26
)

// bulkFor returns the most bulk that a text of the given length may have, unless that passes maxBulk.
// A text with no references or runs has less, whatever the network.
func bulkFor(bytes, neurons int) int64 { return 8*int64(bytes) + 128*int64(neurons) }

// A kind says what an index is into.
type kind int

const (
	values kind = iota
	neurons
)

// A cursor holds the latest index of each kind. An index is written as its difference from that, so
// that like steps have the same text.
type cursor [2]int

func (c *cursor) restart() { *c = cursor{} }

// blocks lists those of the steps, and then the tails. The text has their errors in a list of
// their own, since those are all that sets most blocks of a model apart.
func (c *Certificate) blocks() (blocks []*Block) {
	for _, s := range c.Steps {
		if s.Block != nil {
			blocks = append(blocks, s.Block)
		}
	}
	for i := range c.Tails {
		blocks = append(blocks, &c.Tails[i])
	}
	return blocks
}

// A decimal interval is [start, start+length] / 10^places, with each end rounded to the nearest float64.
type decimalInterval struct {
	start, length float64 // whole numbers
	places        int
}

const maxPlaces = 30

// interval fails unless the start and the length are whole, and so small that their sum is exact.
func (d decimalInterval) interval() (x interval.Interval, ok bool) {
	end := func(whole float64) float64 {
		y, _ := strconv.ParseFloat(fmt.Sprintf("%.0fe-%d", whole, d.places), 64)
		return y
	}
	if d.start != math.Trunc(d.start) || d.length != math.Trunc(d.length) || max(math.Abs(d.start), math.Abs(d.length)) >= 1e15 {
		return x, false
	}
	return interval.Interval{Lo: end(d.start), Hi: end(d.start + d.length)}, true
}
