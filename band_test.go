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

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/convert"
	"github.com/relu2onnx/relu2onnx/build/fit"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/build/spline"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/internal/testkit/graphtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/table"
	"github.com/relu2onnx/relu2onnx/verify"
)

// reference gives a target's outputs in high precision.
type reference func(x []float64) []*big.Float

func referenceOf(formulas ...string) reference {
	return func(x []float64) (values []*big.Float) {
		at := map[string]*big.Float{}
		for i, name := range formula.DefaultNames(len(x)) {
			at[name] = bigmath.New(x[i])
		}
		for _, text := range formulas {
			values = append(values, must.Get(exact.Formula(formula.MustParse(text), at)))
		}
		return values
	}
}

// banded is a target of two outputs, of which the second is far the larger.
type banded struct {
	name     string
	build    func(Options) (*Model, error)
	original claim.Original
	want     reference
}

func bandedTargets(t *testing.T) []banded {
	formulas := []string{"sin(x*y)", "100*exp(-x)*y"}
	grid := gridtest.Tabulate([][]float64{gridtest.Axis(rand.New(rand.NewPCG(1, 1)), 9, 0)},
		func(x []float64) float64 { return 1 / (1 + x[0]*x[0]) }, func(x []float64) float64 { return 100 / (3 + math.Abs(x[0])) })
	lookup := must.Get(table.NewLookup(grid, table.Cubic))
	model := must.Get(importer.Decode(graphtest.Model{
		Sample: []int64{2}, Nodes: "a MatMul x [[1,0.5],[0.5,-1]]; b Tanh a; c MatMul b [[1,1],[-1,0.5]]; d Sigmoid c; y Mul d [1,100]",
	}.Bytes(t)))
	of := func(b Builder) func(Options) (*Model, error) {
		return func(o Options) (*Model, error) { return Build(t.Context(), b, o) }
	}
	return []banded{
		{"formulas", func(o Options) (*Model, error) { return Compile(t.Context(), o, "x=0:2,y=-1:1", formulas...) }, nil, referenceOf(formulas...)},
		{"table", of(fit.Table{Lookup: lookup}), lookup, func(x []float64) (values []*big.Float) {
			for _, value := range gridtest.Exact(grid, table.Cubic, x) {
				values = append(values, bigmath.New(0).SetRat(value))
			}
			return values
		}},
		{
			"model", of(convert.Model{Graph: model.Graph, Domain: must.Get(formula.ParseDomain("-1:1"))}), model.Graph,
			referenceOf("sigmoid(tanh(x+y/2)-tanh(x/2-y))", "100*sigmoid(tanh(x+y/2)+tanh(x/2-y)/2)"),
		},
	}
}

// checkUsed requires that runtimes keep within what a proof says of each band.
func checkUsed(t *testing.T, model *Model, want reference, used []interval.Interval, rng *rand.Rand) {
	t.Helper()
	inputs := must.Get(verify.Sample(t.Context(), model.Network, model.Claim, short.Trials(160)))
	for x := range slices.Chunk(inputs, model.Network.Inputs()) {
		runtimes := claimtest.Runtimes()
		y := runtimes[rng.IntN(len(runtimes))].Run(model.Network, x, rng)
		for k, f := range want(x) {
			band := model.Claim.Band(k)
			miss, _ := bigmath.Sub(bigmath.New(y[k]), f).Float64()
			size, _ := f.Float64()
			if share := miss / (band.Abs + band.Rel*math.Abs(size)); !used[k].Contains(share) || !claimtest.InBand(band, y[k], f) {
				t.Fatalf("output %d at %v uses %v of %+v, and %v is proved", k+1, x, share, band, used[k])
			}
			if math.Abs(miss) > model.Claim.Bound {
				t.Fatalf("output %d at %v errs by %v, and the bound is %v", k+1, x, miss, model.Claim.Bound)
			}
		}
	}
}

// recheck verifies a network under another claim.
func recheck(t *testing.T, target banded, n *network.Network, c claim.Claim, options verify.Options) *verify.Report {
	t.Helper()
	options.Original, options.Budget = target.original, 100_000
	return must.Get(verify.Bytes(t.Context(), must.Get(export.Marshal(n, &c)), options))
}

func TestBandsAreProvedAndTrue(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, target := range short.Cases(bandedTargets(t)) {
		for _, side := range short.Cases([]claim.Side{Below, Above, ""}) {
			t.Run(fmt.Sprint(target.name, side), func(t *testing.T) {
				tolerance := Tolerance{Abs: []float64{0.01 + rng.Float64()/100, 1 + rng.Float64()}, Side: side}
				model := must.Get(target.build(Options{Tolerance: tolerance, Type: []network.Type{0, Float32, Float64}[rng.IntN(3)]}))
				if r := model.Report; r.Verdict != verify.Proved || r.Proof == nil || !r.ByCertificate {
					t.Fatalf("%s: %s; %v", r.Verdict, r.Reason, r.Notes)
				}
				checkUsed(t, model, target.want, model.Report.Used, rng)
				if side != Below {
					return
				}
				bare := *model.Claim
				bare.Certificate = ""
				r := recheck(t, target, model.Network, bare, verify.Options{})
				if r.Verdict != verify.Proved {
					t.Fatalf("without hints, %s: %s", r.Verdict, r.Reason)
				}
				checkUsed(t, model, target.want, r.Used, rng)
			})
		}
	}
}

// Sampling would refute these before any proof began, so the checker is also asked directly.
func TestFalseBandsAreNeverProved(t *testing.T) {
	for _, target := range short.Cases(bandedTargets(t)) {
		model := must.Get(target.build(Options{Tolerance: Tolerance{Abs: []float64{0.02, 2}, Side: Below}, Type: Float64}))
		tightened := func(k int) Tolerance {
			abs := []float64{0.02, 2}
			abs[k] *= 0.999 * model.Report.ObservedUse[k]
			return Tolerance{Abs: abs, Side: Below}
		}
		for reason, tolerance := range map[string]Tolerance{
			"output 1 is": tightened(0), "output 2 is": tightened(1), "must never be below": {Abs: []float64{0.02, 2}, Side: Above},
		} {
			c := *model.Claim
			c.Tolerance = tolerance
			if used := must.Get(verify.Certify(t.Context(), model.Network, &c, target.original)).Used(); used == nil || tolerance.Holds(used) {
				t.Errorf("%s: for %v the checker gives %v", target.name, tolerance, used)
			}
			if r := recheck(t, target, model.Network, c, verify.Options{}); r.Verdict != verify.Refuted || !strings.Contains(r.Reason, reason) {
				t.Errorf("%s: %v is %s: %s", target.name, tolerance, r.Verdict, r.Reason)
			}
		}
	}
}

func TestARelativeBandWithoutHintsIsOnlyTested(t *testing.T) {
	model := must.Get(Compile(t.Context(), Options{Tolerance: Tolerance{Rel: []float64{1e-2}}, Type: Float64}, "x=0:10", "exp(x)"))
	model.Claim.Certificate = ""
	if r := recheck(t, banded{}, model.Network, *model.Claim, verify.Options{}); r.Verdict != verify.Tested || !strings.Contains(r.Reason, "takes a certificate") {
		t.Errorf("%s: %s", r.Verdict, r.Reason)
	}
}

func TestABreachThatSamplesMissIsNotProved(t *testing.T) {
	// The network is the constant -1, and the target dips below that on a millionth of the box.
	n := must.Get(network.New(Float64, network.NewLayer(2, network.Row{Bias: -1})))
	c := claim.Claim{
		Variables: []string{"x", "y"}, Box: formula.Box{{Hi: 1}, {Hi: 1}}, Target: []string{"-1.25*relu(1-1000*hypot(x-0.3137,y-0.7213))"}, Type: Float64,
		Eps: 2, Bound: 1.5, ApproximationBound: 1.25, RoundingBound: 0.125, Tolerance: Tolerance{Abs: []float64{2}, Side: Below},
	}
	if r := recheck(t, banded{}, n, c, verify.Options{SkipProof: true}); r.Verdict != verify.Tested {
		t.Fatalf("sampling alone gives %s: %s", r.Verdict, r.Reason)
	}
	if r := recheck(t, banded{}, n, c, verify.Options{}); r.Verdict != verify.Refuted || !strings.Contains(r.Reason, "above the target at x=0.31") {
		t.Errorf("%s: %s", r.Verdict, r.Reason)
	}
}

func TestBandsCostNoMoreThanTheyMust(t *testing.T) {
	for _, target := range short.Cases(bandedTargets(t)) {
		relus := func(side claim.Side, abs ...float64) int {
			return must.Get(target.build(Options{Tolerance: Tolerance{Abs: abs, Side: side}, Type: Float64})).Network.Measures().Relus
		}
		each, tightest, sided := relus("", 0.01, 1), relus("", 0.01), relus(Above, 0.02, 2)
		if 4*each > 3*tightest || sided > each {
			t.Errorf("%s: %d ReLUs with a band each, %d with the tightest for all, and %d on one side of twice the bands", target.name, each, tightest, sided)
		}
	}
}

func TestASideMovesAnExactNetworkOnlyALittle(t *testing.T) {
	model := must.Get(Compile(t.Context(), Options{Eps: 1e300, Tolerance: Tolerance{Side: Above}, Type: Float32}, "x=-1:1", "abs(x)", "0*x"))
	if model.Report.Verdict != verify.Proved || model.Claim.Bound > 0.02 {
		t.Errorf("%s, with a bound of %v", model.Report.Verdict, model.Claim.Bound)
	}
}

func TestBandsHoldAtEveryInput(t *testing.T) {
	rng, formulas := rand.New(rand.NewPCG(3, 3)), []string{"sin(x)", "x/1000"}
	// Rounding an input to float32 moves the first output by up to 3e-5.
	for _, c := range short.Cases([]struct {
		want      network.Type
		tolerance Tolerance
	}{
		{Float32, Tolerance{Abs: []float64{3e-4, 1}, Side: Below}},
		{Float64, Tolerance{Abs: []float64{5e-5, 1}, Side: Above}},
		{Float32, Tolerance{Abs: []float64{3e-3}, Rel: []float64{1e-3}, Side: Above}},
		{Float64, Tolerance{Abs: []float64{2e-5}, Rel: []float64{1e-3}}},
	}) {
		want, tolerance := c.want, c.tolerance
		model := must.Get(Compile(t.Context(), Options{Tolerance: tolerance}, "x=1000:1003", formulas...))
		if got := model.Network.Type(); got != want || !tolerance.Holds(model.Report.InputUsed) {
			t.Fatalf("%v: got %v, and %v for any input", tolerance, got, model.Report.InputUsed)
		}
		for range short.Trials(600) {
			x := 1000 + 3*rng.Float64()
			y := must.Get(model.Network.Evaluate([]float64{want.Round(x)}))
			for k, f := range referenceOf(formulas...)([]float64{x}) {
				if !claimtest.InBand(tolerance.Band(k), y[k], f) {
					t.Fatalf("%v: output %d at %v is %v, for %.9g", tolerance, k+1, x, y[k], f)
				}
			}
		}
	}
}

func TestAdviceOnBandsSucceeds(t *testing.T) {
	options := Options{Tolerance: Tolerance{Abs: []float64{1e-9, 1e-2}, Side: Below}, Type: Float32}
	_, err := Compile(t.Context(), options, "x=0:1", "x^2", "x^3")
	refusal, ok := errors.AsType[*UnreachableError](err)
	if !ok || refusal.Estimated || !refusal.Float64Meets || refusal.BestTolerance.Abs[1] != 1e-2 || refusal.BestTolerance.Side != Below {
		t.Fatalf("got %v", err)
	}
	options.Tolerance = refusal.BestTolerance
	if _, err := Compile(t.Context(), options, "x=0:1", "x^2", "x^3"); err != nil {
		t.Error(err)
	}
}

func TestAZeroIsNamed(t *testing.T) {
	relative := Options{Tolerance: Tolerance{Rel: []float64{1e-3}}}
	for target, want := range map[string]float64{"sin(x+2)": 1.14159, "x^2-2*x+1": 1, "x^2": 0, "cbrt(x-1/3)": 0.333333, "2-x": 2} {
		_, err := Compile(t.Context(), relative, "x=-1:2", "3+x", target)
		if zero, ok := errors.AsType[*ZeroError](err); !ok || zero.Output != 1 || zero.At[0] != want {
			t.Errorf("%s: got %v, want a zero at %v", target, err, want)
		}
	}
	lookup := must.Get(table.NewLookup(&table.Grid{Variables: []string{"rpm"}, Axes: [][]float64{{0, 1, 2}}, Values: [][]float64{{2, 1, -3}}}, table.Linear))
	if _, err := Build(t.Context(), fit.Table{Lookup: lookup}, relative); err == nil || !strings.Contains(err.Error(), "rpm=1.25,") {
		t.Errorf("got %v", err)
	}
	for _, target := range []string{"x^2-2*x+1.0001", "exp(-100*x)", "x^2+1e-30"} {
		goal := spec.Goal{Domain: must.Get(formula.ParseDomain("x=-1:2")), Formulas: []*formula.Expr{formula.MustParse(target)}}
		if err := checkZeros(t.Context(), goal, relative.Tolerance); err != nil {
			t.Errorf("%s: %v", target, err)
		}
	}
}

func TestNoBuilderIgnoresATolerance(t *testing.T) {
	sided := Options{Eps: 1e-2, Tolerance: Tolerance{Side: Below}, Type: Float64}
	for _, b := range []Builder{
		book.Square{},
		spline.Besov{Function: spline.Function{Formula: formula.MustParse("x"), Domain: must.Get(formula.ParseDomain("x=0:1"))}, Space: spline.Space{Degree: 2, S: 1, P: 1, Q: 1, R: 1}},
		builderFunc(func(t network.Type, _ float64) (*spec.Result, error) { return identity(t, 1e-2, 1, "x") }),
	} {
		if _, err := Build(t.Context(), b, sided); !errors.Is(err, spec.ErrTolerance) {
			t.Errorf("%T: got %v", b, err)
		}
	}
	copied := convert.Exact{Source: must.Get(Build(t.Context(), book.Square{}, Options{Eps: 1e-2}))}
	if _, err := Build(t.Context(), copied, Options{Tolerance: Tolerance{Side: Below}}); !errors.Is(err, ErrNoBox) {
		t.Errorf("a copy: got %v", err)
	}
}
