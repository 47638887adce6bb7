package fit

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

func thin(points polyline.Points, band float64) polyline.Points {
	return polyline.Thin([]polyline.Points{points}, []float64{band})[0]
}

func sampled(count int, f func(float64) float64) (line curve.Line) {
	for i := range count + 1 {
		x := float64(i) / float64(count)
		line.Points = append(line.Points, curve.Point{X: x, Y: f(x)})
	}
	return line
}

// A piece of length h stays within h^2/8 of x^2 at best, and a chord within h^2/4.
func TestParabolaTakesTheFewestPieces(t *testing.T) {
	const band = 1.01 / (8 * 20 * 20)
	dense := sampled(5000, func(x float64) float64 { return x * x })
	if free, chords := len(curve.Thread(dense.Points, band))-1, len(thin(dense.Points, band))-1; free != 20 || chords != 29 {
		t.Errorf("got %d free pieces and %d chords", free, chords)
	}
}

func TestSimplifiedLinesKeepToTheBand(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		walk, band := 0.0, math.Ldexp(1, rng.IntN(8)-5)
		dense := sampled(2+rng.IntN(300), func(float64) float64 {
			if walk += rng.NormFloat64(); trial%2 == 0 {
				return math.Round(walk) // for ties
			}
			return walk
		})
		free, chords := follow(dense, curve.Thread(dense.Points, band)), follow(dense, thin(dense.Points, band))
		if max(free.Error, chords.Error) > band*(1+1e-9) || trial%2 == 1 && len(free.Points) > len(chords.Points) {
			t.Fatalf("trial %d, band %v: %d free points err by %v, and %d chords by %v",
				trial, band, len(free.Points), free.Error, len(chords.Points), chords.Error)
		}
	}
}
