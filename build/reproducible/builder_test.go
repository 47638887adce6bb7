package reproducible_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/reproducible"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

func compile(t *testing.T, target, domain string) build.Formula {
	t.Helper()
	d, err := formula.ParseDomain(domain)
	if err != nil {
		t.Fatal(err)
	}
	return build.Formula{Targets: []*formula.Expr{formula.MustParse(target)}, Domain: d}
}

func TestClaimsHoldAtLittleCost(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	originals := []spec.Builder{
		book.Square{},
		book.Sawtooth{Folds: 6},
		book.Cosine{Frequency: formula.MustParse("3")},
		compile(t, "sin(x)", "x=-pi:pi"),
		compile(t, "sqrt(x)", "x=0:1"),
		compile(t, "x*exp(y)", "x=-1:1,y=-1:2"),
		compile(t, "hypot(x,y)", "x=-1:1,y=-1:1"),
	}
	if testing.Short() {
		originals = originals[:4]
	}
	for i, original := range originals {
		for _, dtype := range networktest.Types {
			plain, err := original.Solve(t.Context(), spec.Request{Type: dtype, Eps: 1e-3})
			if err != nil {
				t.Fatal(err)
			}
			result, err := reproducible.Builder{Original: original}.Solve(t.Context(), spec.Request{Type: dtype, Eps: 1e-3})
			if err != nil {
				t.Fatal(err)
			}
			claimtest.Check(t, result, rng)
			before, after := plain.Network.Measures().Nonzeros, result.Network.Measures().Nonzeros
			if !result.Network.Reproducible() || after > 3*before {
				t.Errorf("builder %d, %v: %d nonzeros became %d, reproducible: %v", i, dtype, before, after, result.Network.Reproducible())
			}
			waived := strings.Contains(strings.Join(result.Notes, "\n"), "width and depth are waived")
			if waived != (plain.Reference != nil) || waived && result.Reference.Width+result.Reference.Depth != 0 {
				t.Errorf("builder %d: the notes are %q and the reference %+v", i, result.Notes, result.Reference)
			}
		}
	}
}

// At this tolerance the smallest original is one wide layer, which rewrites badly.
func TestACheaperOriginalIsFound(t *testing.T) {
	f := compile(t, "hypot(x,y)", "x=-1:1,y=-1:1")
	plain, plainErr := f.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-2})
	result, err := reproducible.Builder{Original: f}.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-2})
	if err := errors.Join(plainErr, err); err != nil {
		t.Fatal(err)
	}
	if before, after := plain.Network.Measures().Nonzeros, result.Network.Measures().Nonzeros; after > 3*before {
		t.Errorf("%d nonzeros became %d", before, after)
	}
}

func TestLimitsHoldAfterRewriting(t *testing.T) {
	f := compile(t, "exp(x)", "x=-1:1")
	for _, limits := range []spec.Shape{{Depth: 11}, {Width: 10}} {
		f.MaxDepth, f.MaxWidth = limits.Depth, limits.Width
		result, err := reproducible.Builder{Original: f}.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-4})
		if err != nil {
			t.Fatalf("%+v: %v", limits, err)
		}
		if m := result.Network.Measures(); limits.Depth != 0 && m.Depth > limits.Depth || limits.Width != 0 && m.Width > limits.Width {
			t.Errorf("%+v gave %+v", limits, m)
		}
	}
	f.MaxDepth, f.MaxWidth = 2, 0
	_, err := reproducible.Builder{Original: &f}.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-4})
	if _, ok := errors.AsType[*spec.LimitError](err); !ok {
		t.Errorf("one hidden layer gave %v", err)
	}
}

// The smallest original has a rational cell, whose divisor lengthens every row.
func TestAnOriginalWithShortRowsIsTried(t *testing.T) {
	f, r := compile(t, "exp(x)", "x=0:1"), spec.Request{Type: network.Float64, Eps: 1e-3}
	smallest := must.Have(f.Solve(t.Context(), r))(t).Network
	rewritten := must.Have(reproducible.Rewrite(t.Context(), smallest, spec.Shape{}))(t)
	result := must.Have(reproducible.Builder{Original: f}.Solve(t.Context(), r))(t)
	if got, rival := result.Network.Measures().Nonzeros, rewritten.Measures().Nonzeros; got >= rival {
		t.Errorf("%d nonzeros, and the smallest original rewrites to %d", got, rival)
	}
}

func TestNarrowOriginalsAreTriedOneByOne(t *testing.T) {
	r := spec.Request{Type: network.Float64, Eps: 1e-3, Preferences: spec.Preferences{MaxWidth: 6}}
	result := must.Have(reproducible.Builder{Original: compile(t, "x/y", "x=1:2,y=1:3")}.Solve(t.Context(), r))(t)
	if width := result.Network.Measures().Width; width > 6 || !result.Network.Reproducible() {
		t.Errorf("the width is %d, reproducible: %v", width, result.Network.Reproducible())
	}
}
