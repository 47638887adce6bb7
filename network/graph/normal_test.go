package graph_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

func TestNormalRefusesToSquareAModel(t *testing.T) {
	const wide = 50_000
	b, ones := graph.NewBuilder(wide), slices.Repeat([]float64{1}, wide)
	narrow := b.Affine(graph.Span(0, wide), network.Dense(wide, ones, ones[:1]))
	g, err := b.Graph(graph.Span(b.Affine([]int{narrow}, network.Dense(1, ones, ones)), wide))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := g.Normal(t.Context()); err == nil || !strings.Contains(err.Error(), "multiply out") {
		t.Errorf("got %v", err)
	}
}
