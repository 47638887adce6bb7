package book_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

var (
	parse = formula.MustParse
	types = []network.Type{network.Float32, network.Float64}
)

func on(text string) formula.Domain { return must.Get(formula.ParseDomain(text)) }

func polynomial(radius, coefficients string) book.Polynomial {
	p := book.Polynomial{Radius: parse(radius)}
	for text := range strings.FieldsSeq(coefficients) {
		p.Coefficients = append(p.Coefficients, parse(text))
	}
	return p
}

func mustBuild(t testing.TB, b spec.Builder, dtype network.Type, eps float64) *spec.Result {
	t.Helper()
	result, err := b.Solve(t.Context(), spec.Request{Type: dtype, Eps: eps})
	if err != nil {
		t.Fatalf("%+v in %v at %g: %v", b, dtype, eps, err)
	}
	return result
}

// example is a construction with an eps that float32 must reach.
type example struct {
	name    string
	builder spec.Builder
	eps32   float64
}

func catalogue() []example {
	return []example{
		{"sawtooth", book.Sawtooth{Folds: 12}, 1e-9},
		{"square", book.Square{}, 1e-5},
		{"multiply", book.Multiply{}, 1e-5},
		{"multiply-10", book.Multiply{Radius: parse("10")}, 1e-2},
		{"polynomial", polynomial("1", "1 -2 3 -4 5 -6"), 1e-3},
		{"polynomial-10", polynomial("10", "1 1e-1 1e-2 1e-3 1e-4 1e-5 1e-6 1e-7 1e-8"), 1e-3},
		{"smooth", book.Smooth{Target: parse("exp(x)/e"), Domain: on("x=-1:1")}, 1e-4},
		{"stitched", book.Smooth{Target: parse("sin(t)"), Domain: on("t=1000:1004")}, 1e-3},
		{"cosine", book.Cosine{Frequency: parse("100")}, 1e-3},
		{"sine", book.Sine{Phase: parse("0.3"), Radius: parse("pi")}, 1e-3},
		{"continuous", book.Continuous{Target: parse("sqrt(x)"), Domain: on("x=0:1")}, 1e-4},
		{"texture", book.Texture{Frequency: parse("30"), Warp: parse("x^2/2"), Envelope: parse("cos(x)")}, 1e-3},
		{"weierstrass", book.Weierstrass{}, 1e-2},
	}
}

// checkSizes holds a network to its theorem. The theorem's depth has no room for
// rounding, so a construction with a single squaring chain may be two layers deeper.
func checkSizes(t *testing.T, result *spec.Result) {
	t.Helper()
	got, want := result.Network.Measures(), result.Reference
	if got.Width > want.Width || got.MaxWeight > 1 {
		t.Errorf("%v: %+v is wider or heavier than %+v", result.Claim.Target, got, *want)
	}
	if result.Claim.Type == network.Float64 && want.Depth > 0 && got.Depth > want.Depth+2 {
		t.Errorf("%v at %g: depth %d exceeds the formula's %d", result.Claim.Target, result.Claim.Eps, got.Depth, want.Depth)
	}
}

func TestCatalogueReachesItsTolerances(t *testing.T) {
	for _, e := range catalogue() {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(3, 4))
			for i, eps := range []float64{e.eps32, 1e-9} {
				result := mustBuild(t, e.builder, types[i], eps)
				checkSizes(t, result)
				points := min(24, 1+short.Trials(40_000)/result.Network.Measures().Nonzeros)
				claimtest.CheckAt(t, result, claimtest.Inputs(result.Claim, 2+points, rng), rng)
			}
		})
	}
}

func randomBuilder(rng *rand.Rand) spec.Builder {
	number := func(size float64) string { return strconv.FormatFloat(size*rng.NormFloat64(), 'g', 3, 64) }
	positive := func(logSpread float64) string {
		return strconv.FormatFloat(math.Exp(logSpread*rng.NormFloat64()), 'g', 3, 64)
	}
	side := func(length float64) formula.Domain {
		lo := number(3)
		return on(fmt.Sprintf("x=%s:%s+%.2f", lo, lo, length*rng.Float64()))
	}
	switch rng.IntN(10) {
	case 0:
		return book.Sawtooth{Folds: 1 + rng.IntN(30)}
	case 1:
		return book.Square{}
	case 2:
		return book.Multiply{Radius: parse(positive(1.5))}
	case 3:
		coefficients := ""
		for range 1 + rng.IntN(7) {
			coefficients += number(3*float64(rng.IntN(3))) + " "
		}
		return polynomial(positive(0.7), coefficients)
	case 4:
		return book.Smooth{Target: parse(fmt.Sprintf("sin(x+%s)/2+1/(x+30)", number(2))), Domain: side(4)}
	case 5:
		return book.Cosine{Frequency: parse(positive(3)), Phase: parse(number(10)), Radius: parse(positive(1))}
	case 6:
		return book.Sine{Frequency: parse(number(20)), Phase: parse(number(1)), Radius: parse(positive(1))}
	case 7:
		return book.Continuous{Target: parse(fmt.Sprintf("abs(x-%s)^0.6+max(sin(2*x),0.2)", number(2))), Domain: side(2)}
	case 8:
		return book.Texture{Frequency: parse(positive(2)), Warp: parse("sin(x)"), Envelope: parse("1/(x+9)"), Radius: parse(positive(0.4))}
	default:
		return book.Weierstrass{P: parse(fmt.Sprintf("0.%d", 1+rng.IntN(3))), A: parse(fmt.Sprintf("%.1f", 0.5+3*rng.Float64()))}
	}
}

func TestRandomParameters(t *testing.T) {
	built := 0
	for seed := range uint64(short.Trials(120)) {
		rng := rand.New(rand.NewPCG(seed, 5))
		builder, dtype := randomBuilder(rng), types[seed%2]
		eps := math.Pow(10, -0.4-rng.Float64()*float64(dtype.Bits())/12)
		result, err := builder.Solve(t.Context(), spec.Request{Type: dtype, Eps: eps})
		if _, unreachable := errors.AsType[*spec.UnreachableError](err); unreachable && dtype == network.Float32 {
			continue
		}
		if err != nil {
			t.Fatalf("%+v in %v at %g: %v", builder, dtype, eps, err)
		}
		checkSizes(t, result)
		claimtest.CheckAt(t, result, claimtest.Inputs(result.Claim, 8, rng), rng)
		built++
	}
	if built < short.Trials(100) {
		t.Errorf("only %d networks were built", built)
	}
}

func TestMultiplyInEveryQuadrant(t *testing.T) {
	var inputs [][]float64
	for _, x := range []float64{-3, -1.5, -0.375, 0, 0.375, 1.5, 3} {
		for _, y := range []float64{-3, -1.5, -0.125, 0, 0.125, 1.5, 3} {
			inputs = append(inputs, []float64{x, y})
		}
	}
	for _, dtype := range types {
		claimtest.CheckAt(t, mustBuild(t, book.Multiply{Radius: parse("3")}, dtype, 1e-3), inputs, rand.New(rand.NewPCG(6, 7)))
	}
}

func TestPolynomialOfHighDegreeOnAWideInterval(t *testing.T) {
	coefficients := ""
	for i := range 22 {
		coefficients += fmt.Sprintf("1e-%d ", i)
	}
	result := mustBuild(t, polynomial("10", coefficients), network.Float64, 1e-9)
	checkSizes(t, result)
	claimtest.Check(t, result, rand.New(rand.NewPCG(8, 9)))
}

// TestSawtoothIdentities checks Lemma 3.5: the sawtooth is a row of n hats, each of
// them symmetric and 0 outside its own cell. The networks are exact, so it asks for equality.
func TestSawtoothIdentities(t *testing.T) {
	rng := rand.New(rand.NewPCG(10, 11))
	hat := func(x float64) float64 { return max(0, min(2*x, 2-2*x)) }
	for folds := 1; folds <= 9; folds++ {
		n, cells := mustBuild(t, book.Sawtooth{Folds: folds}, types[folds%2], 1e-9).Network, float64(int(1)<<(folds-1))
		for range 40 {
			k, offset := float64(rng.IntN(int(cells))), float64(rng.IntN(1<<14))/(1<<14)
			x, mirrored, sum := (k+offset)/cells, (k+1-offset)/cells, 0.0
			for j := range int(cells) {
				sum += hat(cells*x - float64(j))
			}
			y, err := n.Evaluate([]float64{x, mirrored})
			if err != nil || y[0] != sum || y[0] != hat(offset) || y[1] != y[0] {
				t.Fatalf("%d folds at %v and %v: got %v (%v), want %v", folds, x, mirrored, y, err, sum)
			}
		}
	}
}

func TestContinuousSquareRootIsShallow(t *testing.T) {
	result := mustBuild(t, book.Continuous{Target: parse("sqrt(x)"), Domain: on("x=0:1")}, network.Float64, 1e-4)
	if depth := result.Network.Depth(); depth >= 300 {
		t.Errorf("depth is %d, want under 300", depth)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		builder spec.Builder
		eps     float64
		want    string
	}{
		{book.Square{}, 0, "positive, finite"},
		{book.Square{}, math.NaN(), "positive, finite"},
		{book.Square{}, 1e-300, "below what can be proved"},
		{book.Sawtooth{}, 1e-3, "folds"},
		{book.Multiply{Radius: parse("0")}, 1e-3, "radius"},
		{book.Multiply{Radius: parse("x")}, 1e-3, "radius"},
		{book.Multiply{Radius: parse("1e200")}, 1e-3, "x*y"},
		{book.Polynomial{}, 1e-3, "coefficients"},
		{book.Cosine{Frequency: parse("1e300")}, 1e-3, "float64"},
		{book.Smooth{Target: parse("abs(x)"), Domain: on("x=-1:1")}, 1e-3, "not smooth enough"},
		{book.Smooth{Target: parse("1/(1+25*x^2)"), Domain: on("x=-1:1")}, 1e-6, "not smooth enough"},
		{book.Smooth{Target: parse("x+exp(-(1e6*(x-0.123))^2)"), Domain: on("x=-1:1")}, 1e-3, "not smooth enough"},
		{book.Smooth{Target: parse("x*y"), Domain: on("x=0:1,y=0:1")}, 1e-3, "one variable"},
		{book.Smooth{Target: parse("sin(x)"), Domain: on("x=0:1e9")}, 1e-3, "2,000 units"},
		{book.Continuous{Target: parse("step(x)"), Domain: on("x=-1:1")}, 1e-3, "step(x)"},
		{book.Weierstrass{P: parse("1")}, 1e-3, "converges"},
		{book.Weierstrass{P: parse("0.9999"), A: parse("1")}, 1e-3, "terms"},
	} {
		if _, err := c.builder.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: c.eps}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v at %g: got %v, want an error about %q", c.builder, c.eps, err, c.want)
		}
	}
}

func TestTheReportedBestBoundCanBeHad(t *testing.T) {
	for _, e := range catalogue()[:short.Trials(len(catalogue()))] {
		_, err := e.builder.Solve(t.Context(), spec.Request{Type: network.Float32, Eps: 1e-40})
		unreachable, ok := errors.AsType[*spec.UnreachableError](err)
		if !ok {
			t.Fatalf("%s: got %v, want an UnreachableError", e.name, err)
		}
		mustBuild(t, e.builder, network.Float32, unreachable.Best*1.001)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, e := range catalogue() {
		if _, err := e.builder.Solve(ctx, spec.Request{Type: network.Float64, Eps: 1e-6}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v, want context.Canceled", e.name, err)
		}
	}
}

func TestASeriesOfCountlessTermsNamesNoDepth(t *testing.T) {
	// Every term but the first is too fast to resolve, and is charged to the bound.
	slow := book.Weierstrass{P: parse("1-1e-12"), A: parse("1e20")}
	if result := mustBuild(t, slow, network.Float64, 1.5e12); result.Reference.Depth != 0 {
		t.Errorf("the reference depth is %d", result.Reference.Depth)
	}
}
