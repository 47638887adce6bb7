package proof

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

// blockOf returns a network as a block whose result is the last output. Plain copies are left out.
func blockOf(n *network.Network, box formula.Box) *Block {
	b := &Block{Type: n.Type(), Box: box}
	var before, after []int
	for i := range box {
		after = append(after, i)
	}
	for k, layer := range n.Layers() {
		before, after = after, nil
		for i := range layer.Outputs() {
			row, last := layer.Row(i), k == n.Depth()-1
			if last && i < layer.Outputs()-1 {
				continue
			}
			if !last && k > 0 && row.Bias == 0 && len(row.Terms) == 1 && row.Terms[0].Weight == 1 && !slices.Contains(after, before[row.Terms[0].Input]) {
				after = append(after, before[row.Terms[0].Input])
				continue
			}
			for j := range row.Terms {
				row.Terms[j].Input = before[row.Terms[j].Input]
			}
			slices.SortFunc(row.Terms, func(a, b network.Term) int { return a.Input - b.Input })
			after, b.Rows = append(after, len(box)+len(b.Rows)), append(b.Rows, Row{Terms: row.Terms, Bias: row.Bias})
		}
	}
	return b
}

func exactForm(terms []network.Term, bias float64, values []*big.Rat) *big.Rat {
	sum := rational(bias)
	for _, term := range terms {
		sum.Add(sum, new(big.Rat).Mul(rational(term.Weight), values[term.Input]))
	}
	return sum
}

// valuesOf returns the inputs and the rows of a block: as the runtime computes them, or exactly if it is nil.
func valuesOf(b *Block, x []float64, runtime *claimtest.Runtime, random *rand.Rand) []*big.Rat {
	values := networktest.Rationals(x...)
	for i, row := range b.Rows {
		sum := exactForm(row.Terms, row.Bias, values)
		if hidden := i < len(b.Rows)-1; hidden && runtime != nil {
			weights, reads := []float64{0}, []float64{0}
			for _, term := range row.Terms {
				value, _ := values[term.Input].Float64()
				weights, reads = append(weights, term.Weight), append(reads, value)
			}
			alone := must.Get(network.New(b.Type, network.Dense(len(reads), weights, []float64{row.Bias})))
			sum = rational(max(runtime.Run(alone, reads, random)[0], 0))
		} else if hidden && sum.Sign() < 0 {
			sum = new(big.Rat)
		}
		values = append(values, sum)
	}
	return values
}

// misstated returns a block that differs from the real one by just its residues, in a few rows.
func misstated(stored *Block, random *rand.Rand) *Block {
	b := &Block{Type: stored.Type, Box: stored.Box, Rows: slices.Clone(stored.Rows)}
	for range random.IntN(4) {
		i := random.IntN(len(b.Rows))
		row, outside := stored.Rows[i], network.NewTally(b.Type, stored.Rows[i].Bias)
		for _, term := range row.Terms {
			if term.Input < len(b.Box) {
				outside.Add(term.Weight, b.Box[term.Input])
			}
		}
		row.Bias += float64(random.IntN(3)-1) * math.Ldexp(1, -random.IntN(40))
		row.Residue, row.Outside = offset(row.Bias, stored.Rows[i].Bias).Mag(), &outside
		b.Rows[i] = row
	}
	return b
}

func distance(a, b *big.Rat) float64 { return interval.FromRat(new(big.Rat).Sub(a, b)).Mig() }

func TestAnalysisHoldsInExactArithmeticAndInEveryRuntime(t *testing.T) {
	random := rand.New(rand.NewPCG(21, 22))
	var closest [3]float64
	check := func(what int, got, bound float64) {
		if got > bound {
			t.Fatalf("%s is %v, and its bound %v", []string{"the residue", "a run's error", "a rise"}[what], got, bound)
		} else if got > 0 {
			closest[what] = max(closest[what], got/bound)
		}
	}
	visit := func(n *network.Network, box formula.Box) {
		stored := blockOf(n, box)
		b := misstated(stored, random)
		a, result := must.Get(b.Analyse(t.Context(), 0)), len(box)+len(b.Rows)-1
		var form []network.Term
		for i := len(box) + random.IntN(len(b.Rows)); i <= result && len(form) < 5; i += 1 + random.IntN(2) {
			form = append(form, network.Term{Input: i, Weight: float64(random.IntN(9) - 4)})
		}
		for range 4 {
			x, scale := pointIn(box, random), []float64{1, 1, 1, b.Type.Tiny()}[random.IntN(4)]
			for i := range x {
				x[i] = b.Type.Round(x[i] * scale)
			}
			if !slices.EqualFunc(box, x, interval.Interval.Contains) {
				continue
			}
			all := [][]*big.Rat{valuesOf(b, x, nil, nil), valuesOf(stored, x, nil, nil)}
			check(0, distance(all[0][result], all[1][result]), a.Residue)
			for _, runtime := range claimtest.Runtimes() {
				all = append(all, valuesOf(stored, x, &runtime, random))
				check(1, distance(all[0][result], all[len(all)-1][result]), interval.AddUp(a.Residue, a.Rounding))
			}
			for _, values := range all {
				if !slices.EqualFunc(a.Values, values[len(box):], holds) || !holds(a.Range(form), exactForm(form, 0, values)) {
					t.Fatalf("at %v, a row is outside %v, or the form %v outside %v", x, a.Values, form, a.Range(form))
				}
			}
			near, axis := slices.Clone(x), random.IntN(len(x))
			near[axis] = pointIn(around(x, box, random), random)[axis]
			check(2, distance(all[0][result], valuesOf(b, near, nil, nil)[result]), interval.MulUp(a.Slopes[axis], offset(near[axis], x[axis]).Mag()))
		}
	}
	specimens(t, random, 300, visit)
	for i := range trials(600) {
		visit(nearFolds(t, networktest.Types[i%2], random), formula.Box{{Hi: []float64{1, 1, 0.6, 3}[random.IntN(4)]}})
	}
	if slices.Min(closest[:]) < 0.9 {
		t.Errorf("nothing came closer than %v of the bounds", closest)
	}
}

func TestDistanceAgainstRationalArithmetic(t *testing.T) {
	random, builds := rand.New(rand.NewPCG(23, 24)), rationalBuilds(t)
	for range trials(120) {
		r := builds[random.IntN(len(builds))]
		n, box := mutate(r.Network, random), around(pointIn(r.Claim.Box, random), r.Claim.Box, random)
		if random.IntN(2) == 0 {
			box = slices.Clone(r.Claim.Box)
		}
		if len(box) == 2 && random.IntN(2) == 0 {
			box[1].Lo = box[1].Hi
		}
		a, goal := must.Get(blockOf(n, r.Claim.Box).Analyse(t.Context(), 1)), r.Claim.Bound*float64(random.IntN(3))
		bound, _, err := a.Distance(t.Context(), must.Get(r.Claim.Compile()), box, goal, 1<<random.IntN(12)-1)
		for range 20 {
			if x := pointIn(box, random); err != nil || !holds(interval.Symmetric(bound), exactError(n, r, x)) {
				t.Fatalf("%s: the error at %v is %s, and the bound %v: %v", r.Claim.Target, x, exactError(n, r, x).FloatString(20), bound, err)
			}
		}
	}
}

// builtBlocks are whole networks in float32, with their steepest slopes in the first input.
var builtBlocks = []struct {
	name     string
	builder  spec.Builder
	eps      float64
	steepest float64
}{
	{"relu", compiled("relu(x)", "x=-1:1"), 1e-4, 1},
	{"hinges", compiled("exp(x)", "x=0:1"), 2e-3, math.E},
	{"square", compiled("x^2", "x=-1:2"), 1e-5, 4},
	{"book square", book.Square{}, 1e-5, 2},
	{"book multiply", book.Multiply{}, 1e-4, 2}, // twice the truth,
	{"sawtooth", book.Sawtooth{Folds: 12}, 1e-4, 4096},
	{"max", compiled("max(x,y)", "x=-1:1,y=-1:1"), 1e-4, 1},
	{"exp", compiled("exp(x)", "x=-1:1"), 4e-6, math.E},
	{"tanh", ofPolynomials{compiled("tanh(x)", "x=-4:4")}, 1e-5, 1},
	{"runge", compiled("1/(1+25*x^2)", "x=-1:1"), 1e-5, 3.2476},
	{"log", compiled("log(x)", "x=0.1:10"), 1e-5, 10},
}

func TestBuiltBlocksAreTight(t *testing.T) {
	for _, c := range builtBlocks {
		r := must.Get(c.builder.Solve(t.Context(), spec.Request{Type: network.Float32, Eps: c.eps}))
		b, target := blockOf(r.Network, r.Claim.Box), must.Get(r.Claim.Compile())
		a := must.Get(b.Analyse(t.Context(), c.eps/256))
		if a.Residue != 0 || a.Rounding > r.Claim.RoundingBound || a.Slopes[0] > 1.1*c.steepest {
			t.Errorf("%s: got the residue %v, the rounding %v for %v, and the slope %v", c.name, a.Residue, a.Rounding, r.Claim.RoundingBound, a.Slopes[0])
		}
		whole := must.Get(Prove(t.Context(), problemOf(r))).Error
		for _, goal := range []float64{0, 1.02 * whole.Hi} {
			bound, _, err := a.Distance(t.Context(), target, b.Box, goal, DefaultBudget)
			if err != nil || bound < whole.Lo || bound > max(goal, 1.005*whole.Hi)+1e-14 {
				t.Errorf("%s: got the distance %v for the goal %v and the error %v: %v", c.name, bound, goal, whole, err)
			}
		}
	}
}

// The rows of each fold are in reverse order, and the first has no copy of its argument.
func TestFoldsOfABlockAreExactInAnyOrder(t *testing.T) {
	x := []network.Term{{Input: 0, Weight: 1}}
	b := &Block{Type: network.Float32, Box: formula.Box{unitInterval}, Rows: []Row{{Terms: x, Bias: -0.5}, {Terms: x, Bias: -1}}}
	tent := []network.Term{{Input: 0, Weight: 2}, {Input: 1, Weight: -4}, {Input: 2, Weight: 2}}
	for range 10 {
		b.Rows = append(b.Rows, Row{Terms: tent, Bias: -1}, Row{Terms: tent, Bias: -0.5}, Row{Terms: tent})
		last := len(b.Rows)
		tent = []network.Term{{Input: last - 2, Weight: 2}, {Input: last - 1, Weight: -4}, {Input: last, Weight: 2}}
	}
	b.Rows = append(b.Rows, Row{Terms: tent})
	a := must.Get(b.Analyse(t.Context(), 0))
	if a.Rounding > 1e-30 || a.Slopes[0] != 1<<11 || !unitInterval.Widen(1e-15).Encloses(a.Range(tent)) {
		t.Errorf("got the rounding %v, the slope %v and the range %v", a.Rounding, a.Slopes[0], a.Range(tent))
	}
	b.Rows[3].Outside = new(network.NewTally(b.Type, -0.5))
	if a := must.Get(b.Analyse(t.Context(), 0)); a.Rounding < 1e-7 {
		t.Errorf("a row with terms from outside was taken for exact: the rounding is %v", a.Rounding)
	}
}

func TestAnalyseRefuses(t *testing.T) {
	reads := func(index int, weight float64) []network.Term { return []network.Term{{Input: index, Weight: weight}} }
	for name, first := range map[string]Row{
		"an overflow": {Terms: reads(0, 1e38)}, "a loop": {Terms: reads(1, 1)}, "a negative index": {Terms: reads(-1, 1)},
		"a repeated index": {Terms: append(reads(0, 1), reads(0, 1)...)}, "NaN": {Bias: math.NaN()}, "a negative residue": {Residue: -1},
	} {
		b := Block{Type: network.Float32, Box: formula.Box{{Hi: 8}}, Rows: []Row{first, {Terms: reads(1, 1)}}}
		if a, err := b.Analyse(t.Context(), 0); err == nil {
			t.Errorf("%s: got %+v", name, a)
		}
	}
}

func BenchmarkBlock(b *testing.B) {
	for _, c := range builtBlocks {
		r := must.Get(c.builder.Solve(b.Context(), spec.Request{Type: network.Float32, Eps: c.eps}))
		block, target := blockOf(r.Network, r.Claim.Box), must.Get(r.Claim.Compile())
		a := must.Get(block.Analyse(b.Context(), c.eps/256))
		b.Run(c.name+"/analyse", func(b *testing.B) {
			for b.Loop() {
				must.Get(block.Analyse(b.Context(), c.eps/256))
			}
		})
		b.Run(c.name+"/distance", func(b *testing.B) {
			for b.Loop() {
				if bound, _, _ := a.Distance(b.Context(), target, block.Box, r.Claim.Bound-r.Claim.RoundingBound+1e-12, DefaultBudget); bound > c.eps {
					b.Fatalf("the bound is %v", bound)
				}
			}
		})
	}
}
