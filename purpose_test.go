package relu2onnx

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify"
)

// holdExactly fails unless the stored network keeps its bands at some inputs.
func holdExactly(t *testing.T, m *Model, want reference) {
	t.Helper()
	for _, x := range claimtest.Inputs(m.Claim, 2+short.Trials(30), rand.New(rand.NewPCG(2, 2))) {
		targets := want(x)
		for k, y := range claimtest.Exact(m.Network, x) {
			miss, _ := new(big.Float).Sub(y, targets[k]).Float64()
			f, _ := targets[k].Float64()
			band := m.Claim.Band(k)
			if !band.Allowed().Scale(band.Abs + band.Rel*math.Abs(f)).Contains(miss) {
				t.Fatalf("output %d misses by %g at %v, outside %+v", k+1, miss, x, band)
			}
		}
	}
}

func TestExactTolerancesHold(t *testing.T) {
	types := map[Purpose]network.Type{ForVerifier: Float32, ForMILP: Float64}
	for i, target := range bandedTargets(t) {
		purpose := []Purpose{ForVerifier, ForMILP}[i%2]
		if testing.Short() && target.name != "table" {
			continue
		}
		m, err := target.build(Options{For: purpose, Tolerance: Tolerance{Abs: []float64{0.01, 0.5}, Side: Above}, RequireProof: true})
		if err != nil {
			t.Fatal(target.name, err)
		}
		if m.Claim.For != purpose || m.Claim.Type != types[purpose] {
			t.Errorf("%s for %s: the claim is for %q in %v", target.name, purpose, m.Claim.For, m.Claim.Type)
		}
		holdExactly(t, m, target.want)
	}
}

// In float32 these are out of a runtime's reach, so the bound must pass the tolerance.
func TestExactTolerancesLeaveOutRounding(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds near the limit of float32")
	}
	const target = "exp(x)"
	for _, options := range []Options{{Eps: 4e-6}, {Tolerance: Tolerance{Rel: []float64{4e-6}, Side: Below}}} {
		options.Type, options.RequireProof = Float32, true
		options.For = ForVerifier
		m, err := Compile(t.Context(), options, "x=0:2", target)
		if err != nil {
			t.Fatal(err)
		}
		if c := m.Claim; c.Bound <= c.Eps || c.ApproximationBound > c.Eps {
			t.Errorf("eps is %g, and the bounds are %g and %g", c.Eps, c.ApproximationBound, c.Bound)
		}
		holdExactly(t, m, referenceOf(target))
		if r := must.Get(verify.Bytes(t.Context(), m.Bytes, verify.Options{For: ForRuntime, Budget: 2000})); r.Verdict == verify.Proved {
			t.Errorf("%v is proved for runtimes", options)
		}
	}
}

// The network is x + 2^-30 in exact arithmetic, and x in a runtime.
func TestOnlyExactArithmeticJudgesAnExactTolerance(t *testing.T) {
	const offset = 0x1p-30
	n := must.Get(network.New(Float32, network.NewLayer(1, network.Row{Terms: []network.Term{{Weight: 1}}, Bias: offset})))
	for _, c := range []struct {
		target    string
		tolerance Tolerance
		want      verify.Verdict
	}{
		{"x+2^-30", Tolerance{Abs: []float64{offset / 4}}, verify.Proved},
		{"x", Tolerance{Abs: []float64{offset / 4}}, verify.Refuted},
		{"x+2^-31", Tolerance{Abs: []float64{offset}, Side: Above}, verify.Proved},
		{"x+2^-31", Tolerance{Abs: []float64{offset}, Side: Below}, verify.Refuted},
	} {
		stated := &claim.Claim{
			Variables: []string{"x"}, Box: formula.Box{{Lo: 1, Hi: 2}}, Target: []string{c.target}, Type: Float32, For: ForVerifier,
			Eps: c.tolerance.Abs[0], ApproximationBound: 0.9 * c.tolerance.Abs[0], RoundingBound: 1e-6, Bound: 2e-6,
		}
		if !c.tolerance.IsPlain() {
			stated.Tolerance = c.tolerance
		}
		data := must.Get(export.Marshal(n, stated))
		for _, options := range []verify.Options{{}, {Tolerance: c.tolerance, For: ForMILP}} {
			if r := must.Get(verify.Bytes(t.Context(), data, options)); r.Verdict != c.want || !strings.Contains(r.Reason, "exact arithmetic") {
				t.Errorf("%s within %v, with %+v: %s: %s", c.target, c.tolerance, options, r.Verdict, r.Reason)
			}
		}
		if stated.For = ForRuntime; stated.Validate() == nil {
			t.Error("a runtime's bound may pass eps")
		}
	}
}

func TestPurposeIsChecked(t *testing.T) {
	if _, err := Compile(t.Context(), Options{Eps: 1, For: "solver"}, "x=0:1", "x"); err == nil || errors.Is(err, ErrSelfCheck) {
		t.Errorf("an unknown purpose gives %v", err)
	}
	m := must.Get(Compile(t.Context(), Options{Eps: 1, For: ForRuntime}, "x=0:1", "x"))
	if text := string(must.Get(m.Claim.MarshalJSON())); !strings.Contains(text, `"version":1`) {
		t.Errorf("the claim for a runtime is %s", text)
	}
}
