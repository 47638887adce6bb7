package grid_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
)

// At a point, the true gain is the sum of the sizes of the exact interpolants of each unit vector.
func TestGainBoundsTheLebesgueFunction(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for trial := range 24 {
		axis := []float64{0}
		for range 1 + trial/4 {
			axis = append(axis, axis[len(axis)-1]+float64(1+random.IntN(6)))
		}
		rule, past := []grid.Interpolation{grid.Linear, grid.Cubic}[trial%2], float64(trial/2%2)
		box := formula.Box{{Lo: -past, Hi: axis[len(axis)-1] + 2*past}}
		g := &grid.Grid{Variables: []string{"x"}, Axes: [][]float64{axis}}
		for i := range axis {
			g.Values = append(g.Values, make([]float64, len(axis)))
			g.Values[i][i] = 1
		}
		lookup, err := grid.NewLookup(g, rule)
		if err != nil {
			t.Fatal(err)
		}
		most := 0.0
		for x := box[0].Lo; x <= box[0].Hi; x += 0.5 {
			sum := 0.0
			for _, weight := range gridtest.Exact(g, rule, []float64{x}) {
				w, _ := weight.Float64()
				sum += math.Abs(w)
			}
			most = max(most, sum)
		}
		if gain := grid.Gain(lookup, box); gain < most*(1-1e-15) || rule == grid.Linear && past == 0 && gain != 1 {
			t.Errorf("%s on %v in %v: the gain is %v, and its bound %v", rule, axis, box, most, gain)
		}
	}
}
