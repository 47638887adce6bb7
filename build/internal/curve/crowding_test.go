package curve

import (
	"math"
	"testing"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// A line that was drawn and proved is the witness: its knots must not be called too few.
func TestCrowdingCountsAFairShareOfTheKnots(t *testing.T) {
	for _, text := range []string{"x^2", "sin(40*x)", "sqrt(x)", "sawtooth(7,x)", "sin(1/(x+0.01))", "(x-0.5)^3"} {
		program, err := formula.Compile([]string{"x"}, formula.MustParse(text))
		if err != nil {
			t.Fatal(err)
		}
		f, x := program.Func(), interval.Interval{Hi: 1}
		options := LineOptions{Tolerance: 1e-4, MaxKnots: math.MaxInt, Knots: network.Float32}
		line, err := FitLine(t.Context(), f, x, options)
		if err != nil || line.Error > options.Tolerance {
			t.Fatalf("%s: error %g, %v", text, line.Error, err)
		}
		inner := len(line.Points) - 2
		for knots, want := range map[int]bool{inner: false, inner / 4: true} {
			options.MaxKnots = knots
			if got, err := needsMoreKnots(t.Context(), f, x, options.Tolerance, options); got != want || err != nil {
				t.Errorf("%s has a line with %d inner knots: more than %d needed? got %v, %v", text, inner, knots, got, err)
			}
		}
	}
}
