package verify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

// squareError is the error of squareLayers, exactly.
const squareError = 0x1p-12

// squareLayers interpolates x^2 on [0,1] at 33 even knots.
func squareLayers() []network.Layer {
	layers := []network.Layer{network.Dense(1, []float64{1, 1, 1}, []float64{0, -0.5, 0})}
	for k := 1; k < 5; k++ {
		c := math.Ldexp(1, -2*k)
		layers = append(layers, network.Dense(3, []float64{2, -4, 0, 2, -4, 0, -2 * c, 4 * c, 1}, []float64{0, -0.5, 0}))
	}
	return append(layers, network.Dense(3, []float64{-0x1p-9, 0x1p-8, 1}, []float64{0}))
}

func squareClaim(t network.Type) *claim.Claim {
	return &claim.Claim{
		Variables: []string{"x"}, Box: formula.Box{{Lo: 0, Hi: 1}}, Target: []string{"x^2"}, Type: t,
		Eps: 1e-3, Bound: 2.5e-4, ApproximationBound: squareError, RoundingBound: 16 * t.Roundoff(),
	}
}

func fileOf(t network.Type, c *claim.Claim, layers ...network.Layer) []byte {
	return must.Get(export.Marshal(must.Get(network.New(t, layers...)), c))
}

func optionsOf(target, domain string, eps float64) Options {
	o := Options{Eps: eps}
	for text := range strings.FieldsSeq(target) {
		o.Target = append(o.Target, formula.MustParse(text))
	}
	if domain != "" {
		o.Domain = must.Get(formula.ParseDomain(domain))
	}
	return o
}

func TestTrueClaimIsTestedWithoutTheProver(t *testing.T) {
	for _, dtype := range networktest.Types {
		r := must.Get(Bytes(t.Context(), fileOf(dtype, squareClaim(dtype), squareLayers()...), Options{SkipProof: true}))
		if r.Verdict != Tested || r.BoundSource != FromFile || r.Inputs < 2000 || r.Runtimes[0].Name != "gorgonia" {
			t.Errorf("%v: got %+v", dtype, r)
		}
		if slack := *r.RoundingBound + 1e-6*squareError; math.Abs(r.ObservedError-squareError) > slack {
			t.Errorf("%v: the search reached %v, and the true error is %v", dtype, r.ObservedError, squareError)
		}
	}
}

func TestEveryChangedWeightIsRefutedWithAWitness(t *testing.T) {
	for k, layer := range squareLayers() {
		original, _ := network.Matrix[float64](layer)
		for i := range original {
			if original[i] == 0 || testing.Short() && i%4 != k%4 {
				continue
			}
			weights, bias := network.Matrix[float64](layer)
			weights[i] += 0.5
			layers, dtype := squareLayers(), networktest.Types[i%2]
			layers[k] = network.Dense(layer.Inputs(), weights, bias)
			r := must.Get(Bytes(t.Context(), fileOf(dtype, squareClaim(dtype), layers...), Options{}))
			x, y := r.WorstInput[0], must.Get(r.Network.Evaluate(r.WorstInput))[0]
			exact := new(big.Rat).SetFloat64(x)
			miss, _ := exact.Sub(exact.Mul(exact, exact), new(big.Rat).SetFloat64(y)).Float64()
			if r.Verdict != Refuted || !dtype.Holds(x) || x < 0 || x > 1 || math.Abs(miss) <= *r.Bound {
				t.Errorf("layer %d, weight %d: %s at %v, where the error is %v", k, i, r.Verdict, x, miss)
			}
		}
	}
}

func TestBreakpointsFindWhatSamplingMisses(t *testing.T) {
	const at, width = 0.3141, 1e-9
	spike := func(direction ...float64) []network.Layer {
		return []network.Layer{
			network.Dense(len(direction), slices.Repeat(direction, 3), []float64{-at + width, -at, -at - width}),
			network.Dense(3, []float64{1 / width, -2 / width, 1 / width}, []float64{0}),
		}
	}
	// Beside 2^60 teeth of no height, the spike's breakpoints are found only by looking at the first layers.
	teeth := slices.Concat(squareLayers()[:1], slices.Repeat(squareLayers()[1:2], 60), []network.Layer{network.Dense(3, []float64{1e-30, 0, 0}, []float64{0})})
	hidden := must.Get(network.Combine(network.Shared, []float64{1, 1},
		must.Get(network.New(network.Float64, spike(1)...)), must.Get(network.New(network.Float64, teeth...))))
	for name, file := range map[string][]byte{
		"spike":       fileOf(network.Float64, nil, spike(1)...),
		"ridge":       fileOf(network.Float64, nil, spike(1, -1)...),
		"among teeth": must.Get(export.Marshal(hidden, nil)),
	} {
		r := must.Get(Bytes(t.Context(), file, optionsOf("0", "0:1", 1e-3)))
		if r.Verdict != Refuted || r.ObservedError < 0.99 {
			t.Errorf("%s: %s, with an error of %v", name, r.Verdict, r.ObservedError)
		}
	}
}

func TestSearchClimbsToAPeak(t *testing.T) {
	zero := fileOf(network.Float64, nil, network.NewLayer(3, network.Row{}))
	r := must.Get(Bytes(t.Context(), zero, optionsOf("1-hypot(x1-0.377,x3-0.61)+x2", "0:1,0:0,0:1", 2)))
	if r.ObservedError < 1-1e-5 || r.ObservedError > 1 {
		t.Errorf("the search reached %v at %v, and the peak is 1", r.ObservedError, r.WorstInput)
	}
}

func TestOverrides(t *testing.T) {
	file := fileOf(network.Float64, squareClaim(network.Float64), squareLayers()...)
	for _, c := range []struct {
		target, domain  string
		eps             float64
		verdict         Verdict
		bound, rounding bool
	}{
		{"x**2", "x=0:1", 0, Tested, true, true},
		{"", "0.25:0.5", 0, Tested, true, true},
		{"", "1/3:1/3", 0, Tested, true, true},
		{"", "", 1, Tested, true, true},
		{"", "", 2.45e-4, Tested, false, true},
		{"", "", 2.44e-4, Refuted, false, true},
		{"x^2+5e-4", "", 0, Tested, false, true},
		{"x^3", "", 0, Refuted, false, true},
		{"t^2", "t=0:1", 0, Tested, false, true},
		{"", "-0.01:1", 0, Tested, false, false},
		{"", "0:2", 0, Refuted, false, false},
	} {
		options := optionsOf(c.target, c.domain, c.eps)
		options.SkipProof = true // a proof would bring bounds of its own
		r := must.Get(Bytes(t.Context(), file, options))
		if r.Verdict != c.verdict || (r.Bound != nil) != c.bound || (r.ApproximationBound != nil) != c.bound ||
			(r.RoundingBound != nil) != c.rounding || (r.BoundSource == FromFile) != c.rounding {
			t.Errorf("%+v: got %+v", c, r)
		}
	}
}

func TestFalseBoundIsWithdrawnUnderLooserEps(t *testing.T) {
	c := squareClaim(network.Float64)
	c.Bound, c.ApproximationBound = 2e-4, 1e-4
	file := fileOf(network.Float64, c, squareLayers()...)
	if r := must.Get(Bytes(t.Context(), file, Options{})); r.Verdict != Refuted {
		t.Errorf("an error between bound and eps is %s", r.Verdict)
	}
	if r := must.Get(Bytes(t.Context(), file, Options{Eps: 1e-3})); r.Verdict != Proved || *r.Bound < squareError || !strings.Contains(r.Reason, "false") {
		t.Errorf("got %+v", r)
	}
}

func TestFalseRoundingBoundIsRefuted(t *testing.T) {
	c := squareClaim(network.Float32)
	c.Target, c.RoundingBound = []string{"0.3*x-0.1"}, 1e-12
	r := must.Get(Bytes(t.Context(), fileOf(network.Float32, c, network.Dense(1, []float32{0.3}, []float32{-0.1})), Options{}))
	if r.Runtimes[0].Distance == 0 {
		t.Skip("gorgonia fuses multiply and add on this machine, as the evaluator does")
	}
	if r.Verdict != Refuted || !strings.Contains(r.Reason, "twice the rounding bound") {
		t.Errorf("got %s: %s", r.Verdict, r.Reason)
	}
}

func TestOverflowIsRefuted(t *testing.T) {
	file := fileOf(network.Float32, nil, network.Dense(1, []float32{1e30}, []float32{0}))
	r := must.Get(Bytes(t.Context(), file, optionsOf("1e30*x", "0:1e20", 1e300)))
	if r.Verdict != Refuted || !math.IsInf(r.ObservedError, 1) || !strings.Contains(r.Reason, "not finite") {
		t.Errorf("got %+v", r)
	}
}

func TestAConstantBelowEveryFloatIsNotTakenForZero(t *testing.T) {
	identity := fileOf(network.Float64, nil, network.Dense(1, []float64{1}, []float64{0}))
	const twiceX = "x+x*2^-1100*2^1000*2^100"
	if r := must.Get(Bytes(t.Context(), identity, optionsOf(twiceX, "0:1", 1e-3))); r.Verdict == Proved {
		t.Errorf("x is proved to be %s", twiceX)
	}
}

func TestBadRequests(t *testing.T) {
	claimed := fileOf(network.Float32, squareClaim(network.Float32), squareLayers()...)
	between, undefined := squareClaim(network.Float32), squareClaim(network.Float32)
	between.Box, undefined.Target = formula.Box{interval.Point(0.1)}, []string{"1/(x-1/3)"}
	for want, c := range map[string]struct {
		file    []byte
		options Options
	}{
		"has no claim":        {fileOf(network.Float32, nil, squareLayers()...), optionsOf("x", "0:1", 0)},
		"eps is NaN":          {claimed, Options{Eps: math.NaN()}},
		"one for each output": {claimed, optionsOf("x x", "", 0)},
		"one range for each":  {claimed, optionsOf("", "0:1,0:1", 0)},
		"log(x) is undefined": {claimed, optionsOf("log(x)", "", 0)},
		"1/(x-1/3)":           {fileOf(network.Float32, undefined, squareLayers()...), Options{}},
		"holds no float32":    {fileOf(network.Float32, between, squareLayers()...), Options{}},
		"truncated":           {claimed[:len(claimed)/2], Options{}},
		"can be checked":      {fileOf(network.Float32, nil, network.NewLayer(limits.MaxDimensions, network.Row{})), Options{}},
	} {
		if _, err := Bytes(t.Context(), c.file, c.options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Bytes(ctx, claimed, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestInputsLieInTheBoxAndTheType(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, dtype := range networktest.Types {
		for _, box := range []formula.Box{
			{{Lo: 0.1, Hi: 0.7}}, {interval.Symmetric(math.MaxFloat64)}, {interval.Point(2)}, {{Lo: 0, Hi: 5e-324}},
			{{Lo: -3, Hi: -1}, interval.Point(0.5), {Lo: 0, Hi: 1e-40}}, slices.Repeat(formula.Box{{Lo: -0.1, Hi: 0.1}}, 70),
		} {
			names := formula.DefaultNames(len(box))
			n := networktest.Random(t, dtype, random.NormFloat64, len(box), 4, 4, 1)
			target := must.Get(formula.Compile(names, formula.MustParse("0")))
			probes := must.Get(searcher{n, target, must.Get(newSpace(dtype, names, box)), effort{2048, 8, 1 << 22}, Statement{}}.run(t.Context()))
			for _, p := range probes {
				if !slices.EqualFunc(box, p.x, func(side interval.Interval, x float64) bool { return side.Contains(x) && dtype.Holds(x) }) {
					t.Fatalf("%v on %v: the input %v", dtype, box, p.x)
				}
			}
		}
	}
}

func TestReportIgnoresCores(t *testing.T) {
	file := must.Get(export.Marshal(networktest.Random(t, network.Float32, rand.New(rand.NewPCG(7, 8)).NormFloat64, 2, 8, 8, 2), nil))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := must.Get(Bytes(t.Context(), file, optionsOf("x*y sin(x)", "-1:1", 100)))
	runtime.GOMAXPROCS(5)
	five := must.Get(Bytes(t.Context(), file, optionsOf("x*y sin(x)", "-1:1", 100)))
	five.File, five.Network = one.File, one.Network // each holds its own compiled program
	if !reflect.DeepEqual(one, five) {
		t.Errorf("one core gives %+v and five give %+v", one, five)
	}
}

func TestSecondDecodingReadsOtherForms(t *testing.T) {
	var model onnxpb.Model
	if err := proto.Unmarshal(fileOf(network.Float64, nil, network.Dense(2, []float64{1, 2, 3, 4}, []float64{5, 6})), &model); err != nil {
		t.Fatal(err)
	}
	gemm := model.Graph.Node[0]
	x, w, b := gemm.Input[0], gemm.Input[1], gemm.Input[2]
	node := func(operator, result string, operands ...string) *onnxpb.Node {
		return &onnxpb.Node{OpType: &operator, Input: operands, Output: []string{result}}
	}
	for _, c := range []struct {
		target string
		nodes  []*onnxpb.Node
	}{
		{"x+3*y 2*x+4*y", []*onnxpb.Node{node("Gemm", "y", x, w, "")}},
		{"x+3*y+5 2*x+4*y+6", []*onnxpb.Node{node("Gemm", "y", x, w, b)}},
		{"x+3*y+5 2*x+4*y+6", []*onnxpb.Node{node("MatMul", "p", x, w), node("Add", "y", b, "p")}},
	} {
		model.Graph.Node = c.nodes
		if r, err := Bytes(t.Context(), must.Get(proto.Marshal(&model)), optionsOf(c.target, "0:1", 1e-12)); err != nil || r.Verdict != Proved {
			t.Errorf("%v: got %+v, %v", c.nodes, r, err)
		}
	}
}

func TestSecondDecodingCanFail(t *testing.T) {
	file := fileOf(network.Float64, nil, network.Dense(1, []float64{1}, []float64{0}))
	other := must.Get(network.New(network.Float64, network.Dense(1, []float64{math.Nextafter(1, 2)}, []float64{0})))
	if _, err := confirmWeights(file, other); !errors.Is(err, ErrRuntime) {
		t.Errorf("a weight one float away gives %v", err)
	}
	var model onnxpb.Model
	if err := proto.Unmarshal(file, &model); err != nil {
		t.Fatal(err)
	}
	model.Graph.Initializer[0].Dims = []int64{3, 3}
	if _, err := confirmWeights(must.Get(proto.Marshal(&model)), other); !errors.Is(err, ErrRuntime) {
		t.Errorf("a tensor too short for its shape gives %v", err)
	}
}

func BenchmarkBytes(b *testing.B) {
	for _, size := range []struct{ depth, width int }{{15, 3}, {1000, 9}, {10000, 9}, {1500, 64}} {
		b.Run(fmt.Sprintf("depth=%d/width=%d", size.depth, size.width), func(b *testing.B) {
			random := rand.New(rand.NewPCG(9, 10))
			sizes := slices.Concat([]int{1}, slices.Repeat([]int{size.width}, size.depth-1), []int{1})
			n := networktest.Random(b, network.Float64, func() float64 {
				if random.IntN(size.width) >= 3 {
					return 0
				}
				return random.Float64() - 0.4
			}, sizes...)
			file := must.Get(export.Marshal(n, nil))
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				must.Get(Bytes(b.Context(), file, optionsOf("cos(10*x)", "-1:1", 1e9)))
			}
		})
	}
}
