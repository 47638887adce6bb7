package proof

import (
	"context"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
)

// hinges is the sum of weight*relu(x-knot).
func hinges(tb testing.TB, knots, weights []float64) *network.Network {
	tb.Helper()
	bias := make([]float64, len(knots))
	for i, knot := range knots {
		bias[i] = -knot
	}
	return chain(tb, network.Dense(1, slices.Repeat([]float64{1}, len(knots)), bias), network.Dense(len(knots), weights, []float64{0}))
}

func TestCountPiecesOfKnownNetworks(t *testing.T) {
	many := make([]float64, 20000)
	for i := range many {
		many[i] = float64(i+1) / 20001
	}
	for name, c := range map[string]struct {
		network *network.Network
		on      interval.Interval
		want    int
	}{
		"affine":                       {chain(t, network.Dense(1, []float64{3}, []float64{1})), unitInterval, 1},
		"sawtooth":                     {sawtooth(t, 12), unitInterval, 4096},
		"sawtooth on the whole type":   {sawtooth(t, 5), interval.Symmetric(math.MaxFloat64), 34},
		"a single point":               {sawtooth(t, 5), interval.Point(0.5), 1},
		"hinges that cancel":           {hinges(t, []float64{0.3, 0.3}, []float64{0.1, -0.1}), unitInterval, 1},
		"hinges at the ends":           {hinges(t, []float64{0, 1}, []float64{1, 1}), unitInterval, 1},
		"a bend that rounding hides":   {hinges(t, []float64{0, 0.5}, []float64{1, 1e-300}), unitInterval, 2},
		"knots one float apart":        {hinges(t, []float64{0.3, math.Nextafter(0.3, 1)}, []float64{1, -1}), unitInterval, 3},
		"a wide layer, in linear time": {hinges(t, many, many), unitInterval, 20001},
	} {
		got, err := CountPieces(t.Context(), c.network, c.on)
		if err != nil || got != (Count{c.want, true}) {
			t.Errorf("%s: got %+v, %v, want exactly %d", name, got, err, c.want)
		}
	}
}

// exactly returns the outputs of the first depth affine maps.
func exactly(n *network.Network, depth int, x *big.Rat) []*big.Rat {
	values := []*big.Rat{x}
	for k := range depth {
		l := n.Layer(k)
		next := make([]*big.Rat, l.Outputs())
		for row := range next {
			next[row] = rational(l.Bias(row))
			for input, w := range l.Terms(row) {
				if k == 0 || values[input].Sign() > 0 {
					next[row].Add(next[row], new(big.Rat).Mul(rational(w), values[input]))
				}
			}
		}
		values = next
	}
	return values
}

// countByKnots lists every knot layer by layer, and then compares the slopes between them.
func countByKnots(n *network.Network, on interval.Interval) int {
	equal := func(a, b *big.Rat) bool { return a.Cmp(b) == 0 }
	knots := []*big.Rat{rational(on.Lo), rational(on.Hi)}
	var slopes [][]*big.Rat
	for depth := 1; depth <= n.Depth(); depth++ {
		slopes = nil
		for i := range len(knots) - 1 {
			left, right := exactly(n, depth, knots[i]), exactly(n, depth, knots[i+1])
			for j, rise := range right {
				crosses := left[j].Sign()*rise.Sign() < 0
				slope := rise.Quo(rise.Sub(rise, left[j]), new(big.Rat).Sub(knots[i+1], knots[i]))
				if crosses {
					knots = append(knots, new(big.Rat).Sub(knots[i], new(big.Rat).Quo(left[j], slope)))
				}
			}
			slopes = append(slopes, right)
		}
		slices.SortFunc(knots, (*big.Rat).Cmp)
		knots = slices.CompactFunc(knots, equal)
	}
	return len(slices.CompactFunc(slopes, func(a, b []*big.Rat) bool { return slices.EqualFunc(a, b, equal) }))
}

func TestCountPiecesAgreesWithRationalArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 6))
	for trial := range trials(300) {
		draw := func(count int) []float64 {
			values := make([]float64, count)
			for i := range values {
				values[i] = random.NormFloat64()
				if trial%3 > 0 { // small integers make knots coincide and slopes cancel
					values[i] = math.Round(values[i])
				}
			}
			return values
		}
		var layers []network.Layer
		for inputs := 1; len(layers) <= trial%5; inputs = layers[len(layers)-1].Outputs() {
			outputs := 1 + random.IntN(5)
			layers = append(layers, network.Dense(inputs, draw(inputs*outputs), draw(outputs)))
		}
		n, on := chain(t, layers...), interval.Interval{Lo: -3, Hi: float64(1 + trial%4)}
		got, err := CountPieces(t.Context(), n, on)
		if want := (Count{countByKnots(n, on), true}); err != nil || got != want {
			t.Fatalf("trial %d: got %+v, %v, want %+v", trial, got, err, want)
		}
		// A short budget must not give too many.
		if short := must.Get(countPieces(t.Context(), n, on, 1<<(10+trial%8))); short.Pieces > got.Pieces || short.Exact && short != got {
			t.Fatalf("trial %d: a short budget gives %+v, and the count is %d", trial, short, got.Pieces)
		}
	}
}

func TestCountPiecesStopsAtItsBudget(t *testing.T) {
	got, err := countPieces(t.Context(), sawtooth(t, 200), unitInterval, 1<<22)
	if err != nil || got.Exact || got.Pieces < 100 {
		t.Errorf("got %+v, %v, want a lower bound of at least 100", got, err)
	}
}

func TestCountPiecesRefuses(t *testing.T) {
	if _, err := CountPieces(t.Context(), chain(t, network.Dense(2, []float64{1, 1}, []float64{0})), unitInterval); err == nil {
		t.Error("two inputs were accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := CountPieces(ctx, sawtooth(t, 200), unitInterval); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func BenchmarkCountPieces(b *testing.B) {
	n := sawtooth(b, 1000)
	var count Count
	for b.Loop() {
		count, _ = CountPieces(b.Context(), n, unitInterval)
	}
	b.ReportMetric(float64(count.Pieces), "pieces")
}

func TestCountsAndRangesIgnoreCores(t *testing.T) {
	r := must.Get(book.Cosine{}.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-5}))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var counts [2]Count
	var ranges [2][][]interval.Interval
	for i, cores := range []int{1, 5} {
		runtime.GOMAXPROCS(cores)
		counts[i] = must.Get(countPieces(t.Context(), r.Network, r.Claim.Box[0], 1<<23))
		ranges[i] = must.Get(Ranges(t.Context(), r.Network, r.Claim.Box))
	}
	if counts[0] != counts[1] || counts[0].Exact || !reflect.DeepEqual(ranges[0], ranges[1]) {
		t.Errorf("one core and five give the counts %v, and the ranges %v", counts, ranges)
	}
}
