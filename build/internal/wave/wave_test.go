package wave_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/wave"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/network"
)

// check wires a block for the target on a side, and tests its claim in high precision.
func check(t *testing.T, target, side string, eps float64, wire func(*block.Circuit, block.Signal, float64) (block.Signal, error)) *spec.Result {
	t.Helper()
	domain, err := formula.ParseDomain(side)
	if err != nil {
		t.Fatal(err)
	}
	problem, err := block.NewProblem(t.Context(), spec.Request{Type: network.Float64, Eps: eps}, domain, formula.Continuous, formula.MustParse(target))
	if err != nil {
		t.Fatal(err)
	}
	result, err := problem.Solve(t.Context(), func(c *block.Circuit, x []block.Signal, tolerance float64) ([]block.Signal, error) {
		y, err := wire(c, x[0], tolerance)
		return []block.Signal{y}, err
	})
	if err != nil {
		t.Fatalf("%s on %s: %v", target, side, err)
	}
	claimtest.Check(t, result, rand.New(rand.NewPCG(1, 1)))
	return result
}

var plain = wave.Wave{Rate: interval.Point(1)}

func cosPi(t *testing.T, side string) *network.Network {
	t.Helper()
	return check(t, "cos(pi*x)", side, 1e-6, func(c *block.Circuit, x block.Signal, tolerance float64) (block.Signal, error) {
		return wave.CosPi(t.Context(), c, x, plain, tolerance)
	}).Network
}

func TestCosPiNearAndFarFromZero(t *testing.T) {
	for _, side := range []string{"x=0.3:0.3", "x=0:1", "x=-0.75:0.5", "x=-1:1", "x=1000.5:1001.25", "x=-7001:-6990"} {
		cosPi(t, side)
	}
}

func TestDoublingTheRangeAddsOneLayer(t *testing.T) {
	if short, long := cosPi(t, "x=-4:4").Depth(), cosPi(t, "x=-4096:4096").Depth(); long != short+10 {
		t.Errorf("the depth grows from %d to %d, want 10 more", short, long)
	}
}

// Nearly all of the error comes from the argument here, and pi times it is nearly attained.
func TestCosPiPassesOnTheErrorOfItsArgument(t *testing.T) {
	check(t, "cos(pi*(x+2^-10))", "x=-3:3", 3.2e-3, func(c *block.Circuit, x block.Signal, _ float64) (block.Signal, error) {
		return wave.CosPi(t.Context(), c, x.Retarget(0x1p-10), plain, 1e-7)
	})
}

func TestCosPiOfAnUnboundedSignalIsRefused(t *testing.T) {
	c, x := block.NewCircuit([]interval.Interval{interval.Symmetric(math.MaxFloat64)}, block.Options{Type: network.Float64})
	y, err := wave.CosPi(t.Context(), c, x[0].Scale(4), plain, 1e-3)
	if _, finish := c.Finish(y); err != nil || !errors.Is(finish, block.ErrOverflow) {
		t.Errorf("got the errors %v and %v", err, finish)
	}
}

func TestWeierstrass(t *testing.T) {
	for _, c := range []struct{ p, a float64 }{{0.5, 2}, {0.25, 7}, {0.125, 0.5}} {
		check(t, fmt.Sprintf("weierstrass(%v,%v,x)", c.p, c.a), "x=-0.5:2", 1e-2, func(circuit *block.Circuit, x block.Signal, tolerance float64) (block.Signal, error) {
			circuit.NotBefore(3)
			y, err := wave.Weierstrass(t.Context(), circuit, x, interval.Point(c.p), interval.Point(c.a), nil, tolerance)
			if circuit.Floor() != 3 {
				t.Errorf("the floor was left at %d", circuit.Floor())
			}
			return y, err
		})
	}
}

func TestWeierstrassStopsAtALimit(t *testing.T) {
	for p, want := range map[float64]string{0.9999: "1000 terms", 0.9: "500 nonzero weights"} {
		c, x := block.NewCircuit([]interval.Interval{{Hi: 1}}, block.Options{Type: network.Float64, MaxWeights: 500})
		if _, err := wave.Weierstrass(t.Context(), c, x[0], interval.Point(p), interval.Point(1), nil, 1e-3); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("p = %v: got %v, want an error about %s", p, err, want)
		}
	}
}
