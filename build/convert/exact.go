package convert

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/progress"
	"github.com/relu2onnx/relu2onnx/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// Exact rewrites a piecewise-linear model as a chain. But for the rounding of its weights to the
// type, that is the same function on all inputs. It is a [block.Builder] that ignores eps, and
// whose result has no claim.
type Exact struct{ Source *importer.Model }

// Original returns the function that the chain computes.
func (e Exact) Original() claim.Original { return e.Source.Graph }

// Build implements [block.Builder]. A model that is a chain of the type already stays as it is.
func (e Exact) Build(ctx context.Context, t network.Type, _ float64) (*block.Result, error) {
	if e.Source == nil {
		return nil, errNoModel
	}
	if n := e.Source.Network; n != nil && n.Type() == t && e.Source.Clip == nil {
		return &block.Result{Network: n}, nil
	}
	n, err := layOut(ctx, e.Source.Graph, t)
	if err != nil {
		return nil, err
	}
	return &block.Result{Network: n}, nil
}

func layOut(ctx context.Context, g *graph.Graph, t network.Type) (*network.Network, error) {
	normal, err := g.Normal(ctx)
	if err != nil {
		return nil, err
	}
	c := chain{dtype: t, width: normal.Inputs, ramps: map[*graph.Activation]ramps{}}
	for v := range normal.Inputs {
		c.values = append(c.values, lanes{terms: []network.Term{{Input: v, Weight: 1}}})
	}
	for _, u := range slices.Concat(normal.Stages...) {
		if u.Activation.Pieces == nil {
			return nil, fmt.Errorf("the activation %.80v is not piecewise linear: give a box and a tolerance, with --domain and --eps", u.Activation.Formula)
		}
		if _, known := c.ramps[u.Activation]; !known {
			c.ramps[u.Activation] = rampsOf(u.Activation.Pieces, interval.Entire())
		}
		c.pending = append(c.pending, pending{Form: u.Form})
	}
	for _, f := range normal.Outputs {
		c.pending = append(c.pending, pending{Form: f})
	}
	if slices.ContainsFunc(c.pending, pending.overflows) {
		return nil, errors.New("the model's weights overflow when its affine maps are multiplied out: rescale it")
	}
	stage := progress.Start(ctx, "laying out the chain", len(normal.Stages))
	for _, neurons := range normal.Stages {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		c.advance(neurons)
		stage.Add(1)
	}
	var outputs []network.Row
	for _, p := range c.pending {
		outputs = append(outputs, c.row(c.read(p), 1))
	}
	n, err := network.New(t, append(c.layers, network.NewLayer(c.width, outputs...))...)
	if err != nil {
		return nil, fmt.Errorf("the chain cannot be stored in %v: %w", t, err)
	}
	return n, nil
}
