package proof

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestSlantedKinksAreProved(t *testing.T) {
	targets := []string{
		"max(x,y)-z", "min(x,y,z)", "abs(0.3*x-y/7+0.1)+z", "clip(x+y,-0.5,1)-max(abs(x),abs(z))", "max(x,y)+2*sin(z)",
	}
	for _, target := range targets[:2+trials(len(targets)-2)] {
		for _, dtype := range networktest.Types {
			p := problemOf(must.Get(compiled(target, "x=-1:1,y=-pi:1,z=0:0.7").Solve(t.Context(), spec.Request{Type: dtype, Eps: 1e-3})))
			p.Budget = 20_000
			if r := must.Get(Prove(t.Context(), p)); r.Total() > p.Bound {
				t.Errorf("%s in %v: got %+v for the bound %v", target, dtype, r, p.Bound)
			}
		}
	}
}

func TestAbsorbedSawtoothIsZeroOutsideTheUnitInterval(t *testing.T) {
	// Both are the hat on [0,1]. Without its third hinge, the second falls on to -2 at x = 2.
	hinges := network.Dense(1, []float64{1, 1, 1}, []float64{0, -0.5, -1})
	for third, want := range map[float64]float64{2: 0, 0: 2} {
		n := chain(t, hinges, network.Dense(3, []float64{2, -4, third}, []float64{0}))
		box := formula.Box{{Lo: -1, Hi: 2}}
		r := must.Get(Prove(t.Context(), Problem{Network: n, Target: program(1, "sawtooth(1,x)"), Box: box, Bound: 3, Budget: 200}))
		if !r.Error.Contains(want) || r.Error.Width() > 0.1 {
			t.Errorf("with a third weight of %v: got the error %v, want %v", third, r.Error, want)
		}
	}
}

// kinked returns a formula in x and y with exact values, nested to the given depth.
func kinked(random *rand.Rand, depth int) string {
	if depth == 0 {
		return []string{"x", "y", "x", "y", "0.1", "x^2"}[random.IntN(6)]
	}
	shapes := []string{
		"max(%[1]s,%[2]s)", "min(%[1]s,%[2]s,1/3)", "abs(%[1]s-%[2]s)", "clip(%[1]s,%[2]s,0.7)",
		"(relu(%[1]s)/3-%[2]s)", "-(0.3*%[1]s+%[2]s)",
	}
	return fmt.Sprintf(shapes[random.IntN(len(shapes))], kinked(random, random.IntN(depth)), kinked(random, depth-1))
}

func TestAbsorbedTargetsAgainstRationalArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 14))
	for i := range trials(120) {
		r := must.Get(compiled(kinked(random, 1+i%3), "x=-1:1,y=-0.3:2").Solve(t.Context(), spec.Request{Type: networktest.Types[i%2], Eps: 1e-2}))
		p := problemOf(r)
		if p.Budget = 1 << (4 + random.IntN(8)); random.IntN(3) > 0 {
			p.Network = mutate(r.Network, random)
		}
		checkEnclosure(t, p, r, random)
	}
}

func TestExtremeWeightsAgainstRationalArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 18))
	for i := range trials(360) {
		dtype := networktest.Types[i%2]
		spread := []int{20, 127, 127, 500, 60, 1023}[i%6]
		draw := func() float64 {
			value := []float64{0, 1, -1, 0.5, random.Float64() - 0.5}[random.IntN(5)]
			return math.Ldexp(value, random.IntN(3)/2*(spread-random.IntN(2*spread+25)))
		}
		n := networktest.Random(t, dtype, draw, append([]int{2, 3, 2, 3}[:2+random.IntN(3)], 1)...)
		r := &spec.Result{Claim: &claim.Claim{Variables: []string{"x", "y"}, Target: []string{kinked(random, i%3)}}}
		box := formula.Box{interval.Point(draw() / 4).Hull(interval.Point(draw() / 4)), interval.Symmetric(1)}
		checkEnclosure(t, Problem{Network: n, Target: program(2, r.Claim.Target[0]), Box: box, Bound: math.Abs(draw()), Budget: 200}, r, random)
	}
}

// checkEnclosure holds both ends of the error's enclosure against exact values.
func checkEnclosure(t *testing.T, p Problem, r *spec.Result, random *rand.Rand) {
	t.Helper()
	result := must.Get(Prove(t.Context(), p))
	miss := func(x []float64) *big.Rat { return exactError(p.Network, r, x) }
	if result.Witness != nil && miss(result.Witness).Cmp(rational(result.Error.Lo)) < 0 {
		t.Fatalf("%s: the error at %v is less than %v", r.Claim.Target, result.Witness, result.Error.Lo)
	}
	for range 40 {
		if x := pointIn(p.Box, random); !holds(interval.Interval{Hi: result.Error.Hi}, miss(x)) {
			t.Fatalf("%s: the error at %v is %s, above the proved %v", r.Claim.Target, x, miss(x).FloatString(20), result.Error.Hi)
		}
	}
}
