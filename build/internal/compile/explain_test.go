package compile_test

import (
	"math/big"
	"regexp"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestStepsDescribeEachNodeThatIsNeeded(t *testing.T) {
	w := newTwin(t, interval.Symmetric(1), interval.Symmetric(1))
	wave := w.apply("sin(a)", w.product("2", 0, 1, 0))
	last := w.sum("-3", w.hypot(wave, 1), w.maximum(w.clip(wave), 0))
	w.apply("exp(a)", last) // which no output reads
	r := spec.Request{Type: network.Float64, Eps: 1e-5}
	plain := w.checked(r, last)
	r.Explain = true
	result := w.checked(r, last)
	if plain.Steps != nil || !plain.Network.Equal(result.Network) {
		t.Error("steps come unasked, or asking changes the network")
	}
	want := []string{
		`%1 = x\*y \+ 2\*x: squares for 1 product`, `%2 = sin\(x\) at %1: .+`, `%3 = hypot\(%2, y\): \d+ rotations`,
		`%4 = a broken line at %2: 2 hinges`, `%5 = max\(%4, x\): one hinge`, `%6 = -3\*%3 \+ %5 \+ 0.3333: `,
	}
	if len(result.Steps) != len(want) {
		t.Fatalf("got %+v", result.Steps)
	}
	for i, s := range result.Steps {
		if got := s.Name + " = " + s.Operation + ": " + s.Method; !regexp.MustCompile("^" + want[i] + "$").MatchString(got) {
			t.Errorf("got %q, want %q", got, want[i])
		}
		for _, x := range []float64{-1, 0.3, 1} {
			value, err := exact.Formula(w.targets[len(w.Box)+i], map[string]*big.Float{"x": big.NewFloat(x), "y": big.NewFloat(1)})
			if err != nil || !bigmath.Within(value, s.Range.Lo, s.Range.Hi) {
				t.Errorf("%s is %v at %g, outside %v (%v)", s.Name, value, x, s.Range, err)
			}
		}
	}
}

func TestStepsAccountForTheNetwork(t *testing.T) {
	for name, c := range map[string]struct {
		write func(*twin) int
		depth int
		lanes int // the values that may wait in a layer
	}{
		"one layer": {func(w *twin) int { return w.sum("2", w.apply("exp(a)", 0), w.apply("sin(a)", 1)) }, 2, 0},
		"a nest":    {func(w *twin) int { return w.apply("exp(a)", w.apply("sin(a)", w.product("2", 0, 1, 0))) }, 0, 1},
		"shared":    {func(w *twin) int { s := w.apply("sin(a)", 0); return w.sum("5", w.hypot(s, 1), w.apply("exp(a)", s)) }, 0, 3},
	} {
		w := newTwin(t, interval.Symmetric(1), interval.Symmetric(1))
		r := spec.Request{Type: network.Float64, Eps: 1e-4, Explain: true, Preferences: spec.Preferences{MaxDepth: c.depth}}
		result := w.checked(r, c.write(w))
		n, bound := result.Network, result.Claim.Bound
		rest := spec.Step{Relus: n.Measures().Relus} // what the steps leave unexplained
		for k := range n.Depth() - 1 {
			for i := range n.Layer(k).Outputs() {
				rest.Weights += len(n.Layer(k).Row(i).Terms)
			}
		}
		explained := 0.0
		for _, s := range result.Steps {
			rest.Relus, rest.Weights, explained = rest.Relus-s.Relus, rest.Weights-s.Weights, explained+s.Error
		}
		// Weights are counted before those that cancel are dropped.
		if lanes := c.lanes * (n.Depth() - 1); rest.Relus < 0 || rest.Relus > lanes || max(rest.Weights, -rest.Weights) > 2*lanes {
			t.Errorf("%s: the steps leave %d relus and %d weights of %+v to %d lanes", name, rest.Relus, rest.Weights, n.Measures(), lanes)
		}
		if explained < 0.9*bound || explained > 2*bound {
			t.Errorf("%s: the steps err by %g, and the bound is %g", name, explained, bound)
		}
	}
}
