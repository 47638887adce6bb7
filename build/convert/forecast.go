package convert

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// A chain is worth a warning from this size, and so many times its source's.
const largeFile, largeGrowth = 100e6, 10

// hopeless is so far past what a file holds that the conversion's own refusal says it all. It is empirical.
const hopeless = 2 * float64(limits.FileBytes)

// Forecast says in one line that a model's chain is likely to pass 100 MB and ten times the model's own
// size, and why. Otherwise it returns "", as it does for a model that cannot be converted. It is an
// estimate, and takes a small part of a conversion's time. A zero type stands for the model's own.
func Forecast(ctx context.Context, source *importer.Model, t network.Type) string {
	if source == nil || source.Network != nil || checkOutline(source.Graph) != nil {
		return ""
	}
	p, err := source.Graph.Program(ctx, slices.Repeat(formula.Box{interval.Entire()}, source.Graph.Inputs()), 0)
	if t = cmp.Or(t, source.Type); err != nil || !t.Valid() {
		return ""
	}
	entries, inputs, widest := 0.0, float64(len(p.Box)), stageSize{}
	for _, s := range stageSizes(p) {
		entries += s.width() * (inputs + float64(s.layers-1)*s.width())
		if inputs = s.width(); inputs > widest.width() {
			widest = s
		}
	}
	bytes := (entries + inputs*float64(len(p.Outputs))) * float64(t.Bits()/8)
	if bytes <= max(largeFile, largeGrowth*float64(source.Size)) || bytes > hopeless {
		return ""
	}
	cause := "a chain shares no weights, as a convolution does, and stores every zero"
	if widest.layers > 1 {
		cause = "each smooth function takes several neurons in several layers, and a chain stores every zero between them"
	}
	return fmt.Sprintf("the chain may take about %.0f MB in %v, %.0f times the model: its layers are up to %.0f wide, and %s",
		bytes/1e6, t, bytes/float64(max(source.Size, 1)), widest.width(), cause)
}

// stageSize is that of the layers which compute the functions of one depth.
type stageSize struct{ neurons, waiting, layers int }

func (s stageSize) width() float64 { return float64(s.neurons + s.waiting) }

// stageSizes estimates them all. What passes a stage waits either as values or as the sums that read them.
func stageSizes(p *program.Program) []stageSize {
	const blockWidth, blockLayers = 3, 5 // of a smooth function or a square; empirical
	depths, lastRead := depthsOf(p), make([]int, len(p.Nodes))
	last := slices.Max(depths)
	stages := make([]stageSize, last+1)
	values, sums := make([]int, last+2), make([]int, last+2) // as differences from the stage before
	for _, v := range p.Outputs {
		lastRead[v] = last
	}
	for v := range slices.Backward(p.Nodes) {
		n, s := &p.Nodes[v], &stages[depths[v]]
		ready := depths[v]
		switch {
		case n.IsAffine():
		case n.Op == program.Apply && n.Function.Line != nil:
			s.neurons, s.layers, ready = s.neurons+len(n.Function.Line.Knots), max(s.layers, 1), ready-1
		default:
			s.neurons, s.layers, ready = s.neurons+blockWidth*max(1, 2*len(n.Products)), blockLayers, ready-1
		}
		earliest := ready
		for arg := range n.Reads() {
			lastRead[arg], earliest = max(lastRead[arg], ready), min(earliest, depths[arg])
		}
		sums[earliest+1]++
		sums[ready+1]--
		if until := lastRead[v]; until > depths[v] {
			values[depths[v]+1]++
			values[until+1]--
			sums[depths[v]+1]++
			sums[until+1]--
		}
	}
	for k := 1; k <= last; k++ {
		values[k] += values[k-1]
		sums[k] += sums[k-1]
		stages[k].waiting = min(values[k], 2*sums[k])
	}
	return stages[1:]
}
