package benchmark

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/build/spline"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

func BenchmarkLibraryTheory(b *testing.B) {
	growth(b, slices.Concat(calculusCalls(), bookCalls(), splineCalls())...)
}

// smallNetworks returns n copies of a network of two inputs and two outputs.
func smallNetworks(b *testing.B, n int) []*network.Network {
	part := networktest.Random(b, network.Float64, rand.New(rand.NewPCG(1, 1)).Float64, 2, 5, 5, 2)
	return slices.Repeat([]*network.Network{part}, n)
}

func calculusCalls() []call {
	onParts := func(name string, f func([]*network.Network) (*network.Network, error)) call {
		return call{name, 1000, func(b *testing.B, n int) func() {
			parts := smallNetworks(b, n)
			return func() { must.Have(f(parts))(b) }
		}}
	}
	onWide := func(name string, f func(*network.Network) (*network.Network, error)) call {
		return call{name, 1000, func(b *testing.B, n int) func() {
			wide := networktest.Random(b, network.Float64, rand.New(rand.NewPCG(2, 2)).NormFloat64, 10, n, 10)
			return func() { must.Have(f(wide))(b) }
		}}
	}
	return []call{
		onParts("`network.Compose`, n parts", func(p []*network.Network) (*network.Network, error) { return network.Compose(p...) }),
		onParts("`network.Parallel`, n parts", func(p []*network.Network) (*network.Network, error) { return network.Parallel(network.Separate, p...) }),
		onParts("`network.Combine`, n parts", func(p []*network.Network) (*network.Network, error) {
			return network.Combine(network.Shared, slices.Repeat([]float64{0.5}, len(p)), p...)
		}),
		onWide("`Network.Bound`, width n", (*network.Network).Bound),
		onWide("`Network.FuseBefore`, width n", func(n *network.Network) (*network.Network, error) {
			return n.FuseBefore(network.Dense(10, slices.Repeat([]float64{0.25}, 100), make([]float64, 10)))
		}),
	}
}

func bookCalls() []call {
	built := func(name string, n int, eps float64, builder func(b *testing.B, n int) spec.Builder) call {
		return call{name, n, func(b *testing.B, n int) func() {
			builder := builder(b, n)
			return func() { must.Have(builder.Solve(b.Context(), spec.Request{Type: network.Float64, Eps: eps}))(b) }
		}}
	}
	upTo := func(b *testing.B, n int) formula.Domain {
		return must.Have(formula.ParseDomain(fmt.Sprint("x=0:", n)))(b)
	}
	return []call{
		built("`book.Polynomial`, degree n", 40, 1e-7, func(_ *testing.B, n int) spec.Builder {
			return book.Polynomial{Coefficients: slices.Repeat([]*formula.Expr{formula.MustParse("1/7")}, n+1)}
		}),
		built("`book.Smooth`, length n", 20, 1e-7, func(b *testing.B, n int) spec.Builder {
			return book.Smooth{Target: formula.MustParse("sin(x)/2+cos(x/3)/3"), Domain: upTo(b, n)}
		}),
		built("`book.Continuous`, length n", 20, 1e-4, func(b *testing.B, n int) spec.Builder {
			return book.Continuous{Target: formula.MustParse("abs(sin(x))"), Domain: upTo(b, n)}
		}),
		built("`book.Texture`, radius n", 5, 1e-5, func(_ *testing.B, n int) spec.Builder {
			return book.Texture{Frequency: formula.Float(40), Warp: formula.MustParse("sin(x)"), Envelope: formula.MustParse("cos(x/2)"), Radius: formula.Float(float64(n))}
		}),
		built("`book.Weierstrass`, about n terms, of growing depth", 6, 1e-2, func(_ *testing.B, n int) spec.Builder {
			return book.Weierstrass{P: formula.MustParse(fmt.Sprint("exp(-6/", n, ")")), A: formula.MustParse(fmt.Sprint("exp(9/", n, ")"))}
		}),
		built("`book.Product`, n factors", 25, 1e-6, func(_ *testing.B, n int) spec.Builder { return book.Product{Factors: n} }),
	}
}

func splineCalls() []call {
	ridge := func(b *testing.B, n int) spline.Besov {
		return spline.Besov{
			Function: spline.Function{Formula: formula.MustParse("abs(x-y^2)*cos(3*y)"), Domain: must.Have(formula.ParseDomain("x=0:1,y=0:1"))(b)},
			Space:    spline.Space{Degree: 2, S: 1.8, P: 1.2, R: 2},
			Terms:    n,
		}
	}
	adaptive := func(b *testing.B, n int) *spline.Spline {
		f := ridge(b, n)
		return must.Have(f.Adaptive(b.Context(), network.Float64, f.Space, n))(b)
	}
	onSpline := func(name string, run func(*testing.B, *spline.Spline)) call {
		return call{name + " of that", 500, func(b *testing.B, n int) func() {
			s := adaptive(b, n)
			return func() { run(b, s) }
		}}
	}
	return []call{
		{"`spline.Function.Uniform`, n terms in one dimension", 1100, func(b *testing.B, n int) func() {
			f := spline.Function{Formula: formula.MustParse("sqrt(x)"), Domain: must.Have(formula.ParseDomain("x=0:1"))(b)}
			return func() { must.Have(f.Uniform(b.Context(), network.Float64, ridge(b, n).Space, n))(b) }
		}},
		{"`spline.Function.Adaptive`, n terms in two", 500, func(b *testing.B, n int) func() { return func() { adaptive(b, n) } }},
		onSpline("`Spline.Distance`", func(b *testing.B, s *spline.Spline) { must.Have(s.Distance(b.Context()))(b) }),
		onSpline("`Spline.EstimateError`", func(b *testing.B, s *spline.Spline) { must.Have(s.EstimateError(b.Context(), 2))(b) }),
		onSpline("`Spline.Formula`", func(_ *testing.B, s *spline.Spline) { s.Formula() }),
		onSpline("`Spline.Network`", func(b *testing.B, s *spline.Spline) { must.Have(s.Network(b.Context(), 1e-6))(b) }),
		onSpline("`Spline.Parallel`", func(b *testing.B, s *spline.Spline) { must.Have(s.Parallel(b.Context(), 1e-3))(b) }),
		{"`spline.Besov`, all its steps", 500, func(b *testing.B, n int) func() {
			return func() {
				must.Have(ridge(b, n).Solve(b.Context(), spec.Request{Type: network.Float64, Eps: spline.AnyEps}))(b)
			}
		}},
	}
}
