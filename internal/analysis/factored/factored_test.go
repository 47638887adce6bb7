package factored_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/factored"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

func rat(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

func number(x float64) certificate.Number { return certificate.Number{Float: x} }

// randomProgram has one output, and multiplies only functions of different inputs.
func randomProgram(rng *rand.Rand, axes [][]float64) certificate.Program {
	var p certificate.Program
	add := func(n certificate.Node) int {
		p.Nodes = append(p.Nodes, n)
		return len(axes) + len(p.Nodes) - 1
	}
	var function func(of []int) int
	function = func(of []int) int {
		factor := certificate.Node{Op: program.Apply, Args: of[:1]}
		for range axes[of[0]] {
			factor.Values = append(factor.Values, rng.NormFloat64())
		}
		sum := certificate.Node{Op: program.Sum, Bias: number(rng.NormFloat64()), Terms: []certificate.ExactTerm{
			{Value: add(factor), Weight: number(rng.NormFloat64())}, {Value: of[len(of)-1], Weight: number(float64(rng.IntN(2)))},
		}}
		for range min(len(of)-1, 1) * (1 + rng.IntN(2)) {
			cut := 1 + rng.IntN(len(of)-1)
			sum.Products = append(sum.Products, certificate.Product{A: function(of[:cut]), B: function(of[cut:]), Weight: number(rng.NormFloat64())})
		}
		return add(sum)
	}
	p.Outputs = []int{function(rng.Perm(len(axes)))}
	return p
}

// exactly returns each value's operation at x.
func exactly(rule grid.Interpolation, axes [][]float64, p certificate.Program, x []float64) (values []*big.Rat) {
	for _, v := range x {
		values = append(values, rat(v))
	}
	for _, n := range p.Nodes {
		sum := rat(n.Bias.Float)
		for _, t := range n.Terms {
			sum.Add(sum, new(big.Rat).Mul(rat(t.Weight.Float), values[t.Value]))
		}
		for _, q := range n.Products {
			sum.Add(sum, new(big.Rat).Mul(rat(q.Weight.Float), new(big.Rat).Mul(values[q.A], values[q.B])))
		}
		if n.Op == program.Apply {
			a := n.Args[0]
			points, _ := factored.Expand(axes[a], n.Values)
			sum = gridtest.Exact(&grid.Grid{Axes: axes[a : a+1], Values: [][]float64{points}}, rule, x[a:a+1])[0]
		}
		values = append(values, sum)
	}
	return values
}

func mutate(rng *rand.Rand, inputs int, p certificate.Program) {
	n, anyValue := &p.Nodes[rng.IntN(len(p.Nodes))], rng.IntN(inputs+len(p.Nodes)+2)-1
	switch choice := rng.IntN(4); {
	case choice == 0 && rng.IntN(4) == 0:
		p.Outputs[0] = anyValue
	case n.Op == program.Apply && choice == 1:
		n.Args = []int{rng.IntN(inputs + 1)}
	case n.Op == program.Apply && choice == 2:
		n.Values = n.Values[1:]
	case n.Op == program.Apply:
		n.Values[rng.IntN(len(n.Values))] += rng.NormFloat64()
	case choice == 1 && n.Products != nil:
		n.Products[0].B = anyValue
	case choice == 2:
		n.Terms[0].Value = anyValue
	default:
		n.Terms[0].Weight.Float, n.Range = rng.NormFloat64(), &interval.Interval{}
	}
}

func TestRangesAndDistancesHold(t *testing.T) {
	accepted, trials := 0, short.Trials(600)
	for seed := range trials {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		axes, rule := make([][]float64, 1+seed%3), []grid.Interpolation{grid.Linear, grid.Cubic}[seed/3%2]
		var box formula.Box
		for a := range axes {
			axes[a] = gridtest.Axis(rng, 2+rng.IntN(6-len(axes)), 2)
			box = append(box, interval.Interval{Lo: axes[a][0], Hi: slices.Max(axes[a])}.Widen(0.1*float64(rng.IntN(2))))
		}
		stated := randomProgram(rng, axes)
		lookup, err := grid.NewLookup(gridtest.Tabulate(axes, func(x []float64) float64 {
			y, _ := exactly(grid.Linear, axes, stated, x)[stated.Outputs[0]].Float64()
			return y
		}), rule)
		if err != nil {
			t.Fatal(err)
		}
		if p, err := factored.Program(t.Context(), lookup, box, stated, false); err != nil || p.Nodes[p.Outputs[0]].Distance > 1e-8 {
			t.Fatalf("seed %d: the table's own program is refused, or far from it: %v", seed, err)
		}
		mutate(rng, len(axes), stated)
		if p, err := factored.Program(t.Context(), lookup, box, stated, rng.IntN(2) == 0); err == nil {
			accepted++
			checkContract(t, rng, lookup, stated, p)
		}
	}
	if accepted < trials/3 || accepted == trials {
		t.Errorf("%d of %d mutants were accepted", accepted, trials)
	}
}

func checkContract(t *testing.T, rng *rand.Rand, lookup *grid.Lookup, stated certificate.Program, p *program.Program) {
	holds := func(x interval.Interval, y *big.Rat) bool { return rat(x.Lo).Cmp(y) <= 0 && y.Cmp(rat(x.Hi)) <= 0 }
	for range 3 {
		var x []float64
		for _, side := range p.Box {
			x = append(x, min(max(side.Lo+side.Width()*(1.4*rng.Float64()-0.2), side.Lo), side.Hi))
		}
		for v, operation := range exactly(lookup.Rule, lookup.Axes, stated, x) {
			n, target := p.Nodes[v], operation
			if v == p.Outputs[0] {
				target = gridtest.Exact(lookup.Grid, lookup.Rule, x)[0]
			}
			if !holds(n.Range, target) || !holds(interval.Interval{}.Widen(n.Distance), new(big.Rat).Sub(target, operation)) {
				t.Fatalf("at %v, value %d is %s for the target %s, but is said to be %+v", x, v, operation.FloatString(9), target.FloatString(9), n)
			}
			if n.Op == program.Apply && !holds(n.Function.Series(interval.Variable(interval.Point(x[n.Args[0]]), 0))[0], target) {
				t.Fatalf("at %v, value %d has another function", x, v)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	lookup, err := grid.NewLookup(gridtest.Tabulate([][]float64{{0, 1, 2}, {0, 1}}, func(x []float64) float64 { return x[0] }), grid.Linear)
	if err != nil {
		t.Fatal(err)
	}
	sum := func(values ...int) certificate.Node {
		n := certificate.Node{Op: program.Sum}
		for _, v := range values {
			n.Terms = append(n.Terms, certificate.ExactTerm{Value: v, Weight: number(1)})
		}
		return n
	}
	// ladder has 2^rungs paths.
	ladder := func(rungs int) (nodes []certificate.Node) {
		for i := range rungs {
			nodes = append(nodes, sum(2*i, 2*i+1), sum(2*i, 2*i+1))
		}
		return nodes
	}
	factor := func(values ...float64) certificate.Node {
		return certificate.Node{Op: program.Apply, Args: []int{1}, Values: values}
	}
	for _, c := range []struct {
		nodes []certificate.Node
		want  string
	}{
		{[]certificate.Node{{Op: program.Sum, Products: []certificate.Product{{A: 0, B: 0}}}}, "the same input"},
		{[]certificate.Node{{Op: program.Sum, Bias: certificate.Number{Formula: "pi"}}}, "finite floats"},
		{[]certificate.Node{{Op: program.Max, Args: []int{0, 1}}}, "neither"},
		{[]certificate.Node{sum(0, 0)}, "the same value"},
		{[]certificate.Node{factor()}, "finite values"},
		{[]certificate.Node{factor(1, 2, 3)}, "finite values"},
		{[]certificate.Node{factor(1, math.NaN())}, "finite values"},
		{[]certificate.Node{factor(1, 2)}, "must be a sum"},
		{[]certificate.Node{factor(1e308, 1e308), factor(1e308, 1e308), sum(2, 3)}, "overflows"},
		{slices.Repeat([]certificate.Node{factor(1, 2)}, 1<<16), "more work"},
		{ladder(30), "more work"},
		{ladder(1000), "more work"},
	} {
		_, err := factored.Program(t.Context(), lookup, lookup.Box(), certificate.Program{Nodes: c.nodes, Outputs: []int{len(c.nodes) + 1}}, true)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.nodes[0], err, c.want)
		}
	}
}
