package build_test

import (
	"math"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestOneHiddenLayerServesRidgesAndNeverBeatsTheDefault(t *testing.T) {
	for _, c := range short.Cases([]target{
		{line, "exp(x)"},
		{line, "x^2"},
		{"x=0:1", "sawtooth(3,x)+abs(abs(x-0.5)-0.1)"},
		{plane, "x*y"},
		{plane, "hypot(x,y)"},
		{plane, "y^2+exp(x)"},
		{plane, "sin(x+y)^2+x*exp(x)+max(x,y);x*y+y"},
		{plane, "sin(x)*cos(y)+exp(x)*exp(-y)"},
		{space, "sin(x)*sin(y)*sin(z)+cos(x)*sin(y)*sin(z)"},
		{space, "x*y*z+(1+x^2)*y"},
	}) {
		for _, eps := range []float64{0.1, 1e-3} {
			for _, minimize := range []build.Size{build.Nonzeros, build.Relus} {
				f := request(t, c.domain, c.formulas)
				f.Minimize = minimize
				free := measured(t, f, eps)
				f.MaxDepth = 2
				flat := measured(t, f, eps)
				if flat.Depth > 2 || minimize == build.Nonzeros && free.Nonzeros > flat.Nonzeros || minimize == build.Relus && free.Relus > flat.Relus {
					t.Errorf("%s at %g: the default is %+v, and one layer %+v", c.formulas, eps, free, flat)
				}
			}
		}
	}
}

func TestLimitsAreHonoured(t *testing.T) {
	for _, limits := range short.Cases([]build.Formula{
		{MaxDepth: 4}, {MaxDepth: 9}, {MaxWidth: 12}, {MaxDepth: 16, MaxWidth: 30}, {MaxWeight: 1}, {MaxWeight: 2.5}, {MaxWeight: 1, MaxDepth: 12},
	}) {
		f := request(t, plane, "5*sin(3*x*y)+exp(x)+hypot(x,y)")
		limits.Targets, limits.Domain = f.Targets, f.Domain
		checkLimits(t, limits, measured(t, limits, 1e-3))
	}
}

func TestClampHoldsFarOutside(t *testing.T) {
	for _, dtype := range short.Cases([]network.Type{network.Float32, network.Float64}) {
		for _, maxWeight := range []float64{0, 1} {
			f := request(t, "x=0.1:pi,y=-7:-1/3,z=0:1", "sin(x)*y;x-y")
			f.Clamp, f.MaxWeight = true, maxWeight
			result, rng := checked(t, f, dtype, 1e-2), seeded()
			program, err := formula.Compile(result.Claim.Variables, f.Targets...)
			if err != nil || !result.Claim.Clamped {
				t.Fatal(err, result.Claim)
			}
			for range 100 {
				var x, clipped []float64
				for _, side := range result.Claim.Box {
					v := dtype.Round(pick(rng, -1.0, 1) * pick(rng, 0, 0.5, 3.2, 7.1, 1e3, 1e9, 1e17, 1e30))
					x, clipped = append(x, v), append(clipped, min(max(v, side.Lo), side.Hi))
				}
				want := make([]float64, 2)
				if err := program.Eval(clipped, want); err != nil {
					t.Fatal(err)
				}
				for i, y := range pick(rng, claimtest.Runtimes()...).Run(result.Network, x, rng) {
					if !(math.Abs(y-want[i]) <= result.Claim.Bound) {
						t.Fatalf("in %v output %d at %v is %g, want %g", dtype, i, x, y, want[i])
					}
				}
			}
		}
	}
}

func TestFileGrowsLinearly(t *testing.T) {
	for _, n := range short.Cases([]int{16, 64, 200}) {
		net := checked(t, manyVariables(t, n, "sin(A*B)"), network.Float64, 1e-3).Network
		entries := 0
		for _, l := range net.Layers() {
			entries += l.Inputs() * l.Outputs()
		}
		// Each variable needs a lane of its own, whatever the schedule.
		if nonzeros := net.Measures().Nonzeros; entries > max(1<<17, (64+n)*nonzeros) {
			t.Errorf("%d variables take %d entries for %d nonzeros", n, entries, nonzeros)
		}
	}
}

func TestNestedOddPowersAreNotWrittenOut(t *testing.T) {
	text := "x"
	for range short.Unless(40, 20) {
		text = "(1-0.1*" + text + "^3)"
	}
	checked(t, request(t, "x=0:1", text), network.Float64, 1e-2)
}
