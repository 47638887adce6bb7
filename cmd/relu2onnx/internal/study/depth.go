package study

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/cmd/relu2onnx/internal/plot"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// depth sets the deep network for x^2 on [0, 1] beside the best of one hidden layer.
func depth(ctx context.Context) (findings, error) {
	domain, err := formula.ParseDomain("x=0:1")
	if err != nil {
		return findings{}, err
	}
	found := findings{table: [][]string{append(append([]string{"network"}, measurementHeader...), "one_layer_relus_at_least")}}
	chart := plot.Chart{Title: "x² on [0, 1]: deep against shallow", X: "ReLUs", Y: "bound"}
	floor := plot.Curve{Name: "lower bound for one hidden layer", Theory: true}
	for _, c := range []struct {
		name    string
		builder relu2onnx.Builder
	}{
		{"deep", book.Square{}},
		{"one hidden layer", build.Formula{Targets: []*formula.Expr{formula.MustParse("x^2")}, Domain: domain, MaxDepth: 2}},
	} {
		curve := plot.Curve{Name: c.name}
		floor.X, floor.Y = nil, nil
		for digits := 2; digits <= 9; digits++ {
			m, err := measure(ctx, c.builder, math.Pow10(-digits))
			if err != nil {
				return findings{}, err
			}
			least := leastRelus(m.bound)
			found.table = append(found.table, append(append([]string{c.name}, m.cells()...), number(math.Ceil(least))))
			curve.X, curve.Y = append(curve.X, float64(m.Relus)), append(curve.Y, m.bound)
			floor.X, floor.Y = append(floor.X, least), append(floor.Y, m.bound)
		}
		chart.Curves = append(chart.Curves, curve)
	}
	chart.Curves = append(chart.Curves, floor)
	found.charts = []plot.Chart{chart}
	return found, nil
}

// leastRelus is Lemma 3.6: one hidden layer of W neurons has at most W+1 pieces, and p
// pieces miss x^2 by at least 1/(8p^2).
func leastRelus(bound float64) float64 { return 1/math.Sqrt(8*bound) - 1 }
