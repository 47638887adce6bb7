package headroom_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/headroom"
)

func TestOnlyWhatIsInUseCounts(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	if err := headroom.Check(1 << 50); err != nil {
		t.Errorf("with no limit: %v", err)
	}
	debug.SetMemoryLimit(64 << 20)
	held := make([]byte, 32<<20)
	if err := headroom.Check(40 << 20); !errors.Is(err, headroom.ErrShort) {
		t.Errorf("beside 32 MB in use: %v", err)
	}
	runtime.KeepAlive(held)
	if err := headroom.Check(40 << 20); err != nil {
		t.Errorf("beside 32 MB of garbage: %v", err)
	}
}

func TestLargeJobsTakeTurns(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for range 2 {
		done, err := headroom.Wait(t.Context(), 1<<29)
		if err != nil {
			t.Fatal(err)
		}
		_, small := headroom.Wait(cancelled, 1<<20)
		if _, large := headroom.Wait(cancelled, 1<<29); small != nil || !errors.Is(large, context.Canceled) {
			t.Errorf("a small job got %v, and a large one %v", small, large)
		}
		done()
	}
}
