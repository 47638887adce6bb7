package build_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/reproducible"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/build/spline"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

// kindOf names the type of a refusal, or returns "" if it has none.
func kindOf(err error) string {
	switch {
	case errors.As(err, new(*spec.UnreachableError)):
		return "unreachable"
	case errors.As(err, new(*spec.LimitError)):
		return "limit"
	case errors.As(err, new(*spec.TooLargeError)):
		return "too large"
	}
	return ""
}

func TestRefusalsHaveTheirTypes(t *testing.T) {
	parse, unit := formula.MustParse, request(t, "x=0:1", "0").Domain
	compiled := []spec.Builder{
		request(t, line, "exp(x)"), manyVariables(t, 70, "exp(A)"), request(t, plane, strings.Repeat("sin(x+", 30)+"y"+strings.Repeat(")", 30)),
		reproducible.Builder{Original: request(t, line, "exp(x)")},
	}
	for _, s := range subjects(t) {
		compiled = append(compiled, s.Builder)
	}
	wired := []spec.Builder{
		book.Square{}, book.Multiply{}, book.Product{Factors: 3}, book.BSpline{Degree: 2, Dims: 2}, book.Weierstrass{},
		book.Polynomial{Coefficients: []*formula.Expr{parse("1"), parse("1/3"), parse("-1")}},
		book.Cosine{Frequency: parse("3")}, book.Sine{}, book.Texture{Frequency: parse("3")},
		book.Smooth{Target: parse("1/(3+x)"), Domain: unit},
		spline.Besov{Function: spline.Function{Formula: parse("x^2"), Domain: unit}, Space: spline.Space{Degree: 2, S: 1, P: 2, R: 2}},
	}
	all := slices.Concat(wired, compiled)
	brokenLine := []spec.Builder{book.Continuous{Target: parse("sqrt(x)"), Domain: unit}} // whose knots run out before float64 does
	for _, c := range []struct {
		builders []spec.Builder
		request  spec.Request
		want     string
	}{
		{brokenLine, spec.Request{Type: network.Float32, Eps: 1e-9}, "unreachable"},
		{brokenLine, spec.Request{Type: network.Float64, Eps: 1e-17}, "too large"},
		{all, spec.Request{Type: network.Float32, Eps: 1e-9}, "unreachable"},
		{all, spec.Request{Type: network.Float64, Eps: 1e-17}, "unreachable"},
		{all, spec.Request{Type: network.Float64, Eps: 1e-4, MaxNonzeros: 3}, "too large"},
		{compiled, spec.Request{Type: network.Float64, Eps: 1e-4, Preferences: spec.Preferences{MaxDepth: 1}}, "limit"},
		{compiled, spec.Request{Type: network.Float64, Eps: 1e-4, Preferences: spec.Preferences{MaxWidth: 1}}, "limit"},
	} {
		for i, b := range short.Cases(c.builders) {
			if _, err := b.Solve(t.Context(), c.request); kindOf(err) != c.want {
				t.Errorf("builder %d, a %T, for %+v: got a %T, want %s: %v", i, b, c.request, err, c.want, err)
			}
		}
	}
}

// The root package finds the advice, by asking the builder again.
func TestTheBestBoundCanBeHad(t *testing.T) {
	for _, c := range short.Cases([]struct {
		subject
		dtype     network.Type
		eps, most float64
	}{
		{formulaSubject(t, line, "exp(x)"), network.Float32, 1e-10, 1e-5},
		{formulaSubject(t, plane, "x*y"), network.Float32, 1e-10, 1e-5},
		{formulaSubject(t, plane, "x/3+abs(y)"), network.Float32, 1e-10, 1e-5},
		{formulaSubject(t, plane, "1000*sin(x*y)"), network.Float32, 1e-10, 0.1},
		{formulaSubject(t, line, "sqrt(1-x^2)"), network.Float64, 1e-9, 1e-7}, // the first plan goes through x^2, and is far worse
		{tableSubject(t, grid.Linear, 1), network.Float32, 1e-30, 1e-4},
		{tableSubject(t, grid.Cubic, 1), network.Float32, 1e-30, 1e-4},
		{tableSubject(t, grid.Linear, 2), network.Float32, 1e-30, 1e-4},
		{tableSubject(t, grid.Cubic, 2), network.Float32, 1e-30, 1e-4},
		{modelSubject(t, "relu"), network.Float32, 1e-300, 2e-3},
		{modelSubject(t, "tanh"), network.Float32, 1e-300, 2e-3},
		{modelSubject(t, "gelu"), network.Float32, 1e-6, 2e-3},
	}) {
		t.Run(c.name, func(t *testing.T) {
			_, err := relu2onnx.Build(t.Context(), c.Builder, relu2onnx.Options{Type: c.dtype, Eps: c.eps})
			refusal, ok := errors.AsType[*spec.UnreachableError](err)
			if !ok || refusal.Estimated || refusal.Best <= c.eps || refusal.Best > c.most {
				t.Fatalf("got %v, want a best bound of at most %g", err, c.most)
			}
			c.checked(t, spec.Request{Type: c.dtype, Eps: spec.RoundUp(refusal.Best)})
		})
	}
}

func TestRefusalsNameLimitsThatDo(t *testing.T) {
	wave := formulaSubject(t, plane, "sin(x*y)+y")
	for _, c := range short.Cases([]struct {
		subject
		eps    float64
		limits spec.Preferences
	}{
		{wave, 1e-3, spec.Preferences{MaxDepth: 1}},
		{wave, 1e-3, spec.Preferences{MaxDepth: 2}},
		{wave, 1e-3, spec.Preferences{MaxWidth: 2}},
		{wave, 1e-3, spec.Preferences{MaxDepth: 3, MaxWidth: 5}},
		{wave, 1e-3, spec.Preferences{MaxDepth: 3, Clamp: true}},
		{tableSubject(t, grid.Linear, 2), 1e-3, spec.Preferences{MaxDepth: 2}},
		{modelSubject(t, "tanh"), 1e-3, spec.Preferences{MaxDepth: 2}},
		// The builder refuses these for their size or their rounding, of which the limit is the cause.
		{formulaSubject(t, plane, "hypot(x^2,y^2)"), 1e-7, spec.Preferences{MaxDepth: 3}},
		{formulaSubject(t, plane, "sawtooth(12,(x^2+y^2)/2)"), 1e-7, spec.Preferences{MaxDepth: 3}},
	}) {
		t.Run(c.name, func(t *testing.T) {
			_, err := relu2onnx.Build(t.Context(), c.Builder, relu2onnx.Options{Type: network.Float64, Eps: c.eps, Preferences: c.limits})
			refusal, ok := errors.AsType[*spec.LimitError](err)
			if !ok || refusal.Asked != c.limits.Shape() || refusal.Enough == (spec.Shape{}) {
				t.Fatalf("%+v: got %v", c.limits, err)
			}
			c.limits.MaxDepth, c.limits.MaxWidth = refusal.Enough.Depth, refusal.Enough.Width
			c.checked(t, spec.Request{Type: network.Float64, Eps: c.eps, Preferences: c.limits})
		})
	}
}
