package relu2onnx

import (
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

func fewestRelus(target string) (Builder, Options) {
	builder := build.Formula{Targets: []*formula.Expr{formula.MustParse(target)}, Domain: must.Get(formula.ParseDomain("x=0:1"))}
	return builder, Options{Preferences: spec.Preferences{Minimize: spec.Relus}}
}

// Near the limit of float32 its networks grow fast.
func TestAutoNeverCostsHalfAgainTheRelusOfFloat64(t *testing.T) {
	builder, options := fewestRelus("exp(x)")
	relus := func(options Options) int {
		_, built, err := produce(t.Context(), builder, options, false)
		return must.Get(built, err).Network.Measures().Relus
	}
	dearest := 0.0
	for _, options.Eps = range short.Cases([]float64{1e-3, 1e-5, 5e-6, 3e-6, 2e-6}) {
		wide, narrow := options, options
		wide.Type, narrow.Type = Float64, Float32
		auto, double := relus(options), relus(wide)
		if 2*auto > 3*double {
			t.Errorf("at %g it takes %d ReLUs, and float64 %d", options.Eps, auto, double)
		}
		if _, single, err := produce(t.Context(), builder, narrow, false); err == nil {
			dearest = max(dearest, float64(single.Network.Measures().Relus)/float64(double))
		}
	}
	if dearest <= 1.5 && !testing.Short() {
		t.Errorf("float32 took at most %.2f times as many, so nothing was tested", dearest)
	}
}

func TestAFloat32NetworkThatGrewForItsCertificateLoses(t *testing.T) {
	builder, options := fewestRelus("x^2")
	options.Eps = 1e-2
	j, r := job{builder: builder, goal: must.Get(goalOf(builder))}, options.request()
	first := must.Get(j.run(t.Context(), r))
	if kept := must.Get(j.reconsider(t.Context(), r, first, first)); kept.Network.Type() != Float32 {
		t.Errorf("the first choice was changed: %s", kept.typeChoice)
	}
	grown := must.Get(j.run(t.Context(), Request{Type: Float32, Eps: 1e-5, Preferences: r.Preferences}))
	got := must.Get(j.reconsider(t.Context(), r, first, grown))
	if got.Network.Type() != Float64 || got.certified == nil || !strings.Contains(got.typeChoice, "times as many") {
		t.Errorf("got %v, since %s", got.Network.Type(), got.typeChoice)
	}
}
