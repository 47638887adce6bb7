package proof

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestModelsHoldTheExactOutputs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	specimens(t, random, 240, func(n *network.Network, box formula.Box) {
		c, b := must.Get(newCircuit(n)), newBasis(len(box))
		r, g, x := newReducer(t.Context(), c, b, 1<<random.IntN(40)), &c.graph, pointIn(box, random)
		exact := networktest.Exact(n, networktest.Rationals(x...))
		r.hasty = random.IntN(2) == 0
		for range 30 {
			g = r.reduce(g, box)
			for j, output := range g.outputs() {
				m := r.modelOf(&r.states[output.id])
				for _, span := range []interval.Interval{b.at(m, box, x), b.values(m), r.states[output.id].span} {
					if !holds(span.Widen(g.slack[j]), exact[j]) {
						t.Fatalf("at %v in %v, output %d is %s, outside %v + %v", x, box, j, exact[j].FloatString(20), span, g.slack[j])
					}
				}
			}
			box = slices.Clone(box)
			axis := random.IntN(len(box))
			box[axis] = interval.Point(x[axis]).Hull(interval.Point(pointIn(box, random)[axis])).Hull(interval.Point(pointIn(box, random)[axis]))
		}
	})
}

func TestModelsHoldTheTarget(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for inputs, targets := range map[int][]string{
		1: {"sin(9*x)", "sqrt(abs(x))", "step(x-0.2)", "bspline(3,4*x)", "3", "x"},
		2: {"exp(x*y)*sin(3*x-y)", "abs(x-y)", "hypot(x,y)", "x^3*y-x^2*y^2", "max(x^2,y)"},
		4: {"x1*x2*x3*x4", "tanh(x1+x2^2-x3)/(2+x4)"},
		7: {"cos(x1*x7+x4)"}, 20: {"x3*x20"},
	} {
		target, b := program(inputs, targets...), newBasis(inputs)
		e, whole := newExpander(target, b), slices.Repeat(formula.Box{interval.Symmetric(1)}, inputs)
		values := make([]interval.Interval, len(targets))
		for range 300 / inputs {
			box := around(pointIn(whole, random), whole, random)
			models, _ := e.expand(box)
			half := halve(box, whole).split(box)[random.IntN(2)]
			axis, x := halve(box, whole).axis, pointIn(half, random)
			target.EncloseChecked(interval.Points(x), values)
			for j, m := range models {
				restricted := b.restrict(m, axis, box[axis], half[axis])
				for _, span := range []interval.Interval{b.at(m, box, x), b.values(m), b.at(restricted, half, x)} {
					if _, ok := span.Intersect(values[j]); !ok {
						t.Fatalf("%s at %v in %v is %v, outside %v", targets[j], x, box, values[j], span)
					}
				}
			}
		}
	}
}

func TestModelsOfACoreHoldOnItsBox(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	targets := []string{"abs(x)+y", "bspline(2,3*x)*y^2", "step(x)", "sqrt(abs(y))", "exp(3*x*y)"}
	target, b, values := program(2, targets...), newBasis(2), make([]interval.Interval, len(targets))
	for range 300 {
		box, core := make(formula.Box, 2), make(formula.Box, 2)
		for i := range box {
			sliver := math.Ldexp(1, -3-random.IntN(20))
			box[i], core[i] = interval.Interval{Lo: -sliver, Hi: 0.3}, interval.Interval{Lo: sliver, Hi: 0.3 - sliver*random.Float64()/2}
			if random.IntN(5) == 0 {
				box[i], core[i] = interval.Point(0.2), interval.Point(0.2)
			}
		}
		models, ranges := newExpander(target, b).expandFrom(box, core)
		for _, x := range [][]float64{{box[0].Lo, box[1].Lo}, {box[0].Lo, box[1].Hi}, pointIn(box, random)} {
			target.EncloseChecked(interval.Points(x), values)
			for j, m := range models {
				for _, span := range []interval.Interval{b.at(m, box, x), ranges[j]} {
					if _, ok := span.Intersect(values[j]); !ok {
						t.Fatalf("%s at %v in %v is %v, outside %v", targets[j], x, box, values[j], span)
					}
				}
			}
		}
	}
}

func TestValuesOfRandomPolynomials(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		b := newBasis(1 + random.IntN(3))
		m, box := b.newModel(), slices.Repeat(formula.Box{interval.Symmetric(1)}, b.inputs)
		for i := range m.terms[:max(1+b.inputs+len(b.squares)+len(b.crosses), 1+random.IntN(len(m.terms)))] {
			m.terms[i] = random.NormFloat64()
		}
		span, square := b.values(m), b.square(m, 0.25)
		for range 30 {
			x := pointIn(box, random)
			value := b.at(m, box, x)
			_, inside := span.Intersect(value)
			if _, squared := b.at(&square, box, x).Intersect(value.Shift(-0.25).Sqr()); !inside || !squared {
				t.Fatalf("%v at %v is %v; its range is given as %v and its square as %v", m.terms, x, value, span, square)
			}
		}
	}
}

func TestRoundingBoundsEveryRuntime(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	closest := 0.0
	specimens(t, random, 400, func(n *network.Network, whole formula.Box) {
		c := must.Get(newCircuit(n))
		s := newRowBounder(c, newReducer(t.Context(), c, newBasis(len(whole)), 1<<30))
		for range 4 {
			x, scale := pointIn(whole, random), []float64{1, 1, 1, n.Type().Tiny()}[random.IntN(4)]
			for i := range x {
				x[i] = n.Type().Round(x[i] * scale)
			}
			box := interval.Points(x)
			for i := range box {
				box[i] = box[i].Widen(float64(random.IntN(2)) * math.Ldexp(1, -random.IntN(20)))
			}
			bound, exact := s.rounding(box), networktest.Exact(n, networktest.Rationals(x...))
			for _, runtime := range claimtest.Runtimes() {
				for j, y := range runtime.Run(n, x, random) {
					miss := rational(y)
					if !holds(interval.Symmetric(bound), miss.Sub(miss, exact[j])) {
						t.Fatalf("%+v at %v errs by %s, and the bound is %v", runtime, x, miss.FloatString(25), bound)
					}
					closest = max(closest, interval.FromRat(miss).Mig()/bound)
				}
			}
		}
	})
	if closest < 0.9 {
		t.Errorf("no runtime came closer than %v of the bound", closest)
	}
}

func TestRangesHoldEveryNeuron(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	specimens(t, random, 24, func(n *network.Network, box formula.Box) {
		ranges := must.Get(Ranges(t.Context(), n, box))
		var layers []network.Layer
		for k, layer := range n.Layers() {
			layers = append(layers, layer)
			for range 4 {
				x := pointIn(box, random)
				for i, value := range networktest.Exact(must.Get(network.New(n.Type(), layers...)), networktest.Rationals(x...)) {
					if !holds(ranges[k][i], value) {
						t.Fatalf("row %d of layer %d is %s at %v, outside %v", i, k, value.FloatString(20), x, ranges[k][i])
					}
				}
			}
		}
	})
}

func TestRangesAreTightThroughAChain(t *testing.T) {
	r := must.Get(book.Square{}.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-12}))
	ranges := must.Get(Ranges(t.Context(), r.Network, r.Claim.Box))
	for k, layer := range ranges[:len(ranges)-1] {
		switching := 0
		for _, span := range layer {
			if span.Lo < -1e-14 {
				switching++
			}
		}
		if switching != 1 {
			t.Errorf("layer %d has the ranges %v, and only its fold can switch", k, layer)
		}
	}
	if output := ranges[len(ranges)-1][0]; !unitInterval.Widen(1e-14).Encloses(output) {
		t.Errorf("the output's range is %v", output)
	}
}

func BenchmarkRanges(b *testing.B) {
	for _, widths := range [][]int{{5, 50, 50, 50, 50, 50, 50, 5}, {4, 256, 256, 256, 256, 1}, {200, 1000, 1000, 10}} {
		b.Run(fmt.Sprint(widths), func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 1))
			draw := func() float64 { return random.NormFloat64() / math.Sqrt(float64(widths[1])) }
			n := networktest.Random(b, network.Float32, draw, widths...)
			for b.Loop() {
				ranges := must.Get(Ranges(b.Context(), n, slices.Repeat(formula.Box{interval.Symmetric(0.1)}, widths[0])))
				b.ReportMetric(ranges[len(ranges)-1][0].Width(), "width")
			}
		})
	}
}
