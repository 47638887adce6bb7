package block

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// fan returns the sum of so many neurons that read s.
func fan(c *Circuit, s Signal, neurons int) Signal {
	parts := make([]Signal, neurons)
	for i := range parts {
		parts[i] = c.Relu(s)
	}
	return Sum(parts...)
}

// band returns the sum of so many neurons side by side, each copied once.
func band(c *Circuit, x Signal, neurons int) Signal {
	sum := fan(c, x, neurons)
	c.NotBefore(3)
	return c.Relu(sum).Add(c.Relu(c.Relu(c.Relu(x))))
}

func chain(c *Circuit, s Signal, neurons int) Signal {
	for range neurons {
		s = c.Relu(s)
	}
	return s
}

func TestEachLimitIsMetWhileWiring(t *testing.T) {
	for _, limit := range []struct {
		name         string
		options      Options
		wire         func(*Circuit, Signal, int) Signal
		within, past int
	}{
		{"149,000 layers", Options{}, chain, limits.Layers - 1, limits.Layers},
		{"1,000 nonzero weights", Options{MaxWeights: 1000}, band, 330, 334},
		{"2 GB", Options{Final: true}, band, 16_300, 16_400},
	} {
		limit.options.Type = network.Float64
		c, x := NewCircuit(unitBox, limit.options)
		if p, err := c.Finish(limit.wire(c, x[1], limit.within)); err != nil || export.Size(p.Network) > limits.FileBytes {
			t.Errorf("a circuit within %s gave the error %v", limit.name, err)
		}
		c, x = NewCircuit(unitBox, limit.options)
		y := limit.wire(c, x[1], limit.past)
		if err := c.Err(); !limits.IsTooLarge(err) || !strings.Contains(err.Error(), limit.name) {
			t.Errorf("a circuit past %s gave the error %v", limit.name, err)
		}
		if y = c.Relu(y); c.neurons != nil || y.terms[0].neuron.row.weights != nil {
			t.Errorf("a circuit past %s keeps its neurons", limit.name)
		}
		if _, err := c.Finish(x[0]); !errors.Is(err, c.Err()) {
			t.Errorf("finishing a circuit past %s gave the error %v", limit.name, err)
		}
	}
}

func TestTheDeepestNetworkCanBeReadBack(t *testing.T) {
	if testing.Short() {
		t.Skip("one goroutine reads 149,000 layers")
	}
	c, x := NewCircuit(unitBox, Options{Type: network.Float32, Final: true})
	p, err := c.Finish(chain(c, x[1], limits.Layers-1))
	if err != nil {
		t.Fatal(err)
	}
	file, err := export.Marshal(p.Network, nil)
	if err == nil {
		_, err = importer.Decode(file)
	}
	if err != nil || p.Network.Depth() != limits.Layers {
		t.Errorf("a network of %d layers gave the error %v", p.Network.Depth(), err)
	}
}

func TestOutputsCountTowardsTheLimits(t *testing.T) {
	c, x := NewCircuit(unitBox, Options{Type: network.Float64, Final: true})
	early := fan(c, x[1], 2000)
	late := chain(c, x[1], 100)
	if _, err := c.Finish(early, late); c.Err() != nil || !limits.IsTooLarge(err) {
		t.Errorf("carrying 2000 values through 100 layers gave the error %v, and %v before", err, c.Err())
	}
}

func TestADraftMayExceedAFile(t *testing.T) {
	problem := Problem{Options: Options{Type: network.Float64}, Eps: 1, Box: unitBox}
	wire := func(c *Circuit, x []Signal, _ float64) ([]Signal, error) { return []Signal{band(c, x[1], 20_000)}, nil }
	if _, err := problem.try(wire, 1, false); err != nil {
		t.Error(err)
	}
	if _, err := problem.Solve(t.Context(), wire); !limits.IsTooLarge(err) {
		t.Errorf("a final network of 3 GB gave the error %v", err)
	}
}

func TestTheSizeCounterAgreesWithTheNetwork(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		c, x := NewCircuit([]interval.Interval{{Hi: 1}}, Options{Type: network.Float64})
		schedule := c.Schedule(1 + rng.IntN(5))
		for range 40 {
			z := x[rng.IntN(len(x))].Add(x[rng.IntN(len(x))])
			x = append(x, schedule.Place(func() Signal { return c.Relu(fan(c, z, 1+rng.IntN(3))) }))
		}
		p, err := c.Finish(c.Relu(Sum(x...)))
		if err != nil {
			t.Fatal(err)
		}
		got := limits.Size{Layers: p.Network.Depth()}
		for k := range got.Layers - 1 { // the size counter has no output layer
			l := p.Network.Layer(k)
			got.Weights, got.Entries = got.Weights+l.Nonzeros(), got.Entries+int64(l.Outputs()*(l.Inputs()+1))
		}
		if got != c.sizeCounter.Size {
			t.Fatalf("the network has the size %+v, and the counter says %+v", got, c.sizeCounter.Size)
		}
	}
}

func TestOnlyADryRunThatSucceedsIsKept(t *testing.T) {
	for eps, want := range map[float64]int{1: 1, 1e-30: 0} {
		problem, kept := Problem{Options: Options{Type: network.Float64}, Eps: eps, Box: unitBox}, 0
		result, err := problem.Solve(t.Context(), func(c *Circuit, x []Signal, _ float64) ([]Signal, error) {
			sum := fan(c, x[1], 256)
			y := c.Relu(sum.Add(chain(c, x[1], dryRunWeights/256+1)))
			if c.neurons != nil {
				kept++
			}
			return []Signal{y}, nil
		})
		if _, unreachable := errors.AsType[*spec.UnreachableError](err); kept != want || unreachable != (want == 0) {
			t.Fatalf("at eps %g, %d circuits were kept, and the error is %v", eps, kept, err)
		}
		if err == nil {
			if y, _ := result.Network.Evaluate([]float64{0, 1}); y[0] != 257 {
				t.Errorf("the network gives %v, want 257", y[0])
			}
		}
	}
}

func TestASparseSplineIsNotChargedForItsEmptyCells(t *testing.T) {
	const cells, degree = 64, 8
	coefficients := make([]interval.Interval, cells+degree)
	coefficients[cells/2] = interval.Point(1)
	finish := func(options Options) (Proved, error) {
		c, x := NewCircuit([]interval.Interval{{Hi: cells}}, options)
		return c.Finish(c.Splines(x[0], degree, 1e-6, coefficients)...)
	}
	free, err := finish(Options{Type: network.Float64})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := finish(Options{Type: network.Float64, MaxWeights: free.Network.Measures().Nonzeros}); err != nil {
		t.Error(err)
	}
}
