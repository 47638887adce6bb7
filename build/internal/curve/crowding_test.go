package curve

import (
	"errors"
	"math"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// A line that was drawn and proved is the witness: its knots must not be called too few.
func TestCrowdingCountsAFairShareOfTheKnots(t *testing.T) {
	for _, text := range []string{"x^2", "sin(40*x)", "sqrt(x)", "sawtooth(7,x)", "sin(1/(x+0.01))", "(x-0.5)^3"} {
		f, x := compiled(t, text), interval.Interval{Hi: 1}
		options := LineOptions{Tolerance: 1e-4, MaxKnots: math.MaxInt, Knots: network.Float32}
		line, err := FitLine(t.Context(), f, x, options)
		if err != nil || line.Error > options.Tolerance {
			t.Fatalf("%s: error %g, %v", text, line.Error, err)
		}
		inner, b := len(line.Points)-2, knotCounter{f, options.Tolerance, options.Knots}
		for knots, want := range map[int]bool{inner: false, inner / 4: true} {
			if got, err := b.provesMore(t.Context(), x, knots); got != want || err != nil {
				t.Errorf("%s has a line with %d inner knots: more than %d needed? got %v, %v", text, inner, knots, got, err)
			}
		}
		if b.suggestsMore(x, inner) {
			t.Errorf("%s has a line with %d inner knots, which a poll calls too few", text, inner)
		}
	}
}

func TestARoughFunctionIsRefusedAfterFewValues(t *testing.T) {
	for _, text := range []string{"weierstrass(0.5,3,x)", "sin(3e4*x)", "sawtooth(19,x)"} {
		f, values := compiled(t, text), 0
		counted := func(x interval.Series) interval.Series {
			values++
			return f(x)
		}
		_, err := FitLine(t.Context(), counted, interval.Interval{Hi: 1}, LineOptions{Tolerance: 1e-4, MaxKnots: 100_000, Knots: network.Float64})
		if !errors.Is(err, ErrTooManyKnots) || values > 1000 {
			t.Errorf("%s: got %v after %d values", text, err, values)
		}
	}
}

func compiled(t *testing.T, text string) interval.Func {
	t.Helper()
	program, err := formula.Compile([]string{"x"}, formula.MustParse(text))
	if err != nil {
		t.Fatal(err)
	}
	return program.Func()
}
