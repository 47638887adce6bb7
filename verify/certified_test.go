package verify_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify"
)

// exponential has a claim with room to spare, so that it stays true of a small change.
func exponential() specimen {
	s := built("exp", formulas("x=0:1", "exp(x)"), relu2onnx.Options{Eps: 0.01, Type: network.Float32})
	s.claim.Eps, s.claim.Bound, s.claim.ApproximationBound, s.claim.RoundingBound = 0.03, 0.03, 0.02, 0.001
	return s
}

func TestDamagedCertificateLeavesTheClaimToTheProver(t *testing.T) {
	s := exponential()
	repeated := s.hints()
	repeated.Steps = slices.Repeat(repeated.Steps[slices.IndexFunc(repeated.Steps, func(s certificate.Step) bool { return s.Block != nil }):][:1], 2)
	for text, cause := range map[string]string{
		repeated.Encode():        "step 2, the block for exp(t)",
		s.claim.Certificate[:40]: "certificate",
		`{"version":1000}`:       "version",
	} {
		s.claim.Certificate = text
		if r := must.Get(s.verify(t, verify.Options{})); r.Verdict != verify.Proved || r.ByCertificate || !strings.Contains(r.Uncertified, cause) {
			t.Errorf("%s: it is %s, and the certificate's fault is %q", text, r.Verdict, r.Uncertified)
		}
		if r := must.Get(s.verify(t, verify.Options{Budget: 1})); r.Verdict != verify.Tested || !strings.Contains(r.Reason, cause) {
			t.Errorf("%s: with no budget it is %s: %s", text, r.Verdict, r.Reason)
		}
	}
}

func TestCertifiedStandsOnlyForItsOwnSubject(t *testing.T) {
	s := exponential()
	certified := must.Get(verify.Certify(t.Context(), s.network, &s.claim, nil))
	approximation, rounding, err := certified.Bounds()
	if err != nil {
		t.Fatal(err)
	}
	// Only a result that is reused can do without a budget.
	isReused := func(s specimen, options verify.Options) bool {
		options.Certified, options.Budget = certified, 1
		r := must.Get(s.verify(t, options))
		if r.Verdict == verify.Refuted {
			t.Fatal(r.Reason)
		}
		return r.ByCertificate && r.Proof.Error.Hi == approximation && r.Proof.Rounding == rounding
	}
	if !isReused(s, verify.Options{}) {
		t.Error("it is not used for its own file")
	}
	for name, change := range map[string]func(*specimen, *verify.Options){
		"network": func(s *specimen, _ *verify.Options) {
			last := s.network.Depth() - 1
			var layers []network.Layer
			for _, l := range s.network.Layers() {
				layers = append(layers, l)
			}
			layers[last] = layers[last].WithBias([]float64{network.Float32.Round(layers[last].Bias(0) + 0.001)})
			s.network = must.Get(network.New(network.Float32, layers...))
		},
		"box":         func(s *specimen, _ *verify.Options) { s.claim.Box = formula.Box{{Hi: 1 + 0x1p-9}} },
		"target":      func(s *specimen, _ *verify.Options) { s.claim.Target = []string{"exp(x)+0.001"} },
		"certificate": func(s *specimen, _ *verify.Options) { s.claim.Certificate = `{"version":1}` },
		"box option":  func(_ *specimen, o *verify.Options) { o.Domain = must.Get(formula.ParseDomain("x=0:1.002")) },
		"target option": func(_ *specimen, o *verify.Options) {
			o.Target = []*formula.Expr{formula.MustParse("exp(x)+0.001")}
		},
	} {
		other, options := s, verify.Options{}
		if change(&other, &options); isReused(other, options) {
			t.Errorf("it is used for another %s", name)
		}
	}
}

func TestCertifiedStandsOnlyForItsOwnSource(t *testing.T) {
	options := relu2onnx.Options{Eps: 0.02, Type: network.Float32}
	s, other := perceptron(options, "x=0:1,y=0:1", "tanh"), perceptron(options, "x=0:1,y=0:1", "relu")
	s.claim.Eps, s.claim.Bound, s.claim.ApproximationBound, s.claim.RoundingBound = 100, 100, 99, 1
	certified := must.Get(verify.Certify(t.Context(), s.network, &s.claim, s.original))
	s.claim.Source, s.original = other.claim.Source, other.original
	r := must.Get(s.verify(t, verify.Options{Certified: certified, Budget: mutantBudget}))
	if r.Proof == nil || r.Proof.Total() < r.ObservedError || r.ObservedError < options.Eps {
		t.Errorf("it errs by %g from the other model, and the proof is %+v", r.ObservedError, r.Proof)
	}
}
