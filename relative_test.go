package relu2onnx

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/fit"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/table"
	"github.com/relu2onnx/relu2onnx/verify"
)

const arrhenius = "1e13*exp(-1e5/(8.314*x))"

func within(rel ...float64) Tolerance { return Tolerance{Rel: rel} }

func requireProved(t *testing.T, model *Model, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if r := model.Report; r.Verdict != verify.Proved || !r.ByCertificate {
		t.Fatalf("%s: %s; %v", r.Verdict, r.Reason, r.Notes)
	}
}

// acrossDecades returns inputs of which many are near the small end of each side.
func acrossDecades(c *claim.Claim, rng *rand.Rand) [][]float64 {
	inputs := claimtest.Inputs(c, 2+short.Trials(10), rng)
	for _, x := range inputs[len(inputs)/2:] {
		for i, side := range c.Box {
			if side.Lo > 0 {
				x[i] = min(max(c.Type.Round(side.Lo*math.Pow(side.Hi/side.Lo, rng.Float64())), side.Lo), side.Hi)
			}
		}
	}
	return inputs
}

func TestRelativeTolerancesAreProvedAndTrue(t *testing.T) {
	const decades = "x=0.01:100,y=0.01:100,z=0.01:100"
	rng := rand.New(rand.NewPCG(3, 3))
	for _, c := range short.Cases([]struct {
		formulas, domain string
		options          Options
		maxRelus         int
	}{
		{arrhenius, "x=300:600", Options{Tolerance: within(1e-3)}, 100},
		{arrhenius, "x=300:600", Options{Tolerance: within(1e-3), Preferences: Preferences{MaxDepth: 2}}, 160},
		{arrhenius, "x=300:600", Options{Tolerance: within(1e-2), Preferences: Preferences{Clamp: true}, Reproducible: true}, 300},
		{"x^1.5*y^-0.5*z^2", decades, Options{Tolerance: within(1e-3)}, 360},
		{"x*y+z^2", decades, Options{Tolerance: Tolerance{Rel: []float64{0.1}, Side: Above}, Type: Float32}, 400},
		{"-exp(-x^2)", "x=-6:6", Options{Tolerance: Tolerance{Rel: []float64{1e-3}, Side: Below}}, 130},
		{"exp(-x^2-y^2)", "x=-30:30,y=-1:1", Options{Eps: 1e-14, Tolerance: Tolerance{Rel: []float64{1e-2}, Side: Below}, Type: Float64}, 150},
		{"exp(x)", "x=-300:300", Options{Tolerance: within(1e-2), Type: Float64}, 300},
		{"sinh(x+y)", "x=-10:10,y=-10:10", Options{Eps: 1e-3, Tolerance: within(1e-2), Type: Float32}, 120},
		{"x^3", "x=-50:100", Options{Eps: 1e-12, Tolerance: within(1e-2), Preferences: Preferences{MaxWidth: 9}, Type: Float32}, 1200},
		{"x/y;sin(x);2", "x=0.01:9,y=1e-6:100", Options{Tolerance: Tolerance{Abs: []float64{0, 0.01, 0}, Rel: []float64{1e-2, 0, 1e-3}}, Type: Float32}, 400},
		{"2+sin(x*y)", "x=0:2,y=0:1", Options{Tolerance: Tolerance{Rel: []float64{1e-3}, Side: Below}}, 100},
	}) {
		t.Run(c.formulas, func(t *testing.T) {
			formulas := strings.Split(c.formulas, ";")
			model, err := Compile(t.Context(), c.options, c.domain, formulas...)
			requireProved(t, model, err)
			if m := model.Network.Measures(); m.Relus > c.maxRelus || !c.options.Preferences.Shape().Holds(m) {
				t.Errorf("it measures %+v", m)
			}
			claimtest.CheckAt(t, &spec.Result{Network: model.Network, Claim: model.Claim}, acrossDecades(model.Claim, rng), rng)
		})
	}
}

func TestTablesMeetRelativeTolerances(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	axis := []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}
	decay := func(x []float64) float64 { return math.Exp(-x[0]) * (2 + math.Sin(x[0]*x[len(x)-1]/20)) }
	for _, axes := range short.Cases([][][]float64{{axis}, {axis[:8], axis[:4]}}) {
		for _, rule := range short.Cases([]table.Interpolation{table.Linear, table.Cubic}) {
			if len(axes) > 1 && rule == table.Cubic { // its reference takes seconds
				continue
			}
			t.Run(fmt.Sprint(len(axes), rule), func(t *testing.T) {
				grid := gridtest.Tabulate(axes, decay, func(x []float64) float64 { return -1 - x[0]*x[0] })
				tolerance := Tolerance{Rel: []float64{1e-2, 1e-3}, Side: Above}
				model, err := Build(t.Context(), fit.Table{Lookup: must.Get(table.NewLookup(grid, rule))}, Options{Tolerance: tolerance})
				requireProved(t, model, err)
				for _, x := range acrossDecades(model.Claim, rng) {
					y := claimtest.Runtimes()[rng.IntN(4)].Run(model.Network, x, rng)
					for k, f := range gridtest.Exact(grid, rule, x) {
						if !claimtest.InBand(tolerance.Band(k), y[k], bigmath.New(0).SetRat(f)) {
							t.Fatalf("output %d is %v at %v, and not near %v", k+1, y[k], x, f.FloatString(20))
						}
					}
				}
			})
		}
	}
}

// mutated returns a network with one number changed, most often in its last layers.
func mutated(n *network.Network, rng *rand.Rand) *network.Network {
	var layers []network.Layer
	for _, layer := range n.Layers() {
		layers = append(layers, layer)
	}
	l := len(layers) - 1 - rng.IntN(min(len(layers), 5+rng.IntN(3)))
	rows := make([]network.Row, layers[l].Outputs())
	for i := range rows {
		rows[i] = layers[l].Row(i)
		rows[i].Terms = slices.Clone(rows[i].Terms)
	}
	row, change := &rows[rng.IntN(len(rows))], math.Ldexp(rng.NormFloat64(), -rng.IntN(12))
	if k := rng.IntN(len(row.Terms) + 1); k < len(row.Terms) {
		row.Terms[k].Weight = n.Type().Round(row.Terms[k].Weight * (1 + change))
	} else {
		row.Bias = n.Type().Round(row.Bias + change*max(math.Abs(row.Bias), 1e-3))
	}
	layers[l] = network.NewLayer(layers[l].Inputs(), rows...)
	return must.Get(network.New(n.Type(), layers...))
}

// misled returns a certificate with one hint about its head changed.
func misled(text string, n *network.Network, rng *rand.Rand) string {
	hints := must.Get(certificate.Decode(text, n.Inputs()+n.Measures().Relus+n.Outputs()))
	switch head := &hints.Heads.Outputs[0]; rng.IntN(5) {
	case 0:
		head.Route = certificate.Route(rng.IntN(4))
	case 1:
		head.Scale = []float64{0, -1, 1.001, 1}[rng.IntN(4)]
	case 2:
		head.Shift += rng.NormFloat64() / 64
	case 3:
		head.Between = rng.IntN(12)
	default:
		hints.Heads.Approximation, hints.Heads.Rounding = rng.NormFloat64(), 0
	}
	return hints.Encode()
}

// Whatever is changed, what the checker says of the band must hold in exact arithmetic. Sampling would refute
// most of these before any proof began, so it is asked directly.
func TestNoMutantGetsAFalseRelativeBound(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for _, c := range short.Cases([]struct {
		formula, domain string
		options         Options
	}{
		{"exp(-x^2)", "x=-4:4", Options{Tolerance: within(0.02), Type: Float32}},
		{"x^3", "x=-4:4", Options{Eps: 1e-7, Tolerance: Tolerance{Rel: []float64{0.2}, Side: Above}, Type: Float32}},
		{"x/y", "x=1:1e4,y=1:1e4", Options{Tolerance: within(0.1), Type: Float32}},
	}) {
		model := must.Get(Compile(t.Context(), c.options, c.domain, c.formula))
		var inputs [][]float64
		var wants []*big.Float
		for len(inputs) < short.Trials(96) {
			inputs = append(inputs, acrossDecades(model.Claim, rng)...)
		}
		for _, x := range inputs {
			wants = append(wants, referenceOf(c.formula)(x)[0])
		}
		broken := 0
		for trial := range short.Trials(28) {
			n, claimed := mutated(model.Network, rng), *model.Claim
			if trial%4 == 3 {
				claimed.Certificate = misled(claimed.Certificate, n, rng)
			}
			band, used := claimed.Band(0), must.Get(verify.Certify(t.Context(), n, &claimed, nil)).Used()
			if used == nil {
				continue
			}
			var seen interval.Interval
			for i, x := range inputs {
				miss := bigmath.Float64(bigmath.Sub(claimtest.Exact(n, x)[0], wants[i]))
				share := miss / (band.Abs + band.Rel*math.Abs(bigmath.Float64(wants[i])))
				if seen = seen.Hull(interval.Point(share)); !used[0].Contains(share) {
					t.Fatalf("%s, mutant %d: it uses %v at %v, and %v is proved", c.formula, trial, share, x, used[0])
				}
			}
			if !band.Allowed().Encloses(seen) {
				if broken++; broken == 1 && recheck(t, banded{}, n, claimed, verify.Options{}).Verdict == verify.Proved {
					t.Fatalf("%s, mutant %d: it uses %v, and is proved", c.formula, trial, seen)
				}
			}
		}
		if broken == 0 && !testing.Short() {
			t.Errorf("%s: no mutant left its band", c.formula)
		}
	}
}

func TestRelativeRefusalsNameWhatStandsInTheWay(t *testing.T) {
	product := build.Formula{Targets: []*formula.Expr{formula.MustParse("x*y")}, Domain: must.Get(formula.ParseDomain("x=1:1e4,y=1:1e4"))}
	if _, err := product.Solve(t.Context(), Request{Tolerance: within(1e-7), Type: Float32}); !errors.As(err, new(*UnreachableError)) {
		t.Errorf("past the type: got %v", err)
	}
	product.MaxDepth = 2
	if _, err := product.Solve(t.Context(), Request{Tolerance: within(1e-2), Type: Float32}); !errors.As(err, new(*LimitError)) {
		t.Errorf("past the depth: got %v", err)
	}
}
