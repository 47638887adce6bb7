package band

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

// randomHead has weights of both signs and very different sizes, so that its sums cancel.
func randomHead(rng *rand.Rand) (Head, *network.Network) {
	h := Head{Type: []network.Type{network.Float32, network.Float64}[rng.IntN(2)]}
	var hinges []network.Row
	for range 1 + rng.IntN(12) {
		hinge, sign := Hinge{Knot: h.Type.Round(rng.NormFloat64())}, 1.0
		if hinge.Left = rng.IntN(3) == 0; hinge.Left {
			sign = -1
		}
		h.Hinges, hinges = append(h.Hinges, hinge), append(hinges, network.Row{Terms: []network.Term{{Weight: sign}}, Bias: -sign * hinge.Knot})
	}
	layers, reads := []network.Layer{network.NewLayer(1, hinges...)}, len(hinges)
	for left := rng.IntN(4); left >= 0; left-- {
		rows := make([]network.Row, 1+min(left, 1)*rng.IntN(5))
		for i := range rows {
			rows[i].Bias = h.Type.Round(rng.NormFloat64())
			for k := range reads {
				rows[i].Terms = append(rows[i].Terms, network.Term{Input: k, Weight: h.Type.Round(math.Ldexp(rng.NormFloat64(), rng.IntN(8)-4))})
			}
		}
		h.Layers, layers, reads = append(h.Layers, rows), append(layers, network.NewLayer(reads, rows...)), len(rows)
	}
	return h, must.Get(network.New(h.Type, layers...))
}

func TestHeadsKeepWithinTheirProofs(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	f := Outer{Series: must.Get(formula.Compile([]string{"t"}, formula.MustParse("sinh(t)"))).Func(), Domain: interval.Symmetric(2)}
	b := claim.Band{Abs: 0.01, Rel: 0.5}
	for range short.Trials(150) {
		h, n := randomHead(rng)
		slack := Bounds{rng.Float64() / 16, rng.Float64() / 16}
		if rng.IntN(2) == 0 {
			slack = Bounds{}
		}
		for range 12 {
			// On a domain this short the bounds have no other place's errors to hide behind.
			stored := h.Type.Round(4*rng.Float64() - 2)
			z, run := stored+0.99*math.Copysign(slack.Approximation, rng.NormFloat64()), h.Type.Round(stored+0.99*math.Copysign(slack.Rounding, rng.NormFloat64()))
			reach := []float64{1e-9, 0.3, 2}[rng.IntN(3)]
			f.Domain = interval.Interval{Lo: z - reach*rng.Float64(), Hi: z + reach*rng.Float64()}
			slack := Bounds{math.Abs(z-stored) * (1 + 1e-9), math.Abs(run-stored) * (1 + 1e-9)}
			proof := must.Get(h.Prove(t.Context(), f, slack, Goal{Band: b, Used: interval.Symmetric(100 * rng.Float64())}))
			want, kept := bigmath.Sinh(bigmath.New(z)), claimtest.Exact(n, []float64{stored})[0]
			if miss := math.Abs(bigmath.Float64(bigmath.Sub(kept, want))); miss > proof.Approximation {
				t.Fatalf("%+v misses by %v at %v: %+v", h, miss, z, proof)
			}
			for _, runtime := range claimtest.Runtimes() {
				y := bigmath.New(runtime.Run(n, []float64{run}, rng)[0])
				rounding, used := math.Abs(bigmath.Float64(bigmath.Sub(y, kept))), bigmath.Float64(bigmath.Sub(y, want))/(b.Abs+b.Rel*math.Abs(bigmath.Float64(want)))
				if rounding > proof.Rounding || !proof.Used.Widen(1e-15*math.Abs(used)).Contains(used) {
					t.Fatalf("%+v rounds by %v and uses %v at %v: %+v", h, rounding, used, z, proof)
				}
			}
		}
	}
}

func TestHeadsThatMayOverflowHaveNoProof(t *testing.T) {
	f := Outer{Series: func(t interval.Series) interval.Series { return t }, Domain: interval.Interval{Hi: 8}}
	for _, weights := range [][2]float64{{1e38, -1e38}, {1, 1e-40}} {
		sum := network.Row{Terms: []network.Term{{Input: 0, Weight: weights[0]}, {Input: 1, Weight: weights[1]}}}
		h := Head{network.Float32, make([]Hinge, 2), [][]network.Row{{sum}}}
		if proof, err := h.Prove(t.Context(), f, Bounds{}, Goal{Band: claim.Band{Abs: 100}, Used: interval.Entire()}); err == nil {
			t.Errorf("%v: %+v", weights, proof)
		}
	}
}

func randomFormula(rng *rand.Rand, depth int) *formula.Expr {
	leaves := []string{"x", "y", "x", "y", "2.5", "-0.3", "x-1", "sin(y)+2"}
	if depth == 0 {
		return formula.MustParse(leaves[rng.IntN(len(leaves))])
	}
	forms := []string{
		"a*b", "a/b", "a+b", "a-b", "-a", "a^2", "a^3", "a^-1", "abs(a)^0.7", "abs(a)^tanh(b)", "sqrt(abs(a))", "cbrt(a)",
		"exp(atan(a))", "hypot(a,b)", "max(a,b)", "min(a,b)", "a/(9+a^2)",
	}
	return formula.MustParse(forms[rng.IntN(len(forms))]).Substitute(map[string]*formula.Expr{"a": randomFormula(rng, depth-1), "b": randomFormula(rng, rng.IntN(depth))})
}

func TestPartsMakeUpTheTarget(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	variables, box := []string{"x", "y"}, formula.Box{{Lo: 0.25, Hi: 3}, {Lo: -9, Hi: -4}}
	splits := map[certificate.Route]int{}
	for range short.Trials(80) {
		e := randomFormula(rng, 1+rng.IntN(3))
		target := must.Get(formula.Compile(variables, e))
		if target.Enclose(box, make([]interval.Interval, 1)) != nil {
			continue
		}
		at := map[string]*big.Float{"x": bigmath.New(0.25 + 2.75*rng.Float64()), "y": bigmath.New(-4 - 5*rng.Float64())}
		want := must.Get(exact.Formula(e, at))
		if ranges := must.Get(rangesOf(t.Context(), target, box)); !bigmath.Within(want, ranges[0].Lo, ranges[0].Hi) && !ranges[0].IsPoint() {
			t.Fatalf("%v is %v, and not in %v", e, want, ranges[0])
		}
		route := certificate.Route(rng.IntN(4))
		p, err := Split(t.Context(), target, variables, box, 0, route)
		if err != nil {
			continue
		}
		splits[route]++
		got := must.Get(exact.Formula(p.Function.Formula, map[string]*big.Float{"t": must.Get(exact.Formula(p.Inner, at))}))
		if miss := bigmath.Float64(bigmath.Sub(got, want)); math.Abs(miss) > 1e-50*max(1, math.Abs(bigmath.Float64(want))) {
			t.Fatalf("%v is not %v at %v", e, p.Function, p.Inner)
		}
		if p, err = p.Moved(t.Context(), 0.375, p.Domain.Lo-rng.Float64()/64); err != nil {
			continue
		}
		z := interval.Point(bigmath.Float64(must.Get(exact.Formula(p.Inner, at)))).Mul(interval.Point(1).Widen(1e-15))
		if _, inside := z.Intersect(p.Domain); !inside || !p.Series(interval.Variable(z, 0))[0].Contains(bigmath.Float64(want)) {
			t.Fatalf("%v is not its moved parts: %v on %v", e, p.Inner, p.Domain)
		}
	}
	if len(splits) < 4 && !testing.Short() {
		t.Errorf("only these were split: %v", splits)
	}
}

func TestATargetWithAZeroHasNoLogarithm(t *testing.T) {
	variables, box := []string{"x", "y"}, formula.Box{{Lo: 0, Hi: 3}, {Lo: 1, Hi: 2}}
	for _, text := range []string{"x*y", "(x-1)^2*y", "exp(x)-y^2", "abs(x-1)*y", "max(x-1,-y)"} {
		if p, err := Split(t.Context(), must.Get(formula.Compile(variables, formula.MustParse(text))), variables, box, 0, certificate.LogSumExp); err == nil {
			t.Errorf("%s has %v", text, p.Inner)
		}
	}
}

func TestASplineIsShownToStayAwayFromZero(t *testing.T) {
	axis := []float64{-3, -1, 1, 3}
	g := gridtest.Tabulate([][]float64{axis, axis}, func(x []float64) float64 { return x[0]*x[0] + x[1]*x[1] + 0.01 })
	table := must.Get(grid.NewLookup(g, grid.Cubic))
	n := must.Get(NarrowestOn(t.Context(), table, table.Box(), claim.Tolerance{Rel: []float64{0.5}}))
	if least := slices.Min(n.Abs); least < 0.004 || least > 0.005000001 {
		t.Errorf("the narrowest width is 0.005, and not %v", least)
	}
}

func TestNarrowestBandHoldsForEveryRepeatedValue(t *testing.T) {
	g := &grid.Grid{Variables: []string{"x"}, Axes: [][]float64{{0, 1, 2, 3, 4}}, Values: [][]float64{{2, 2, 2, 2, 2}}}
	g.Repeats = []grid.Repeat{{Point: 2, Range: interval.Interval{Lo: 1, Hi: 3}}}
	for _, rule := range []grid.Interpolation{grid.Linear, grid.Cubic} {
		n := must.Get(NarrowestOn(t.Context(), must.Get(grid.NewLookup(g, rule)), g.Box(), claim.Tolerance{Rel: []float64{0.5}}))
		if !n.Ranges[0].Encloses(g.Repeats[0].Range) || n.Abs[0] > 0.5 {
			t.Errorf("%s: the table is said to lie in %v, and its band to be at least %v wide", rule, n.Ranges[0], n.Abs[0])
		}
	}
}

func TestALongLoopIsNotTakenApart(t *testing.T) {
	variables, box := []string{"x", "y"}, formula.Box{{Lo: 1, Hi: 2}, {Lo: 1, Hi: 2}}
	loop := must.Get(formula.Compile(variables, formula.MustParse("f(a, b) = (a+b/4096, b+a/4096); p, q = iterate(f, 600, x, y); p")))
	for _, route := range []certificate.Route{certificate.Source, certificate.LogSumExp} {
		if _, err := Split(t.Context(), loop, variables, box, 0, route); err == nil {
			t.Errorf("route %d takes it", route)
		}
	}
}
