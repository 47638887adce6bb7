package graphtest

import (
	"math"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// CheckForms requires the graph's evaluation, its enclosure and its program to agree
// at x to nine digits, and the two rigorous ones to overlap. It returns the enclosure.
func CheckForms(t testing.TB, g *graph.Graph, x []float64) []interval.Interval {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	values := interval.Points(x)
	y, enclosure := make([]float64, g.Outputs()), make([]interval.Interval, g.Outputs())
	must(g.Eval(x, y))
	must(g.Enclose(values, enclosure))
	p, err := g.Program(t.Context(), values, 0)
	must(err)
	for _, n := range p.Nodes[len(x):] {
		values = append(values, enclose(t, n, values))
	}
	tolerance := 1e-9 * max(1, slices.Max(y), -slices.Min(y))
	for i, v := range p.Outputs {
		got := values[v]
		if !overlap(got, enclosure[i]) || !(got.Hull(enclosure[i]).Width()+math.Abs(got.Mid()-y[i]) <= tolerance) {
			t.Fatalf("output %d is %v, enclosed by %v, and by %v in the program", i, y[i], enclosure[i], got)
		}
	}
	return enclosure
}

// enclose evaluates a node, and requires the formula and the broken line of a function to agree.
func enclose(t testing.TB, n program.Node, values []interval.Interval) interval.Interval {
	t.Helper()
	if n.Op != program.Apply {
		return n.Enclose(func(v int) interval.Interval { return values[v] })
	}
	z := values[n.Args[0]]
	y := n.Function.Series(interval.Variable(z, 0))[0].Widen(n.Distance)
	if f := n.Function; f.Line != nil && f.Formula != nil {
		written, err := program.FromFormula(f.Formula, graph.Variable)
		if err != nil {
			t.Fatal(err)
		}
		if want := written.Series(interval.Variable(z, 0))[0]; !overlap(y, want) {
			t.Fatalf("the broken line of %v gives %v at %v, and the formula %v", f, y, z, want)
		}
	}
	return y
}

func overlap(a, b interval.Interval) bool {
	_, ok := a.Intersect(b)
	return ok
}
