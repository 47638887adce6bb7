package convert

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/network/graph"
)

// Limits on a [Model], after its affine maps are multiplied out.
const (
	MaxWeights = 1 << 25
	MaxSmooth  = 1 << 12 // neurons whose activation is not piecewise linear
	// MaxGainWork limits weights times outputs, in a model that has such neurons.
	MaxGainWork = 1 << 30
	// MaxChainWeights limits the nonzero weights of the result.
	MaxChainWeights = 1 << 26
)

// source is a model in the shape that the analysis reads. Neuron i is the value Inputs+i.
type source struct {
	*graph.Normal
	neurons []graph.Neuron
	stageOf []int
	smooth  []int     // the neurons that must be approximated
	gaps    []float64 // by smooth neuron; see [mended]
	weights int

	// rows holds the form of each neuron and then of each output. readers is its transpose, for
	// each neuron, and is nil if there is nothing to approximate.
	rows    []row
	readers [][]link
}

type row struct {
	links []link
	bias  factor
}

// link is a weight, and the value or the row at its other end.
type link struct {
	other  int
	weight factor
}

// newSource mends the activations that jump by a negligible amount.
func newSource(ctx context.Context, g *graph.Graph, negligible float64) (*source, error) {
	outline, err := g.Outline()
	if err = cmp.Or(err, checkLimits(outline, g.Outputs())); err != nil {
		return nil, err
	}
	normal, err := g.Normal(ctx)
	if err != nil {
		return nil, err
	}
	s := &source{Normal: normal, neurons: slices.Concat(normal.Stages...)}
	var forms []graph.Form
	for k, stage := range normal.Stages {
		for _, u := range stage {
			if u.Activation.Pieces == nil {
				s.smooth = append(s.smooth, len(forms))
			}
			forms, s.stageOf = append(forms, u.Form), append(s.stageOf, k)
		}
	}
	forms = append(forms, normal.Outputs...)
	for _, f := range forms {
		s.weights += len(f.Terms) + 1
	}
	if err := checkLimits(graph.Outline{Weights: int64(s.weights), Smooth: len(s.smooth)}, g.Outputs()); err != nil {
		return nil, err
	}
	standIns := map[*graph.Activation]mended{}
	for i := range s.neurons {
		u := &s.neurons[i]
		if _, known := standIns[u.Activation]; !known {
			standIns[u.Activation] = mend(u.Activation, negligible)
		}
		m := standIns[u.Activation]
		if u.Activation = m.Activation; m.Pieces == nil {
			s.gaps = append(s.gaps, m.gap)
		}
	}
	if len(s.smooth) > 0 {
		s.readers = make([][]link, len(s.neurons))
	}
	for i, f := range forms {
		r := row{make([]link, len(f.Terms)), factorOf(f.Bias)}
		for k, t := range f.Terms {
			r.links[k] = link{t.Value, factorOf(t.Weight)}
			if j := t.Value - s.Inputs; j >= 0 && s.readers != nil {
				s.readers[j] = append(s.readers[j], link{i, r.links[k].weight})
			}
		}
		s.rows = append(s.rows, r)
	}
	return s, nil
}

func checkLimits(o graph.Outline, outputs int) error {
	const remedy = "convert a part of it, with --cut"
	switch {
	case o.Weights > MaxWeights:
		return fmt.Errorf("the model has at least %d weights, and a bound is proved for at most %d: %s", o.Weights, MaxWeights, remedy)
	case o.Smooth > MaxSmooth:
		return fmt.Errorf("the model has %d neurons that are not piecewise linear, and the limit is %d: %s", o.Smooth, MaxSmooth, remedy)
	case o.Smooth > 0 && o.Weights*int64(outputs) > MaxGainWork:
		return fmt.Errorf("the model has at least %d weights and %d outputs, and their product may be at most %d: %s", o.Weights, outputs, MaxGainWork, remedy)
	}
	return nil
}

// passes returns how often the analysis of a cell reads each weight.
func (s *source) passes() int {
	if len(s.smooth) == 0 {
		return 1
	}
	return 1 + len(s.Outputs)
}
