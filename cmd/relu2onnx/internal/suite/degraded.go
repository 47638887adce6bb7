package suite

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/python"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify"
)

// degradations give what each emulated runtime makes of a value, in a model of type t.
var degradations = map[string]func(t network.Type, v float64) float64{
	"emulated:float16":  func(_ network.Type, v float64) float64 { return shorten(v, 11, 15) },
	"emulated:bfloat16": func(_ network.Type, v float64) float64 { return shorten(v, 8, 127) },
	"emulated:float32":  func(_ network.Type, v float64) float64 { return network.Float32.Round(v) },
	"emulated:tf32": func(t network.Type, v float64) float64 {
		if t == network.Float64 {
			return v
		}
		return shorten(v, 11, 127)
	},
	"emulated:flush": func(t network.Type, v float64) float64 {
		if math.Abs(v) < t.Tiny() {
			return 0
		}
		return v
	},
}

// shorten rounds to the IEEE format with so many digits and that largest exponent.
func shorten(v float64, digits, maxExponent int) float64 {
	_, e := math.Frexp(v)
	last := max(e, 2-maxExponent) - digits
	v = math.Ldexp(math.RoundToEven(math.Ldexp(v, -last)), last)
	if math.Abs(v) >= math.Ldexp(2, maxExponent) {
		return math.Copysign(math.Inf(1), v)
	}
	return v
}

// RuntimeNames returns the runtimes of package verify, then those that are degraded on purpose.
func RuntimeNames() []string {
	return slices.Concat(verify.RuntimeNames(), python.Degraded(), slices.Sorted(maps.Keys(degradations)))
}

// NewRuntime returns a runtime from [RuntimeNames], or exec:PROGRAM. The caller must close it.
func NewRuntime(name string, options python.Options) (verify.Runtime, error) {
	switch {
	case degradations[name] != nil:
		return emulated(name), nil
	case slices.Contains(python.Degraded(), name):
		return python.New(name, options)
	case slices.Contains(verify.RuntimeNames(), name), strings.HasPrefix(name, verify.ExecPrefix):
		return verify.NewRuntime(name, options)
	}
	return nil, fmt.Errorf("unknown runtime %q: use %s, or %sPROGRAM", name, strings.Join(RuntimeNames(), ", "), verify.ExecPrefix)
}

// emulated degrades weights, inputs and neurons, and adds in the model's type, as matrix units do.
type emulated string

func (e emulated) Name() string  { return string(e) }
func (emulated) Version() string { return "" }
func (emulated) Close()          {}

func (e emulated) Run(ctx context.Context, file []byte, batches ...[]float64) ([][]float64, error) {
	model, err := importer.Decode(file)
	if err != nil {
		return nil, err
	}
	n, degrade := model.Network, degradations[string(e)]
	t, outputs := n.Type(), make([][]float64, len(batches))
	for b, x := range batches {
		// A neuron's values for the whole batch lie together.
		rows, values := len(x)/n.Inputs(), make([][]float64, n.Inputs())
		for i, v := range x {
			values[i%n.Inputs()] = append(values[i%n.Inputs()], degrade(t, v))
		}
		for k, layer := range n.Layers() {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			values = e.apply(t, layer, values, k < n.Depth()-1)
		}
		for i := range rows * n.Outputs() {
			outputs[b] = append(outputs[b], values[i%n.Outputs()][i/n.Outputs()])
		}
	}
	return outputs, nil
}

func (e emulated) apply(t network.Type, layer network.Layer, in [][]float64, relu bool) [][]float64 {
	degrade, out := degradations[string(e)], make([][]float64, layer.Outputs())
	for i := range out {
		sums := slices.Repeat([]float64{degrade(t, layer.Bias(i))}, len(in[0]))
		for input, w := range layer.Terms(i) {
			w = degrade(t, w)
			for j, v := range in[input] {
				sums[j] = t.Round(sums[j] + t.Round(float64(w*v)))
			}
		}
		for j, sum := range sums {
			if relu {
				sum = max(sum, 0)
			}
			sums[j] = degrade(t, sum)
		}
		out[i] = sums
	}
	return out
}
