package fit

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
)

func TestTheForecastSeesCurvatureAndNoHiddenNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	forecastOf := func(points int, noise, tolerance float64) forecast {
		axis := make([]float64, points)
		for i := range axis {
			axis[i] = float64(i) / float64(points-1)
		}
		bowl := func(x []float64) float64 { return x[0]*x[0] + x[1]*x[1] + noise*rng.Float64() }
		lookup, err := grid.NewLookup(gridtest.Tabulate([][]float64{axis, axis}, bowl), grid.Linear)
		if err != nil {
			t.Fatal(err)
		}
		return fitter{Lookup: lookup, looseness: func(int) float64 { return 1 }}.forecast(tolerance)
	}
	// Each parabola has 0.29 of the tolerance, and a piece of length h errs by h^2/8.
	want := 2 / math.Sqrt(8*0.29e-3)
	for _, noise := range []float64{0, 4e-4} {
		if c := forecastOf(200, noise, 1e-3); c.keepsKinks || c.knots < 0.8*want || c.knots > 1.1*want {
			t.Errorf("with noise of %g: got %+v, want about %.0f knots", noise, c, want)
		}
	}
	if c := forecastOf(12, 0, 3e-3); !c.keepsKinks || c.isFaceted {
		t.Errorf("just past the kinks: got %+v", c)
	}
	if c := forecastOf(12, 0, 1e-4); !c.isFaceted {
		t.Errorf("far past them: got %+v", c)
	}
}
