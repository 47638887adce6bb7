package proof

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

// exactCorners finds where any neuron switches, a layer at a time, and then keeps the points at which an output bends.
func exactCorners(t *testing.T, n *network.Network, on interval.Interval) []*big.Rat {
	xs := networktest.Rationals(on.Lo, on.Hi)
	var layers []network.Layer
	for _, l := range n.Layers() {
		layers = append(layers, l)
		first := networktest.New(t, n.Type(), layers...)
		for i := range len(xs) - 1 {
			left, right := networktest.Exact(first, xs[i:i+1]), networktest.Exact(first, xs[i+1:i+2])
			for k := range left {
				if left[k].Sign()*right[k].Sign() < 0 {
					xs = append(xs, lineAt(new(big.Rat), left[k], xs[i], right[k], xs[i+1]))
				}
			}
		}
		slices.SortFunc(xs, (*big.Rat).Cmp)
		xs = slices.CompactFunc(xs, func(a, b *big.Rat) bool { return a.Cmp(b) == 0 })
	}
	corners := xs[:1:1]
	for i := 1; i < len(xs)-1; i++ {
		left, y, right := networktest.Exact(n, xs[i-1:i]), networktest.Exact(n, xs[i:i+1]), networktest.Exact(n, xs[i+1:i+2])
		for k := range y {
			if y[k].Cmp(lineAt(xs[i], xs[i-1], left[k], xs[i+1], right[k])) != 0 {
				corners = append(corners, xs[i])
				break
			}
		}
	}
	return append(corners, xs[len(xs)-1])
}

// lineAt returns the value at x of the line through two points.
func lineAt(x, x0, y0, x1, y1 *big.Rat) *big.Rat {
	y := new(big.Rat).Sub(x, x0)
	y.Mul(y, new(big.Rat).Sub(y1, y0)).Quo(y, new(big.Rat).Sub(x1, x0))
	return y.Add(y, y0)
}

// largestMiss returns the exact distance between a table and its network.
func largestMiss(n *network.Network, table Table, corners []*big.Rat) (largest float64) {
	for i, right := range table.Rows[1:] {
		a, b := networktest.Rationals(table.Rows[i]...), networktest.Rationals(right...)
		for _, x := range append(slices.Clone(corners), a[0], b[0]) {
			if x.Cmp(a[0]) < 0 || x.Cmp(b[0]) > 0 {
				continue
			}
			for k, y := range networktest.Exact(n, []*big.Rat{x}) {
				largest = max(largest, interval.FromRat(new(big.Rat).Sub(y, lineAt(x, a[0], a[1+k], b[0], b[1+k]))).Mag())
			}
		}
	}
	return largest
}

func TestBreakpointsAreTheExactOnesRounded(t *testing.T) {
	rng := rand.New(rand.NewPCG(17, 0))
	for trial := range short.Trials(40) {
		draw := []func() float64{networktest.Eighths(rng), rng.NormFloat64}[trial%2]
		n, on := networktest.Random(t, networktest.Types[trial/2%2], draw, 1, 4, 3, 3, 2), interval.Interval{Lo: -3, Hi: 2.1}
		corners := exactCorners(t, n, on)
		var want [][]float64
		for _, x := range corners {
			var row []float64
			for _, exact := range append([]*big.Rat{x}, networktest.Exact(n, []*big.Rat{x})...) {
				nearest, _ := exact.Float64()
				row = append(row, nearest)
			}
			want = append(want, row)
		}
		table, err := Breakpoints(t.Context(), n, on)
		if err != nil || !slices.EqualFunc(table.Rows, want, slices.Equal) {
			t.Fatalf("trial %d: got %v and %v, want %v", trial, table.Rows, err, want)
		}
		if miss := largestMiss(n, table, corners); table.Error < miss || table.Error > 1e-11 {
			t.Errorf("trial %d: the bound is %g, and the distance %g", trial, table.Error, miss)
		}
	}
}

func TestBreakpointsBoundASpikeBetweenTwoFloats(t *testing.T) {
	const step = 0x1p-58 // far below the spacing of floats at 1/3
	n := networktest.New(t, network.Float64, network.Dense(1, []float64{3}, []float64{-1}),
		network.Dense(1, []float64{1, 1, 1}, []float64{0, -step, -2 * step}), network.Dense(3, []float64{1 / step, -2 / step, 1 / step}, []float64{0}))
	table, err := Breakpoints(t.Context(), n, interval.Interval{Lo: 0, Hi: 1})
	if err != nil || len(table.Rows) != 3 || table.Error < 1 || math.IsInf(table.Error, 0) {
		t.Errorf("got %+v and %v", table, err)
	}
}

func TestBreakpointsOfManyOutputsAreRefused(t *testing.T) {
	const outputs = maxTableCells / 2
	n := networktest.New(t, network.Float32, network.Dense(1, []float64{1}, []float64{0}), network.Dense(1, slices.Repeat([]float64{1}, outputs), make([]float64, outputs)))
	if _, err := Breakpoints(t.Context(), n, interval.Symmetric(1)); !errors.As(err, new(*limits.TooLargeError)) {
		t.Errorf("got %v", err)
	}
}
