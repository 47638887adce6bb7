package curve_test

import (
	"math"
	"math/rand/v2"
	"sort"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

func compile(t *testing.T, text string) interval.Func {
	t.Helper()
	program, err := formula.Compile([]string{"x"}, formula.MustParse(text))
	if err != nil {
		t.Fatal(err)
	}
	return program.Func()
}

func fitLine(t *testing.T, text string, tolerance float64) curve.Line {
	t.Helper()
	line, err := curve.FitLine(t.Context(), compile(t, text), interval.Interval{Hi: 1},
		curve.LineOptions{Tolerance: tolerance, MaxKnots: 10_000, Knots: network.Float64})
	if err != nil || line.Error > tolerance {
		t.Fatalf("%s: error %g, %v", text, line.Error, err)
	}
	return line
}

func lineAt(line curve.Line, x float64) float64 {
	i := sort.Search(len(line.Points)-2, func(i int) bool { return x <= line.Points[i+1].X })
	return line.Points[i].Y + line.Slope(i).Mid()*(x-line.Points[i].X)
}

// TestLineIsNearlyOptimal uses Lemma 3.6: p pieces leave an error of 1/(8p^2) on x^2.
func TestLineIsNearlyOptimal(t *testing.T) {
	const tolerance = 1e-6
	least := math.Sqrt(1 / (8 * tolerance))
	if pieces := float64(len(fitLine(t, "x^2", tolerance).Points) - 1); pieces < least || pieces > 1.02*least {
		t.Errorf("%v pieces, and the least possible is %.1f", pieces, least)
	}
}

func TestLineFindsASpikeThatSamplesMiss(t *testing.T) {
	line := fitLine(t, "x+relu(1-1e9*abs(x-0.3))", 1e-3)
	if got := lineAt(line, 0.3); math.Abs(got-1.3) > line.Error+1e-7 {
		t.Errorf("the line is %v at the top of the spike, want 1.3", got)
	}
}

func TestFitsStayWithinTheirErrors(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for text, f := range map[string]func(float64) float64{
		"sqrt(x)":      math.Sqrt,
		"sin(9*x)":     func(x float64) float64 { return math.Sin(9 * x) },
		"abs(x-1/3)^3": func(x float64) float64 { return math.Pow(math.Abs(x-1.0/3), 3) },
	} {
		line := fitLine(t, text, 1e-5)
		p, err := curve.FitPolynomial(t.Context(), compile(t, text), interval.Interval{Hi: 1}, 18, 1e-5)
		if err != nil {
			t.Fatal(err)
		}
		var lineWorst, polynomialWorst float64
		for range 20_000 {
			x, y := math.Pow(rng.Float64(), 3), 0.0
			for i, a := range p.Coefficients {
				y += a.Mid() * math.Pow((x-p.Centre)/p.Radius, float64(i))
			}
			lineWorst, polynomialWorst = max(lineWorst, math.Abs(lineAt(line, x)-f(x))), max(polynomialWorst, math.Abs(y-f(x)))
		}
		if lineWorst > line.Error || lineWorst < 0.95*line.Error {
			t.Errorf("%s: the line errs by %g, and %g was proved", text, lineWorst, line.Error)
		}
		if polynomialWorst > p.Error || polynomialWorst < 0.95*p.Error {
			t.Errorf("%s: the polynomial errs by %g, and %g was proved", text, polynomialWorst, p.Error)
		}
	}
}
