package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// Exact rewrites a piecewise-linear model as a chain. But for the rounding of its weights to the
// type, that is the same function on all inputs. It is a [spec.Builder] that ignores eps, and
// whose result has a claim only if the model has one.
type Exact struct {
	// Source is a model from [importer.Load], or from package relu2onnx.
	Source interface{ Imported() *importer.Model }
}

// Goal implements [spec.Builder].
func (e Exact) Goal() (spec.Goal, error) {
	if e.Source == nil {
		return spec.Goal{}, errNoModel
	}
	source := e.Source.Imported()
	if source == nil || source.Graph.Inputs() == 0 {
		return spec.Goal{}, errNoModel
	}
	return spec.Goal{Original: source.Graph, Float32Inputs: source.Type == network.Float32}, nil
}

// Solve implements [spec.Builder]. A model that is a chain of the type already stays as it is.
func (e Exact) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	ctx = cmp.Or(ctx, context.Background())
	if _, err := e.Goal(); err != nil {
		return nil, err
	}
	t := r.Type
	if !t.Valid() {
		return nil, fmt.Errorf("there is no type %v: use Float32 or Float64", t)
	}
	switch {
	case !r.Tolerance.IsZero():
		return nil, fmt.Errorf("a copy meets no tolerance: to compile the model, %w", ErrNoBox)
	case r.Clamp:
		return nil, fmt.Errorf("to clamp the inputs, %w", ErrNoBox)
	case r.Explain || r.Skip != 0 || r.Minimize != 0 && r.Minimize != spec.Relus:
		return nil, fmt.Errorf("a copy makes no choices to explain or to steer: to compile the model, %w", ErrNoBox)
	}
	source := e.Source.Imported()
	n, c := source.Network, source.Claim
	switch {
	case c != nil && t != c.Type:
		return nil, fmt.Errorf("the model's claim is about %v, and would be lost in %v: keep the type, or build the model again in %[2]v", c.Type, t)
	case c != nil: // a .nnet file clips only outside the claim's box
	case n == nil || n.Type() != t || source.Clip != nil:
		var err error
		if n, err = layOut(ctx, source.Graph, t); err != nil {
			return nil, err
		}
	}
	if m := n.Measures(); !r.Shape().Holds(m) || r.MaxWeight != 0 && m.MaxWeight > r.MaxWeight {
		return nil, fmt.Errorf("the chain has depth %d, width %d and weights up to %.3g; to fit it to limits, %w", m.Depth, m.Width, m.MaxWeight, ErrNoBox)
	}
	if err := checkChain(t, n.Depth(), 0); err != nil { // a .nnet file may be too deep
		return nil, err
	}
	return &spec.Result{Network: n, Claim: c}, nil
}

// ErrNoBox ends the refusal of what only a [Model] can do.
var ErrNoBox = errors.New("give a box and a tolerance")

func layOut(ctx context.Context, g *graph.Graph, t network.Type) (*network.Network, error) {
	if err := checkLeastChain(g, t); err != nil {
		return nil, err
	}
	p, err := g.Program(ctx, slices.Repeat(formula.Box{interval.Entire()}, g.Inputs()), 0)
	if err != nil {
		return nil, err
	}
	c, err := newChain(p, t)
	if err != nil {
		return nil, err
	}
	stage, first, entries := progress.Start(ctx, "laying out the chain", len(c.stages)), 0, int64(0)
	for _, neurons := range c.stages {
		inputs := c.width
		c.advance(neurons, first)
		first, entries = first+len(neurons), entries+int64(inputs+1)*int64(c.width)
		if err := cmp.Or(ctx.Err(), checkChain(t, len(c.layers)+1, entries)); err != nil {
			return nil, err
		}
		stage.Add(1)
	}
	if err := checkChain(t, len(c.layers)+1, entries+int64(c.width+1)*int64(g.Outputs())); err != nil {
		return nil, err
	}
	var outputs []network.Row
	for _, p := range c.pending[first:] {
		outputs = append(outputs, c.row(c.read(p), 1))
	}
	n, err := network.New(t, append(c.layers, network.NewLayer(c.width, outputs...))...)
	if err != nil {
		return nil, fmt.Errorf("the chain cannot be stored in %v: %w", t, err)
	}
	return n, nil
}

// checkLeastChain is [checkChain] for the least that a graph can take: a relu for each neuron.
func checkLeastChain(g *graph.Graph, t network.Type) error {
	o, err := g.Outline()
	inputs, entries := g.Inputs(), int64(0)
	for _, width := range append(o.Widths, g.Outputs()) {
		inputs, entries = width, entries+int64(inputs+1)*int64(width)
	}
	return cmp.Or(err, checkChain(t, len(o.Widths)+1, entries))
}

// checkChain refuses a chain that could not be written and read back.
func checkChain(t network.Type, layers int, entries int64) error {
	err := limits.Size{Layers: layers, Entries: entries}.Check(t, 0)
	if tooLarge, ok := errors.AsType[*limits.TooLargeError](err); ok {
		tooLarge.Remedy = limits.ErrConvertPart
	}
	return err
}
