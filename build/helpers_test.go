package build_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/network"
)

const (
	line  = "x=-1:1"
	plane = "x=-1:1,y=-1:1"
	space = "x=-1:1,y=-1:1,z=-1:1"
)

// request reads a domain, and formulas separated by semicolons.
func request(t testing.TB, domain, formulas string) build.Formula {
	t.Helper()
	d, err := formula.ParseDomain(domain)
	if err != nil {
		t.Fatal(err)
	}
	f := build.Formula{Domain: d}
	for text := range strings.SplitSeq(formulas, ";") {
		f.Targets = append(f.Targets, formula.MustParse(text))
	}
	return f
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// checked builds a network, and tests its claim independently.
func checked(t testing.TB, f build.Formula, dtype network.Type, eps float64) *spec.Result {
	t.Helper()
	result, err := f.Solve(t.Context(), spec.Request{Type: dtype, Eps: eps})
	if err != nil {
		t.Fatalf("%v on %v in %v at %g: %v", f.Targets, f.Domain, dtype, eps, err)
	}
	rng := seeded()
	claimtest.CheckAt(t, result, claimtest.Inputs(result.Claim, 10, rng), rng)
	return result
}

// measured is checked in float64, for the size alone.
func measured(t testing.TB, f build.Formula, eps float64) network.Measures {
	t.Helper()
	return checked(t, f, network.Float64, eps).Network.Measures()
}
