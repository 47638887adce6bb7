package suite

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/arithmetic"
	"github.com/relu2onnx/relu2onnx/models"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify"
)

var types = []network.Type{network.Float32, network.Float64}

// Case is a model, batches of inputs, and the outputs to expect. Both are stored row by row.
type Case struct {
	Name            string
	File            []byte
	Inputs, Outputs [][]float64
	Tolerance       Tolerance

	model *importer.Model
}

// Tolerance allows an output to lie Absolute + Relative*|expected| from the expected one.
type Tolerance struct {
	Absolute float64 `json:"atol"`
	Relative float64 `json:"rtol"`
}

// Cases returns the probes, the deep chains and the shipped models.
func Cases(ctx context.Context) ([]Case, error) {
	var cases []Case
	for _, t := range types {
		for _, p := range arithmetic.Probes(t) {
			layers, batches := p.Network()
			c, err := exactCase(probeName(t, p.Name), t, layers, batches...)
			if err != nil {
				return nil, err
			}
			cases = append(cases, c)
		}
		layers, x := deepChain(t)
		c, err := exactCase("test_deep_chain_"+t.String(), t, layers, x[:chainWidth], x)
		if err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	names, err := fs.Glob(models.Files, "*.onnx")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		c, err := modelCase(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

func probeName(t network.Type, probe string) string { return fmt.Sprintf("test_probe_%v_%s", t, probe) }

// exactCase makes a case of layers that need no claim, because they are reproducible.
func exactCase(name string, t network.Type, layers []network.Layer, batches ...[]float64) (Case, error) {
	n, err := network.New(t, layers...)
	if err != nil {
		return Case{}, err
	}
	file, err := export.Marshal(n, nil)
	if err != nil {
		return Case{}, err
	}
	c, err := newCase(name, file)
	if err != nil {
		return Case{}, err
	}
	return c, c.expect(batches...)
}

func modelCase(ctx context.Context, name string) (Case, error) {
	file, err := models.Files.ReadFile(name)
	if err != nil {
		return Case{}, err
	}
	c, err := newCase("test_"+strings.TrimSuffix(name, ".onnx"), file)
	if err != nil {
		return Case{}, err
	}
	n := c.model.Network
	x, err := verify.Sample(ctx, n, c.model.Claim, 4096)
	if err != nil {
		return Case{}, err
	}
	// Two single inputs in a row catch a runtime whose first run overwrites its weights.
	last, d := len(x), n.Inputs()
	return c, c.expect(x[last-d:], x[last-2*d:last-d], tinyInputs(c.model.Claim), x)
}

// tinyInputs returns seven inputs around the subnormal range, or as near as the box allows.
func tinyInputs(c *claim.Claim) []float64 {
	t, least := c.Type, c.Type.Next(0, 1)
	sizes := []float64{0, least, -3 * least, t.Tiny() - least, -t.Tiny(), t.Next(t.Tiny(), 1), -t.Tiny() / 3}
	var x []float64
	for row := range sizes {
		for i, side := range c.Box {
			x = append(x, min(max(t.Round(sizes[(row+i)%len(sizes)]), t.RoundUp(side.Lo)), t.RoundDown(side.Hi)))
		}
	}
	return x
}

func newCase(name string, file []byte) (Case, error) {
	model, err := importer.Decode(file)
	if err != nil {
		return Case{}, err
	}
	return Case{Name: name, File: file, model: model}, model.NotChain
}

// expect sets the outputs to those of our own evaluator. It and any other runtime are
// each within the rounding bound of the exact value, so within twice that of each other.
func (c *Case) expect(batches ...[]float64) error {
	n := c.model.Network
	if !n.Reproducible() {
		c.Tolerance.Absolute = interval.MulUp(2, c.model.Claim.RoundingBound)
	}
	for _, x := range batches {
		y, err := n.Evaluate(x)
		if err != nil {
			return err
		}
		c.Inputs, c.Outputs = append(c.Inputs, x), append(c.Outputs, y)
	}
	return nil
}

const chainWidth, chainDepth = 4, 1000

// deepChain returns reproducible layers and 64 inputs. Each pair of layers maps a value v
// in [0, 1] to c - w v, with w just below 1 and its own constants, and moves it to the next
// lane. That hardly contracts, so a fault in any layer reaches the output.
func deepChain(t network.Type) (layers []network.Layer, x []float64) {
	random := rand.New(rand.NewPCG(0, 0))
	nearOne := func() float64 { return t.Round(1 - math.Ldexp(random.Float64(), -12)) }
	for range chainDepth / 2 {
		var products, differences []network.Row
		for lane := range chainWidth {
			products = append(products, network.Row{Terms: []network.Term{{Input: lane, Weight: nearOne()}}})
			differences = append(differences, network.Row{Terms: []network.Term{{Input: (lane + 1) % chainWidth, Weight: -1}}, Bias: nearOne()})
		}
		layers = append(layers, network.NewLayer(chainWidth, products...), network.NewLayer(chainWidth, differences...))
	}
	for range 64 * chainWidth {
		x = append(x, t.Round(random.Float64()))
	}
	return layers, x
}
