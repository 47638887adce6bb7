package relu2onnx

import (
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/convert"
	"github.com/relu2onnx/relu2onnx/build/fit"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
	"github.com/relu2onnx/relu2onnx/table"
)

// worstError runs a model at float64 inputs of a domain, its outermost ones included, and compares
// it with a formula in high precision.
func worstError(t *testing.T, model *Model, domain, target string) float64 {
	t.Helper()
	random, worst := rand.New(rand.NewPCG(1, 1)), 0.0
	d := must.Get(formula.ParseDomain(domain))
	for range short.Trials(400) {
		var x []float64
		at := map[string]*big.Float{}
		for _, side := range d.Sides() {
			lo, hi := must.Get(formula.Constant(side.Lo)).Hi, must.Get(formula.Constant(side.Hi)).Lo
			step := (hi - lo) * random.Float64() * []float64{0, 1e-8, 1, 1}[random.IntN(4)]
			value := []float64{lo + step, hi - step}[random.IntN(2)]
			at[side.Name], x = bigmath.New(value), append(x, model.Network.Type().Round(value))
		}
		want := must.Get(exact.Formula(formula.MustParse(target), at))
		miss, _ := bigmath.Sub(bigmath.New(must.Get(model.Network.Evaluate(x))[0]), want).Float64()
		worst = max(worst, math.Abs(miss))
	}
	return worst
}

// checkInputs requires that a chosen type meets eps at every input, and that float32 says how far it does.
func checkInputs(t *testing.T, build func(Options) (*Model, error), eps float64, want network.Type, domain, target string) {
	t.Helper()
	for _, dtype := range []network.Type{0, Float32} {
		model, err := build(Options{Eps: eps, Type: dtype})
		if err != nil {
			t.Fatalf("%s in %v: %v", target, dtype, err)
		}
		bound, seen := *model.Report.InputBound, worstError(t, model, domain, target)
		if seen > bound || bound < model.Claim.Bound || model.Claim.Eps != eps {
			t.Errorf("%s in %v: saw %g, with the input bound %g and the claim %+v", target, dtype, seen, bound, model.Claim)
		}
		if dtype == 0 && (bound > eps || model.Network.Type() != want) {
			t.Errorf("%s: got %v with the input bound %g, want %v within %g", target, model.Network.Type(), bound, want, eps)
		}
		if dtype != 0 && bound > eps+8*seen {
			t.Errorf("%s: the input bound %g is far above the %g seen", target, bound, seen)
		}
	}
}

func TestEpsHoldsAtEveryInputOfAFormula(t *testing.T) {
	for _, c := range []struct {
		target, domain string
		eps            float64
		want           network.Type
	}{
		{"abs(p-101325)", "p=101300:101350", 1e-4, Float64},
		{"abs(p-101325)", "p=101300:101350", 1e-2, Float32},
		{"sin(x-1000)", "x=1000:1006", 1e-4, Float32}, // only once it leaves room
		{"(x-0.1)^0.1", "x=0.1:1", 0.05, Float64},
		{"sqrt(x-0.7)+y", "x=0.7:1,y=0:1", 1e-2, Float64}, // 0.7 rounds to below the box
		{"sqrt(x-pi/3)", "x=pi/3:2", 3e-4, Float64},
		{"sqrt(x)+y*z", "x=0:1,y=0:1,z=0:1", 1e-3, Float32},
		{"x+y", "x=1e6+1/32:1e6+1/32,y=-1e6:1-1e6", 0.2, Float32},
	} {
		checkInputs(t, func(o Options) (*Model, error) { return Compile(t.Context(), o, c.domain, c.target) }, c.eps, c.want, c.domain, c.target)
	}
}

func TestEpsHoldsAtEveryInputOfOtherBuilders(t *testing.T) {
	of := func(b Builder) func(Options) (*Model, error) {
		return func(o Options) (*Model, error) { return Build(t.Context(), b, o) }
	}
	checkInputs(t, of(book.Sawtooth{Folds: 16}), 1e-4, Float64, "x=0:1", "sawtooth(16,x)")

	grid := &table.Grid{Variables: []string{"day"}, Axes: [][]float64{{2460000.5, 2460001.5, 2460002.5}}, Values: [][]float64{{0, 1, 0}}}
	checkInputs(t, of(fit.Table{Lookup: must.Get(table.NewLookup(grid, table.Linear))}), 1e-4, Float64, "x=2460000.5:2460002.5", "1-abs(x-2460001.5)")

	source := networktest.New(t, Float64, network.Dense(1, []float64{1}, []float64{-5000}), network.Dense(1, []float64{1}, []float64{0}))
	model := convert.Model{Graph: graph.FromNetwork(source), Domain: must.Get(formula.ParseDomain("x=4999:5001"))}
	checkInputs(t, of(model), 1e-4, Float64, "x=4999:5001", "relu(x-5000)")
	model.Type = Float32 // the source itself rounds its input
	if got := must.Get(of(model)(Options{Eps: 1e-4})).Network.Type(); got != Float32 {
		t.Errorf("a float32 source became %v", got)
	}
}

func TestTooSteepAnEndNamesADomainThatBuilds(t *testing.T) {
	const target = "(x-sqrt(2)*1.7)^0.05"
	_, err := Compile(t.Context(), Options{Eps: 0.15}, "x=sqrt(2)*1.7:3", target)
	if err == nil {
		t.Fatal("it was built")
	}
	advice := regexp.MustCompile(`narrow the domain to (\S+)$`).FindStringSubmatch(err.Error())
	if advice == nil {
		t.Fatal(err)
	}
	if _, err := Compile(t.Context(), Options{Eps: 0.15}, advice[1], target); err != nil {
		t.Errorf("on %s: %v", advice[1], err)
	}
}
