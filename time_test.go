package relu2onnx

import (
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/densetime"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
)

// BenchmarkMinimizeTime holds the prediction to onnxruntime.
func TestMinimizeTimeIsPredictedToBeatOneLayerAndTheDefault(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds nine networks")
	}
	for _, c := range []struct {
		domain, target string
		eps            float64
		deep           bool
	}{{"x=0:1", "exp(x)", 1e-2, false}, {"x=0:1", "exp(x)", 2e-5, true}, {"x=-1:1,y=-1:1", "x*y", 1e-4, true}} {
		build := func(p Preferences) *Model {
			return must.Get(Compile(t.Context(), Options{Eps: c.eps, Preferences: p, RequireProof: true}, c.domain, c.target))
		}
		fast := build(Preferences{Minimize: spec.Time}).Network
		if deep := fast.Depth() > 2; deep != c.deep {
			t.Errorf("%s within %g has a depth of %d", c.target, c.eps, fast.Depth())
		}
		for _, rival := range []Preferences{{}, {MaxDepth: 2}} {
			if ours, theirs := densetime.Row(fast), densetime.Row(build(rival).Network); ours > theirs {
				t.Errorf("%s within %g takes %.3g ns, and %.3g ns with %+v", c.target, c.eps, ours, theirs, rival)
			}
		}
	}
}
