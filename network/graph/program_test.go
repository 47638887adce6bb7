package graph_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

func programOf(ctx context.Context, g *graph.Graph) (*program.Program, error) {
	if _, err := g.Outline(); err != nil {
		return nil, err
	}
	return g.Program(ctx, make(formula.Box, g.Inputs()), 0)
}

func TestProgramRefusesToSquareAModel(t *testing.T) {
	const wide = 50_000
	b, ones := graph.NewBuilder(wide), slices.Repeat([]float64{1}, wide)
	narrow := b.Affine(graph.Span(0, wide), network.Dense(wide, ones, ones[:1]))
	g, err := b.Graph(graph.Span(b.Affine([]int{narrow}, network.Dense(1, ones, ones)), wide))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := programOf(t.Context(), g); err == nil || !strings.Contains(err.Error(), "multiply out") {
		t.Errorf("got %v", err)
	}
}

// Each of the three would fit alone, and take 384 MB.
func TestProgramAddsUpWhatMultipliesOut(t *testing.T) {
	const wide = 4000
	b, first, ones := graph.NewBuilder(wide), 0, slices.Repeat([]float64{1}, wide)
	for range 3 {
		narrow := b.Affine(graph.Span(first, wide), network.Dense(wide, ones, ones[:1]))
		first = b.Affine([]int{narrow}, network.Dense(1, ones, ones))
		first = must.Get(b.Elementwise(graph.Span(first, wide), slices.Repeat([]*formula.Expr{formula.MustParse("relu(x)")}, wide)))
	}
	if _, err := programOf(t.Context(), must.Get(b.Graph(graph.Span(first, wide)))); err == nil || !strings.Contains(err.Error(), "multiply out") {
		t.Errorf("got %v", err)
	}
}

func TestAnOutlineIsExactForLayers(t *testing.T) {
	rng := rand.New(rand.NewPCG(15, 16))
	b, first, width := graph.NewBuilder(3), 0, 3
	for k, text := range []string{"x/3", "tanh(2*x)", "1-x", "relu(x)", "sin(x)+1", "x/pi"} {
		outputs := 2 + k%4
		first = b.Affine(graph.Span(first, width), network.Dense(width, normals(rng, width*outputs), normals(rng, outputs)))
		width, first = outputs, must.Get(b.Elementwise(graph.Span(first, outputs), slices.Repeat([]*formula.Expr{formula.MustParse(text)}, outputs)))
	}
	g := must.Get(b.Graph(graph.Span(first, width)))
	const weights = 3*3 + 3*5 + 5*2 + 2*3 // each map without an activation is multiplied into the next
	terms := 0
	for _, n := range must.Get(programOf(t.Context(), g)).Nodes {
		terms += len(n.Terms)
	}
	if o := must.Get(g.Outline()); terms != weights || o.Weights != weights || o.Smooth != 5 || !slices.Equal(o.Widths, []int{3, 5, 2}) {
		t.Errorf("there are %d weights, want %d; the outline is %+v", terms, weights, o)
	}
}

func TestProgramTakesAScalerIntoTheFirstWeights(t *testing.T) {
	model := must.Get(importer.Load("../../importer/testdata/sklearn_scaler_tanh.onnx", importer.Options{}))
	p, neurons := must.Get(programOf(t.Context(), model.Graph)), map[string]int{}
	for _, n := range p.Nodes {
		if n.Op == program.Apply {
			neurons[fmt.Sprintf("%v of %d terms", n.Function, len(p.Nodes[n.Args[0]].Terms))]++
		}
	}
	if want := map[string]int{"tanh(x) of 2 terms": 24, "tanh(x) of 24 terms": 24}; !maps.Equal(neurons, want) {
		t.Errorf("got %v, want %v", neurons, want)
	}
}
