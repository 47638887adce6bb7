package headroom

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Step is the least that is worth asking about.
const Step = 1 << 20

// ErrShort is wrapped by every refusal.
var ErrShort = errors.New("there is too little memory")

// Check fails unless so many bytes fit beside those in use.
func Check(bytes int64) error {
	if bytes < Step {
		return nil
	}
	limit := debug.SetMemoryLimit(-1)
	// An eighth is left for the runtime, and for the gaps between large blocks.
	usable := limit - limit/8
	if limit == math.MaxInt64 || 2*bytes <= usable-heap() {
		return nil
	}
	if runtime.GC(); bytes > usable-heap() { // collecting early lets a large block reuse address space
		return fmt.Errorf("%w: the model does not fit in the %d MB that this process may use: allow it more, or take a part with --cut", ErrShort, limit>>20)
	}
	return nil
}

// heap returns the bytes in use, with the garbage that has not been collected.
func heap() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// Threads returns how many threads, at least one, may each take so many bytes of scratch space.
func Threads(bytes int) int {
	const part = 4
	return int(max(1, min(debug.SetMemoryLimit(-1)/part/int64(max(bytes, 1)), math.MaxInt32)))
}

var turn = make(chan struct{}, 1)

// Wait holds a job back until it has the memory to itself, unless there is plenty for several that
// take so many bytes. Else two jobs could both be promised the same room. The job ends with a call of done.
func Wait(ctx context.Context, bytes int64) (done func(), err error) {
	const several = 4
	if bytes <= debug.SetMemoryLimit(-1)/several {
		return func() {}, nil
	}
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
