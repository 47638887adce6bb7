package unary

import (
	"math"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/build/internal/square"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// A piece of length h stays within h^2/8 of x^2 at best. The kinks cut out three parabolas of lengths 1, 2 and 1.
func TestFewestPiecesForASolver(t *testing.T) {
	const pieces, least = 40, 1.0 / (8 * 10 * 10)
	options := Options{Type: network.Float64, For: claim.ForMILP, Tolerance: 1.15 * least, Goal: square.Goal{Relus: true, MaxDepth: 1}}
	plan, err := Design(t.Context(), formula.MustParse("abs((x-0.1)^2-1)"), interval.Interval{Lo: -1.9, Hi: 2.1}, options)
	if err != nil {
		t.Fatal(err)
	}
	if plan.Size.Relus > pieces+2 || plan.Error > options.Tolerance {
		t.Errorf("got %s, within %g; %d pieces come within %g", plan.Description, plan.Error, pieces, least)
	}
}

func TestLineHasACornerOnEachSharpKink(t *testing.T) {
	const band = 1e-2
	f, err := compile(formula.MustParse("abs(sin(3*x))+1e-5*abs(x-0.5)+x*abs(x-1.5)*(x-1.5)"))
	if err != nil {
		t.Fatal(err)
	}
	x := interval.Interval{Lo: -0.7, Hi: 2.5}
	sketch, err := curve.NewSketch(t.Context(), f, x, band*fineSlack)
	if err != nil {
		t.Fatal(err)
	}
	kinks, want := sketch.SharpKinks(f, x, band), []float64{0, math.Pi / 3, 2 * math.Pi / 3}
	if !slices.EqualFunc(kinks, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-14 }) {
		t.Fatalf("the kinks are %v, want %v", kinks, want)
	}
	line := curve.Line{Points: curve.NewThreading(sketch, []float64{x.Lo, 0, 0.5, 1, 1.5, 2, x.Hi}, kinks).Line(band)}
	for _, kink := range kinks {
		if line.Points[line.Piece(kink)].X != kink {
			t.Errorf("there is no corner at %v", kink)
		}
	}
	if miss, err := (&skeleton{line: line}).distance(t.Context(), f, 1, band*fineSlack); err != nil || miss > 1.1*band {
		t.Errorf("the line misses by %g: %v", miss, err)
	}
}
