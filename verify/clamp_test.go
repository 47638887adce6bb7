package verify

import (
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// clipLayers give relu(width - relu(hi - x)).
func clipLayers(width, hi float64) []network.Layer {
	return []network.Layer{network.Dense(1, []float64{-1}, []float64{hi}), network.Dense(1, []float64{-1}, []float64{width})}
}

func TestClampsNeedsBothEndsOfEveryInput(t *testing.T) {
	sum := func(weights ...float64) network.Layer { return network.Dense(len(weights), weights, []float64{0}) }
	for name, c := range map[string]struct {
		layers []network.Layer
		want   bool
	}{
		"the box":         {append(clipLayers(1, 1), sum(1)), true},
		"a part of it":    {append(clipLayers(0.5, 0.75), sum(1)), true},
		"a constant":      {[]network.Layer{sum(0)}, true},
		"a line":          {[]network.Layer{sum(1)}, false},
		"only below":      {[]network.Layer{sum(1), sum(1)}, false},
		"only above":      {append(clipLayers(1, 1)[:1], sum(1)), false},
		"late below":      {append(clipLayers(1+0x1p-23, 1), sum(1)), false},
		"late above":      {append(clipLayers(1+0x1p-23, 1+0x1p-23), sum(1)), false},
		"a faint leak":    {[]network.Layer{network.Dense(1, []float64{-1, 1}, []float64{1, -1e9}), network.Dense(2, []float64{-1, 0, 0, 1}, []float64{1, 0}), sum(1, 0x1p-100)}, false},
		"by cancellation": {[]network.Layer{network.Dense(1, []float64{1, 1}, []float64{0, -1}), sum(1, -1)}, false},
		"an overflow":     {[]network.Layer{network.Dense(1, []float64{-4}, []float64{4}), network.Dense(1, []float64{-1}, []float64{4}), sum(0.25)}, false},
		"one of two":      {[]network.Layer{network.Dense(2, []float64{-1, 0, 0, 1}, []float64{1, 0}), network.Dense(2, []float64{-1, 0, 0, 1}, []float64{1, 0}), sum(1, 1)}, false},
		"their sum":       {[]network.Layer{network.Dense(2, []float64{-1, -1}, []float64{1}), clipLayers(1, 1)[1], sum(1)}, false},
	} {
		for _, dtype := range networktest.Types {
			n := must.Get(network.New(dtype, c.layers...))
			if got := Clamps(n, formula.Box{{Hi: 1}, {Hi: 1}}[:n.Inputs()]); got != c.want {
				t.Errorf("%s in %v: got %v", name, dtype, got)
			}
		}
	}
}

// lineClaim says that a network is x on the box, and clamps.
func lineClaim(t network.Type, side interval.Interval, eps float64) *claim.Claim {
	return &claim.Claim{
		Variables: []string{"x"}, Box: formula.Box{side}, Target: []string{"x"}, Type: t, Clamped: true,
		Eps: eps, Bound: eps, ApproximationBound: eps / 4, RoundingBound: eps / 2,
	}
}

func TestClampedIsPartOfTheVerdict(t *testing.T) {
	one := network.Dense(1, []float64{1}, []float64{0})
	// This adds 2^-120 relu(x-2), which breaks the bound only beyond 1e33.
	leaky := []network.Layer{
		network.Dense(1, []float64{-1, 1}, []float64{1, -2}),
		network.Dense(2, []float64{-1, 0, 0, 1}, []float64{1, 0}),
		network.Dense(2, []float64{1, 0x1p-120}, []float64{0}),
	}
	for name, c := range map[string]struct {
		layers  []network.Layer
		options Options
		want    Verdict
		reason  string
		clamped bool // in the report
	}{
		"true":             {append(clipLayers(1, 1), one), Options{}, Proved, "from the weights", true},
		"false":            {[]network.Layer{one}, Options{}, Refuted, "not clamped", true},
		"false above":      {[]network.Layer{one, one}, Options{SkipProof: true}, Refuted, "not clamped", true},
		"another target":   {[]network.Layer{one}, optionsOf("x+1e-9", "", 0), Refuted, "not clamped", true},
		"the same box":     {[]network.Layer{one}, optionsOf("", "0:1", 0), Refuted, "not clamped", true},
		"another box":      {[]network.Layer{one}, optionsOf("", "0:0.5", 0), Proved, "from the weights", false},
		"another eps":      {[]network.Layer{one}, Options{Eps: 1}, Proved, "not clamped", false},
		"faintly false":    {leaky, Options{}, Tested, "clamped", true},
		"faint, other eps": {leaky, Options{Eps: 1}, Proved, "from the weights", false},
	} {
		for _, dtype := range networktest.Types {
			r := must.Get(Bytes(t.Context(), fileOf(dtype, lineClaim(dtype, interval.Interval{Hi: 1}, 1e-3), c.layers...), c.options))
			if r.Verdict != c.want || !strings.Contains(r.Reason, c.reason) || r.Clamped != c.clamped {
				t.Errorf("%s in %v is %s, with Clamped %v: %s", name, dtype, r.Verdict, r.Clamped, r.Reason)
			}
		}
	}
}

func TestProofCoversTheStepToALateClip(t *testing.T) {
	// The width of [2^-30, 1] rounds up to 1, so the network clips at 0. Its slope is 1.
	side := interval.Interval{Lo: 0x1p-30, Hi: 1}
	n := must.Get(network.New(network.Float32, append(clipLayers(1, 1), network.Dense(1, []float64{1}, []float64{0}))...))
	clip := proof.Clip(n, formula.Box{side})
	if clip == nil || clip[0].Lo > 0 || clip[0].Lo < -1e-30 || clip[0].Hi != 1 {
		t.Fatalf("the network clips to %v, want [0, 1]", clip)
	}
	problem := proof.Problem{Network: n, Target: must.Get(formula.Compile([]string{"x"}, formula.Var("x"))), Box: formula.Box{side}, Bound: 1}
	inside := must.Get(proof.Prove(t.Context(), problem))
	problem.Clip = clip
	if outside := must.Get(proof.Prove(t.Context(), problem)); outside.Rounding-inside.Rounding < 0.999*side.Lo {
		t.Errorf("the rounding is %g in the box and %g outside, where x moves by %g more", inside.Rounding, outside.Rounding, side.Lo)
	}
}
