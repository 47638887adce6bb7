package graph_test

import (
	"context"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

func errorOf[T any](_ T, err error) error { return err }

func TestMissingGraphs(t *testing.T) {
	whole := must.Get(graph.NewBuilder(1).Graph([]int{0}))
	for _, g := range []*graph.Graph{nil, {}, graph.FromNetwork(nil), graph.FromNetwork(new(network.Network))} {
		for i, err := range []error{
			g.Eval(nil, nil), g.Enclose(nil, nil), graph.Evaluator{Graph: g}.Evaluate(nil, nil),
			errorOf(g.Evaluate(nil)), errorOf(programOf(t.Context(), g)),
		} {
			if err == nil {
				t.Errorf("call %d succeeds", i)
			}
		}
		if g.Inputs()+g.Outputs() != 0 || g.Measures() != (network.Measures{}) || g.Network(network.Float64) != nil ||
			g.Activations() != nil || slices.Collect(g.Weights()) != nil || g.Series(nil) != nil || g.WithDigestOf(whole).Digest() != "" {
			t.Error("a missing graph has contents")
		}
		if whole.WithDigestOf(g).Digest() != whole.Digest() {
			t.Error("a missing graph has a digest to lend")
		}
	}
	var noContext context.Context
	if err := errorOf(programOf(noContext, whole)); err != nil {
		t.Error(err)
	}
	if whole.Series(nil) != nil || whole.Series([]interval.Series{nil}) != nil ||
		whole.Network(0) != nil || errorOf(whole.Program(t.Context(), nil, 0)) == nil || len(graph.Span(0, -1)) != 0 {
		t.Error("a missing argument gives a result")
	}
}

func TestMisusedBuilders(t *testing.T) {
	for _, b := range []*graph.Builder{nil, {}} {
		b.Affine(nil, network.Layer{})
		b.Affine([]int{0}, network.Dense(1, []float64{1}, []float64{0}))
		if errorOf(b.Elementwise([]int{0}, []*formula.Expr{formula.Var(graph.Variable)})) == nil || errorOf(b.Graph([]int{0})) == nil || b.Values() != 0 {
			t.Error("a missing builder builds")
		}
	}
	for i, misuse := range []func(*graph.Builder) error{
		func(b *graph.Builder) error { return errorOf(b.Graph([]int{b.Affine([]int{0}, network.Layer{})})) },
		func(b *graph.Builder) error {
			b.Affine([]int{7}, network.Dense(1, []float64{1}, []float64{0}))
			return errorOf(b.Graph([]int{0}))
		},
		func(b *graph.Builder) error { return errorOf(b.Elementwise([]int{0}, nil)) },
		func(b *graph.Builder) error { return errorOf(b.Elementwise([]int{0}, []*formula.Expr{nil})) },
		func(b *graph.Builder) error { return errorOf(b.Elementwise([]int{0}, []*formula.Expr{{}})) },
		func(b *graph.Builder) error { return errorOf(b.Graph(nil)) },
	} {
		if misuse(graph.NewBuilder(1)) == nil {
			t.Errorf("misuse %d succeeds", i)
		}
	}
}
