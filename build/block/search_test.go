package block

import (
	"context"
	"errors"
	"testing"

	"github.com/relu2onnx/relu2onnx/network"
)

// A wiring that misses eps, or overflows, must not pass for a result because the
// context ended while it ran.
func TestACancelledSearchClaimsNothing(t *testing.T) {
	problem := Problem{Options: Options{Type: network.Float32}, Eps: 1e-30, Box: unitBox}
	for _, weight := range []float64{0.1, 1e39} {
		for cancelAt := 1; cancelAt <= 3; cancelAt++ {
			ctx, cancel := context.WithCancel(t.Context())
			calls := 0
			result, err := problem.Solve(ctx, func(_ *Circuit, x []Signal, _ float64) ([]Signal, error) {
				if calls++; calls == cancelAt {
					cancel()
				}
				return []Signal{x[0].Scale(weight)}, nil
			})
			cancel()
			if !errors.Is(err, context.Canceled) {
				t.Errorf("weight %g, cancelled in wiring %d: got %+v and the error %v", weight, cancelAt, result, err)
			}
		}
	}
}
