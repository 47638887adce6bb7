package graph_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

func TestJointFunctionsAreEnclosedWithTheirSlopes(t *testing.T) {
	total := func(a, b, c float64) float64 { return math.Exp(a) + math.Exp(b) + math.Exp(c) }
	digests := map[string]bool{}
	for joint, at := range map[graph.Joint]func(a, b, c float64) float64{
		graph.Product:    func(a, b, c float64) float64 { return a * b * c },
		graph.Length:     func(a, b, c float64) float64 { return math.Sqrt(a*a + b*b + c*c) },
		graph.LogSumExp:  func(a, b, c float64) float64 { return math.Log(total(a, b, c)) },
		graph.LogSoftmax: func(a, b, c float64) float64 { return c - math.Log(total(a, b, c)) },
		graph.Softmax:    func(a, b, c float64) float64 { return math.Exp(c) / total(a, b, c) },
	} {
		b, rng := graph.NewBuilder(1), rand.New(rand.NewPCG(1, 2))
		b.Join(joint, 3, graph.Span(b.Affine([]int{0}, network.Dense(1, []float64{2, -1, 0.5}, []float64{1, 0, -3})), 3))
		g, err := b.Graph([]int{b.Values() - 1})
		if err != nil {
			t.Fatal(err)
		}
		digests[g.Digest()] = true
		f := func(x float64) float64 { return at(2*x+1, -x, x/2-3) }
		for range 100 {
			x, radius := 2*rng.NormFloat64(), math.Ldexp(1, 2-rng.IntN(16))
			cell, enclosure := interval.Point(x).Widen(radius), make([]interval.Interval, 1)
			if err := g.Enclose(formula.Box{cell}, enclosure); err != nil {
				t.Fatal(err)
			}
			series, secant := g.Series([]interval.Series{interval.Variable(cell, 1)})[0], (f(cell.Hi)-f(x))/(cell.Hi-x)
			if y := f(cell.Lo); !enclosure[0].Widen(1e-12).Contains(y) || !series[0].Widen(1e-12).Contains(y) || !series[1].Widen(1e-8).Contains(secant) {
				t.Fatalf("%v on %v has the value %g and the slope %g, but the enclosures %v and %v", joint, cell, y, secant, enclosure, series)
			}
			if radius < 1e-3 && max(enclosure[0].Width(), series[1].Width()) > 1 {
				t.Fatalf("%v on %v has the loose enclosures %v and %v", joint, cell, enclosure, series)
			}
		}
	}
	if len(digests) != 5 {
		t.Errorf("five functions have %d digests", len(digests))
	}
}
