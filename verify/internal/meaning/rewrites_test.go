package meaning_test

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/internal/meaning"
)

var spelledCount = flag.Int("spellings", 12, "how many random products to search the spellings of")

func TestOtherSpellingsAreAccepted(t *testing.T) {
	domain, _ := formula.ParseDomain(exact.ProductsBox)
	count := *spelledCount
	if testing.Short() {
		count = 2
	}
	for seed := *randomFirst; seed < *randomFirst+count; seed++ {
		text := exact.RandomProducts(rand.New(rand.NewPCG(uint64(seed), 6)), 2) //nolint:gosec // seeds are not negative.
		s := subject{name: text, variables: domain.Names(), targets: []*formula.Expr{formula.MustParse(text)}}
		var err error
		s.lowered, err = build.Formula{Targets: s.targets, Domain: domain}.Lower(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-4})
		if err == nil {
			err = s.accept(t)
		}
		if err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

// Each pair is equal on the first box. On the second a side condition fails, and they differ somewhere.
func TestIdentitiesNeedTheirSideConditions(t *testing.T) {
	for _, c := range []struct{ left, right, holds, fails string }{
		{"sqrt(x^2*y)", "x*sqrt(y)", "x=1:2,y=1:2", "x=-2:-1,y=1:2"},
		{"sqrt(x^2*y)", "x*sqrt(y)", "x=1:2,y=1:2", "x=-0.01:2,y=1:2"},
		{"(x^2*y^4)^0.25", "y*sqrt(abs(x))", "x=-2:-1,y=1:2", "x=-2:-1,y=-0.01:2"},
		{"exp(log(x^2)/2+log(y))", "x*y", "x=1:2,y=1:2", "x=-2:-1,y=1:2"},
		{"exp(log((x-y)^2)/2)", "x-y", "x=3:4,y=1:2", "x=1:2,y=3:4"},
		{"sqrt((x^2-y^2)^2*y)/(x+y)", "(x-y)*sqrt(y)", "x=3:4,y=1:2", "x=1.99:4,y=1:2"},
		{"cbrt(x^3*y)", "abs(x)*y^(1/3)", "x=1:2,y=1:2", "x=-0.01:2,y=1:2"},
		{"(x^2)^y", "exp(2*y*log(abs(x)))*x/abs(x)", "x=1:2,y=1:2", "x=-2:-1,y=1:2"},
	} {
		for text, want := range map[string]bool{c.holds: true, c.fails: false} {
			if got := shownEqual(t, text, c.left, c.right); got != want {
				t.Errorf("%s = %s on %s: got %v", c.left, c.right, text, got)
			}
		}
	}
}

// The differences are too small for the sample to tell.
func TestNearMissesAreNotEqual(t *testing.T) {
	const tiny = "(1+1e-30)"
	for left, right := range map[string]string{
		"sqrt(12*x*y)":              "2*sqrt(3*K)*exp(log(x)/2+log(y)/2)",
		"x^1.5/y":                   "exp(1.5*K*log(x)-log(y))",
		"exp(x)/(exp(x)+exp(y))":    "sigmoid(x-K*y)",
		"log(2*exp(x)+exp(y))":      "y+softplus(x-y+log(2*K))",
		"sqrt(x^2-y^2)":             "sqrt(x-K*y)*sqrt(x+y)",
		"tanh(x/y)":                 "tanh(exp(log(x)-K*log(y)))",
		"log10(x*y)":                "(log(x)+log(y))/log(10*K)",
		"exp(-sqrt(x*y))*sin(x/y)":  "exp(-exp(log(x)/2+log(y)/2))*sin(exp(log(x)-log(K*y)))",
		"max(x/y,2)*cos(sqrt(x*y))": "max(2,exp(log(K*x)-log(y)))*cos(-sqrt(x)*sqrt(y))",
	} {
		for k, want := range map[string]bool{"1": true, tiny: false} {
			text := formula.MustParse(right).Substitute(map[string]*formula.Expr{"K": formula.MustParse(k)}).String()
			if got := shownEqual(t, "x=3:4,y=1:2", left, text); got != want {
				t.Errorf("%s = %s: got %v", left, text, got)
			}
		}
	}
}

func shownEqual(t *testing.T, domain, left, right string) bool {
	t.Helper()
	s, err := lower(t, domain, "x+y")
	if err != nil {
		t.Fatal(err)
	}
	return meaning.Same(t.Context(), s.variables, s.lowered[0].Program.Box, formula.MustParse(left), formula.MustParse(right))
}
