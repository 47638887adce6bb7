package milp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

// problemOf takes the ranges of interval arithmetic.
func problemOf(n *network.Network, box ...interval.Interval) Problem {
	p, values := Problem{Network: n, Box: box}, box
	for _, layer := range n.Layers() {
		var sums, next []interval.Interval
		for i := range layer.Outputs() {
			sum := interval.Point(layer.Bias(i))
			for j, w := range layer.Terms(i) {
				sum = sum.Add(values[j].Scale(w))
			}
			sums, next = append(sums, sum), append(next, sum.Relu())
		}
		p.Ranges, values = append(p.Ranges, sums), next
	}
	for i := range n.Inputs() {
		p.Inputs = append(p.Inputs, fmt.Sprint("x", i))
	}
	for k := range n.Outputs() {
		p.Outputs = append(p.Outputs, fmt.Sprint("y", k))
	}
	return p
}

func formulate(t *testing.T, p Problem) *Model {
	t.Helper()
	m, err := Formulate(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func exactly(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

// point assigns columns exactly. It knows of a model only its rows, and that a block has one argument.
type point struct {
	*Model
	values []*big.Rat
}

// rest returns a row's side less the entries that have values, and the others.
func (p point) rest(r Row) (rest *big.Rat, open []Entry) {
	rest = exactly(r.Side)
	for _, e := range r.Entries {
		if v := p.values[e.Column]; v == nil {
			open = append(open, e)
		} else if v.Sign() != 0 {
			rest.Sub(rest, new(big.Rat).Mul(v, exactly(e.Weight)))
		}
	}
	return rest, open
}

// complete solves the rows in order from some first columns, and returns the first row or column that is then broken.
func complete(m *Model, given []*big.Rat) (point, error) {
	p := point{m, append(slices.Clone(given), make([]*big.Rat, len(m.Columns)-len(given))...)}
	for i, r := range m.Rows {
		switch rest, open := p.rest(r); {
		case len(open) == 0:
		case r.AtMost: // a binary is 1 only if it must be
			for _, value := range []float64{0, 1} {
				p.values[open[0].Column] = exactly(value)
				if p.holds(r) && (value == 1 || p.holds(m.Rows[i+1])) {
					break
				}
			}
		case len(open) == 1:
			p.values[open[0].Column] = rest.Quo(rest, exactly(open[0].Weight))
		case strings.Contains(m.Columns[open[0].Column].Name, "_fill"):
			for _, e := range open {
				fill := new(big.Rat).Quo(rest, exactly(e.Weight))
				p.values[e.Column] = slices.MinFunc([]*big.Rat{fill, exactly(1)}, (*big.Rat).Cmp)
				rest.Sub(rest, new(big.Rat).Mul(p.values[e.Column], exactly(e.Weight)))
			}
		default:
			p.mix(r.Entries, m.Rows[i+1])
		}
	}
	for i, r := range m.Rows {
		if !p.holds(r) {
			return p, fmt.Errorf("row %d, %v, is broken", i, r)
		}
	}
	for j, c := range m.Columns {
		isPast := func(end float64, side int) bool { return !math.IsInf(end, 0) && p.values[j].Cmp(exactly(end)) == side }
		if isPast(c.Range.Lo, -1) || isPast(c.Range.Hi, 1) {
			return p, fmt.Errorf("%s is %s, outside %v", c.Name, p.values[j].FloatString(20), c.Range)
		}
	}
	return p, nil
}

// mix gives weight to the two knots around a block's argument.
func (p point) mix(weights []Entry, argument Row) {
	rest, open := p.rest(argument)
	for _, e := range weights {
		p.values[e.Column] = new(big.Rat)
	}
	before := Entry{Column: weights[0].Column}
	for _, e := range open {
		if rest.Cmp(exactly(e.Weight)) >= 0 {
			share := new(big.Rat).Sub(rest, exactly(before.Weight))
			p.values[e.Column] = share.Quo(share, new(big.Rat).Sub(exactly(e.Weight), exactly(before.Weight)))
			p.values[before.Column] = new(big.Rat).Sub(exactly(1), share)
			return
		}
		before = e
	}
}

func (p point) holds(r Row) bool {
	rest, open := p.rest(r)
	return open == nil && (rest.Sign() == 0 || r.AtMost && rest.Sign() > 0)
}

// randomNetwork has parallel rows, lanes and dead neurons, as built networks do, and weights that round.
func randomNetwork(t *testing.T, rng *rand.Rand) *network.Network {
	width, depth := 1+rng.IntN(3), 1+rng.IntN(4)
	var layers []network.Layer
	for k := range depth {
		rows := make([]network.Row, 1+rng.IntN(5))
		for i := range rows {
			for j := range width {
				if rng.IntN(4) > 0 {
					rows[i].Terms = append(rows[i].Terms, network.Term{Input: j, Weight: rng.NormFloat64() * []float64{1, 1, 1, 30, 1e-14}[rng.IntN(5)]})
				}
			}
			if i > 0 && k < depth-1 && rng.IntN(2) == 0 {
				rows[i].Terms = slices.Clone(rows[i-1].Terms)
				scale := []float64{1, -1, 0.3}[rng.IntN(3)]
				for j := range rows[i].Terms {
					rows[i].Terms[j].Weight *= scale
				}
			}
			rows[i].Bias = rng.NormFloat64() * []float64{0, 0.5, 0.5, 20}[rng.IntN(4)]
		}
		layers, width = append(layers, network.NewLayer(width, rows...)), len(rows)
	}
	return networktest.New(t, network.Float64, layers...)
}

// TestFeasibleSet holds the theorem in exact arithmetic. The band is far below rounding, so the drift must do the work.
func TestFeasibleSet(t *testing.T) {
	const bound = 1e-30
	rng, trials := rand.New(rand.NewPCG(1, 2)), 250
	if testing.Short() {
		trials = 15
	}
	for trial := range trials {
		n := randomNetwork(t, rng)
		box := make([]interval.Interval, n.Inputs())
		for i := range box {
			box[i] = interval.Point(rng.NormFloat64() / 3).Widen([]float64{0, 1.1, 1.1, 1.1, 7}[rng.IntN(5)])
		}
		p := problemOf(n, box...)
		p.Encoding = Encoding(1 + trial%2)
		bare := formulate(t, p)
		p.Claim, p.Region = &claim.Claim{Eps: bound, ApproximationBound: bound}, Region(trial%3)
		banded := formulate(t, p)
		if size := slices.MaxFunc(p.Ranges[n.Depth()-1], func(a, b interval.Interval) int { return cmp.Compare(a.Mag(), b.Mag()) }); bare.Drift > 1e-9*(1+size.Mag()) {
			t.Errorf("trial %d: the drift is %g, for outputs in %v", trial, bare.Drift, size)
		}
		for sample := range 6 {
			var x []*big.Rat
			for _, side := range box {
				x = append(x, exactly([]float64{side.Lo, side.Hi, min(side.Lo+side.Width()*rng.Float64(), side.Hi)}[min(rng.IntN(2+sample), 2)]))
			}
			want := networktest.Exact(n, x)
			got, err := complete(bare, x)
			if err != nil {
				t.Fatalf("trial %d at %v: %v", trial, x, err)
			}
			for k, y := range want {
				if miss := new(big.Rat).Sub(got.values[len(x)+k], y); miss.Abs(miss).Cmp(exactly(bare.Drift)) > 0 {
					t.Fatalf("trial %d at %v: output %d is off by %s, and the drift is %g", trial, x, k, miss.FloatString(20), bare.Drift)
				}
				if r := bare.OutputRanges[k]; got.values[len(x)+k].Cmp(exactly(r.Lo)) < 0 || got.values[len(x)+k].Cmp(exactly(r.Hi)) > 0 {
					t.Fatalf("trial %d at %v: output %d is outside %v", trial, x, k, r)
				}
				want[k] = new(big.Rat).Add(y, exactly(bound*float64(2*rng.IntN(2)-1)))
			}
			if _, err := complete(banded, slices.Concat(x, want)); err != nil {
				t.Fatalf("trial %d at %v, with the band: %v", trial, x, err)
			}
		}
	}
}

func row(bias float64, weights ...float64) (r network.Row) {
	for j, w := range weights {
		r.Terms = append(r.Terms, network.Term{Input: j, Weight: w})
	}
	r.Bias = bias
	return r
}

// sawtooth has 2^folds pieces on [0,1].
func sawtooth(t *testing.T, folds int) *network.Network {
	layers := [][]network.Row{{row(0, 1), row(-0.5, 1)}}
	for range folds - 1 {
		layers = append(layers, []network.Row{row(0, 2, -4), row(-0.5, 2, -4)})
	}
	return networktest.FromRows(t, 1, append(layers, []network.Row{row(0, 2, -4)})...)
}

func TestBinaries(t *testing.T) {
	type rows = []network.Row
	side := interval.Symmetric(1)
	hinges := rows{row(0.5, 1, 2), row(0, -1, -2), row(-0.1, 0.3, 0.6)}
	for _, c := range []struct {
		name     string
		n        *network.Network
		region   Region
		encoding Encoding
		want     int
	}{
		{"parallel hinges", networktest.FromRows(t, 2, hinges, rows{row(0, 1, 1, 1)}), Graph, Logarithmic, 2},
		{"a hinge that nothing reads", networktest.FromRows(t, 2, hinges, rows{row(0, 1, 0, 1)}), Graph, Automatic, 2},
		{"stable neurons", networktest.FromRows(t, 2, rows{row(2, 1, 1), row(-2, 1, 1)}, rows{row(0, 1, 1)}), Graph, Automatic, 0},
		{"a value in two halves", networktest.FromRows(t, 2, rows{row(0.1, 1, 1), row(-0.1, -1, -1)}, rows{row(0, 1, -1)}), Graph, Automatic, 0},
		{"an absolute value", networktest.FromRows(t, 2, rows{row(0.1, 1, 1), row(-0.1, -1, -1)}, rows{row(0, 1, 1)}), Graph, Automatic, 1},
		{"above a convex function", networktest.FromRows(t, 2, hinges, rows{row(0, 1, 1, 1)}), Epigraph, Automatic, 0},
		{"below it", networktest.FromRows(t, 2, hinges, rows{row(0, 1, 1, 1)}), Hypograph, Automatic, 3},
		{"above one concave knot", networktest.FromRows(t, 2, hinges, rows{row(0, 1, -1, 1)}), Epigraph, Logarithmic, 1},
		{"above two outputs", networktest.FromRows(t, 2, hinges, rows{row(0, 1, 1, 1), row(0, -1, -1, -1)}), Epigraph, Automatic, 3},
		{"above a later block", networktest.FromRows(t, 2, rows{row(0, 1, 0), row(0, 0, 1)}, rows{row(0, 1, -1)}, rows{row(0, 1)}), Epigraph, Automatic, 2},
	} {
		p := problemOf(c.n, side, side)
		p.Region, p.Encoding = c.region, c.encoding
		if got := formulate(t, p).Binaries(); got != c.want {
			t.Errorf("%s: %d binaries, want %d", c.name, got, c.want)
		}
	}
}

// TestFoldsMerge shows that depth costs neither binaries nor memory.
func TestFoldsMerge(t *testing.T) {
	for _, folds := range []int{9, 24} {
		p := problemOf(sawtooth(t, folds), unit)
		for k := range folds {
			p.Ranges[k] = []interval.Interval{unit, interval.Symmetric(0.5)}
		}
		p.Ranges[folds][0], p.Encoding = unit, Logarithmic
		m := formulate(t, p)
		if m.Binaries() != folds || len(m.Columns) > 3*mergedKnots {
			t.Errorf("%d folds take %d binaries and %d columns", folds, m.Binaries(), len(m.Columns))
		}
		x := []*big.Rat{exactly(0.3)}
		if got, err := complete(m, x); err != nil || got.values[1].Cmp(networktest.Exact(p.Network, x)[0]) != 0 {
			t.Errorf("%d folds give %v, %v", folds, got.values[1], err)
		}
	}
}

// TestBands takes the identity for the network, and tries targets just inside each band and just outside.
func TestBands(t *testing.T) {
	relative := claim.Tolerance{Abs: []float64{0.01}, Rel: []float64{0.1}}
	for _, c := range []struct {
		tolerance     claim.Tolerance
		region        Region
		from, x       float64
		inside, below float64
		above         float64 // NaN if there is nothing outside
	}{
		{claim.Tolerance{}, Graph, 1, 2, 2.99, 0.99, 3.01},
		{claim.Tolerance{Abs: []float64{0.5}}, Graph, 1, 2, 1.51, 1.49, 2.51},
		{claim.Tolerance{Abs: []float64{0.5}, Side: claim.Below}, Graph, 1, 2, 2.49, 1.99, 2.51},
		{claim.Tolerance{Abs: []float64{0.5}, Side: claim.Above}, Graph, 1, 2, 1.51, 1.49, 2.01},
		{relative, Graph, 1.5, 2, 2.233, 1.808, 2.234},
		{relative, Graph, 1.5, 2, 1.8091, 1.809, 2.234},
		{relative, Graph, -4, -4, -4.455, -4.7, -3.4},
		{relative, Epigraph, 1.5, 2, 1e6, 1.809, math.NaN()},
	} {
		p := problemOf(networktest.FromRows(t, 1, []network.Row{row(0, 1)}), interval.Interval{Lo: c.from, Hi: 9})
		p.Claim, p.Region = &claim.Claim{Eps: 1, ApproximationBound: 1, Tolerance: c.tolerance}, c.region
		m := formulate(t, p)
		for _, y := range []float64{c.inside, c.below, c.above} {
			if math.IsNaN(y) {
				continue
			}
			if _, err := complete(m, networktest.Rationals(c.x, y)); err == nil != (y == c.inside) {
				t.Errorf("%v: at (%g, %g): %v", c.tolerance, c.x, y, err)
			}
		}
	}
}

func TestScale(t *testing.T) {
	hinge := func(weight float64) Problem {
		return problemOf(networktest.FromRows(t, 1, []network.Row{row(0, 1)}, []network.Row{row(0, weight)}), interval.Symmetric(1))
	}
	for _, r := range formulate(t, hinge(1e-12)).Rows {
		if slices.ContainsFunc(r.Entries, func(e Entry) bool { return math.Abs(e.Weight) <= 1e-9 }) {
			t.Errorf("a solver would drop a weight of %v", r)
		}
	}
	for _, weight := range []float64{1e16, 1e308} {
		if _, err := Formulate(t.Context(), hinge(weight)); !errors.Is(err, errScale) {
			t.Errorf("a weight of %g gives %v", weight, err)
		}
	}
}

func TestNames(t *testing.T) {
	given := []string{"flow rate", "flow_rate", "inflow", "_inflow", "End", "2x", "θ", "", "a\nb\xff", "block1_sum", "QSECTION", "block1_sum"}
	m := &Model{Inputs: len(given) - 1}
	for _, name := range given {
		m.addColumn(unit, "%s", name)
	}
	for format, want := range map[*Format]string{
		&LP:  "flow_rate_ flow_rate _inflow_ _inflow _End _2x θ _ a_b_ block1_sum QSECTION block1_sum_",
		&MPS: "flow_rate_ flow_rate inflow _inflow End _2x θ _ a_b_ block1_sum _QSECTION block1_sum_",
	} {
		if got := strings.Join(m.names(format.syntax), " "); got != want {
			t.Errorf("the names are %s, want %s", got, want)
		}
	}
}
