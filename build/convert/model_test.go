package convert

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// checkClaim holds a result to the formulas that its source stands for.
func checkClaim(t *testing.T, result *spec.Result, targets []string, rng *rand.Rand) claimtest.Observed {
	t.Helper()
	if err := result.Claim.Validate(); err != nil {
		t.Fatal(err)
	}
	c := *result.Claim
	c.Source, c.Target = nil, targets
	return claimtest.CheckAt(t, &spec.Result{Network: result.Network, Claim: &c}, claimtest.Inputs(&c, 12, rng), rng)
}

// asItStands asks for a model's own neurons, and no surrogate.
func asItStands(t network.Type, eps float64) spec.Request {
	return spec.Request{Type: t, Eps: eps, Preferences: spec.Preferences{Skip: spec.Distillation}}
}

func TestRandomModelsKeepTheirClaims(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for trial := range short.Unless(48, 8) {
		activations, dtype := slices.Concat(smoothActivations, linearActivations), networktest.Types[trial%2]
		eps := []float64{0.3, 1e-2, 1e-3}[trial%3]
		if trial%4 == 3 {
			activations = linearActivations
		}
		inputs := 1 + rng.IntN(3)
		g, targets := randomModel(t, rng, inputs, activations)
		result, err := Model{Graph: g, Domain: randomDomain(t, rng, inputs), Cut: "logits"}.Solve(t.Context(), asItStands(dtype, eps))
		if err != nil {
			t.Errorf("%v within %g in %v: %v", targets, eps, dtype, err)
			continue
		}
		checkClaim(t, result, targets, rng)
		if source := result.Claim.Source; source.SHA256 != g.Digest() || source.Cut != "logits" {
			t.Errorf("the claim names %v", source)
		}
	}
}

func TestOneNeuronUsesItsTolerance(t *testing.T) {
	w, rng := newTwin(1), rand.New(rand.NewPCG(9, 10))
	g, targets := w.finish(t, w.sum([]int{w.apply(t, "tanh(x)", 0)}, []float64{100}, 0))
	result := must.Have(Model{Graph: g, Domain: domain(t, "-1:2")}.Solve(t.Context(), asItStands(network.Float64, 0.1)))(t)
	if seen := checkClaim(t, result, targets, rng); seen.Approximation < 0.03 {
		t.Errorf("the error is only %g", seen.Approximation)
	}
}

func TestABoxRemovesWhatCannotSwitch(t *testing.T) {
	w := newTwin(1)
	g, targets := w.finish(t, w.sum([]int{w.apply(t, "relu(x-5)", 0), w.apply(t, "clip(x,-3,1/2)", 0), w.apply(t, "abs(x+2)", 0)}, []float64{1, 2, 3}, 0))
	result := must.Have(Model{Graph: g, Domain: domain(t, "-1:1")}.Solve(t.Context(), asItStands(network.Float64, 1e-12)))(t)
	checkClaim(t, result, targets, rand.New(rand.NewPCG(11, 12)))
	if relus := result.Network.Measures().Relus; relus != 2 {
		t.Errorf("got %d relus, want 2", relus)
	}
}

func TestBlocksInTurnKeepTheClaimInASmallerFile(t *testing.T) {
	w, rng := newTwin(1), rand.New(rand.NewPCG(13, 14))
	var stage []int
	for i := range 8 {
		stage = append(stage, w.apply(t, "sin(x)", w.sum([]int{0}, []float64{1 + float64(i)/8}, float64(i))))
	}
	g, targets := w.finish(t, w.apply(t, "tanh(x)", w.sum(stage, slices.Repeat([]float64{0.25}, len(stage)), 0)))
	m, r := Model{Graph: g, Domain: domain(t, short.Unless("-1:1", "0:0.5"))}, asItStands(network.Float64, 1e-5)
	wide := must.Have(m.Solve(t.Context(), r))(t)
	r.MaxWidth = wide.Network.Measures().Width / 4
	narrow := must.Have(m.Solve(t.Context(), r))(t)
	if export.Size(narrow.Network) >= export.Size(wide.Network) {
		t.Errorf("%+v is no smaller than %+v", narrow.Network.Measures(), wide.Network.Measures())
	}
	checkClaim(t, narrow, targets, rng)
}

// Most neurons are large but never on, so an estimate of the rounding is far above the bound.
func TestALargeModelKeepsFloat32(t *testing.T) {
	const width = 260
	b, relus := graph.NewBuilder(1), slices.Repeat([]*formula.Expr{formula.MustParse("relu(x)")}, width)
	slopes, biases := slices.Repeat([]float64{-1e6}, width), slices.Repeat([]float64{-1}, width)
	slopes[0], biases[0] = 0.5, 0.25
	first := must.Have(b.Elementwise(graph.Span(b.Affine([]int{0}, network.Dense(1, slopes, biases)), width), relus))(t)
	first = b.Affine(graph.Span(first, width), network.Dense(width, slices.Repeat([]float64{0.75}, width*width), make([]float64, width)))
	m := Model{Graph: must.Have(b.Graph(graph.Span(first, width)))(t), Domain: domain(t, "0:1")}
	must.Have(m.Solve(t.Context(), asItStands(network.Float32, 1e-5)))(t)
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		model Model
		want  string
	}{
		{Model{}, "model is missing"},
		{Model{Graph: dense(t, "tanh(x)", 3, 2, 1), Domain: domain(t, "0:1,0:1")}, "has 3 inputs but the domain gives 2"},
		{Model{Graph: dense(t, "tanh(x)", 2, 2, 1), Domain: formula.Domain{}}, "domain gives 0"},
		{Model{Graph: dense(t, "tanh(x)", 1, 8193, 1), Domain: domain(t, "0:1")}, "8,192 functions that are not piecewise linear"},
		{Model{Graph: dense(t, "log(x)", 1, 2, 1), Domain: domain(t, "-9:9")}, "log(x) has no bounded value"},
		{Model{Graph: dense(t, "1/x", 1, 2, 1), Domain: domain(t, "-9:9")}, "1/x has no bounded value"},
		{Model{Graph: dense(t, "step(x)", 1, 2, 1), Domain: domain(t, "-9:9")}, "the activation step(x)"},
		{Model{Graph: dense(t, "exp(x)", 1, 2, 2, 1), Domain: domain(t, "-1e300:1e300")}, "narrow"},
		{Model{Graph: dense(t, "relu(x)", 1, 2, 1), Domain: domain(t, "-1e200:1e200")}, "values cannot be bounded"},
	} {
		if _, err := c.model.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-3}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Model{Graph: dense(t, "tanh(x)", 2, 4, 1), Domain: domain(t, "0:1")}).Solve(ctx, spec.Request{Type: network.Float64, Eps: 1e-3}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTheNumberOfCoresChangesNothing(t *testing.T) {
	m := Model{Graph: dense(t, "silu(x)", short.Unless([]int{2, 10, 5, 2}, []int{1, 9, 2})...), Domain: domain(t, "-2:2")}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := must.Have(m.Solve(t.Context(), asItStands(network.Float64, 1e-2)))(t)
	runtime.GOMAXPROCS(5)
	if five := must.Have(m.Solve(t.Context(), asItStands(network.Float64, 1e-2)))(t); !one.Network.Equal(five.Network) || one.Claim.Bound != five.Claim.Bound {
		t.Error("the results differ")
	}
}

// The first block is constant on the box, so it has no error to take a share by.
func TestAnExactBlockLeavesTheBudgetUsable(t *testing.T) {
	w := newTwin(1)
	g, targets := w.finish(t, w.sum([]int{w.apply(t, "relu(x)^2", 0), w.apply(t, "tanh(x)", 0)}, []float64{1, 1}, 0))
	result := must.Have(Model{Graph: g, Domain: domain(t, "-2:-1")}.Solve(t.Context(), asItStands(network.Float64, 1e-3)))(t)
	if seen := checkClaim(t, result, targets, rand.New(rand.NewPCG(23, 24))); seen.Approximation < 3e-4 {
		t.Errorf("the error is only %g", seen.Approximation)
	}
}

func TestOversizedNetworksAreRefused(t *testing.T) {
	for _, activation := range []string{"relu(x)", "tanh(x)"} {
		m := Model{Graph: dense(t, activation, short.Unless(2, 1), 8, 8, 1), Domain: domain(t, "-2:2")}
		if _, err := m.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-2, MaxNonzeros: 5}); !limits.IsTooLarge(err) || !errors.Is(err, limits.ErrConvertPart) {
			t.Errorf("%s: got %v", activation, err)
		}
	}
}

// This takes plain tables, and needs errors to cancel between the stages.
func TestADeepModelStaysSmall(t *testing.T) {
	g := dense(t, "tanh(x)", slices.Concat([]int{1}, short.Unless(slices.Repeat([]int{12}, 14), slices.Repeat([]int{2}, 5)), []int{1})...)
	for _, depth := range []int{0, 2*14 + 1} {
		request := spec.Request{Type: network.Float64, Eps: 1e-3, Preferences: spec.Preferences{MaxDepth: depth, Skip: spec.Distillation}}
		result := must.Have(Model{Graph: g, Domain: domain(t, "-1:1")}.Solve(t.Context(), request))(t)
		checkOnSamples(t, g, result)
		if got := result.Network.Measures(); got.Relus > 2000 || !request.Shape().Holds(got) {
			t.Errorf("got %+v", got)
		}
	}
}

// Each link triples the error that it is given, at the worst.
func TestAChaoticChainKeepsItsClaim(t *testing.T) {
	w, v := newTwin(1), 0
	for range short.Unless(16, 4) {
		v = w.apply(t, "sin(x)", w.sum([]int{v}, []float64{3}, 0))
	}
	g, targets := w.finish(t, v)
	result := must.Have(Model{Graph: g, Domain: domain(t, "-1:1")}.Solve(t.Context(), asItStands(network.Float64, 1e-5)))(t)
	checkClaim(t, result, targets, rand.New(rand.NewPCG(25, 26)))
}

func TestAKinkWrittenWithStepsHasASlope(t *testing.T) {
	w := newTwin(1)
	g, targets := w.finish(t, w.apply(t, "step(x)*x+(1-step(x))*x/10", w.apply(t, "tanh(x)", 0)))
	result := must.Have(Model{Graph: g, Domain: domain(t, "-1:2")}.Solve(t.Context(), asItStands(network.Float64, 1e-2)))(t)
	checkClaim(t, result, targets, rand.New(rand.NewPCG(21, 22)))
}
