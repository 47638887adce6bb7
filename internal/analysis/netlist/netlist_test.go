package netlist_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/netlist"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

// row takes a bias, and then pairs of an index and a weight.
func row(bias float64, pairs ...float64) network.Row {
	r := network.Row{Bias: bias}
	for pair := range slices.Chunk(pairs, 2) {
		r.Terms = append(r.Terms, network.Term{Input: int(pair[0]), Weight: pair[1]})
	}
	return r
}

type layers = [][]network.Row

func chain(t testing.TB, inputs int, all layers) *network.Network {
	return networktest.FromRows(t, inputs, all...)
}

// box has a signed input, and one that is not negative.
var box = formula.Box{{Lo: -1, Hi: 1}, {Lo: 0, Hi: 1}}

func TestRows(t *testing.T) {
	halves := []network.Row{row(0, 0, 1), row(0, 0, -1), row(0, 1, 1), row(-0.5, 0, 1)} // neurons 2 to 5
	for name, c := range map[string]struct {
		layers layers
		wires  []int
		neuron int
		want   network.Row
	}{
		"copies": {
			layers{halves, {row(0, 3, 1), row(0, 1, 1), row(0, 0, 1), row(0, 2, 1)}, {row(7, 0, 0.3, 1, -5, 2, 5, 3, 0.1)}},
			[]int{2, 3, 4, 6, 7, 8, 9}, 10, row(7, 0, 5, 1, 0.1, 5, 0.3),
		},
		"sums": {
			layers{halves, {row(2, 0, 0.3, 3, 4), row(0, 1, 0.3)}, {row(0, 0, -1, 1, 1)}},
			[]int{2, 3, 6, 7}, 8, row(-2, 0, -0.3, 5, -4),
		},
		"a clipped difference": {
			layers{halves, {row(0, 2, 1, 3, -3)}, {row(-1, 0, 1)}, {row(0, 0, 1)}}, []int{4, 6}, 7, row(-1, 1, 1, 5, -3),
		},
		"a hinge on a product": {layers{{row(0, 0, -0.3)}, {row(-0.1, 0, 1)}, {row(0, 0, 1)}}, []int{2}, 3, row(-0.1, 0, -0.3)},
	} {
		l, err := netlist.New(chain(t, 2, c.layers), box, c.wires)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := l.Row(c.neuron); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	hinge, out := []network.Row{row(-0.5, 0, 1)}, []network.Row{row(0, 0, 1)}
	for _, c := range []struct {
		layers layers
		wires  []int
		want   string
	}{
		{layers{hinge, out}, []int{1}, "no hidden neuron"},
		{layers{hinge, out}, []int{3}, "no hidden neuron"},
		{layers{hinge, out, out, out}, []int{4, 3}, "out of order"},
		{layers{hinge, out}, []int{2}, "relu may act"},
		{layers{hinge, {row(1, 0, 1)}, out}, []int{2}, "relu may act"},
		{layers{{row(0, 0, 1)}, out}, []int{2}, "two sides"},
		{layers{{row(0, 0, 1), row(0, 0, -1)}, {row(0, 0, 2, 1, -3)}}, []int{2, 3}, "two sides"},
		{layers{hinge, {row(0, 0, 0.3)}, {row(0, 0, 2)}}, []int{3}, "scales"},
		{layers{hinge, {row(1, 0, 1)}, {row(1, 0, 1)}}, []int{3}, "more than one bias"},
		{layers{hinge, {row(0, 0, 1), row(0, 0, 1)}, {row(0, 0, 1, 1, 1)}}, []int{3, 4}, "twice"},
		{layers{hinge, {row(0, 0, 1), row(0, 0, 1e308)}, out}, []int{4}, "nothing reads"},
		{layers{{row(1)}, out}, []int{2}, "reads nothing"},
	} {
		if _, err := netlist.New(chain(t, 2, c.layers), box, c.wires); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v with the wires %v: got %v, want %q", c.layers, c.wires, err, c.want)
		}
	}
}

func TestDoublingIsRefused(t *testing.T) {
	both := []network.Row{row(0, 0, 1, 1, 1), row(0, 0, 1, 1, 1)}
	var wires []int
	for i := range 200 {
		wires = append(wires, 4+i)
	}
	if _, err := netlist.New(chain(t, 2, append(slices.Repeat(layers{both}, 101), both[:1])), box, wires); err == nil {
		t.Error("a row with 2^100 leaves was accepted")
	}
}

// sparse returns a network whose rows are often such as wires have.
func sparse(t *testing.T, rng *rand.Rand, dtype network.Type) *network.Network {
	pick := func(values ...float64) float64 { return dtype.Round(values[rng.IntN(len(values))]) }
	var made []network.Layer
	for depth, width := 3+rng.IntN(3), len(box); len(made) < depth; {
		rows := make([]network.Row, 1+rng.IntN(4))
		for i := range rows {
			rows[i].Bias = pick(0, 0, 0, 0, 0, 0.7, -0.2)
			for _, source := range rng.Perm(width)[:min(width, 1+rng.IntN(3)*rng.IntN(2))] {
				rows[i].Terms = append(rows[i].Terms, network.Term{Input: source, Weight: pick(1, 1, 1, 1, 1, 1, -1, -1, 0.3, -0.3, 1024)})
			}
		}
		made, width = append(made, network.NewLayer(width, rows...)), len(rows)
	}
	return networktest.New(t, dtype, made...)
}

// TestTheorem makes as many neurons wires as New accepts, in a random order.
func TestTheorem(t *testing.T) {
	rng, dissolved, trials := rand.New(rand.NewPCG(1, 1)), 0, short.Trials(4000)
	for trial := range trials {
		n := sparse(t, rng, networktest.Types[trial%2])
		l, _ := netlist.New(n, box, nil)
		hidden := func() int { return l.Inputs() + rng.IntN(l.Output(0)-l.Inputs()) }
		var wires, shifts []int
		for range 60 {
			others := slices.Sorted(slices.Values(append(slices.Clone(shifts), hidden())))
			if found, err := netlist.New(n, box, wires, others...); err == nil && rng.IntN(4) == 0 {
				l, shifts = found, others
			}
			more := append(slices.Clone(wires), hidden(), hidden())
			slices.Sort(more)
			more = slices.Compact(more)
			if found, err := netlist.New(n, box, more, shifts...); err == nil {
				l, wires = found, more
			}
		}
		dissolved += len(wires) + len(shifts)
		for _, runtime := range claimtest.Runtimes() {
			scale := []float64{1, 1, 2 * n.Type().Tiny()}[rng.IntN(3)]
			x := []float64{n.Type().Round(scale * (2*rng.Float64() - 1)), n.Type().Round(scale * rng.Float64())}
			checkExact(t, n, l, x)
			checkRun(t, l, run(t, n, runtime, x, rng))
		}
	}
	if dissolved < trials {
		t.Errorf("only %d wires were accepted in %d networks", dissolved, trials)
	}
}

func exactly(l *netlist.Netlist, neuron int, values []*big.Rat) *big.Rat {
	r := l.Row(neuron)
	sum := new(big.Rat).SetFloat64(r.Bias)
	for _, term := range r.Terms {
		product := new(big.Rat).SetFloat64(term.Weight)
		sum.Add(sum, product.Mul(product, values[term.Input]))
	}
	if neuron < l.Output(0) && sum.Sign() < 0 {
		return new(big.Rat)
	}
	return sum
}

func checkExact(t *testing.T, n *network.Network, l *netlist.Netlist, x []float64) {
	values := networktest.Rationals(x...)
	for neuron := l.Inputs(); neuron < l.Neurons(); neuron++ {
		values = append(values, exactly(l, neuron, values))
	}
	if !slices.EqualFunc(values[l.Output(0):], networktest.Exact(n, values[:len(x)]), func(a, b *big.Rat) bool { return a.Cmp(b) == 0 }) {
		t.Fatalf("the netlist is another function at %v", x)
	}
}

// run returns the value of every neuron.
func run(t *testing.T, n *network.Network, runtime claimtest.Runtime, x []float64, rng *rand.Rand) []float64 {
	values := slices.Clone(x)
	for k, layer := range n.Layers() {
		x = runtime.Run(networktest.New(t, n.Type(), layer), x, rng)
		for i := range x {
			if k < n.Depth()-1 {
				x[i] = max(x[i], 0)
			}
		}
		values = append(values, x...)
	}
	return values
}

func checkRun(t *testing.T, l *netlist.Netlist, values []float64) {
	exact := networktest.Rationals(values...)
	for neuron := l.Inputs(); neuron < l.Neurons(); neuron++ {
		if l.IsWire(neuron) {
			continue
		}
		r := l.Row(neuron)
		tally := network.NewTally(l.Type(), r.Bias)
		for _, term := range r.Terms {
			tally.Add(term.Weight, interval.Point(values[term.Input]))
		}
		want := exactly(l, neuron, exact)
		size, _ := want.Float64()
		miss := want.Sub(want, exact[neuron])
		if miss.Abs(miss).Cmp(new(big.Rat).SetFloat64(tally.Rounding(math.Nextafter(math.Abs(size), math.Inf(1))))) > 0 {
			t.Fatalf("neuron %d with the row %v is %v in the run %v", neuron, r, values[neuron], values)
		}
	}
}

// BenchmarkNew has a million lanes, and as many weights in rows.
func BenchmarkNew(b *testing.B) {
	const width, depth = 1000, 1000
	rows := make([]network.Row, width)
	for i := range rows {
		rows[i] = row(0, float64(i), 1)
		rows[0].Terms = append(rows[0].Terms, network.Term{Input: i, Weight: 0.5})
	}
	rows[0].Terms = rows[0].Terms[1:]
	var wires []int
	for neuron := 2 * width; neuron < depth*width; neuron++ {
		if neuron%width != 0 {
			wires = append(wires, neuron)
		}
	}
	n := chain(b, width, slices.Repeat(layers{rows}, depth))
	for b.Loop() {
		if _, err := netlist.New(n, make(formula.Box, width), wires); err != nil {
			b.Fatal(err)
		}
	}
}
