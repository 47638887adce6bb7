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
	"github.com/relu2onnx/relu2onnx/build/reproducible"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/internal/walk"
)

// corners returns both ends and the middle of every linear piece along the box's diagonal.
func corners(t *testing.T, n *network.Network, box formula.Box) [][]float64 {
	t.Helper()
	var diagonal walk.Segment
	for _, side := range box {
		diagonal.From, diagonal.To = append(diagonal.From, side.Lo), append(diagonal.To, side.Hi)
	}
	points := [][]float64{diagonal.From}
	walk.New(n).Walk(t.Context(), diagonal, n.Depth(), 1<<30, func(p walk.Piece) bool {
		middle := p.End()
		for i, before := range points[len(points)-1] {
			middle[i] = (middle[i] + before) / 2
		}
		points = append(points, middle, p.End())
		return true
	})
	return points
}

func TestMutationsAgainstRationalArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	builds, proved, refuted := rationalBuilds(t), 0, 0
	for i := range trials(90) {
		r := builds[i%len(builds)]
		p := problemOf(r)
		p.Network, p.Budget = mutate(r.Network, random), 1<<(6+random.IntN(9))
		result := must.Get(Prove(t.Context(), p))
		if result.Witness != nil && exactError(p.Network, r, result.Witness).Cmp(rational(result.Error.Lo)) < 0 {
			t.Fatalf("%s: the error at %v is less than %v", r.Claim.Target, result.Witness, result.Error.Lo)
		}
		// Floats pick out the points that are worth exact arithmetic.
		points := corners(t, p.Network, p.Box)
		for range 200 {
			points = append(points, pointIn(p.Box, random))
		}
		y, sizes := must.Get(p.Network.Evaluate(slices.Concat(points...))), make([]float64, len(points))
		for k, x := range points {
			var target [1]float64
			if err := p.Target.Eval(x, target[:]); err != nil {
				t.Fatal(err)
			}
			sizes[k] = math.Abs(y[k] - target[0])
		}
		for range 8 {
			k := slices.Index(sizes, slices.Max(sizes))
			if miss := exactError(p.Network, r, points[k]); !holds(interval.Interval{Hi: result.Error.Hi}, miss) {
				t.Fatalf("%s: the error at %v is %s, above the proved %v", r.Claim.Target, points[k], miss.FloatString(20), result.Error.Hi)
			}
			sizes[k] = 0
		}
		if result.Total() <= p.Bound {
			proved++
		} else if result.Error.Lo > p.Bound {
			refuted++
		}
	}
	if proved < trials(15) || refuted < trials(15) {
		t.Errorf("only %d mutations were proved and %d refuted", proved, refuted)
	}
}

func TestChainsOutOfRangeAgainstRationalArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(19, 20))
	for _, r := range slices.Repeat(rationalBuilds(t)[:6], 1+trials(4)) {
		p := problemOf(r)
		p.Box, p.Bound, p.Budget = slices.Clone(p.Box), 1e3, 1<<random.IntN(11)
		p.Box[0] = p.Box[0].Widen(math.Ldexp(1, 1-random.IntN(12)))
		checkEnclosure(t, p, r, random)
	}
}

func TestSpikesBetweenFloatsAreBounded(t *testing.T) {
	// The hat of height 1 on [at, at+ulp] is 0 at every float. A cut falls on at = 0.5.
	for _, at := range []float64{0.5, math.Nextafter(0.5, 0), 0.3141} {
		ulp := math.Nextafter(at, 1) - at
		n := chain(t,
			network.Dense(1, []float64{1}, []float64{-at}),
			network.Dense(1, []float64{1, 1, 1}, []float64{0, -ulp / 2, -ulp}),
			network.Dense(3, []float64{2 / ulp, -4 / ulp, 2 / ulp}, []float64{0}))
		r := must.Get(Prove(t.Context(), Problem{Network: n, Target: program(1, "0"), Box: formula.Box{unitInterval}, Bound: 0.5, Budget: 5000}))
		if r.Error.Hi < 1 || r.Error.Lo > 0 {
			t.Errorf("at %v: got %+v", at, r)
		}
	}
}

func TestBuildsAreProvedTightly(t *testing.T) {
	quintic := book.Polynomial{}
	for _, a := range []float64{1, -2, 3, -4, 5, -6} {
		quintic.Coefficients = append(quintic.Coefficients, formula.Float(a))
	}
	for name, c := range map[string]struct {
		builder spec.Builder
		dtype   network.Type
		eps     float64
		cells   int64
	}{
		"square, in a million pieces": {book.Square{}, network.Float64, 1e-12, 2000},
		"multiply, in billions":       {book.Multiply{}, network.Float64, 1e-10, 8000},
		"polynomial":                  {quintic, network.Float64, 1e-6, 160_000},
		"polynomial in float32":       {quintic, network.Float32, 1e-2, 160_000},
		"cosine":                      {book.Cosine{}, network.Float64, 1e-3, 20_000},
		"B-spline":                    {book.BSpline{Degree: 3, Dims: 1}, network.Float64, 1e-6, 80_000},
		"exp":                         {ofPolynomials{compiled("exp(x)", "x=-1:1")}, network.Float64, 1e-9, 80_000},
		"exp in float32":              {compiled("exp(x)", "x=-1:1"), network.Float32, 1e-4, 20_000},
		"sqrt":                        {ofPolynomials{compiled("sqrt(x)", "x=0:1")}, network.Float64, 1e-9, 80_000},
		"a ridge":                     {compiled("sin(x+y)", "x=0:1,y=0:1"), network.Float32, 1e-3, 80_000},
	} {
		if testing.Short() && c.cells > 20_000 {
			continue
		}
		p := problemOf(must.Get(c.builder.Solve(t.Context(), spec.Request{Type: c.dtype, Eps: c.eps})))
		p.Budget = c.cells
		if r := must.Get(Prove(t.Context(), p)); r.Total() > p.Bound || r.Error.Hi > 1.01*r.Error.Lo {
			t.Errorf("%s: got %+v for the bound %v", name, r, p.Bound)
		}
	}
}

func TestSpikesAreFound(t *testing.T) {
	const at, width, height = 0.3141, 1e-9, 1e-5
	for _, c := range []struct {
		builder   spec.Builder
		direction []float64
	}{{book.Square{}, []float64{1}}, {book.Multiply{}, []float64{0.6, -0.8}}} {
		r := must.Get(c.builder.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-6}))
		spike := chain(t,
			network.Dense(len(c.direction), slices.Repeat(c.direction, 3), []float64{-at + width/2, -at, -at - width/2}),
			network.Dense(3, []float64{2 * height / width, -4 * height / width, 2 * height / width}, []float64{0}))
		p := problemOf(r)
		p.Network = must.Get(network.Combine(network.Shared, []float64{1, 1}, r.Network, spike))
		result := must.Get(Prove(t.Context(), p))
		if result.Witness == nil || exactError(p.Network, r, result.Witness).Cmp(rational(p.Bound+result.Rounding)) <= 0 {
			t.Errorf("along %v: got %+v", c.direction, result)
		}
	}
}

// plain hides a target's Taylor forms.
type plain struct{ claim.Target }

func TestEnclosuresAloneProve(t *testing.T) {
	p := problemOf(must.Get(book.Square{}.Solve(t.Context(), spec.Request{Type: network.Float32, Eps: 1e-2})))
	p.Target = plain{p.Target}
	if r := must.Get(Prove(t.Context(), p)); r.Total() > p.Bound || !r.Error.Contains(0x1p-8) {
		t.Errorf("got %+v for the bound %v", r, p.Bound)
	}
}

func TestBudgetIsKeptOnAnyNumberOfCores(t *testing.T) {
	p := problemOf(must.Get(book.Product{Factors: 5}.Solve(t.Context(), spec.Request{Type: network.Float32, Eps: 1e-3})))
	p.Budget = 6000 + int64(trials(14_000))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := must.Get(Prove(t.Context(), p))
	runtime.GOMAXPROCS(5)
	if five := must.Get(Prove(t.Context(), p)); !reflect.DeepEqual(one, five) || one.Open == 0 || one.Cells > p.Budget*9/8 {
		t.Errorf("one core gives %+v and five give %+v", one, five)
	}
}

func TestHopelessSearchIsGivenUp(t *testing.T) {
	p := problemOf(must.Get(compiled("hypot(x,y)", "x=-1:1,y=-1:1").Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-6})))
	p.Budget = 160_000
	most := p.Budget * 3 / 4
	if testing.Short() {
		p.Budget, most = 50_000, 48_000
	}
	if r := must.Get(Prove(t.Context(), p)); !r.GaveUp || !r.Starved || r.Cells > most || r.Total() <= p.Bound {
		t.Errorf("got %+v", r)
	}
}

// No proof is in reach here, which is plain long before the search comes to the bump.
func TestHopelessSearchStillFindsAViolation(t *testing.T) {
	const x, y, radius = -0.9582841280362597, 2.4597476281350126, 1e-6
	height := 1e-3
	if testing.Short() {
		height = 8 // is found at once
	}
	p := problemOf(must.Get(ofPolynomials{compiled("sin(x)*cos(y)", "x=-3:3,y=-3:3")}.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-6})))
	bump := chain(t,
		network.Dense(2, []float64{1, 0, -1, 0, 0, 1, 0, -1}, []float64{-x, x, -y, y}),
		network.Dense(4, []float64{-1, -1, -1, -1}, []float64{radius}),
		network.Dense(1, []float64{height / radius}, []float64{0}))
	p.Network = must.Get(network.Combine(network.Shared, []float64{1, 1}, p.Network, bump))
	if r := must.Get(Prove(t.Context(), p)); r.Error.Lo <= p.Bound || math.Abs(r.Witness[0]-x)+math.Abs(r.Witness[1]-y) > radius {
		t.Errorf("got %+v", r)
	}
}

func TestLaggingSearchIsNoticed(t *testing.T) {
	whole, open := formula.Box{unitInterval}, []cell{{box: formula.Box{{Lo: 0, Hi: 0.875}}, bound: 2}}
	for spent, want := range map[int64]bool{1 << 16: false, 1 << 18: false, 1 << 19: true} {
		if got := (outcome{open: open, spent: spent}).lags(whole, 1, 1<<20); got != want {
			t.Errorf("with an eighth decided after %d cells: got %v", spent, got)
		}
	}
}

func TestHopelessRoundingIsGivenUp(t *testing.T) {
	p := problemOf(must.Get(reproducible.Builder{Original: book.Sawtooth{Folds: 12}}.Solve(t.Context(), spec.Request{Type: network.Float32, Eps: 1e-4})))
	if r := must.Get(Prove(t.Context(), p)); r.Cells > 2*minTrial || r.Rounding <= p.Bound || r.Starved {
		t.Errorf("got %+v", r)
	}
}

func TestRoundingThatLacksBudgetIsStarved(t *testing.T) {
	ones := book.Polynomial{Coefficients: slices.Repeat([]*formula.Expr{formula.Float(1)}, 13)}
	p := problemOf(must.Get(ones.Solve(t.Context(), spec.Request{Type: network.Float32, Eps: 1e-2})))
	for budget, starved := range map[int64]bool{3000: true, 12_000: true, 50_000: false} {
		if p.Budget = budget; testing.Short() && budget > 3000 {
			continue
		}
		if r := must.Get(Prove(t.Context(), p)); r.Starved != starved || (r.Total() > p.Bound) != starved {
			t.Errorf("a budget of %d gives %+v for the bound %v", budget, r, p.Bound)
		}
	}
}

func TestExtremesProveNothing(t *testing.T) {
	steep := network.Dense(1, []float64{1e200}, []float64{1})
	for name, n := range map[string]*network.Network{
		"float64 overflows": chain(t, steep, steep, network.Dense(1, []float64{0}, []float64{0})),
		"float32 overflows": must.Get(network.New(network.Float32, network.Dense(1, []float32{3e38}, []float32{3e38}), network.Dense(1, []float32{0}, []float32{0}))),
		"a knot underflows": chain(t, network.Dense(1, []float64{1e300}, []float64{-1e-300}), steep),
	} {
		r := must.Get(Prove(t.Context(), Problem{Network: n, Target: program(1, "0"), Box: formula.Box{unitInterval}, Bound: 1, Budget: 1000}))
		if !math.IsInf(r.Total(), 1) {
			t.Errorf("%s: got %+v", name, r)
		}
		if ranges := must.Get(Ranges(t.Context(), n, formula.Box{unitInterval})); ranges[0][0].Hi < 3e38 {
			t.Errorf("%s: the ranges are %v", name, ranges)
		}
	}
}

func TestProveRefuses(t *testing.T) {
	good := Problem{Network: sawtooth(t, 30), Target: program(1, "x"), Box: formula.Box{unitInterval}, Bound: 2}
	for i, spoil := range []func(*Problem){
		func(p *Problem) { p.Box = nil },
		func(p *Problem) { p.Box = formula.Box{interval.Entire()} },
		func(p *Problem) { p.Target = program(1, "x", "x") },
		func(p *Problem) { p.Bound = math.NaN() },
		func(p *Problem) { p.Suspects = [][]float64{{2}} },
	} {
		p := good
		spoil(&p)
		if _, err := Prove(t.Context(), p); err == nil {
			t.Errorf("case %d was accepted", i)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Prove(ctx, good); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestExhaustFindsTheExactWorstError(t *testing.T) {
	for _, c := range []struct {
		target string
		on     interval.Interval
	}{
		{"x^2", interval.Interval{Lo: 0.4999, Hi: 0.5008}},
		{"x^2+abs(x-0.7001)", interval.Interval{Lo: 0.7, Hi: 0.7002}},
		{"1/4", interval.Interval{Lo: 0.4999, Hi: 0.5001}},
		{"step(x-0.50005)", interval.Interval{Lo: 0.5, Hi: 0.5001}},
		{"x+1", interval.Symmetric(3e-42)},
	} {
		r := must.Get(book.Square{}.Solve(t.Context(), spec.Request{Type: network.Float32, Eps: 1e-5}))
		r.Claim.Target = []string{c.target}
		census := must.Get(Exhaust(t.Context(), r.Network, program(1, c.target), formula.Box{c.on}))
		var inputs []float64
		for x := network.Float32.RoundUp(c.on.Lo); x <= c.on.Hi; x = network.Float32.Next(x, 1) {
			inputs = append(inputs, x)
		}
		worst, target := new(big.Rat), formula.MustParse(c.target)
		for i, y := range must.Get(r.Network.Evaluate(inputs)) {
			miss, _ := target.Substitute(map[string]*formula.Expr{"x": formula.Float(inputs[i])}).Rat()
			if miss = new(big.Rat).Sub(miss, rational(y)); miss.Abs(miss).Cmp(worst) > 0 {
				worst = miss
			}
		}
		if !holds(census.Error, worst) || census.Error.Width() > 1e-6*census.Error.Hi || census.Inputs != int64(len(inputs)) {
			t.Errorf("%s: got %+v, and the worst of %d is %s", c.target, census, len(inputs), worst.FloatString(20))
		}
	}
}

func BenchmarkProve(b *testing.B) {
	for _, c := range []struct {
		target, domain string
		eps            float64
	}{
		{"sin(x)", "x=-pi:pi", 1e-6}, {"sin(x)", "x=-pi:pi", 1e-9}, {"1/(1+25*x^2)", "x=-1:1", 1e-9},
		{"x*y", "x=-1:1,y=-1:1", 1e-4}, {"sin(x)*cos(y)", "x=-pi:pi,y=-pi:pi", 1e-4},
	} {
		b.Run(c.target+"/"+formula.Float(math.Round(-math.Log10(c.eps))).String(), func(b *testing.B) {
			p := problemOf(must.Get(compiled(c.target, c.domain).Solve(b.Context(), spec.Request{Type: network.Float64, Eps: c.eps})))
			for b.Loop() {
				b.ReportMetric(float64(must.Get(Prove(b.Context(), p)).Cells), "cells")
			}
		})
	}
}
