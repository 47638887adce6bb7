package proof

import (
	"context"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/reproducible"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

// trials returns how many cases a property test draws: so many, or a sixth with -short.
func trials(count int) int { return short.Unless(count, count/6) }

func rational(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

var unitInterval = interval.Interval{Lo: 0, Hi: 1}

func chain(tb testing.TB, layers ...network.Layer) *network.Network {
	tb.Helper()
	return networktest.New(tb, network.Float64, layers...)
}

// sawtooth has 2^folds pieces on [0,1].
func sawtooth(tb testing.TB, folds int) *network.Network {
	tb.Helper()
	layers := []network.Layer{network.Dense(1, []float64{1, 1}, []float64{0, -0.5})}
	for range folds - 1 {
		layers = append(layers, network.Dense(2, []float64{2, -4, 2, -4}, []float64{0, -0.5}))
	}
	return chain(tb, append(layers, network.Dense(2, []float64{2, -4}, []float64{0}))...)
}

func compiled(target, domain string) build.Formula {
	return build.Formula{Targets: []*formula.Expr{formula.MustParse(target)}, Domain: must.Get(formula.ParseDomain(domain))}
}

func program(inputs int, targets ...string) *formula.Program {
	var exprs []*formula.Expr
	for _, text := range targets {
		exprs = append(exprs, formula.MustParse(text))
	}
	return must.Get(formula.Compile(formula.DefaultNames(inputs), exprs...))
}

// ofPolynomials builds a formula from polynomial pieces, the shapes for which the budgets in these
// tests are set. Rational pieces take more cells without the hints of a certificate.
type ofPolynomials struct{ build.Formula }

func (f ofPolynomials) Solve(ctx context.Context, request spec.Request) (*spec.Result, error) {
	request.Skip |= spec.RationalCells
	return f.Formula.Solve(ctx, request)
}

func problemOf(r *spec.Result) Problem {
	return Problem{Network: r.Network, Target: must.Get(r.Claim.Compile()), Box: r.Claim.Box, Bound: r.Claim.Bound, Rounding: r.Claim.RoundingBound}
}

// rationalBuilds returns small networks of every kind, with targets that have exact values.
func rationalBuilds(t *testing.T) (results []*spec.Result) {
	t.Helper()
	cubic := book.Polynomial{Coefficients: []*formula.Expr{formula.Float(1), formula.Float(-2), formula.Float(0.3), formula.Float(1.5)}}
	for i, builder := range []spec.Builder{
		book.Square{}, book.Square{}, book.Multiply{}, cubic, cubic, reproducible.Builder{Original: cubic},
		compiled("1/(1+x^2)", "x=-3:2"), compiled("x^3-abs(x-1/3)", "x=-1:1"), compiled("x*y", "x=-1:2,y=0:1"),
	} {
		results = append(results, must.Get(builder.Solve(t.Context(), spec.Request{Type: networktest.Types[i%2], Eps: 4e-3})))
	}
	return results
}

// exactError returns the distance from the network to the claim's target, with no rounding.
func exactError(n *network.Network, r *spec.Result, x []float64) *big.Rat {
	values := map[string]*formula.Expr{}
	for i, name := range r.Claim.Variables {
		values[name] = formula.Float(x[i])
	}
	target, _ := formula.MustParse(r.Claim.Target[0]).Substitute(values).Rat()
	miss := new(big.Rat).Sub(networktest.Exact(n, networktest.Rationals(x...))[0], target)
	return miss.Abs(miss)
}

func holds(span interval.Interval, value *big.Rat) bool {
	return span.Encloses(interval.FromRat(value))
}

// mutate changes one weight or bias, by anything from its last digit to its whole size.
func mutate(n *network.Network, random *rand.Rand) *network.Network {
	var layers []network.Layer
	for _, layer := range n.Layers() {
		layers = append(layers, layer)
	}
	k := random.IntN(len(layers))
	weights, bias := network.Matrix[float64](layers[k])
	values := [][]float64{weights, weights, bias}[random.IntN(3)]
	value := &values[random.IntN(len(values))]
	*value = n.Type().Round(*value + math.Ldexp(random.NormFloat64(), -random.IntN(24)))
	layers[k] = network.Dense(layers[k].Inputs(), weights, bias)
	return must.Get(network.New(n.Type(), layers...))
}

// randomNetwork has weights that are short, so that rows coincide, or of very different sizes.
func randomNetwork(t *testing.T, random *rand.Rand) (*network.Network, formula.Box) {
	t.Helper()
	draw := []func() float64{
		networktest.Eighths(random), random.NormFloat64,
		func() float64 { return []float64{0, 0, 0, 1, 1, -1, 0.5, -2}[random.IntN(8)] },
		func() float64 { return float64(random.IntN(2)) * math.Ldexp(random.NormFloat64(), random.IntN(40)-20) },
	}[random.IntN(4)]
	widths := []int{1 + random.IntN(3)}
	for range random.IntN(6) {
		widths = append(widths, 1+random.IntN(4))
	}
	box := make(formula.Box, widths[0])
	for i := range box {
		box[i] = interval.Point(draw()).Hull(interval.Point(random.NormFloat64()))
	}
	return networktest.Random(t, networktest.Types[random.IntN(2)], draw, append(widths, 1+random.IntN(2))...), box
}

// pointIn favours the ends of each side.
func pointIn(box formula.Box, random *rand.Rand) []float64 {
	x := make([]float64, len(box))
	for i, side := range box {
		x[i] = min(max(side.Lo+side.Width()*(1.4*random.Float64()-0.2), side.Lo), side.Hi)
	}
	return x
}

func around(x []float64, whole formula.Box, random *rand.Rand) formula.Box {
	box := interval.Points(x)
	for i, side := range whole {
		box[i] = side.Meet(box[i].Widen(math.Ldexp(side.Width(), -random.IntN(12))))
	}
	return box
}

// specimens visits random networks, built ones, and built ones with a changed weight.
func specimens(t *testing.T, random *rand.Rand, count int, visit func(*network.Network, formula.Box)) {
	t.Helper()
	builds := rationalBuilds(t)
	for i := range trials(count) {
		switch r := builds[random.IntN(len(builds))]; i % 4 {
		case 0:
			visit(r.Network, r.Claim.Box)
		case 1:
			visit(mutate(r.Network, random), r.Claim.Box)
		default:
			visit(randomNetwork(t, random))
		}
	}
}
