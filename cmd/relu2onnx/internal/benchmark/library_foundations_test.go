package benchmark

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/fit"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/formats/gridfile"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/table"
)

func BenchmarkLibraryFoundations(b *testing.B) {
	growth(b, append(formulaCalls(), tableCalls()...)...)
}

// formulaOfTerms returns a sum in which interval arithmetic alone doubts every quotient.
func formulaOfTerms(n int) string {
	terms := make([]string, n)
	for k := range terms {
		terms[k] = fmt.Sprintf("cos(x+%d)/(x^2-x+1+1/%[1]d)", k+1)
	}
	return strings.Join(terms, "+")
}

func formulaCalls() []call {
	box := formula.Box{{Lo: -2, Hi: 2}}
	compiled := func(b *testing.B, n int) *formula.Program {
		return must.Have(formula.Compile([]string{"x"}, formula.MustParse(formulaOfTerms(n))))(b)
	}
	return []call{
		{"`formula.Parse` and `Compile`, n terms", 1000, func(b *testing.B, n int) func() {
			return func() { compiled(b, n) }
		}},
		{"`formula.Program.Series` of order 6, n terms", 1000, func(b *testing.B, n int) func() {
			f := compiled(b, n).Func()
			return func() { f(interval.Variable(interval.Interval{Lo: 0.3, Hi: 0.31}, 6)) }
		}},
		{"`formula.Program.Check`, n terms", 100, func(b *testing.B, n int) func() {
			return func() { must.Succeed(b, compiled(b, n).Check(b.Context(), box, formula.Continuous)) }
		}},
		{"`formula.Program.Range`, n terms", 10, func(b *testing.B, n int) func() {
			return func() { must.Have(compiled(b, n).Range(b.Context(), box, 0))(b) }
		}},
		{"`claim.Claim.MarshalJSON` and `Parse`, n variables", 800, func(b *testing.B, n int) func() {
			c := claim.Claim{Variables: formula.DefaultNames(n), Box: make(formula.Box, n), Target: []string{"x1"}, Type: network.Float64, Eps: 1}
			return func() { must.Have(claim.Parse(must.Have(c.MarshalJSON())(b)))(b) }
		}},
	}
}

// tableOfValues returns a grid with about n points, and noise of the given size.
func tableOfValues(inputs, n, outputs int, noise float64) *table.Grid {
	rng := rand.New(rand.NewPCG(8, 9))
	axes := make([][]float64, inputs)
	for a := range axes {
		side := math.Round(math.Pow(float64(n), 1/float64(inputs)))
		for i := range int(side) {
			axes[a] = append(axes[a], float64(i)/(side-1))
		}
	}
	functions := make([]func([]float64) float64, outputs)
	for j := range functions {
		functions[j] = func(x []float64) float64 {
			return math.Atan(3*x[0]-x[inputs/2]*x[inputs-1]-float64(j)/40) + noise*rng.NormFloat64()
		}
	}
	return gridtest.Tabulate(axes, functions...)
}

func tableText(n int) []byte {
	var text []byte
	for k := range n {
		text = fmt.Appendf(text, "%d,%g,%.6f\n", k%100, float64(k/100)/8, math.Sin(float64(k)))
	}
	return text
}

func tableCalls() []call {
	fitting := func(rule table.Interpolation, grid func(n int) *table.Grid) func(*testing.B, int) func() {
		return func(b *testing.B, n int) func() {
			builder := fit.Table{Lookup: must.Have(table.NewLookup(grid(n), rule))(b)}
			return func() { must.Have(builder.Solve(b.Context(), spec.Request{Type: network.Float64, Eps: 1e-4}))(b) }
		}
	}
	points := func(inputs int, noise float64) func(int) *table.Grid {
		return func(n int) *table.Grid { return tableOfValues(inputs, n, 1, noise) }
	}
	outputs := func(n int) *table.Grid { return tableOfValues(1, 40, n, 0) }
	return []call{
		{"`table.Map` from CSV to CSV, n rows", 50_000, func(b *testing.B, n int) func() {
			sum := must.Have(network.New(network.Float64, network.Dense(3, []float64{1, 1, 1}, []float64{0})))(b)
			text, evaluator := tableText(n), must.Have(network.NewEvaluator[float64](sum, 1))(b)
			return func() {
				in := must.Have(table.NewReader[float64](b.Context(), bytes.NewReader(text), table.Columns{Count: 3}))(b)
				must.Succeed(b, table.Map(b.Context(), table.NewCSVWriter[float64](io.Discard, 1), evaluator, in))
			}
		}},
		{"`gridfile.Read`, n rows", 50_000, func(b *testing.B, n int) func() {
			text := tableText(n)
			return func() { must.Have(gridfile.Read(b.Context(), bytes.NewReader(text), table.GridOptions{}))(b) }
		}},
		{"`table.NewLookup` and `Enclose`, cubic map of n points", 10_000, func(b *testing.B, n int) func() {
			grid := tableOfValues(2, n, 1, 0)
			return func() {
				must.Succeed(b, must.Have(table.NewLookup(grid, table.Cubic))(b).Enclose(grid.Box(), make([]interval.Interval, 1)))
			}
		}},
		{"`fit.Table`, linear, noisy curve of n points", 2000, fitting(table.Linear, points(1, 1e-2))},
		{"`fit.Table`, linear, noisy map of n points", 1600, fitting(table.Linear, points(2, 1e-2))},
		{"`fit.Table`, linear, smooth cube of n points", 8000, fitting(table.Linear, points(3, 0))},
		{"`fit.Table`, linear, n outputs", 25, fitting(table.Linear, outputs)},
		{"`fit.Table`, cubic, noisy curve of n points", 50, fitting(table.Cubic, points(1, 1e-2))},
		{"`fit.Table`, cubic, smooth map of n points", 1600, fitting(table.Cubic, points(2, 0))},
		{"`fit.Table`, cubic, smooth cube of n points", 1000, fitting(table.Cubic, points(3, 0))},
		{"`fit.Table`, cubic, n outputs", 25, fitting(table.Cubic, outputs)},
	}
}
