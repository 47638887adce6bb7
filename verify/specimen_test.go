package verify_test

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/convert"
	"github.com/relu2onnx/relu2onnx/build/fit"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/build/spline"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// specimen is a small network with a claim and a certificate, any of which may be wrong.
type specimen struct {
	name     string
	network  *network.Network
	claim    claim.Claim
	original claim.Original
	written  []string // a model's function
}

func built(name string, b relu2onnx.Builder, options relu2onnx.Options, written ...string) specimen {
	m := must.Get(relu2onnx.Build(context.Background(), b, options))
	return specimen{name, m.Network, *m.Claim, must.Get(b.Goal()).Original, written}
}

func formulas(domain string, texts ...string) build.Formula {
	f := build.Formula{Domain: must.Get(formula.ParseDomain(domain))}
	for _, text := range texts {
		f.Targets = append(f.Targets, formula.MustParse(text))
	}
	return f
}

// perceptron converts a random model with two inputs, and a hidden layer for each activation.
func perceptron(options relu2onnx.Options, domain string, activations ...string) specimen {
	rng, b := rand.New(rand.NewPCG(1, 2)), graph.NewBuilder(2)
	reads, written := graph.Span(0, 2), []string{"x", "y"}
	for _, activation := range append(activations, "") {
		width := 3
		if activation == "" {
			width = 1
		}
		rows, sums := make([]network.Row, width), make([]string, width)
		for i := range rows {
			rows[i].Bias = float64(rng.IntN(9)-4) / 8
			sums[i] = fmt.Sprint(rows[i].Bias)
			for j, text := range written {
				weight := float64(2*rng.IntN(12)-11) / 8
				rows[i].Terms = append(rows[i].Terms, network.Term{Input: j, Weight: weight})
				sums[i] += fmt.Sprintf("+(%v)*%s", weight, text)
			}
			sums[i] = activation + "(" + sums[i] + ")"
		}
		reads, written = graph.Span(b.Affine(reads, network.NewLayer(len(reads), rows...)), width), sums
		if activation != "" {
			f := formula.MustParse(activation + "(" + graph.Variable + ")")
			reads = graph.Span(must.Get(b.Elementwise(reads, slices.Repeat([]*formula.Expr{f}, width))), width)
		}
	}
	model := convert.Model{Graph: must.Get(b.Graph(reads)), Domain: must.Get(formula.ParseDomain(domain))}
	return built(fmt.Sprint(activations, " model"), model, options, written...)
}

func tabulated(rule grid.Interpolation, options relu2onnx.Options, axes ...[]float64) specimen {
	g := gridtest.Tabulate(axes, func(x []float64) float64 { return (1 + x[0]) / (2 + float64(x[len(x)-1]*x[0])) })
	return built(fmt.Sprint(rule, " table of ", len(axes)), fit.Table{Lookup: must.Get(grid.NewLookup(g, rule))}, options)
}

// specimens has every kind of step.
var specimens = sync.OnceValue(func() (all []specimen) {
	single := relu2onnx.Options{Eps: 0.02, Type: network.Float32}
	double := relu2onnx.Options{Eps: 0.02, Type: network.Float64}
	fine := relu2onnx.Options{Eps: 1e-4, Type: network.Float32}
	reproducible := relu2onnx.Options{Eps: 0.05, Type: network.Float32, Reproducible: true}
	add := func(options relu2onnx.Options, f build.Formula) {
		all = append(all, built(strings.ReplaceAll(fmt.Sprint(f.Targets), "/", "÷"), f, options))
	}
	add(fine, formulas("x=-1:2", "exp(x)"))
	add(fine, formulas("x=-1:1,y=0:2", "x*y"))
	add(single, formulas("x=-1:2", "abs(x-0.3)+sin(x)"))
	add(double, formulas("x=-1:1,y=0:2,z=1:2", "x*y*z+x^2"))
	add(single, formulas("x=-1:1,y=0:2", "max(sin(2*x),y^2-1)"))
	add(single, formulas("x=-1:1,y=-1:2", "hypot(x,y-0.3)"))
	add(single, formulas("x=0:1,y=0:1", "sqrt(x*y)+y"))
	add(double, formulas("x=-1:1,y=0:2", "tanh(2*sin(x+y)+exp(x))"))
	add(single, formulas("x=-1:1,y=1:2", "sin(x)/y", "abs(x-y/3)"))
	add(single, formulas("x=100:101,y=-3:-2", "abs(x+y-98)-relu(0.3*x+12*y)"))
	add(single, formulas("x=0:1", "cos(3000*x)"))
	add(single, formulas("x=-1:2,y=1:2,z=-3:-1", "x*y/z"))
	add(relu2onnx.Options{Eps: 1e-6, Type: network.Float64}, formulas("x=1:3", "1/x"))
	add(reproducible, formulas("x=-1:1,y=0:2", "sin(x)*y"))
	clamped, unit := formulas("x=0.1:0.7,y=-1:1", "log(x)+y^2"), formulas("x=-2:3", "5*sigmoid(3*x)")
	clamped.Clamp, unit.MaxWeight = true, 1
	add(single, clamped)
	add(double, unit)
	narrow := formulas("x=-1:1,y=0:2", "x*y")
	narrow.MaxWidth = 5
	add(double, narrow)
	fan := formulas("x=-1:1,y=-1:1", "hypot(x,y)")
	fan.MaxDepth = 2
	add(double, fan)
	unitInterval, cusp := must.Get(formula.ParseDomain("x=0:1")), formula.MustParse("abs(x-1/3)")
	all = append(all, built("book product", book.Product{Factors: 3}, single), built("book bspline", book.BSpline{Degree: 1, Dims: 2}, double),
		built("book smooth", book.Smooth{Target: formula.MustParse("sin(x/2)"), Domain: must.Get(formula.ParseDomain("x=0:4"))}, double),
		built("book multiply", book.Multiply{}, fine), built("book cosine", book.Cosine{Frequency: formula.Float(20)}, single),
		built("book polynomial", book.Polynomial{Coefficients: slices.Repeat([]*formula.Expr{formula.MustParse("-1/3")}, 4)}, single),
		built("besov in two inputs", spline.Besov{
			Function: spline.Function{Formula: formula.MustParse("x*y"), Domain: must.Get(formula.ParseDomain("x=0:1,y=0:1"))},
			Space:    spline.Space{Degree: 1, S: 0.9, P: 1, R: 1}, Terms: 12,
		}, relu2onnx.Options{Eps: 0.3, Type: network.Float64}),
		built("besov", spline.Besov{
			Function: spline.Function{Formula: cusp, Domain: unitInterval}, Space: spline.Space{Degree: 2, S: 1.5, P: 1, Q: 1, R: 1}, Terms: 6,
		}, relu2onnx.Options{Eps: 0.3, Type: network.Float64}))
	distilled := single
	single.Preferences.Skip = spec.Distillation
	return append(all, perceptron(single, "x=-1:1,y=0:2", "tanh", "tanh"), perceptron(single, "x=-1:1,y=0:2", "relu", "relu"),
		perceptron(single, "x=0:1,y=0.5:1", "tanh", "relu", "relu"),
		tabulated(grid.Cubic, double, []float64{0, 0.5, 1.25, 2, 4}), tabulated(grid.Linear, single, []float64{0, 1, 3}, []float64{0, 0.5, 2}),
		perceptron(distilled, "x=-1:1,y=0:2", "tanh"), tabulated(grid.Cubic, distilled, []float64{0, 0.5, 1}, []float64{0, 0.5, 2}))
})

// target returns the claim's in high precision, and quickly in float64.
func (s specimen) target() (precise func(x []float64) []*big.Float, quick claim.Target) {
	if lookup, ok := s.original.(*grid.Lookup); ok {
		return func(x []float64) (y []*big.Float) {
			for _, r := range gridtest.Exact(lookup.Grid, lookup.Rule, x) {
				y = append(y, new(big.Float).SetPrec(256).SetRat(r))
			}
			return y
		}, lookup
	}
	var targets []*formula.Expr
	for _, text := range slices.Concat(s.claim.Target, s.written) {
		targets = append(targets, formula.MustParse(text))
	}
	return func(x []float64) (y []*big.Float) {
		values := map[string]*big.Float{}
		for i, name := range s.claim.Variables {
			values[name] = new(big.Float).SetPrec(256).SetFloat64(x[i])
		}
		for _, e := range targets {
			y = append(y, must.Get(exact.Formula(e, values)))
		}
		return y
	}, must.Get(formula.Compile(s.claim.Variables, targets...))
}

// gap returns the largest distance between two vectors, rounded towards 0 by more than their own errors.
func gap(a, b []*big.Float) (largest float64) {
	for i := range a {
		d, _ := new(big.Float).Sub(a[i], b[i]).Float64()
		largest = max(largest, math.Abs(d)*(1-0x1p-50)-0x1p-150)
	}
	return largest
}

// worstInput climbs from the worst of some samples towards the largest error.
func (s specimen) worstInput(target claim.Target, rng *rand.Rand) (worst []float64) {
	largest, want := -1.0, make([]float64, target.Outputs())
	try := func(x []float64) {
		if target.Eval(x, want) != nil {
			return
		}
		for k, y := range must.Get(s.network.Evaluate(x)) {
			if miss := math.Abs(y - want[k]); !(miss <= largest) {
				largest, worst = miss, x
			}
		}
	}
	for _, x := range claimtest.Inputs(&s.claim, 40, rng) {
		try(x)
	}
	for step := range 60 {
		x, t := slices.Clone(worst), s.claim.Type
		i := rng.IntN(len(x))
		side := s.claim.Box[i]
		x[i] = min(max(t.Round(x[i]+math.Ldexp(rng.NormFloat64()*side.Width(), -step/6)), t.RoundUp(side.Lo)), t.RoundDown(side.Hi))
		try(x)
	}
	return worst
}

// observe returns errors that the network really makes, by means that the checker does not use.
func (s specimen) observe(rng *rand.Rand) (seen claimtest.Observed) {
	precise, quick := s.target()
	worst := s.worstInput(quick, rng)
	seen.Approximation = gap(claimtest.Exact(s.network, worst), precise(worst))
	clips := s.claim.Clamped && proof.Clip(s.network, s.claim.Box) != nil
	for _, x := range append(claimtest.Inputs(&s.claim, 5, rng), worst) {
		stored := claimtest.Exact(s.network, x)
		if clips { // an input beyond the box must give what its end does
			for i, side := range s.claim.Box {
				if x[i] == side.Lo || x[i] == side.Hi {
					x[i] = s.claim.Type.Round(x[i] + 9*(x[i]-side.Mid()))
				}
			}
		}
		for _, runtime := range claimtest.Runtimes() {
			var run []*big.Float
			for _, y := range runtime.Run(s.network, x, rng) {
				if math.IsNaN(y) {
					y = math.Inf(1)
				}
				run = append(run, big.NewFloat(y))
			}
			seen.Rounding = max(seen.Rounding, gap(stored, run))
		}
	}
	return seen
}
