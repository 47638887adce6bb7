package fit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/fit"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/network"
)

type function = func(x []float64) float64

func even(dims, points int) [][]float64 {
	axes := make([][]float64, dims)
	for a := range axes {
		for i := range points {
			axes[a] = append(axes[a], float64(i)/float64(points-1))
		}
	}
	return axes
}

func builder(t testing.TB, rule grid.Interpolation, axes [][]float64, outputs ...function) fit.Table {
	t.Helper()
	lookup, err := grid.NewLookup(gridtest.Tabulate(axes, outputs...), rule)
	if err != nil {
		t.Fatal(err)
	}
	return fit.Table{Lookup: lookup}
}

// build returns the network of the table's own factors.
func build(t testing.TB, b fit.Table, dtype network.Type, eps float64) *spec.Result {
	t.Helper()
	result, err := b.Solve(t.Context(), spec.Request{Type: dtype, Eps: eps, Preferences: spec.Preferences{Skip: spec.Distillation}})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// check tests both parts of a claim in exact arithmetic, at and between the grid's points.
func check(t *testing.T, b fit.Table, result *spec.Result, count int, rng *rand.Rand) {
	t.Helper()
	c, n := result.Claim, result.Network
	if err := errors.Join(c.Validate(), c.Fits(n)); err != nil {
		t.Fatal(err)
	}
	exceeds := func(a, b *big.Rat, bound float64) bool {
		return new(big.Rat).Abs(new(big.Rat).Sub(a, b)).Cmp(new(big.Rat).SetFloat64(bound+1e-50)) > 0
	}
	for k, x := range claimtest.Inputs(c, count, rng) {
		for a, axis := range b.Lookup.Axes {
			if k > 1 && rng.IntN(2) == 0 {
				x[a] = c.Type.Round(axis[rng.IntN(len(axis))])
			}
		}
		want, runs := gridtest.Exact(b.Lookup.Grid, b.Lookup.Rule, x), claimtest.Runtimes()[k%4].Run(n, x, rng)
		for j, y := range claimtest.Exact(n, x) {
			stored, _ := y.Rat(nil)
			if exceeds(stored, want[j], c.ApproximationBound) || exceeds(stored, new(big.Rat).SetFloat64(runs[j]), c.RoundingBound) {
				t.Fatalf("output %d at %v is %v and runs as %v, for %s; claim %+v", j, x, y, runs[j], want[j].FloatString(17), c)
			}
		}
	}
}

func smooth(x []float64) float64 {
	product, squares := 1.0, 1.0
	for _, v := range x {
		product, squares = product*v, squares+v*v
	}
	return math.Sin(3*product+x[0]) / squares
}

func noisy(seed uint64, size float64) function {
	rng := rand.New(rand.NewPCG(seed, 0))
	return func(x []float64) float64 { return smooth(x) + size*rng.NormFloat64() }
}

func TestRandomTables(t *testing.T) {
	count := uint64(48)
	if testing.Short() {
		count = 5
	}
	for seed := range count {
		rng := rand.New(rand.NewPCG(seed, 1))
		axes := make([][]float64, 1+seed%3)
		for a := range axes {
			axes[a] = gridtest.Axis(rng, 2+rng.IntN(11-2*len(axes)), 3)
		}
		outputs := []function{noisy(seed, []float64{0, 1e-3, 1}[rng.IntN(3)])}
		if rng.IntN(4) == 0 {
			outputs = append(outputs, func(x []float64) float64 { return 20 + math.Abs(x[0]) - x[len(x)-1] })
		}
		rule, dtype, eps := []grid.Interpolation{grid.Linear, grid.Cubic}[seed%2], network.Float64, math.Pow(10, -1-5*rng.Float64())
		if seed%4 < 2 {
			dtype, eps = network.Float32, math.Pow(10, -2*rng.Float64())
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b := builder(t, rule, axes, outputs...)
			check(t, b, build(t, b, dtype, eps), 10, rng)
		})
	}
}

// These take the paths that small tables do not: stand-ins, groups of hinges, batches of factors.
func TestLargeTables(t *testing.T) {
	for name, c := range map[string]struct {
		dims, points int
		f            function
		dtype        network.Type
		eps          float64
		most         int // nonzeros
	}{
		"fine curve":     {1, 5000, smooth, network.Float64, 1e-6, 260},
		"faint noise":    {1, 5000, noisy(1, 1e-7), network.Float64, 1e-5, 230},
		"noise in band":  {1, 5000, noisy(2, 1e-3), network.Float64, 5e-3, 40},
		"noise, float32": {1, 1000, noisy(3, 1e-2), network.Float32, 1e-2, 1500},
		"smooth map":     {2, 50, smooth, network.Float32, 1e-3, 1100},
		"noisy map":      {2, 24, noisy(4, 1e-2), network.Float64, 1e-4, 4000},
		"smooth cube":    {3, 20, smooth, network.Float64, 1e-3, 2500},
		"noisy cube":     {3, 7, noisy(5, 1e-2), network.Float64, 1e-4, 7000},
	} {
		t.Run(name, func(t *testing.T) {
			b := builder(t, grid.Linear, even(c.dims, c.points), c.f)
			result := build(t, b, c.dtype, c.eps)
			check(t, b, result, 24, rand.New(rand.NewPCG(1, 1)))
			if got := result.Network.Measures().Nonzeros; got > c.most {
				t.Errorf("%d nonzeros, want at most %d", got, c.most)
			}
		})
	}
}

func TestBrokenLineKeepsJustItsKinks(t *testing.T) {
	b := builder(t, grid.Linear, even(1, 101), func(x []float64) float64 { return math.Abs(x[0]-0.1) - 3*max(x[0], 0.37) + min(x[0], 0.8) })
	result := build(t, b, network.Float64, 1e-12)
	kinks, first := map[float64]bool{}, result.Network.Layer(0)
	for i := range first.Outputs() {
		kinks[math.Abs(first.Bias(i))] = true
	}
	if result.Network.Depth() != 2 || first.Outputs() != 4 || len(kinks) != 3 || !kinks[0.1] || !kinks[0.37] || !kinks[0.8] {
		t.Errorf("got %+v with kinks %v", result.Network.Measures(), kinks)
	}
}

func TestStructureSavesProducts(t *testing.T) {
	for want, f := range map[string]function{
		"0; products: 0": func([]float64) float64 { return 7 },
		"3; products: 0": func(x []float64) float64 { return math.Sin(x[0]) + math.Exp(x[1]) - x[2]*x[2] },
		"3; products: 2": func(x []float64) float64 { return math.Sin(x[0]) * math.Exp(x[1]) * (1 + x[2]*x[2]) },
		"3; products: 1": func(x []float64) float64 { return math.Sin(x[0])*math.Exp(x[2]) + x[1]*x[1] },
	} {
		result := build(t, builder(t, grid.Linear, even(3, 9), f), network.Float64, 1e-8)
		if !strings.HasSuffix(result.Notes[1], want) {
			t.Errorf("got %q, want %q", result.Notes[1], want)
		}
	}
}

func waves(count int) []function {
	outputs := make([]function, count)
	for j := range outputs {
		outputs[j] = func(x []float64) float64 { return math.Sin((6+float64(j)/4)*x[0] + float64(j)) }
	}
	return outputs
}

func TestCubicOutputsShareABasisWhereItPays(t *testing.T) {
	b := builder(t, grid.Cubic, even(1, 12), waves(24)...)
	for eps, most := range map[float64]int{1e-2: 24, 1e-4: 10} {
		result := build(t, b, network.Float64, eps)
		check(t, b, result, 8, rand.New(rand.NewPCG(3, 3)))
		var factors int
		if _, err := fmt.Sscanf(result.Notes[1], "functions of one input: %d", &factors); err != nil || factors > most {
			t.Errorf("eps %g: got %q, want at most %d", eps, result.Notes[1], most)
		}
		if depth := result.Network.Depth(); factors == 24 && depth != 2 {
			t.Errorf("eps %g: broken lines alone have depth %d", eps, depth)
		}
	}
}

func TestACubicMapComesNearTheRoundingOfFloat32(t *testing.T) {
	b := builder(t, grid.Cubic, even(2, 5), func(x []float64) float64 { return math.Sin(2*x[0]) * math.Exp(x[1]) })
	check(t, b, build(t, b, network.Float32, 4e-5), 8, rand.New(rand.NewPCG(4, 4)))
}

func TestFileGrowsLikeTheTable(t *testing.T) {
	size := func(points int) int64 {
		return export.Size(build(t, builder(t, grid.Linear, even(2, points), noisy(6, 1)), network.Float64, 1e-3).Network)
	}
	if small, large := size(40), size(120); large > 9*small {
		t.Errorf("9 times the points take %d bytes, up from %d", large, small)
	}
}

// Each of the 288 products reads two sums of a shared basis, and none of those should wait in a lane.
func TestANoisyCubeStaysNarrow(t *testing.T) {
	cube := builder(t, grid.Linear, even(3, 17), noisy(6, 1))
	if got := build(t, cube, network.Float64, 1e-3).Network.Measures(); got.Width > 200 {
		t.Errorf("got %+v", got)
	}
}

func TestRefusals(t *testing.T) {
	rough := builder(t, grid.Cubic, even(1, 5000), noisy(7, 1))
	if _, err := rough.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-6}); !limits.IsTooLarge(err) {
		t.Errorf("got %v", err)
	}
	if _, err := rough.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: math.NaN()}); err == nil {
		t.Error("NaN was taken for eps")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := rough.Solve(ctx, spec.Request{Type: network.Float64, Eps: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestHopelessSizeIsRefusedEarly(t *testing.T) {
	if testing.Short() {
		t.Skip("a table past the limits cannot be made smaller, and one goroutine fits it")
	}
	outputs := make([]function, grid.MaxOutputs)
	for j := range outputs {
		outputs[j] = noisy(uint64(j), 1)
	}
	long := &grid.Grid{Variables: []string{"x"}, Axes: even(1, fit.MaxKnots+4), Values: [][]float64{slices.Repeat([]float64{0, 1}, fit.MaxKnots/2+2)}}
	zigzag, err := grid.NewLookup(long, grid.Linear)
	if err != nil {
		t.Fatal(err)
	}
	for want, b := range map[string]fit.Table{
		"weights":         builder(t, grid.Cubic, even(1, 2100), outputs...),
		"products in all": builder(t, grid.Linear, even(3, 19), outputs...),
		"knots":           {Lookup: zigzag},
	} {
		if _, err := b.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 0.02, MaxNonzeros: 1 << 20}); !limits.IsTooLarge(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want too many %s", err, want)
		}
	}
}
