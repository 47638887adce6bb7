package square_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/square"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/network"
)

type wiring func(c *block.Circuit, in []block.Signal) block.Signal

// wire returns a wiring's network, with all that was proved of it as its claim.
func wire(t *testing.T, options block.Options, target, domain string, w wiring) (*spec.Result, block.Proved) {
	t.Helper()
	sides, err := formula.ParseDomain(domain)
	if err != nil {
		t.Fatal(err)
	}
	problem, err := block.NewProblem(context.Background(), spec.Request{Type: options.Type, Eps: 1e9}, sides, formula.Continuous, formula.MustParse(target))
	if err != nil {
		t.Fatal(err)
	}
	problem.UnitWeights = options.UnitWeights
	c, in := block.NewCircuit(problem.Box, options)
	proved, err := c.Finish(w(c, in))
	if err != nil {
		t.Fatal(err)
	}
	return problem.Claim(proved), proved
}

func TestSizes(t *testing.T) {
	one := interval.Point(1)
	product := func(goal square.Goal) wiring {
		return func(c *block.Circuit, in []block.Signal) block.Signal {
			return square.Product(c, in[0], in[1], 0.98e-6, goal)
		}
	}
	for _, test := range []struct {
		target, domain  string
		wire            wiring
		nonzeros, relus int
	}{
		{"x*y", "x=-1:1,y=-1:1", product(square.Goal{}), 128, 55},
		{"x*y", "x=-1:1,y=-1:1", product(square.Goal{Relus: true}), 200, 42},
		{"x^2", "x=0:1", func(c *block.Circuit, in []block.Signal) block.Signal {
			return square.Sum(c, block.Signal{}, []square.Term{{Z: in[0], Weight: one}}, 0.98e-6, square.Goal{})
		}, 58, 26},
	} {
		result, proved := wire(t, block.Options{Type: network.Float64}, test.target, test.domain, test.wire)
		seen := claimtest.CheckAt(t, result, claimtest.Inputs(result.Claim, 200, rand.New(rand.NewPCG(1, 2))), rand.New(rand.NewPCG(3, 4)))
		size := proved.Network.Measures()
		t.Logf("%s: %+v", test.target, size)
		if proved.Ideal > 0.98e-6 || seen.Approximation < proved.Approximation/2 || size.Nonzeros > test.nonzeros || size.Relus > test.relus {
			t.Errorf("%s: proved %g, saw %g, at %+v", test.target, proved.Ideal, seen.Approximation, size)
		}
	}
}

// TestRandomSums covers ranges of every sign, inputs that bring errors and rounding of
// their own, and all kinds of goal.
func TestRandomSums(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	side := func() string {
		lo := []float64{0, -1, float64(rng.IntN(64)-40) / 8}[rng.IntN(3)]
		return fmt.Sprint(lo, ":", lo+[]float64{2, 0, float64(1+rng.IntN(40)) / 8, 1}[rng.IntN(4)])
	}
	runs := 150
	if testing.Short() {
		runs = 20
	}
	for range runs {
		options := block.Options{Type: []network.Type{network.Float32, network.Float64}[rng.IntN(2)], UnitWeights: rng.IntN(4) == 0}
		goal := square.Goal{Relus: rng.IntN(3) == 0, Carried: rng.IntN(3)}
		tolerance := math.Ldexp(1+rng.Float64(), 4-rng.IntN(36))
		switch rng.IntN(4) {
		case 0:
			goal.MaxDepth, tolerance = 1+rng.IntN(6), max(tolerance, 1e-3)
		case 1:
			goal.MaxWidth = 4 + rng.IntN(5)
		}
		a, b := float64(rng.IntN(33)-16)/4, float64(rng.IntN(33)-16)/4
		domain, third := "x="+side()+",y="+side(), interval.Point(1).Div(interval.Point(3))
		terms := func(in []block.Signal) []square.Term {
			return []square.Term{{Z: in[0], Weight: interval.Point(a)}, {Z: in[0].Times(third).Sub(in[1]), Weight: interval.Point(b)}}
		}
		sum := fmt.Sprintf("y+(%v)*x^2+(%v)*(x/3-y)^2", a, b)
		plain := func(c *block.Circuit, in []block.Signal) block.Signal {
			return square.Sum(c, in[1], terms(in), tolerance, goal)
		}

		result, proved := wire(t, options, sum, domain, plain)
		claimtest.Check(t, result, rng)
		size := proved.Network.Measures()
		if options.Type == network.Float64 && proved.Ideal > tolerance {
			t.Errorf("%s on %s for %+v: error %g, want %g", sum, domain, goal, proved.Ideal, tolerance)
		}
		if !options.UnitWeights && (goal.MaxDepth > 0 && size.Depth > goal.MaxDepth+1 || goal.MaxWidth > 0 && size.Width > goal.MaxWidth) {
			t.Errorf("%s on %s for %+v: %+v", sum, domain, goal, size)
		}

		// The divisor rounds, and the second numerator shares an input with it.
		result, _ = wire(t, options, fmt.Sprintf("((%v)*x^2+(%v)*(x/3-y)^2)/(y/3+2)", a, b), domain, func(c *block.Circuit, in []block.Signal) block.Signal {
			w, over := in[1].Times(third).Shift(2), terms(in)
			for i := range over {
				over[i].Ratio = over[i].Z.Range().Div(w.Range())
			}
			return c.Gather(square.Quotient(c, block.Signal{}, over, w, tolerance, square.Goal{Relus: goal.Relus, Addends: goal.Carried}))
		})
		claimtest.Check(t, result, rng)

		result, _ = wire(t, options, "("+sum+")*(x*y)", domain, func(c *block.Circuit, in []block.Signal) block.Signal {
			return square.Product(c, plain(c, in), square.Product(c, in[0], in[1], tolerance, goal), max(tolerance, 1e-3), square.Goal{})
		})
		claimtest.Check(t, result, rng)
	}
}
