package graph_test

import (
	"math"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

func TestSeries(t *testing.T) {
	b := graph.NewBuilder(1)
	sum := b.Affine([]int{0}, network.Dense(1, []float64{2}, []float64{1}))
	first, err := b.Elementwise([]int{sum, sum}, []*formula.Expr{formula.MustParse("log(x)"), formula.MustParse("abs(x-2)")})
	if err != nil {
		t.Fatal(err)
	}
	g, err := b.Graph([]int{b.Affine([]int{first, first + 1}, network.Dense(2, []float64{3, 1}, []float64{0}))})
	if err != nil {
		t.Fatal(err)
	}
	over := func(lo, hi float64) interval.Series {
		return g.Series([]interval.Series{interval.Variable(interval.Interval{Lo: lo, Hi: hi}, 3)})[0]
	}
	for k, want := range []float64{1, 4, -6, 8} { // 3 log(2x+1) + 1 - 2x
		if got := over(0, 0)[k]; !got.Contains(want) || got.Width() > 1e-13 {
			t.Errorf("coefficient %d is %v, want %g", k, got, want)
		}
	}
	if kinked := over(0, 1); !kinked[1].IsFinite() || kinked[2] != interval.Entire() || kinked[3] != interval.Entire() {
		t.Errorf("across a kink got %v", kinked)
	}
	if undefined := over(-1, 0); !math.IsInf(undefined[0].Hi, 1) {
		t.Errorf("where the logarithm is undefined got %v", undefined)
	}
}
