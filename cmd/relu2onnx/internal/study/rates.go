package study

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/cmd/relu2onnx/internal/plot"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// rates follows four constructions down to small errors.
func rates(ctx context.Context) (findings, error) {
	found := findings{table: [][]string{append([]string{"construction"}, measurementHeader...)}}
	chart := plot.Chart{Title: "Proved error against size, in float64", X: "nonzeros", Y: "bound"}
	for _, c := range []struct {
		name    string
		builder relu2onnx.Builder
		digits  int
	}{
		{"square", book.Square{}, 12},
		{"multiply", book.Multiply{}, 12},
		{"cosine", book.Cosine{Frequency: formula.Float(10)}, 12},
		{"weierstrass", book.Weierstrass{}, 7},
	} {
		curve := plot.Curve{Name: c.name}
		for digits := 1; digits <= c.digits; digits++ {
			m, err := measure(ctx, c.builder, math.Pow10(-digits))
			if err != nil {
				return findings{}, err
			}
			found.table = append(found.table, append([]string{c.name}, m.cells()...))
			curve.X, curve.Y = append(curve.X, float64(m.Nonzeros)), append(curve.Y, m.bound)
		}
		chart.Curves = append(chart.Curves, curve)
	}
	found.charts = []plot.Chart{chart}
	return found, nil
}
